package calico_test

import (
	"math"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/calico"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

const version = "3.32.1"

var prefix = netip.MustParsePrefix

func TestFormulas(t *testing.T) {
	for nodes, want := range map[int]int{1: 1, 2: 1, 3: 2, 4: 2, 5: 3, 399: 3, 400: 4, 1000: 7} {
		assert.Equal(t, want, calico.TyphaReplicas(nodes), "Typha for %d nodes", nodes)
	}
	assert.Equal(t, []int{0, 45, 4950, 197}, []int{calico.Peerings(0, 0), calico.Peerings(10, 0), calico.Peerings(100, 0), calico.Peerings(100, 2)})
}

func TestMistakes(t *testing.T) {
	pools := func(pools ...calico.Pool) calico.Install { return calico.Install{Version: version, Pools: pools} }
	pods := prefix("10.64.0.0/16")
	for name, test := range map[string]struct {
		cluster corbel.Cluster
		block   corbel.Block
		want    []string
	}{
		"fields":            {block: calico.Install{Plugin: "a", Dataplane: "b", MTU: 1, APIServer: "c", Interface: "("}, want: []string{"Version", "Plugin", "Dataplane", "MTU", "APIServer", "Interface"}},
		"a port too high":   {block: calico.Install{Version: version, Typha: calico.Typha{MetricsPort: 65536}}, want: []string{"Typha.MetricsPort"}},
		"a chart as CRDs":   {block: calico.Install{Version: version, CRDSource: corbel.OCI("oci://example.com")}, want: []string{"CRDSource"}},
		"blocks":            {block: pools(calico.Pool{Range: pods, Block: 19}, calico.Pool{Range: prefix("10.65.0.0/24"), Block: 22}), want: []string{"Pools[0].Block", "Pools[1].Block"}},
		"IPIP for IPv6":     {block: pools(calico.Pool{Range: prefix("fd00::/64"), Encapsulation: calico.IPIPCrossSubnet}), want: []string{"Pools[0].Encapsulation"}},
		"the same twice":    {block: pools(calico.Pool{Name: "a", Range: pods}, calico.Pool{Name: "a", Range: pods}), want: []string{"Pools[1].Name", "Pools[1].Range"}},
		"tunnelled Service": {block: calico.Pool{Name: "a", Range: pods, LoadBalancers: true, Encapsulation: calico.VXLAN}, want: []string{"LoadBalancers"}},
		"IPIP with no BGP": {
			block: calico.Install{Version: version, BGP: new(false), Pools: []calico.Pool{{Range: pods, Encapsulation: calico.IPIP}}},
			want:  []string{"installation.calicoNetwork.bgp"},
		},
		"pools on the VPC CNI": {cluster: corbel.Cluster{Network: corbel.Network{BuiltInCNI: corbel.AmazonVPCCNI}}, block: pools(calico.Pool{Range: pods}), want: []string{"Pools"}},
		"no API server":        {cluster: corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.NoKubeProxy}}, block: pools(), want: []string{"APIServer"}},
		"too few nodes for Typha": {
			cluster: corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", Max: 2, Labels: map[string]string{"pool": "a"}}, {Name: "b", Max: 10}}},
			block:   calico.Install{Version: version, Typha: calico.Typha{NodeLabels: map[string]string{"pool": "a"}}}, want: []string{"Typha.NodeLabels"},
		},
		"nobody to peer with": {block: calico.BGP{NoMesh: true}, want: []string{"Peers"}},
		"an empty peer":       {block: calico.BGP{Peers: []calico.BGPPeer{{}}}, want: []string{"Peers[0].Name", "Peers[0].Address", "Peers[0].ASN"}},
		"an empty pool":       {block: calico.Pool{}, want: []string{"Name", "Range"}},
		"an empty tier":       {block: calico.Tier{}, want: []string{"Name", "Order", "Otherwise"}},
		"Calico's own tier":   {block: calico.Tier{Name: calico.DefaultTier, Order: math.NaN(), Otherwise: calico.Allow}, want: []string{"Name", "Order", "Otherwise"}},
		"an empty set":        {block: calico.NetworkSet{}, want: []string{"Name", "Labels"}},
		"an empty policy":     {block: calico.Policy{}, want: []string{"Name", "Namespace", "Pods", "Isolate"}},
		"an empty rule": {
			block: calico.GlobalPolicy{Name: "a", Pods: cni.Labelled("a", "b"), Egress: []calico.Rule{{}}},
			want:  []string{"Pods.Namespace", "Egress[0].Action", "Egress[0].Peers", "Egress[0].Ports"},
		},
		"an expression in a label": {
			block: calico.Policy{Name: "a", Namespace: "a", Pods: corbel.Label("app", "a' || all() || a == '"), Isolate: cni.Both},
			want:  []string{"Pods.Labels[app]"},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.ElementsMatch(t, test.want, blocktest.Fields(t, test.cluster, test.block)) })
	}
}

func TestAnOlderChartHoldsItsCRDs(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{}, calico.Install{Version: "v3.31.2"})
	assert.Empty(t, b.Manifests)
	assert.Equal(t, "v3.31.2", b.Releases[0].Version)
}

func TestOrder(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{},
		calico.Install{Version: version}, calico.BGP{Reflectors: corbel.Label("a", "b")},
		calico.Tier{Name: "first", Order: 1, Otherwise: calico.Pass}, calico.Policy{Name: "a", Namespace: "a", Tier: "first", Pods: corbel.All(), Isolate: cni.Both})
	var edges []string
	for _, edge := range b.Edges {
		edges = append(edges, edge.First.String()+" < "+edge.Then.String())
	}
	assert.Subset(t, edges, []string{
		"Manifest calico-crds < Release tigera-operator/calico", "Block calico.Install < Block calico.BGP",
		"BGPPeer route-reflectors < BGPConfiguration default", "Block calico.Tier first < Block calico.Policy a/a",
	})
	require.Len(t, b.Restrictions, 1)
	assert.Equal(t, "first.a", b.Restrictions[0].Name)
}

func TestAmbient(t *testing.T) {
	mesh := corbel.Cluster{Blocks: []corbel.Block{istio.Ambient{Version: "1.31.0", Namespaces: []string{"shop"}}, calico.Install{Version: version}}}
	p := calico.Policy{Name: "api", Namespace: "shop", Pods: corbel.All(), Ingress: []calico.Rule{
		{Action: calico.Allow, Peers: []cni.Peer{cni.Labelled("app", "web")}, Ports: []cni.Port{cni.TCP(8080)}},
		{Action: calico.Deny, Peers: []cni.Peer{cni.Anywhere{}}, Ports: cni.AllPorts()},
	}}
	var rules []string
	for _, object := range blocktest.Render(t, mesh, p).Objects {
		for _, rule := range tree.As[[]any](object.Object, "spec", "ingress") {
			rules = append(rules, tree.Format([]any{tree.As[string](rule, "action"), tree.As[string](rule, "source", "nets", "0"), tree.As[int64](rule, "destination", "ports", "0")}))
		}
	}
	assert.Equal(t, []string{`["Allow","169.254.7.127/32",0]`, `["Allow","",8080]`, `["Allow","",15008]`, `["Deny","",0]`}, rules)

	p.Ingress[0].Action = calico.Deny
	assert.Equal(t, []string{"Ingress[0]"}, blocktest.Fields(t, mesh, p), "the tunnel would carry that port too")
}
