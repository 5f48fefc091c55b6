package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/amend"
	"github.com/corbel-sdk/corbel/internal/corefile"
	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An edit is a new text for one field of a live object.
type edit struct {
	live     *object
	steps    []string
	from, to string
	// record is how to take back what we have done to the field, once the edit is made. It is nil if that is nothing.
	record *inventory.Amended
}

func (e edit) changes() bool { return e.from != e.to }

func (e edit) edited() *object {
	edited := e.live.DeepCopy()
	tree.Set(edited.Object, e.steps, e.to)
	return edited
}

func (e edit) describe(change *Change) {
	if change.Action = Unchanged; e.changes() {
		change.Action, change.Diff = Update, fieldChanges(diff.Objects(e.live, e.edited()))
	}
}

// leavesStale names the workload that goes on with the old text.
func (e edit) leavesStale(a corbel.Amendment) []corbel.Ref {
	if !e.changes() || a.ConfigValues == nil || a.ConfigValues.ReadBy == (corbel.Ref{}) {
		return nil
	}
	return []corbel.Ref{a.ConfigValues.ReadBy}
}

// editFor works out an amendment's edit, given what we have done before.
func (r *run) editFor(ctx context.Context, a corbel.Amendment, done *inventory.Amended) (e edit, err error) {
	e.record = done
	if other := r.holder[a.Of]; other != nil {
		return e, fmt.Errorf("%s comes from %s, and the two would undo each other; make the change there", a.Of, other.source)
	}
	if e.live, err = r.conn.Get(ctx, a.Of, ""); err != nil {
		return e, err
	}
	if e.live == nil {
		return e, fmt.Errorf("the cluster has no %s; correct the name", a.Of)
	}
	if e.steps, e.from, err = amend.Field(a, e.live); err != nil {
		return e, err
	}
	original := e.from
	if done != nil {
		if again, err := amend.Do(a, e.from); err == nil && again == e.from && tree.Format(done.Amendment) == tree.Format(a) {
			e.to = e.from
			return e, nil
		}
		if original, err = amend.Undo(done.Amendment, e.from, done.Original); err != nil {
			return e, err
		}
	}
	if e.to, err = amend.Do(a, original); err != nil {
		return e, err
	}
	if owner := reconciler(e.live); owner != "" && e.changes() {
		return e, fmt.Errorf("%w: %s owns %s, and would undo the change; make it there", ErrNotOurs, owner, a.Of)
	}
	if e.record = nil; e.to != original {
		e.record = &inventory.Amended{Amendment: a, Original: original}
	}
	return e, nil
}

// reconciler names what keeps putting an object back as it was, or is "".
func reconciler(live *object) string {
	if live.GetLabels()["addonmanager.kubernetes.io/mode"] == "Reconcile" {
		return "the cluster's add-on manager"
	}
	return gitOpsOwner(live)
}

// surveyAmendments finds each one's edit, so that its way back is on record before it is made.
func (r *run) surveyAmendments(ctx context.Context) {
	for _, it := range r.items {
		if it.amendment != nil {
			it.amended = r.known[it.Ref].Amended
			it.edit, it.objection = r.editFor(ctx, *it.amendment, it.amended)
			it.entry.Amended = cmp.Or(it.amended, it.edit.record)
			if it.edit.live != nil {
				it.live[it.amendment.Of] = it.edit.live
			}
		}
	}
}

func (it *item) planAmendment() {
	if it.objection != nil {
		return
	}
	it.edit.describe(&it.change)
	it.change.PendingRestarts = it.edit.leavesStale(*it.amendment)
	if it.edit.changes() && it.amendment.MultiClusterZone != nil && !corefile.Reloads(it.edit.to) {
		it.change.explain("the Corefile has no reload plugin, so restart CoreDNS")
	}
}

// rewrite makes an edit, and works it out afresh if somebody else writes the object meanwhile.
func (r *run) rewrite(ctx context.Context, plan func() (edit, error)) (after *object, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		e, err := plan()
		if after = e.live; err != nil || !e.changes() {
			return err
		}
		resource, _ := r.conn.Find(e.live.GroupVersionKind())
		after, err = r.conn.For(resource, e.live.GetNamespace()).Update(ctx, e.edited(), metav1.UpdateOptions{})
		return err
	})
	return after, err
}

func (r *run) applyAmendment(ctx context.Context, it *item) error {
	tried := false
	after, err := r.rewrite(ctx, func() (edit, error) {
		e, err := r.editFor(ctx, *it.amendment, it.amended)
		// A second round may find the first one's write, whose answer was lost.
		if err == nil && (!tried || e.from != it.edit.to) {
			it.edit = e
		}
		tried = true
		return e, err
	})
	if err != nil {
		it.amended = it.entry.Amended // It may have been written all the same.
		return err
	}
	it.amended = it.edit.record
	it.live[it.amendment.Of] = after
	it.planAmendment()
	return nil
}

// retreat takes back an upgrade that did not become ready, so that the workload is not left half down.
func (r *run) retreat(ctx context.Context, it *item, cause error) error {
	if it.amendment == nil || !it.done || !it.edit.changes() || ctx.Err() != nil {
		return cause
	}
	_, err := r.rewrite(ctx, func() (edit, error) {
		e, err := r.undoing(ctx, cmp.Or(it.amended, it.entry.Amended))
		if e.from == it.edit.to {
			e.to = it.edit.from
		}
		return e, err
	})
	if err != nil {
		return errors.Join(cause, fmt.Errorf("roll back: %w", err))
	}
	it.amended = it.entry.Amended
	return fmt.Errorf("%w; it was rolled back", cause)
}

// undoing works out the edit that takes an amendment back. What has gone needs none.
func (r *run) undoing(ctx context.Context, done *inventory.Amended) (e edit, err error) {
	if done == nil {
		return e, nil
	}
	if err := done.Validate(); err != nil {
		return e, fmt.Errorf("the inventory is damaged: %w", err)
	}
	if e.live, err = r.conn.Get(ctx, done.Of, ""); e.live == nil {
		return e, err
	}
	var gone error
	if e.steps, e.from, gone = amend.Field(done.Amendment, e.live); gone == nil {
		e.to, err = amend.Undo(done.Amendment, e.from, done.Original)
	}
	return e, err
}

func (r *run) decideAmendment(ctx context.Context, m *removal) error {
	e, err := r.undoing(ctx, m.entry.Amended)
	if m.forget = err == nil; !m.forget || !e.changes() {
		return err
	}
	if owner := reconciler(e.live); owner != "" {
		m.change.Action, m.change.Reason = Keep, owner+" has taken it over"
		return nil
	}
	e.describe(&m.change)
	m.change.Action, m.change.PendingRestarts = Remove, e.leavesStale(m.entry.Amended.Amendment)
	return nil
}

func (r *run) removeAmendment(ctx context.Context, m *removal) error {
	after, err := r.rewrite(ctx, func() (edit, error) { return r.undoing(ctx, m.entry.Amended) })
	if err == nil && after != nil && !r.NoWait {
		_, err = r.awaitAll(ctx, &m.change, []*object{after}, r.judging(ctx))
	}
	return err
}

func isAmendment(ref corbel.Ref) bool { return ref.GroupKind() == corbel.Amendment{}.Ref().GroupKind() }
