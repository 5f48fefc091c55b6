package mesh_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

func TestOnlyCiliumGetsAGrant(t *testing.T) {
	route := mesh.ProducerRoute{Service: gateway.Service("a", 80).In("app"), Rules: []gateway.Rule{gateway.Prefix("/").To(gateway.Service("b", 80).In("ext"))}}
	for grants, install := range []corbel.Block{istio.Sidecars{Version: "1.31.0"}, cilium.Install{Version: "1.20.5", GatewayAPI: &cilium.GatewayAPI{}}} {
		found, err := corbel.List[*gatewayv1.ReferenceGrant](blocktest.Render(t, corbel.Cluster{}, gateway.CRDs{Version: "1.6.3"}, install, route))
		require.NoError(t, err)
		assert.Len(t, found, grants)
	}
}

func TestMistakes(t *testing.T) {
	withAPI, api := corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{}}}, gateway.Service("api", 80)
	assert.ElementsMatch(t, []string{"Service.Namespace", "Rules"}, blocktest.Fields(t, withAPI, mesh.ProducerRoute{Service: api}))
	require.ErrorContains(t, blocktest.Problems(t, withAPI, mesh.ConsumerRoute{Namespace: "shop", Service: api.In("shop"), Rules: []gateway.Rule{gateway.Prefix("/").To(api)}}), "use a ProducerRoute")
	assert.ElementsMatch(t, []string{"Addresses[0]", "Addresses[1]", "Ports[0].Name", "Ports[1]"}, blocktest.Fields(t, withAPI, mesh.ShadowService{
		Name: "a", Namespace: "a", Addresses: []netip.Addr{netip.MustParseAddr("127.0.0.1"), {}}, Ports: []mesh.ShadowPort{{Number: 80}, {Name: "b", Number: 80}},
	}))
}

func TestDeliveries(t *testing.T) {
	assert.Equal(t, []int{3, 27, 4}, []int{mesh.Deliveries(2), mesh.Deliveries(2, 2, 2), mesh.Deliveries(3, 0)})
}
