package cilium_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/blocktest"
)

func TestATenantIsAnnouncedUnlessBGPAdvertisesIt(t *testing.T) {
	for name, test := range map[string]struct {
		routes    cilium.Routes
		announced bool
	}{
		"every Service":     {cilium.ServiceRoutes{Services: cilium.AllServices()}, false},
		"its namespace":     {&cilium.ServiceRoutes{Services: cilium.ServicesIn("b", "a")}, false},
		"another namespace": {cilium.ServiceRoutes{Services: cilium.ServicesIn("b")}, true},
		"some labels":       {cilium.ServiceRoutes{Services: cilium.ServiceSelector{Selector: corbel.Label("a", "b")}}, true},
		"cluster IPs":       {cilium.ServiceRoutes{Services: cilium.AllServices(), Addresses: []cilium.ServiceAddress{cilium.ClusterIP}}, true},
		"pods":              {cilium.PodRoutes{}, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := blocktest.Render(t, withPods("10.64.0.0/14"), cilium.Install{Version: version}, cilium.Tenant{Name: "a", LoadBalancers: ranges("192.0.2.0/24")},
				cilium.BGP{Name: "rack", Nodes: corbel.All(), ASN: 1, Peers: []cilium.BGPPeer{{Name: "tor", ASN: 2}}, Advertise: []cilium.Routes{test.routes}})
			for _, key := range []corbel.Path{"l2announcements.enabled", "k8sClientRateLimit.qps"} {
				_, set := b.Releases[0].Values.Get(key)
				assert.Equal(t, test.announced, set, key)
			}
			assert.Equal(t, test.announced, slices.ContainsFunc(b.Objects, func(o corbel.Object) bool { return o.GetKind() == "CiliumL2AnnouncementPolicy" }))
			assert.Equal(t, !test.announced, slices.ContainsFunc(b.Derivations, func(d corbel.Derivation) bool { return d.Value == "not announced at layer 2" }))
		})
	}
}
