package deploy

import (
	"context"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/artifact"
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
