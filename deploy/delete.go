package deploy

import (
	"context"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/inventory"
)

// Delete removes what the bundle names and its owner has applied, in reverse
// order, apart from what is retained. With Prune, it removes the rest of the
// owner's inventory too. It needs no charts.
func (c Client) Delete(ctx context.Context, b *corbel.Bundle, options Options) (*Result, error) {
	return c.do(ctx, b, options, func(r *run, ctx context.Context) error {
		return r.exclusively(ctx, r.meetCluster, func(ctx context.Context) error {
			return joinFailures([]error{r.prune(ctx, r.stale(), r.deletes()), r.remember(false), r.record(ctx)})
		})
	})
}

// PlanDelete says what Delete would do with the same options, and changes nothing.
func (c Client) PlanDelete(ctx context.Context, b *corbel.Bundle, options Options) (*Result, error) {
	return c.do(ctx, b, options, func(r *run, ctx context.Context) error {
		if err := r.meetCluster(ctx); err != nil {
			return err
		}
		return r.planPrune(ctx, r.deletes())
	})
}

func (r *run) deletes() func(inventory.Entry) bool {
	named := map[corbel.Ref]bool{}
	for _, stated := range r.bundle.Objects {
		named[r.placed(stated.Ref())] = true
	}
	for _, release := range r.bundle.Releases {
		named[r.placed(release.Ref())], named[corbel.Ref{Kind: gvk.Namespace.Kind, Name: release.Namespace}] = true, true
	}
	for _, amendment := range r.bundle.Amendments {
		named[amendment.Ref()] = true
	}
	for _, manifest := range r.bundle.Manifests {
		named[manifest.Ref()] = true
	}
	return func(entry inventory.Entry) bool {
		return r.Prune || named[entry.Ref] || named[entry.From] || r.mayRemove(entry)
	}
}
