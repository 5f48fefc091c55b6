package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/ready"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// awaitKinds waits until the cluster serves the kinds that an item uses.
func (r *run) awaitKinds(ctx context.Context, it *item) error {
	for _, content := range it.Objects {
		if err := r.awaitKind(ctx, &it.change, content.GroupVersionKind()); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) awaitKind(ctx context.Context, change *Change, kind schema.GroupVersionKind) error {
	if _, served := r.conn.Find(kind); served {
		return nil
	}
	r.emit(Event{Kind: Waiting, Change: *change, Message: "the cluster does not serve " + kind.Kind + " yet"})
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("%w after %s", ErrTimeout, r.Timeout))
	defer cancel()
	_, err := r.conn.Await(ctx, kind)
	return err
}

// awaitUsable waits for the part of an item that later steps rely on.
func (r *run) awaitUsable(ctx context.Context, it *item) error {
	isCNI := it.IsCNI()
	return r.awaitSome(ctx, it, func(kind schema.GroupKind) bool {
		switch {
		case kind == gvk.CRD:
			return true
		case kind.Kind == "PersistentVolumeClaim": // Its provisioner may come later.
			return false
		case isCNI: // Its extras may need DNS, pools or nodes that come later.
			return !r.NoWait && kind == gvk.DaemonSet
		default: // A Gateway may become ready only once it has routes.
			return !r.NoWait && kind.Group != gvk.GatewayGroup
		}
	})
}

func (r *run) awaitReady(ctx context.Context, it *item) error {
	if r.NoWait {
		return nil
	}
	err := r.awaitSome(ctx, it, func(schema.GroupKind) bool { return true })
	if err == nil {
		it.change.judge(it.verdict)
	}
	return err
}

// awaitSome waits for those of an item's objects that have not been waited for.
func (r *run) awaitSome(ctx context.Context, it *item, wanted func(schema.GroupKind) bool) error {
	objects := slices.DeleteFunc(it.liveObjects(), func(live *object) bool {
		return it.awaited[live] || !wanted(live.GroupVersionKind().GroupKind())
	})
	verdict, err := r.awaitAll(ctx, &it.change, objects, r.judging(ctx))
	if err != nil {
		return err
	}
	it.verdict = ready.Worse(it.verdict, verdict)
	for _, live := range objects {
		it.awaited[live] = true
		for _, kind := range servedBy(live) {
			if err := r.awaitKind(ctx, &it.change, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) judging(ctx context.Context) func(*object) ready.Verdict {
	return func(live *object) ready.Verdict { return r.judge.Of(ctx, live) }
}

func (it *item) liveObjects() []*object {
	var objects []*object
	for _, ref := range slices.SortedFunc(maps.Keys(it.live), corbel.Ref.Compare) {
		objects = append(objects, it.live[ref])
	}
	return objects
}

// awaitAll waits for objects side by side, and returns the worst verdict.
func (r *run) awaitAll(ctx context.Context, change *Change, objects []*object, test func(*object) ready.Verdict) (ready.Verdict, error) {
	// One failure decides it, so the others need not wait out their time.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	verdicts := make([]ready.Verdict, len(objects))
	var waits sync.WaitGroup
	for i, live := range objects {
		waits.Go(func() {
			var err error
			if verdicts[i], err = r.await(ctx, change, live, ready.Present(test)); err != nil {
				cancel(err)
			}
		})
	}
	waits.Wait()
	var worst ready.Verdict
	for _, verdict := range verdicts {
		worst = ready.Worse(worst, verdict)
	}
	return worst, context.Cause(ctx)
}

func (r *run) await(ctx context.Context, change *Change, live *object, test ready.Test) (ready.Verdict, error) {
	about := func(reason string) string {
		if ref := kube.RefOf(live); ref != change.Ref && reason != "" {
			return ref.String() + ": " + reason
		}
		return reason
	}
	verdict, err := r.judge.Wait(ctx, live, r.Timeout, test, func(reason string) {
		r.emit(Event{Kind: Waiting, Change: *change, Message: about(reason)})
	})
	verdict.Reason = about(verdict.Reason)
	return verdict, err
}

func (r *run) awaitGone(ctx context.Context, change *Change, deleted *object) error {
	_, err := r.await(ctx, change, deleted, ready.Gone(deleted))
	return err
}

// coming tells the judge of readiness what the bundle will bring. It reads the
// order's copies of the items, as their steps may be filling them in.
type coming struct{ *run }

func (c coming) Brings(ref corbel.Ref) bool {
	if c.holder[ref] != nil || ref.GroupKind() != gvk.Secret {
		return c.holder[ref] != nil
	}
	return slices.ContainsFunc(c.items, func(it *item) bool {
		return it.Ref.Kind == "Certificate" && it.Ref.Namespace == ref.Namespace && tree.As[string](c.order.Item(it.node).Objects[0].Object, "spec", "secretName") == ref.Name
	})
}

func (c coming) Answers(class string) bool {
	it := c.holder[corbel.Ref{Group: gvk.GatewayGroup, Kind: gvk.GatewayClass.Kind, Name: class}]
	return it != nil && (it.Release != nil && c.order.Item(it.node).RunsPods() || len(c.order.Controllers(it.node)) > 0)
}
