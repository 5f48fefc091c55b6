package deploy

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/helm"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/ready"
)

// helmAttempts allows for an answer lost in an outage, which leaves Helm with
// an error that a second look at the cluster gets past.
const helmAttempts = 3

func (r *run) applyRelease(ctx context.Context, it *item) error {
	doomed, err := r.planRelease(ctx, it, r.ForceConflicts)
	if err != nil || it.change.Action == Unchanged {
		return err
	}
	if err := r.awaitKinds(ctx, it); err != nil {
		return err
	}
	operation := r.helm(ctx, &it.change)
	existed := it.live
	for _, live := range existed {
		operation.TakeOwnership = operation.TakeOwnership || !belongsTo(live, it.Ref) // The guard has allowed it.
		if err := r.disown(ctx, live); err != nil {
			return err
		}
	}
	if err := each(doomed, 1, func(live *object) error { return r.deleteAndWait(ctx, &it.change, live) }); err != nil {
		return err
	}
	operation.AwaitReady = func(applied []*object) error {
		it.live = byRef(applied)
		return r.awaitUsable(ctx, it)
	}
	// Undoing an adoption must not delete what was adopted.
	dropped := operation.Spare
	operation.Spare = func(content *object) bool { return existed[kube.RefOf(content)] != nil || dropped(content) }

	for attempt := 1; ; attempt++ {
		accounted := it.Objects
		if it.history.EverDeployed() {
			accounted = slices.Concat(it.installed, it.Objects)
		}
		if err = r.sweep(ctx, it.Ref, it.history, accounted); err == nil {
			err = operation.Apply(it.spec, it.history)
		}
		cutOff := err != nil && (kube.IsTransient(err) || strings.Contains(err.Error(), "already exists")) && !errors.Is(err, ErrTimeout)
		if err != nil && (!cutOff || attempt == helmAttempts || ctx.Err() != nil) {
			return err
		}
		if err := r.readHistory(ctx, it); err != nil {
			return err
		}
		scopes{apis: r.conn.APIs}.placeAll(it.installed, it.Ref.Namespace)
		if err == nil {
			it.entry.Settled = settled(it)
			return nil
		}
	}
}

func (r *run) helm(ctx context.Context, change *Change) helm.Operation {
	return helm.Operation{
		Conn: r.conn, Log: slog.New(discreet{r.log.Handler(), func(text string) string { return r.secrets().hide(text) }}),
		Owner: r.identity(), Timeout: r.Timeout, NoHooks: r.NoHooks,
		Spare: func(content *object) bool { return r.spared(ctx, change.Ref, content) != "" },
		AwaitHook: func(hooks []*object) error {
			_, err := r.awaitAll(ctx, change, hooks, ready.Finished)
			return err
		},
	}
}

// sweep removes what Helm would lose track of after an interrupted upgrade,
// as it compares only two revisions.
func (r *run) sweep(ctx context.Context, release corbel.Ref, history helm.History, accounted []*object) error {
	leftovers, err := history.Leftovers()
	if err != nil {
		return err
	}
	kept := byRef(accounted)
	for ref, content := range byRef(scopes{apis: r.conn.APIs}.placeAll(leftovers, release.Namespace)) {
		if kept[ref] != nil || r.spared(ctx, release, content) != "" {
			continue
		}
		live, err := r.conn.Get(ctx, ref, "")
		if live != nil {
			err = r.deleteObject(ctx, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func belongsTo(live *object, release corbel.Ref) bool {
	annotations := live.GetAnnotations()
	return annotations[helmName] == release.Name && annotations[helmNamespace] == release.Namespace
}

func byRef(contents []*object) map[corbel.Ref]*object {
	indexed := make(map[corbel.Ref]*object, len(contents))
	for _, content := range contents {
		indexed[kube.RefOf(content)] = content
	}
	return indexed
}
