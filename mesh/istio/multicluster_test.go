package istio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

func TestEachTopologyRendersAndPassesTheChecker(t *testing.T) {
	keys := mesh.KeyFolder(t.TempDir())
	member := func(name, pods, network, primary string) istio.Member {
		m := istio.Member{Network: network, Primary: primary, Cluster: corbel.Cluster{
			Name: name, Network: corbel.Network{Pods: corbel.MustPrefixes(pods)}, Provided: []corbel.Need{need.ChainedCNI{}, need.LoadBalancer{}},
		}}
		if primary == "" {
			issuer, err := keys.Issuer("root", name)
			require.NoError(t, err)
			m.Trust = issuer.Trust()
		}
		return m
	}
	ambient, sidecars := istio.Ambient{Version: version}, istio.Sidecars{Version: version}
	for name, c := range map[string]struct {
		install          istio.Install
		network, primary string
		// gateway is what the west has for callers of other networks.
		gateway schema.GroupKind
	}{
		"ambient, two networks":  {ambient, "", "", schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}},
		"sidecars, two networks": {sidecars, "", "", schema.GroupKind{Group: "networking.istio.io", Kind: "Gateway"}},
		"sidecars, one network":  {sidecars, "flat", "", schema.GroupKind{}},
		"primary and remote":     {sidecars, "flat", "east", schema.GroupKind{}},
	} {
		t.Run(name, func(t *testing.T) {
			clusters, err := istio.MultiCluster{ID: "shop", Install: c.install, Members: []istio.Member{
				member("east", "10.64.0.0/16", c.network, ""), member("west", "10.65.0.0/16", c.network, c.primary),
			}}.Clusters()
			require.NoError(t, err)
			east, err := clusters[0].Render()
			require.NoError(t, err)
			west, err := clusters[1].Render()
			require.NoError(t, err)
			for _, b := range []*corbel.Bundle{east, west} {
				assert.Empty(t, check.Run(b, check.Options{Peers: []*corbel.Bundle{east, west}}).AtLeast(check.Warning))
				require.NotEmpty(t, b.Deferred)
				assert.NotEqual(t, b.Facts.Name, b.Deferred[0].Cluster)
			}
			assert.Contains(t, tree.Format(rendered(t, east).Find(t, "Deployment", "istiod")), `{"name":"CLUSTER_ID","value":"east"}`)

			var gateway schema.GroupKind
			for _, object := range west.Objects {
				if object.GetKind() == "Gateway" {
					gateway = object.Ref().GroupKind()
				}
			}
			assert.Equal(t, c.gateway, gateway)
		})
	}
}
