package deploy

import (
	"context"
	"slices"

	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func (r *run) prunes(inventory.Entry) bool { return r.Prune && len(r.items) > 0 }

// mayRemove reports whether the user has named something that is retained. A
// release's name does not stand for its CRDs or volumes.
func (r *run) mayRemove(entry inventory.Entry) bool {
	return names(r.Remove, entry.Ref) || !isRelease(entry.From) && names(r.Remove, entry.From)
}

func (r *run) planPrune(ctx context.Context, enabled func(inventory.Entry) bool) error {
	removals, err := r.removals(ctx, r.stale(), enabled)
	r.report(removals)
	return err
}

func (r *run) report(removals []*removal) {
	for _, m := range removals {
		if m.change.Action != "" {
			r.result.Changes = append(r.result.Changes, m.change)
		}
	}
}

func (r *run) prune(ctx context.Context, entries []inventory.Entry, enabled func(inventory.Entry) bool) error {
	removals, err := r.removals(ctx, entries, enabled)
	defer r.report(removals)
	for rest := removals; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(m *removal) bool { return m.entry.Rank != rest[0].entry.Rank })
		if end < 0 {
			end = len(rest)
		}
		if err == nil {
			err = each(rest[:end], mostRequests, func(m *removal) error { return failure(m.entry.Ref, r.remove(ctx, m)) })
		} else {
			for _, m := range rest[:end] {
				m.hold("an earlier removal failed")
			}
		}
		rest = rest[end:]
	}
	for _, m := range removals {
		if m.forget {
			delete(r.known, m.entry.Ref)
			r.enterKept(m.change)
		}
	}
	return err
}

func (r *run) remove(ctx context.Context, m *removal) (err error) {
	if m.change.Action == "" {
		return nil
	}
	r.emit(Event{Kind: Started, Change: m.change})
	defer func() {
		if err != nil {
			m.forget, m.change.State, m.change.Reason = false, Failed, err.Error()
		}
		r.emit(Event{Kind: Finished, Change: m.change})
	}()
	switch {
	case m.yield && m.entry.Overwrote:
		return r.unclaim(ctx, m.live, []string{r.manager()}, tree.Map{"labels": tree.Map{r.ownerLabel(): nil}})
	case m.yield:
		bare := &object{}
		bare.SetGroupVersionKind(m.live.GroupVersionKind())
		bare.SetNamespace(m.live.GetNamespace())
		bare.SetName(m.live.GetName())
		bare.SetUID(m.live.GetUID())
		_, err = r.send(ctx, bare, false, false)
		return err
	case m.change.Action != Remove:
		return nil
	case isAmendment(m.entry.Ref):
		return r.removeAmendment(ctx, m)
	case m.live == nil:
		if err := r.sweep(ctx, m.entry.Ref, m.history, nil); err != nil {
			return err
		}
		return r.helm(ctx, &m.change).Uninstall(m.entry.Ref, m.history)
	}
	if r.NoWait {
		return r.deleteObject(ctx, m.live)
	}
	// Its finalizers may need a controller that goes next.
	return r.deleteAndWait(ctx, &m.change, m.live)
}
