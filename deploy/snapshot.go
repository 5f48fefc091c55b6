package deploy

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/snapshot"
)

// SnapshotOptions adjust a snapshot. The zero value reads the whole cluster.
type SnapshotOptions struct {
	// Namespaces are the only ones to read, besides what has no namespace. Empty means all.
	Namespaces []string
	// Fallback is the namespace to try if the namespaces cannot be listed, such as a kubeconfig's. Empty means "default".
	Fallback string
	// Timeout bounds each request. Zero means 30 seconds.
	Timeout time.Duration
}

// Snapshot reads a cluster, and sends it nothing but GET requests. The bundle has its
// facts, and its objects and Helm releases under Existing, so applying it installs nothing.
// Secrets have their keys and no values, apart from the meshes' public certificates;
// credentials elsewhere are masked and marked unknown.
//
// What may not be read is no error. It is listed in the second result, which is for
// [check.Options.Live].
func Snapshot(ctx context.Context, config *rest.Config, options SnapshotOptions) (*corbel.Bundle, *check.Live, error) {
	if config == nil {
		return nil, nil, fmt.Errorf("%w: the config is nil; load one from a kubeconfig", ErrInput)
	}
	if options.Timeout < 0 {
		return nil, nil, fmt.Errorf("%w: the timeout is negative; leave it out for the default", ErrInput)
	}
	options.Fallback, options.Timeout = cmp.Or(options.Fallback, "default"), cmp.Or(options.Timeout, 30*time.Second)
	return snapshot.Take(ctx, config, snapshot.Options(options))
}
