// Package access finds the address and credentials of each cluster of a fleet:
// in kubeconfig contexts, or in the ClusterProfiles of a hub.
//
// A profile is written by somebody else, so it chooses only among the commands
// of the local [Providers], and adds to them only what they allow.
package access

import (
	"context"

	"k8s.io/client-go/rest"
)

// A Source gives the address and credentials of clusters. It is safe for concurrent use.
type Source interface {
	// Config returns a config that the caller may change.
	Config(ctx context.Context, cluster string) (*rest.Config, error)
}

var (
	_ Source = Contexts{}
	_ Source = Profiles{}
)
