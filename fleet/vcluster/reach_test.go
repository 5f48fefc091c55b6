package vcluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/calico"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

var hosts = map[string]corbel.Cluster{
	"Cilium": ciliumHost,
	"Calico": {Network: corbel.Network{Pods: corbel.MustPrefixes("10.42.0.0/16")}, Blocks: []corbel.Block{calico.Install{Version: "3.32.1"}}},
}

// neighbours are pods of the host. The last is a tenant's that claims to be the control plane, as vCluster would copy it.
var neighbours = corbel.External{ManagedBy: "others", Block: corbel.YAML{Text: `
{apiVersion: v1, kind: Pod, metadata: {name: flux, namespace: flux-system}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: db, namespace: db}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: loft, namespace: vcluster-platform, labels: {app: loft}}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: alike, namespace: a, labels: {app: vcluster, vcluster.loft.sh/managed-by: a}}, spec: {containers: [{name: a, image: a}]}}
`}}

func named(namespace, name string) corbel.Workload {
	return corbel.Workload{Namespace: namespace, Name: name}
}

func allowed(t *testing.T, b *corbel.Bundle, call explain.Call) bool {
	t.Helper()
	verdict, err := explain.Reach(b, call)
	require.NoError(t, err)
	require.NotNil(t, verdict.Allowed, "%+v lacks %s", call, verdict.Lacks)
	return *verdict.Allowed
}

func TestTenantsReachTheirOwnAndNotEachOther(t *testing.T) {
	a, b := tenant("a"), tenant("b")
	a.Store = vcluster.DeployedEtcd{}
	coreDNS, etcd := named("a", "a-coredns"), named("a", "a-etcd")
	calls := map[string]struct {
		explain.Call
		closed, chart bool
	}{
		"pods to another's":              {explain.Call{From: b.Workloads(), To: a.Workloads(), Port: 80}, false, false},
		"and the other way":              {explain.Call{From: a.Workloads(), To: b.Workloads(), Port: 80}, false, false},
		"pods to another's API":          {explain.Call{From: b.Workloads(), To: a.ControlPlane(), Port: 8443}, false, false},
		"pods to another's DNS":          {explain.Call{From: b.Workloads(), To: coreDNS, Port: 1053, Protocol: "UDP"}, false, false},
		"control plane to another's API": {explain.Call{From: b.ControlPlane(), To: a.ControlPlane(), Port: 8443}, false, true},
		"the host's pods to the API":     {explain.Call{From: named("flux-system", "flux"), To: a.ControlPlane(), Port: 8443}, false, true},
		"pods to etcd":                   {explain.Call{From: a.Workloads(), To: etcd, Port: 2379}, false, false},
		"pods to the host's API":         {explain.Call{From: a.Workloads(), Host: explain.APIServer, Port: 6443}, false, false},
		"a look-alike to the host's API": {explain.Call{From: named("a", "alike"), Host: explain.APIServer, Port: 6443}, false, false},
		"pods to the internet":           {explain.Call{From: a.Workloads(), Host: "example.com", Port: 443}, false, false},
		"pods to each other":             {explain.Call{From: a.Workloads(), To: a.Workloads(), Port: 80}, true, true},
		"pods to their API":              {explain.Call{From: a.Workloads(), To: a.ControlPlane(), Port: 8443}, true, true},
		"pods to their DNS":              {explain.Call{From: a.Workloads(), To: coreDNS, Port: 1053, Protocol: "UDP"}, true, true},
		"DNS to its API":                 {explain.Call{From: coreDNS, To: a.ControlPlane(), Port: 8443}, true, true},
		"DNS to a resolver":              {explain.Call{From: coreDNS, Host: "dns.example.com", Port: 53, Protocol: "UDP"}, true, false},
		"control plane to etcd":          {explain.Call{From: a.ControlPlane(), To: etcd, Port: 2379}, true, true},
		"control plane to a webhook":     {explain.Call{From: a.ControlPlane(), To: a.Workloads(), Port: 9443}, true, true},
		"control plane to the host's":    {explain.Call{From: a.ControlPlane(), Host: explain.APIServer, Port: 6443}, true, true},
	}
	for name, host := range hosts {
		t.Run(name, func(t *testing.T) {
			with := func(isolation vcluster.Isolation) []corbel.Block {
				a, b := a, b
				a.Isolation, b.Isolation = isolation, isolation
				return []corbel.Block{a, b, neighbours}
			}
			closed, chart := blocktest.Render(t, host, with(nil)...), blocktest.Render(t, host, with(vcluster.ChartPolicy{})...)
			open := blocktest.Render(t, host, with(vcluster.Open{})...)
			for name, call := range calls {
				assert.Equal(t, call.closed, allowed(t, closed, call.Call), "closed: %s", name)
				assert.Equal(t, call.chart, allowed(t, chart, call.Call), "the chart's policy: %s", name)
				assert.True(t, allowed(t, open, call.Call), "open: %s", name)
			}
			assert.Empty(t, ruletest.Broken(t, host, with(nil)...))
			assert.Empty(t, ruletest.Broken(t, host, with(vcluster.ChartPolicy{})...))
			assert.Equal(t, []string{"fleet/vcluster-unisolated", "fleet/vcluster-unisolated"}, ruletest.Broken(t, host, with(vcluster.Open{})...))
		})
	}
}

func TestEachOpeningIsForItsOwnPods(t *testing.T) {
	a := tenant("a")
	a.Licence.Plan = vcluster.Free
	a.Isolation = vcluster.Closed{Clients: []cni.Peer{cni.Namespace("flux-system")}, ControlPlaneEgress: database}
	flux, db, platform := named("flux-system", "flux"), named("db", "db"), named("vcluster-platform", "loft")
	for name, host := range hosts {
		b := blocktest.Render(t, host, a, neighbours)
		for call, want := range map[explain.Call]bool{
			{From: flux, To: a.ControlPlane(), Port: 8443}: true, {From: flux, To: a.Workloads(), Port: 8443}: false,
			{From: a.ControlPlane(), To: db, Port: 5432}: true, {From: a.Workloads(), To: db, Port: 5432}: false,
			{From: a.ControlPlane(), To: platform, Port: 10443}: true, {From: a.Workloads(), To: platform, Port: 10443}: false,
			{From: platform, To: a.ControlPlane(), Port: 8443}: true,
		} {
			assert.Equal(t, want, allowed(t, b, call), "%s: %+v", name, call)
		}
	}
}

func TestExplainKnowsATenantsPods(t *testing.T) {
	a := tenant("a")
	b := blocktest.Render(t, ciliumHost, a)
	assert.Equal(t, []corbel.Workload{a.ControlPlane(), named("a", "a-coredns"), a.Workloads()}, explain.NewNetwork(b, explain.Options{}).Matrix("a").Workloads)

	verdict, err := explain.Reach(b, explain.Call{From: a.Workloads(), Host: explain.APIServer, Port: 443})
	require.NoError(t, err)
	assert.Equal(t, []string{"this is the host's API server; the tenant's own is a/a:8443"}, verdict.Notes)
}
