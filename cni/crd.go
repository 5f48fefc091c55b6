package cni

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/need"
)

// clusterPolicyAPI is the release that Cilium 1.20 is built against.
const clusterPolicyAPI = "0.2.1"

// ClusterPolicyCRD is the CRD of ClusterNetworkPolicy. A [ClusterPolicy] brings
// it if nothing else does, so list this only to choose the version, channel or source.
type ClusterPolicyCRD struct {
	// Version is that of kubernetes-sigs/network-policy-api, such as "0.2.0". It is required.
	Version string
	// Experimental installs the experimental channel instead of the standard one.
	Experimental bool
	// Source is where the CRD is. Nil means the release's tag on GitHub.
	Source corbel.Source

	_ grow.Room
}

var _ corbel.Declarer = ClusterPolicyCRD{}

// Declare offers the API.
func (c ClusterPolicyCRD) Declare(d *corbel.Declaration) {
	d.Provide(need.ClusterNetworkPolicyAPI{Experimental: c.Experimental})
}

// Render adds the CRD as the manifest "network-policy-api".
func (c ClusterPolicyCRD) Render(s *corbel.Scope) error {
	channel := "standard"
	if c.Experimental {
		channel = "experimental"
	}
	version := strings.TrimPrefix(c.Version, "v")
	published := fmt.Sprintf("https://raw.githubusercontent.com/kubernetes-sigs/network-policy-api/v%s/config/crd/%s/%s",
		version, channel, "policy.networking.k8s.io_clusternetworkpolicies.yaml")
	return s.AddManifest(corbel.Manifest{Name: "network-policy-api", Version: version, Source: cmp.Or[corbel.Source](c.Source, corbel.URL(published))})
}
