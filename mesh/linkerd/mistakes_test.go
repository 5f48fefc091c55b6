package linkerd_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

func TestMistakes(t *testing.T) {
	cluster := corbel.Cluster{
		NodePools: []corbel.NodePool{{Name: "a", Max: 2}},
		Provided:  []corbel.Need{need.Mesh{Product: need.Linkerd}, need.GatewayAPI{Experimental: true}},
	}
	web, wide := linkerd.ServiceAccount{Name: "web"}.Authentication(), netip.MustParsePrefix("10.0.0.0/8")
	for _, c := range []struct {
		block corbel.Block
		want  []string
	}{
		{linkerd.Install{}, []string{"Version", "Trust"}},
		{linkerd.Install{Version: "edge-26.8.3", Trust: mesh.Trust{Issuer: mesh.ExistingSecret{}}}, []string{"Version", "Trust.Roots"}},
		{linkerd.Install{Version: version, Trust: mesh.Trust{Issuer: &mesh.Authority{}}}, []string{"Trust.Issuer"}},
		{install(func(i *linkerd.Install) { i.Namespaces, i.DefaultAccess = []string{"kube-system", "linkerd"}, "none" }), []string{"Namespaces[0]", "Namespaces[1]", "DefaultAccess"}},
		{install(func(i *linkerd.Install) { i.Viz = &linkerd.Component{Name: "A"} }), []string{"Viz.Name"}},
		{install(func(i *linkerd.Install) { i.HighAvailability = true }), []string{"HighAvailability"}},
		{linkerd.Enrol{Proxy: linkerd.Proxy{Mode: "on", SkipInbound: []int32{70000}}}, []string{"Namespace", "Proxy.Mode", "Proxy.SkipInbound[0]"}},
		{linkerd.Server{}, []string{"Name", "Namespace", "Pods", "Port"}},
		{linkerd.Server{Name: "a", Namespace: "a", Pods: corbel.All(), PortName: "80", Protocol: "http"}, []string{"PortName", "Protocol"}},
		{linkerd.AuthorizationPolicy{Name: "a", Namespace: "a"}, []string{"Target.Kind", "Target.Name", "Requires"}},
		{
			linkerd.AuthorizationPolicy{Name: "a", Namespace: "a", Target: linkerd.Target{Kind: linkerd.KindNamespace, Name: "b"}, Anyone: true, Requires: []linkerd.Authentication{web, web}},
			[]string{"Target.Name", "Anyone", "Requires[1]"},
		},
		{linkerd.MeshTLSAuthentication{Name: "a", Namespace: "a"}, []string{"ServiceAccounts"}},
		{linkerd.MeshTLSAuthentication{Name: "a", Namespace: "a", Namespaces: []string{"b"}, Identities: []string{"a b"}}, []string{"Identities", "Identities[0]"}},
		{linkerd.NetworkAuthentication{Name: "a", Namespace: "a", Networks: []linkerd.Network{{}, {Range: wide, Except: []netip.Prefix{wide}}}}, []string{"Networks[0].Range", "Networks[1].Except[0]"}},
		{linkerd.Route{Name: "a", Namespace: "a", Matches: []gateway.Match{gateway.Prefix("api")}}, []string{"Server", "Matches[0].Path"}},
		{linkerd.RateLimit{Namespace: "a"}, []string{"Server", "Total"}},
		{linkerd.RateLimit{Server: "a", Namespace: "a", Total: 1, PerCaller: 2, Overrides: []linkerd.Override{{}}}, []string{"PerCaller", "Overrides[0].PerSecond", "Overrides[0].ServiceAccounts"}},
		{
			linkerd.Egress{Name: "a", Allow: []linkerd.Destination{{Port: 443, Protocol: linkerd.TLS}, {Port: 443, Protocol: linkerd.GRPC}}},
			[]string{"Closed", "Allow[0].Hosts", "Allow[1].Port", "Allow[1].Protocol"},
		},
		{linkerd.Link{Pods: []netip.Prefix{wide}}, []string{"Cluster", "Pods", "Gateway"}},
		{linkerd.Link{Cluster: "a", Gateway: &linkerd.RemoteGateway{Address: "a:1", ByName: true}}, []string{"Gateway.Address", "Gateway.ByName"}},
		{linkerd.Link{Cluster: "test", Flat: true}, []string{"Cluster"}},
	} {
		t.Run(strings.Join(c.want, ","), func(t *testing.T) { assert.ElementsMatch(t, c.want, blocktest.Fields(t, cluster, c.block)) })
	}
	assert.Equal(t, []string{"MultiCluster"}, blocktest.Fields(t, corbel.Cluster{}, install(func(*linkerd.Install) {}), linkerd.Link{Cluster: "a", Flat: true}))
}

func TestMistakesAcrossClusters(t *testing.T) {
	stranger, err := mesh.NewRoot("other", 0)
	require.NoError(t, err)
	a := corbel.Cluster{Name: "a", Network: corbel.Network{Pods: corbel.MustPrefixes("10.0.0.0/16")}}
	b := a
	b.Name = "b"
	_, err = linkerd.MultiCluster{Install: linkerd.Install{Trust: trust("a")}, Members: []linkerd.Member{
		{Cluster: a, Network: "one", Trust: trust("a")}, {Cluster: b, Network: "one", Trust: stranger.Trust()}, {Cluster: a, Calls: []string{"c"}},
	}}.Clusters()
	for _, field := range []string{"Install.Trust", "Members[1].Trust.Roots", "Members[1].Network", "Members[2].Cluster.Name", "Members[2].Trust", "Members[2].Calls[0]"} {
		require.ErrorContains(t, err, field+": ")
	}
}
