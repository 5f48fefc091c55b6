package deploy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// digest covers what is sent and the fields that we own in a live object.
func (r *run) digest(want, live *object) string {
	entries := tree.As[[]any](live.Object, "metadata", "managedFields")
	ours := slices.IndexFunc(entries, func(entry any) bool {
		return tree.As[string](entry, "manager") == r.manager() && tree.As[string](entry, "operation") == string(metav1.ManagedFieldsOperationApply)
	})
	hash := sha256.New()
	if ours < 0 || json.NewEncoder(hash).Encode([]any{want.Object, tree.As[tree.Map](entries[ours], "fieldsV1")}) != nil {
		return ""
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// unchanged tells, with no request, that applying an object would do nothing.
func (r *run) unchanged(it *item) bool {
	live := it.have()
	return it.idle || live != nil && live.GetDeletionTimestamp() == nil && gitOpsOwner(live) == "" &&
		it.entry.Digest != "" && it.entry.Digest == r.digest(it.want(), live)
}

func (r *run) applyObject(ctx context.Context, it *item) error {
	if r.unchanged(it) {
		it.change.Action = Unchanged
		return nil
	}
	if err := r.awaitKinds(ctx, it); err != nil {
		return err
	}
	before, force := it.have(), r.ForceConflicts
	if before != nil && before.GetDeletionTimestamp() != nil {
		if err := r.awaitGone(ctx, &it.change, before); err != nil {
			return err
		}
		before = nil
	}
	if before != nil {
		force = force || r.takesOver(it, before) || r.onlySeeded(before)
		if err := r.disown(ctx, before); err != nil {
			return err
		}
		if err := r.inherit(ctx, it, before); err != nil {
			return err
		}
	}
	after, err := r.send(ctx, it.want(), force, false)
	if before != nil && isImmutable(err) {
		if err = r.mayRecreate(ctx, &it.change, it.want(), err); err == nil {
			after, err = r.recreate(ctx, it, before)
		}
	}
	if err != nil {
		return err
	}
	it.compare(before, after)
	it.live[it.Ref], it.entry.Digest = after, r.digest(it.want(), after)
	return nil
}

func (it *item) compare(before, after *object) {
	it.change.Action = Create
	if before != nil {
		it.change.Action, it.change.Diff = Update, fieldChanges(diff.Objects(before, after))
		if len(it.change.Diff) == 0 {
			it.change.Action = Unchanged
		}
	}
}

// send is one server-side apply.
func (r *run) send(ctx context.Context, want *object, force, dryRun bool) (*object, error) {
	resource, _ := r.conn.Find(want.GroupVersionKind())
	if resource.Namespaced && want.GetNamespace() == "" {
		return nil, errors.New("its kind turns out to need a namespace; set metadata.namespace")
	}
	options := metav1.ApplyOptions{FieldManager: r.manager(), Force: force}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	r.writes <- struct{}{}
	defer func() { <-r.writes }()
	applied, err := r.conn.For(resource, want.GetNamespace()).Apply(ctx, want.GetName(), want, options)
	if apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return nil, fmt.Errorf("%w: %w; drop it from the bundle, or use --force-conflicts", ErrConflict, err)
	}
	return applied, err
}

func isImmutable(err error) bool {
	return apierrors.IsInvalid(err) && slices.ContainsFunc(
		[]string{"immutable", "updates to", "cannot change", "may not change"},
		func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// mayRecreate lets an object be deleted only if the user named it, and its
// replacement is known to be valid.
func (r *run) mayRecreate(ctx context.Context, change *Change, want *object, refusal error) error {
	switch ref := kube.RefOf(want); {
	case retention.HoldsData(want) && (!names(r.Recreate, ref) || !names(r.Remove, ref)):
		return fmt.Errorf("%w; put the field back or, to make it again and lose its data, use --recreate %s with --remove %[2]s", refusal, flagFor(ref))
	case !names(r.Recreate, ref):
		return fmt.Errorf("%w; to delete it and make it again, use --recreate %s", refusal, flagFor(ref))
	}
	resource, _ := r.conn.Find(want.GroupVersionKind())
	_, err := r.conn.For(resource, want.GetNamespace()).Create(ctx, want, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("not recreated, as the new one would be refused: %w", err)
	}
	change.explain("recreated, as an immutable field changes")
	return nil
}

func (r *run) recreate(ctx context.Context, it *item, old *object) (*object, error) {
	if err := r.deleteAndWait(ctx, &it.change, old); err != nil {
		return nil, err
	}
	it.entry.Borrowed, it.entry.Overwrote = false, false
	return r.send(ctx, it.want(), false, false)
}

func (r *run) deleteAndWait(ctx context.Context, change *Change, live *object) error {
	if err := r.deleteObject(ctx, live); err != nil {
		return err
	}
	return r.awaitGone(ctx, change, live)
}

// deleteObject deletes this very object, and not another that has since taken its name.
func (r *run) deleteObject(ctx context.Context, live *object) error {
	resource, _ := r.conn.Find(live.GroupVersionKind())
	err := r.conn.For(resource, live.GetNamespace()).Delete(ctx, live.GetName(), metav1.DeleteOptions{
		Preconditions:     metav1.NewUIDPreconditions(string(live.GetUID())),
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
