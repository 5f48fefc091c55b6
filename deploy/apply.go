package deploy

import (
	"cmp"
	"context"
	"sync"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/order"
)

// Apply makes the cluster match the bundle. It refuses, having written nothing,
// a bundle with check errors, another cluster, and what others have installed.
//
// When a step fails, those that depend on it are skipped and the rest go on.
// Nothing is pruned unless every step succeeded.
func (c Client) Apply(ctx context.Context, b *corbel.Bundle, options Options) (*Result, error) {
	return c.apply(ctx, b, options, nil)
}

func (c Client) apply(ctx context.Context, b *corbel.Bundle, options Options, boards map[string]*board) (*Result, error) {
	return c.do(ctx, b, options, func(r *run, ctx context.Context) error {
		r.boards = boards
		look := func(ctx context.Context) error {
			if err := r.survey(ctx); err != nil {
				return err
			}
			return r.guard(ctx)
		}
		return r.exclusively(ctx, look, r.apply)
	})
}

func (r *run) apply(ctx context.Context) error {
	if err := r.record(ctx); err != nil {
		return err
	}
	if err := r.prune(ctx, r.restrictionsInTheWay(), r.prunes); err != nil {
		return joinFailures([]error{err, r.record(ctx)})
	}
	err := r.runSteps(ctx)
	r.collect()
	for _, it := range r.items {
		it.entry.Amended = it.amended
	}
	if err == nil {
		err = r.prune(ctx, r.stale(), r.prunes)
	}
	for _, it := range r.items {
		r.enterKept(it.change)
	}
	return joinFailures([]error{err, r.remember(err == nil), r.record(ctx)})
}

func (r *run) collect() {
	r.findRestarts()
	for _, it := range byRank(r.items, r.order) {
		r.result.Changes = append(r.result.Changes, it.change)
	}
}

// A gate opens when the steps after a node may start, or must be skipped.
type gate struct {
	opened chan struct{}
	// blocker is the step that failed, at or before the node.
	blocker *item
}

// runSteps starts every step as soon as those before it allow.
func (r *run) runSteps(ctx context.Context) error {
	gates := make([]gate, r.order.Len())
	for n := range gates {
		gates[n].opened = make(chan struct{})
	}
	progress := r.boards[r.bundle.Facts.Name]
	progress.start(r)
	errs := make([]error, len(r.items))
	var steps sync.WaitGroup
	for n := range gates {
		steps.Go(func() {
			var blocker *item
			for _, first := range r.order.Before(order.Node(n)) {
				<-gates[first].opened
				blocker = cmp.Or(blocker, gates[first].blocker)
			}
			open := func(blocker *item) {
				if gates[n].blocker = blocker; n < len(r.items) {
					progress.pass(r.items[n], blocker != nil)
				}
				close(gates[n].opened)
			}
			if n < len(r.items) {
				errs[n] = failure(r.items[n].Ref, r.step(ctx, r.items[n], blocker, open))
			} else {
				open(blocker)
			}
		})
	}
	steps.Wait()
	return joinFailures(errs)
}

// step applies one item, opens its gate once others can rely on it, and then
// waits for the rest of it.
func (r *run) step(ctx context.Context, it, blocker *item, open func(blocker *item)) (err error) {
	r.emit(Event{Kind: Started, Change: it.change})
	defer func() {
		if err = r.hideInError(it, err); err != nil {
			it.change.State, it.change.Reason = Failed, err.Error()
		}
		r.emit(Event{Kind: Finished, Change: it.change})
	}()
	if blocker != nil {
		it.change.Reason = blocker.Ref.String() + " failed"
		open(blocker)
		return nil
	}
	err = r.write(ctx, it)
	if it.done = err == nil; it.done {
		err = r.awaitUsable(ctx, it)
	}
	if err == nil {
		err = r.awaitPodNetwork(ctx, it)
	}
	if err != nil {
		open(it)
		return r.retreat(ctx, it, err)
	}
	open(nil)
	return r.awaitReady(ctx, it)
}

func (r *run) write(ctx context.Context, it *item) error {
	if err := r.awaitDeferred(ctx, it); err != nil {
		return err
	}
	switch {
	case it.amendment != nil:
		return r.applyAmendment(ctx, it)
	case it.Release != nil:
		return r.applyRelease(ctx, it)
	}
	defer it.veil(it.liveFields())
	return r.applyObject(ctx, it)
}
