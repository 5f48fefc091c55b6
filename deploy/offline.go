package deploy

import (
	"cmp"
	"context"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/helm"
)

// A Vendored is one file of a vendor folder.
type Vendored struct {
	// File is relative to the folder.
	File string
	// Digest is "sha256:" and the file's hash.
	Digest string
}

// Vendor stores the bundles' charts and manifests in a folder, with a lock file
// of their digests. From then on a download that differs from the lock is
// refused, and so is a file that does. It uses Helm's credentials and cache.
func Vendor(ctx context.Context, dir string, bundles ...*corbel.Bundle) ([]Vendored, error) {
	if err := each(bundles, 1, validate); err != nil {
		return nil, err
	}
	locked, err := artifact.Vendor(ctx, artifact.Direct{}, dir, bundles...)
	files := make([]Vendored, len(locked))
	for i, entry := range locked {
		files[i] = Vendored{File: entry.File, Digest: entry.Digest}
	}
	return files, secrets{}.hideInError(err)
}

// CRDs returns the CRDs in a bundle's charts and manifests, for check.Options. Of the options it reads Vendor.
func CRDs(ctx context.Context, b *corbel.Bundle, options Options) ([]corbel.Object, error) {
	items, err := openOffline(ctx, b, options.Vendor)
	return crdsOf(items), err
}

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

// newestKubernetes stands in for a version that the bundle does not state.
const newestKubernetes = "1.36"

func openOffline(ctx context.Context, b *corbel.Bundle, vendor string) ([]*item, error) {
	if err := validate(b); err != nil {
		return nil, err
	}
	if vendor == "" {
		return load(ctx, b, nil)
	}
	store, err := artifact.Open(vendor)
	if err != nil {
		return nil, err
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
	return items, render(items, func(*item) helm.Target { return helm.Target{Kubernetes: cmp.Or(b.Facts.Kubernetes, newestKubernetes)} })
}
