package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/ready"
)

// Plan says what Apply would do with the same options, and changes nothing.
// Where Apply would refuse, Plan returns that error beside the whole plan.
func (c Client) Plan(ctx context.Context, b *corbel.Bundle, options Options) (*Result, error) {
	return c.do(ctx, b, options, func(r *run, ctx context.Context) error {
		if err := r.survey(ctx); err != nil {
			return err
		}
		refusal := r.guard(ctx)
		err := each(r.items, mostRequests, func(it *item) error { return r.plan(ctx, it, r.ForceConflicts) })
		r.noteFollowers()
		r.collect()
		return joinFailures([]error{refusal, err, r.planPrune(ctx, r.prunes)})
	})
}

// Status compares the cluster with the bundle, and changes nothing. Anything
// that has drifted or is missing has the action that would mend it, and
// everything has its state of readiness.
func (c Client) Status(ctx context.Context, b *corbel.Bundle, options Options) (*Result, error) {
	return c.do(ctx, b, options, func(r *run, ctx context.Context) error {
		if err := r.survey(ctx); err != nil {
			return err
		}
		err := each(r.items, mostRequests, func(it *item) error { return r.status(ctx, it) })
		r.collect()
		return joinFailures([]error{err, r.planPrune(ctx, r.prunes)})
	})
}

func (r *run) status(ctx context.Context, it *item) error {
	err := r.plan(ctx, it, true)
	if it.objection != nil {
		return failure(it.Ref, it.objection)
	}
	// A reader may not even dry-run, and an immutable field is for apply to refuse.
	if it.unfilled == nil && (apierrors.IsForbidden(err) || isImmutable(err)) {
		if err, it.change.Reason = nil, ""; it.Release == nil {
			it.compareLocally(it.have())
			it.veil(it.liveFields())
		}
		it.change.State = ""
	}
	if err != nil || it.change.Action == Create {
		return err
	}
	var culprits []string
	for _, field := range it.change.Diff {
		if it.isObject() {
			culprits = append(culprits, r.otherManagers(it.have(), string(field.Path))...)
		}
	}
	if len(culprits) > 0 {
		it.change.explain(driftReason(culprits))
	}
	var worst ready.Verdict
	if it.unfilled != nil {
		worst.State = ready.Pending
	}
	for _, live := range it.liveObjects() {
		verdict := r.judge.Of(ctx, live)
		if it.Release != nil && verdict.Reason != "" {
			verdict.Reason = kube.RefOf(live).String() + ": " + verdict.Reason
		}
		worst = ready.Worse(worst, verdict)
	}
	it.change.judge(worst)
	return nil
}

func (r *run) plan(ctx context.Context, it *item, force bool) (err error) {
	switch {
	case it.amendment != nil:
		if it.planAmendment(); it.objection != nil { // The guard returns it.
			it.change.State, it.change.Reason = Failed, it.objection.Error()
		}
	case it.unfilled != nil:
		err = r.planUnfilled(ctx, it, force)
	case it.Release != nil:
		_, err = r.planRelease(ctx, it, force)
	default:
		err = r.planObject(ctx, it, force)
	}
	it.veil(it.liveFields())
	if err = r.hideInError(it, err); err != nil {
		it.change.State, it.change.Reason = Failed, err.Error()
	}
	return failure(it.Ref, err)
}

func (r *run) planObject(ctx context.Context, it *item, force bool) error {
	if r.unchanged(it) {
		it.change.Action = Unchanged
		return nil
	}
	before := it.have()
	if missing := r.prerequisite(it); missing != "" {
		it.compareLocally(before)
		it.change.explain("not verified, as " + missing + " does not exist yet")
		return nil
	}
	after, err := r.send(ctx, it.want(), force || before != nil && (r.takesOver(it, before) || r.inOurRelease(before) || r.onlySeeded(before)), true)
	switch {
	case before != nil && isImmutable(err):
		if err = r.mayRecreate(ctx, &it.change, it.want(), err); err == nil {
			it.compareLocally(before)
		}
	case err != nil && !errors.Is(err, ErrConflict) && r.awaitsChange(it):
		it.compareLocally(before)
		it.change.explain("not verified, as the server refuses it until an earlier step is done: " + it.hide(err.Error()))
		return nil
	case err == nil:
		it.compare(before, after)
	}
	return err
}

// compareLocally is for an object that the server cannot be asked about. It
// misses only the fields that the bundle has dropped.
func (it *item) compareLocally(before *object) {
	it.change.Action = Create
	if before != nil {
		it.change.Action, it.change.Diff = Update, fieldChanges(diff.Drift(before, it.want()))
	}
}

// prerequisite names what a dry run of an object would miss, since the plan has yet to make it.
func (r *run) prerequisite(it *item) string {
	if _, served := r.conn.Find(it.want().GroupVersionKind()); !served {
		return "its kind"
	}
	namespace := corbel.Ref{Kind: gvk.Namespace.Kind, Name: it.Ref.Namespace}
	if maker := r.holder[namespace]; maker != nil && maker.live[namespace] == nil {
		return "its namespace"
	}
	return ""
}

// awaitsChange reports whether the plan changes the object's CRD, or makes
// something else that the server may look for when it admits the object.
func (r *run) awaitsChange(it *item) bool {
	resource, _ := r.conn.Find(it.want().GroupVersionKind())
	if crd := r.holder[corbel.Ref{Group: gvk.CRD.Group, Kind: gvk.CRD.Kind, Name: resource.GroupResource().String()}]; crd != nil {
		return crd.Release != nil && !crd.upToDate || crd.Release == nil && !r.unchanged(crd)
	}
	if it.Ref.Kind != "Pod" && !strings.HasSuffix(it.Ref.Kind, "RoleBinding") {
		return false
	}
	return slices.ContainsFunc(r.items, func(other *item) bool {
		return other.have() == nil && slices.Contains([]string{"ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"}, other.Ref.Kind)
	})
}
