package cilium_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/kernel"
)

const version = "1.20.5"

func withPods(cidrs ...string) corbel.Cluster {
	return corbel.Cluster{Network: corbel.Network{Pods: corbel.MustPrefixes(cidrs...)}}
}

func TestReleaseAlone(t *testing.T) {
	release, err := cilium.Install{Version: version, Routing: (*cilium.Tunnel)(nil), Encryption: (*cilium.IPsec)(nil)}.Release()
	require.NoError(t, err)
	assert.Equal(t, "Release kube-system/cilium", release.Ref().String())
	assert.Equal(t, corbel.Repository("https://helm.cilium.io"), release.Source)
	assert.Equal(t, []string{"envoy", "hubble", "operator", "rollOutCiliumPods"}, tree.Keys(release.Values), "only the restart switches")
	assert.Empty(t, release.NeedsRestart)

	source := corbel.FS{FS: fstest.MapFS{}}
	release, err = cilium.Install{
		Version: version, Name: "cni", Namespace: "network", Source: source,
		Routing: cilium.Tunnel{Protocol: cni.Geneve}, Values: corbel.Values{"tunnelProtocol": "vxlan"},
	}.Release()
	require.NoError(t, err)
	assert.Equal(t, "Release network/cni", release.Ref().String())
	assert.Equal(t, source, release.Source)
	assert.Equal(t, "vxlan", release.Values["tunnelProtocol"], "raw values come last")
}

func TestDerivesOnlyWhatTheClusterImplies(t *testing.T) {
	noProxy := corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.NoKubeProxy, APIServer: "[fd00::1]:443"}}
	tests := map[string]struct {
		cluster corbel.Cluster
		values  corbel.Values
		want    string
	}{
		"no facts":       {want: `{}`},
		"kube-proxy":     {cluster: corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.KubeProxyIPVS, APIServer: "api:443"}}, want: `{}`},
		"no kube-proxy":  {cluster: noProxy, want: `{"kubeProxyReplacement":true,"k8sServiceHost":"fd00::1","k8sServicePort":443}`},
		"own API server": {cluster: noProxy, values: corbel.Values{"k8sServiceHost": "auto"}, want: `{"kubeProxyReplacement":true}`},
		"other IPAM":     {cluster: withPods("10.64.0.0/14"), values: corbel.Values{"ipam": corbel.Values{"mode": "kubernetes"}}, want: `{}`},
		"IPv6 only": {cluster: withPods("fd00::/56"), want: `{"ipv4.enabled":false,"ipv6.enabled":true,
			"ipam.operator.clusterPoolIPv6PodCIDRList":["fd00::/56"],"ipam.operator.clusterPoolIPv6MaskSize":72}`},
		"one node":   {cluster: corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", Max: 1}}}, want: `{"operator.replicas":1}`},
		"many nodes": {cluster: corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", Max: 1}, {Name: "b"}}}, want: `{}`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			derived := map[corbel.Path]any{}
			for _, d := range blocktest.Render(t, test.cluster, cilium.Install{Version: version, Values: test.values}).Derivations {
				derived[d.Path] = d.Value
			}
			assert.JSONEq(t, test.want, tree.Format(derived))
		})
	}
}

func TestNoKubeProxyNeedsTheAPIServersAddress(t *testing.T) {
	c := corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.NoKubeProxy}}
	install := cilium.Install{Version: version, KubeProxyReplacement: new(true)}
	require.ErrorContains(t, blocktest.Problems(t, c, install), "set Cluster.Network.APIServer")
	assert.Len(t, blocktest.Render(t, c, corbel.External{Block: install}).Existing.Releases, 1)
}

// The cases follow checkIPv4NativeRoutingCIDR in Cilium's agent.
func TestNativeRoutingNeedsOneRange(t *testing.T) {
	native := func(values corbel.Values) cilium.Install {
		return cilium.Install{Version: version, Routing: cilium.Native{}, Values: values}
	}
	for _, c := range []corbel.Cluster{withPods(), withPods("10.1.0.0/16", "10.2.0.0/16")} {
		assert.Equal(t, []string{"Routing.IPv4Range"}, blocktest.Fields(t, c, native(nil)))
	}
	assert.Equal(t, []string{"Routing.IPv6Range"}, blocktest.Fields(t, withPods("10.1.0.0/16", "fd00::/104", "fd01::/104"), native(nil)))
	for _, block := range []corbel.Block{
		native(corbel.Values{"enableIPv4Masquerade": false}),
		native(corbel.Values{"ipMasqAgent": corbel.Values{"enabled": true}}),
		native(corbel.Values{"eni": corbel.Values{"enabled": true}}),
		native(corbel.Values{"ipv4NativeRoutingCIDR": "10.0.0.0/8"}),
		corbel.External{Block: native(nil)},
	} {
		assert.Empty(t, blocktest.Render(t, withPods(), block).Derivations)
	}
}

func TestOnlyWireGuardAsksForItsModule(t *testing.T) {
	for _, test := range []struct {
		install cilium.Install
		loads   bool
	}{
		{cilium.Install{Encryption: cilium.WireGuard{}}, true},
		{cilium.Install{Values: corbel.Values{"encryption": corbel.Values{"enabled": true, "type": "wireguard"}}}, true},
		{cilium.Install{Encryption: cilium.WireGuard{}, Values: corbel.Values{"encryption": corbel.Values{"enabled": false}}}, false},
		{cilium.Install{Encryption: cilium.IPsec{}}, false},
	} {
		test.install.Version = version
		b := blocktest.Render(t, corbel.Cluster{}, test.install, kernel.Tuning{})
		assert.Equal(t, test.loads, len(b.Objects) == 1, "%+v", test.install)
	}
}
