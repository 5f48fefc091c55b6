package deploy

import (
	"cmp"
	"context"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/helm"
)

// newestKubernetes stands in for a version that the bundle does not state.
const newestKubernetes = "1.36"

func openOffline(ctx context.Context, b *corbel.Bundle, vendor string) ([]*item, error) {
	if err := validate(b); err != nil {
		return nil, err
	}
	if vendor == "" {
		return load(ctx, b, nil)
	}
	return openAll(ctx, b, vendor, false)
}

// openAll renders every chart and opens every manifest, with no cluster. With no vendor folder it downloads them.
func openAll(ctx context.Context, b *corbel.Bundle, vendor string, hooks bool) ([]*item, error) {
	store, err := artifact.Open(vendor)
	if err != nil {
		return nil, badInput(err)
	}
	items, err := load(ctx, b, store)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		if slices.ContainsFunc(b.Deferred, func(value corbel.Deferred) bool { return value.Into.Of == it.Ref }) {
			it.unfilled = ErrDeferred
		}
	}
	return items, render(items, func(*item) helm.Target {
		return helm.Target{Kubernetes: cmp.Or(b.Facts.Kubernetes, newestKubernetes), Hooks: hooks}
	})
}
