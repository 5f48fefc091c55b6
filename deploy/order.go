package deploy

import (
	"context"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

// A Step is one object, release or manifest in the order of an install.
type Step struct {
	Ref corbel.Ref `json:"ref"`
	// Wave counts the steps that must come before it, one after another. The
	// steps of a wave do not depend on each other.
	Wave int `json:"wave"`
	// After holds the edges that lead to it, without those that others imply.
	After []corbel.Edge `json:"after,omitempty"`
}

// Order returns the order in which a bundle is installed on an empty cluster.
// It needs no cluster and no network. With Options.Vendor it sees inside the
// charts and manifests, as Apply does; without, it takes each as a whole.
func Order(ctx context.Context, b *corbel.Bundle, options Options) ([]Step, error) {
	items, err := openOffline(ctx, b, options.Vendor)
	if err == nil {
		items, err = mergeRepeated(items)
	}
	if err != nil {
		return nil, err
	}
	inferred, err := infer(items, b, gvk.IsBuiltIn)
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(items))
	for i, it := range byRank(items, inferred) {
		steps[i] = Step{Ref: it.Ref, Wave: inferred.Rank(it.node), After: inferred.Edges(it.node)}
	}
	return steps, nil
}
