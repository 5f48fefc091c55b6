package main

import (
	_ "embed"
	"net/netip"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
)

const tenant = "vcluster-team-a"

//go:embed running.yaml
var running string

var (
	own        = []cni.Peer{cni.Namespace(tenant)}
	management = []cni.Peer{cni.CIDR{Range: netip.MustParsePrefix("192.0.2.0/24")}}
	platform   = []cni.Peer{cni.Namespace("vcluster-platform")}
	tenantAPI  = []cni.Port{cni.TCP(8443)}
)

// The pods' own node can always reach them, so no step names the entity host for ingress.
var steps = []struct {
	allows          string
	ingress, egress []cilium.Rule
}{
	{
		allows:  "the tenant's pods reach each other, and their own DNS",
		ingress: []cilium.Rule{{Peers: own, Ports: cni.AllPorts()}},
		egress:  []cilium.Rule{{Peers: own, Ports: cni.AllPorts()}},
	},
	{
		allows:  "kubectl reaches the tenant's API server from the management network",
		ingress: []cilium.Rule{{Peers: management, Ports: tenantAPI}},
	},
	{
		allows: "the syncer reaches the host cluster's API server",
		egress: []cilium.Rule{{Peers: []cni.Peer{cilium.KubeAPIServer, cilium.Host}, Ports: cni.AllPorts()}},
	},
	{
		allows:  "vCluster Platform and the tenant reach each other",
		ingress: []cilium.Rule{{Peers: platform, Ports: tenantAPI}},
		egress:  []cilium.Rule{{Peers: platform, Ports: []cni.Port{cni.TCP(10443)}}},
	},
}

// after returns the cluster once some of the steps have been taken.
func after(count int) corbel.Cluster {
	policy := cilium.Policy{Name: "isolate-" + tenant, Namespace: tenant, Pods: corbel.All()}
	for _, step := range steps[:count] {
		policy.Ingress, policy.Egress = append(policy.Ingress, step.ingress...), append(policy.Egress, step.egress...)
	}
	return corbel.Cluster{
		Name:         "lab",
		Kubernetes:   "1.34",
		Distribution: corbel.RKE2,
		Network:      corbel.Network{Pods: corbel.MustPrefixes("10.42.0.0/16"), Services: corbel.MustPrefixes("10.43.0.0/16")},
		Blocks: []corbel.Block{
			cilium.Install{Version: "1.18.300", Hubble: cilium.Hubble{UI: true}},
			policy,
			corbel.External{Block: corbel.YAML{Name: "tenants", Text: running}, ManagedBy: "vCluster"},
		},
	}
}
