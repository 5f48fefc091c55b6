package vcluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

var shared = gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("*.example.com")}}

func importer(name string, from gateway.Parent, hosts ...string) vcluster.Tenant {
	one := tenant(name)
	one.GatewayAPI = &vcluster.GatewayAPI{Imports: []vcluster.ImportedGateway{{Gateway: from, Hosts: hosts}}}
	return one
}

func TestMistakesInImports(t *testing.T) {
	public := shared.Parent()
	a := importer("a", public, "*.a.example.com")
	for want, b := range map[string]vcluster.Tenant{
		"did you mean edge/public?":                importer("b", gateway.Parent{Namespace: "edge", Name: "pubilc"}),
		"only a whole Gateway":                     importer("b", public.On("http"), "b.example.com"),
		"listens only for *.example.com":           importer("b", public, "b.exmaple.com"),
		"vcluster.Tenant a claims *.a.example.com": importer("b", public, "www.a.example.com"),
		"vcluster.Tenant b claims every host":      importer("b", public),
	} {
		require.ErrorContains(t, blocktest.Problems(t, ciliumHost, shared, a, b), want)
	}
	blocktest.Render(t, ciliumHost, shared, a, importer("b", public, "b.example.com"), importer("c", gateway.Parent{Namespace: "edge", Name: "internal"}))
}

func TestOnlyTheImportedGatewayReachesAClosedTenant(t *testing.T) {
	a, other := importer("a", shared.Parent()), shared
	other.Name = "other"
	b := blocktest.Render(t, plainHost, istio.Sidecars{Version: "1.31.0"}, istio.GatewayClass{}, shared, other, a)
	for g, want := range map[*gateway.Gateway]bool{&shared: true, &other: false} {
		verdict, err := explain.Reach(b, explain.Call{From: istio.GatewayPods(*g).Ref(), To: a.Workloads(), Port: 8080})
		require.NoError(t, err)
		assert.Equal(t, &want, verdict.Allowed, g.Name)
	}
	policy, err := corbel.Get[*networkingv1.NetworkPolicy](b, "a/a-workloads")
	require.NoError(t, err)
	assert.Equal(t, cni.GatewayPods("edge", "public").Selector.LabelSelector(), policy.Spec.Ingress[1].From[0].PodSelector)
}

func TestEnvoysProxiesAreFoundWhereTheyRun(t *testing.T) {
	ingress := func(install envoy.Install) []networkingv1.NetworkPolicyIngressRule {
		install.Version = "1.9.1"
		policy, err := corbel.Get[*networkingv1.NetworkPolicy](blocktest.Render(t, plainHost, install, shared, importer("a", shared.Parent())), "a/a-workloads")
		require.NoError(t, err)
		return policy.Spec.Ingress[1:]
	}
	assert.Contains(t, tree.Format(ingress(envoy.Install{})), `"kubernetes.io/metadata.name":"envoy-gateway-system"`)
	assert.Contains(t, tree.Format(ingress(envoy.Install{BesideGateways: true})), `"kubernetes.io/metadata.name":"edge"`)
	assert.Empty(t, ingress(envoy.Install{Proxies: envoy.Proxies{Merge: true}}))
}
