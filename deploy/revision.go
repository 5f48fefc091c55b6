package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/kube"
)

// planRelease works out what an apply would do to a release, and returns the
// objects that must be deleted first so that Helm can make them again.
func (r *run) planRelease(ctx context.Context, it *item, force bool) (doomed []*object, err error) {
	change := &it.change
	if !it.history.Installed() {
		change.Action, change.Parts = Create, r.parts(ctx, it.Ref, nil, it.Objects)
		return nil, nil
	}
	if state := it.history.Unfinished(); state != "" {
		change.explain("its last revision is " + state)
	}
	if from := it.history.Version(); strings.TrimPrefix(from, "v") != strings.TrimPrefix(it.spec.Version, "v") {
		change.explain(fmt.Sprintf("chart %s to %s", from, it.spec.Version))
	}
	if it.history.Owner() != r.identity() {
		change.explain("taken over")
	}
	values, err := it.spec.CopyValues()
	if err != nil {
		return nil, err
	}
	drifted, conflicts := r.drift(it)
	change.Action, change.Diff = Update, fieldChanges(diff.Values(it.history.Values(), values))
	change.Parts = append(r.parts(ctx, it.Ref, it.installed, it.Objects), drifted...)
	it.veil(it.liveFields())
	if it.upToDate && change.Reason == "" && len(drifted) == 0 {
		change.Action = Unchanged
	}
	if len(conflicts) > 0 && !force && !slices.ContainsFunc(it.liveObjects(), func(live *object) bool { return r.takesOver(it, live) }) {
		return nil, fmt.Errorf("%w: %s; match it in the values, or use --force-conflicts", ErrConflict, strings.Join(conflicts, ", "))
	}
	return r.findImmutable(ctx, it)
}

// findImmutable asks the server about the objects that change. Helm merges
// differently from this dry run, so any other refusal means nothing.
func (r *run) findImmutable(ctx context.Context, it *item) (doomed []*object, err error) {
	wanted := byRef(it.Objects)
	for i, part := range it.change.Parts {
		want, live := wanted[part.Ref], it.live[part.Ref]
		if part.Action != Update || live == nil || slices.Contains(doomed, live) {
			continue
		}
		if _, err := r.send(ctx, want, true, true); isImmutable(err) {
			if err := r.mayRecreate(ctx, &it.change.Parts[i], want, err); err != nil {
				return nil, err
			}
			doomed = append(doomed, live)
		}
	}
	return doomed, nil
}

// parts compares the objects of two revisions.
func (r *run) parts(ctx context.Context, release corbel.Ref, before, after []*object) []Change {
	old, next := byRef(before), byRef(after)
	var changes []Change
	for _, content := range after {
		switch ref := kube.RefOf(content); {
		case old[ref] == nil:
			changes = append(changes, Change{Ref: ref, Action: Create})
		case old[ref] != content:
			if fields := diff.Objects(old[ref], content); len(fields) > 0 {
				changes = append(changes, Change{Ref: ref, Action: Update, Diff: fieldChanges(fields)})
			}
		}
	}
	for _, content := range before {
		if ref := kube.RefOf(content); next[ref] == nil {
			change := Change{Ref: ref, Action: Remove, Reason: r.spared(ctx, release, content)}
			if change.Reason != "" {
				change.Action = Keep
			}
			changes = append(changes, change)
		}
	}
	return changes
}
