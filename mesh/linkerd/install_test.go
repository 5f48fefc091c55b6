package linkerd_test

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

const version = "2026.8.3"

var provided = corbel.Cluster{Provided: []corbel.Need{need.ChainedCNI{}, need.LoadBalancer{}}}

func install(change func(*linkerd.Install)) linkerd.Install {
	i := linkerd.Install{Version: version, Trust: trust("test")}
	change(&i)
	return i
}

func everyChart(i *linkerd.Install) {
	i.CNI, i.Viz, i.Gateway, i.Namespaces = &linkerd.Component{}, &linkerd.Component{}, &linkerd.Gateway{}, []string{"shop"}
}

func value(t *testing.T, b *corbel.Bundle, chart string, key corbel.Path) any {
	t.Helper()
	for _, release := range b.Releases {
		if release.Chart == chart {
			found, _ := release.Values.Get(key)
			return found
		}
	}
	require.Failf(t, "no such release", "%s", chart)
	return nil
}

func TestTheKeyIsOnlyInARetainedSecret(t *testing.T) {
	b := blocktest.Render(t, provided, install(everyChart))
	assert.NotContains(t, tree.Format([]any{b.Releases, b.Derivations}), "PRIVATE KEY")
	ref := corbel.Ref{Kind: "Secret", Namespace: "linkerd", Name: "linkerd-identity-issuer"}
	assert.Contains(t, b.Retained, corbel.Retention{Of: ref, Why: "it is a certificate authority"})
	for _, object := range b.Objects {
		if object.Ref() == ref {
			var data map[string][]byte
			require.NoError(t, tree.Decode(object.Object["data"], &data))
			pair, err := tls.X509KeyPair(data["tls.crt"], data["tls.key"])
			require.NoError(t, err)
			assert.Equal(t, "test", pair.Leaf.Subject.CommonName)
			assert.Equal(t, value(t, b, "linkerd-control-plane", "identityTrustAnchorsPEM"), string(data["ca.crt"]))
		}
	}
}

func TestCiliumMakesRoom(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{Network: corbel.Network{Pods: corbel.MustPrefixes("10.64.0.0/14"), KubeProxy: corbel.NoKubeProxy, APIServer: "api:6443"}},
		cilium.Install{Version: "1.20.5"}, install(func(i *linkerd.Install) { i.CNI = &linkerd.Component{} }))
	assert.Equal(t, false, value(t, b, "cilium", "cni.exclusive"))
	assert.Equal(t, true, value(t, b, "cilium", "socketLB.hostNamespaceOnly"))
	assert.Empty(t, check.Run(b, check.Options{}).AtLeast(check.Warning))
}

func TestItFitsTheCluster(t *testing.T) {
	c := provided
	c.Distribution, c.Network = corbel.GKE, corbel.Network{Pods: corbel.MustPrefixes("10.64.0.0/14", "2001:db8::/56"), Services: corbel.MustPrefixes("34.118.224.0/20")}
	b := blocktest.Render(t, c, install(everyChart))
	assert.Equal(t, "10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fd00::/8,2001:db8::/56,34.118.224.0/20", value(t, b, "linkerd-control-plane", "clusterNetworks"))
	assert.Equal(t, false, value(t, b, "linkerd2-cni", "disableIPv6"))
	assert.Equal(t, "/home/kubernetes/bin", value(t, b, "linkerd2-cni", "destCNIBinDir"))

	c.Distribution, c.Network = corbel.K3s, corbel.Network{Pods: corbel.MustPrefixes("10.42.0.0/16")}
	b = blocktest.Render(t, c, install(everyChart))
	assert.Nil(t, value(t, b, "linkerd-control-plane", "clusterNetworks"))
	assert.Contains(t, value(t, b, "linkerd2-cni", "destCNINetDir"), "/k3s/")

	b = blocktest.Render(t, corbel.Cluster{Distribution: corbel.Talos}, install(func(*linkerd.Install) {}))
	assert.Equal(t, "privileged", b.Objects[0].GetLabels()["pod-security.kubernetes.io/enforce"])
}

func TestAnExternalInstallNeedsNoTrust(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{}}}, corbel.External{Block: linkerd.Install{Version: version, Namespaces: []string{"shop"}}})
	assert.Empty(t, b.Objects)
	assert.Len(t, b.Existing.Releases, 2)
	assert.Empty(t, check.Run(b, check.Options{}).AtLeast(check.Warning))
}

func TestOrder(t *testing.T) {
	api := linkerd.Server{Name: "api", Namespace: "shop", Pods: corbel.All(), Port: 80}
	route := linkerd.Route{Name: "open", Namespace: "shop", Server: "api", Matches: []gateway.Match{gateway.Prefix("/")}}
	steps, err := deploy.Order(t.Context(), blocktest.Render(t, provided, install(everyChart), api, route,
		linkerd.AuthorizationPolicy{Name: "open", Namespace: "shop", Target: route.Target(), Anyone: true},
		corbel.YAML{Text: "{apiVersion: v1, kind: Pod, metadata: {name: api, namespace: shop}, spec: {containers: [{name: a, image: a}]}}"}), deploy.Options{})
	require.NoError(t, err)
	waves := map[string]int{}
	for _, step := range steps {
		waves[step.Ref.String()] = step.Wave
	}
	const plane = "Release linkerd/linkerd-control-plane"
	for first, thens := range map[string][]string{
		"Manifest gateway-api": {plane}, "Release linkerd-cni/linkerd-cni": {plane}, "Release linkerd/linkerd-crds": {plane}, "Secret linkerd/linkerd-identity-issuer": {plane},
		plane:                 {"Release linkerd-viz/linkerd-viz", "Release linkerd-multicluster/linkerd-multicluster", "Pod shop/api"},
		"HTTPRoute shop/open": {"Server shop/api"}, "AuthorizationPolicy shop/open": {"Server shop/api"},
	} {
		require.Contains(t, waves, first)
		for _, then := range thens {
			assert.Less(t, waves[first], waves[then], "%s, then %s", first, then)
		}
	}
}

func TestIdentity(t *testing.T) {
	assert.Equal(t, "cart.shop.serviceaccount.identity.linkerd.cluster.local", linkerd.Install{}.Identity(linkerd.ServiceAccount{Namespace: "shop", Name: "cart"}))
}

func TestWhoGetsAGatewayAndALink(t *testing.T) {
	member := func(name, network, pods string) linkerd.Member {
		c := provided
		c.Name, c.Network.Pods = name, corbel.MustPrefixes(pods)
		return linkerd.Member{Cluster: c, Network: network, Trust: trust(name)}
	}
	a, b, far := member("a", "vpc", "10.1.0.0/16"), member("b", "vpc", "10.2.0.0/16"), member("far", "", "10.1.0.0/16")
	a.Cluster.Distribution, a.CallsNone, b.Calls, far.Calls = corbel.EKS, true, []string{"a"}, []string{"a"}
	clusters, err := linkerd.MultiCluster{Install: linkerd.Install{Version: version}, Members: []linkerd.Member{a, b, far}}.Clusters()
	require.NoError(t, err)
	links, gateways := map[string]linkerd.Link{}, map[string]any{}
	var bundles []*corbel.Bundle
	for _, cluster := range clusters {
		for _, block := range cluster.Blocks {
			if link, isLink := block.(linkerd.Link); isLink {
				links[cluster.Name+" to "+link.Cluster] = link
			}
		}
		bundle, err := cluster.Render()
		require.NoError(t, err)
		bundles, gateways[cluster.Name] = append(bundles, bundle), value(t, bundle, "linkerd-multicluster", "gateway.enabled")
	}
	assert.Equal(t, map[string]any{"a": true, "b": false, "far": false}, gateways)
	assert.Equal(t, []string{"b to a", "far to a"}, tree.Keys(links))
	assert.True(t, links["b to a"].Flat)
	assert.False(t, links["far to a"].Flat)
	assert.True(t, links["far to a"].Gateway.ByName)
	for _, bundle := range bundles {
		assert.Empty(t, check.Run(bundle, check.Options{Peers: bundles}).AtLeast(check.Warning), bundle.Facts.Name)
	}
}
