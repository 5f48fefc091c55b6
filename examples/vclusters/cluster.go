package main

import (
	"net/netip"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
)

var network = corbel.Network{
	Nodes:     corbel.MustPrefixes("10.10.20.0/24"),
	Pods:      corbel.MustPrefixes("10.42.0.0/16"),
	Services:  corbel.MustPrefixes("10.43.0.0/16"),
	KubeProxy: corbel.NoKubeProxy,
}

// The load balancers lie on the nodes' segment, and so in no pod pool.
var planner = cni.Planner{
	Supernets:             corbel.MustPrefixes("10.20.0.0/16"),
	LoadBalancerSupernets: corbel.MustPrefixes("10.10.20.64/26"),
	Nodes:                 3,
	InUse:                 cni.Ranges{Nodes: network.Nodes, Pods: network.Pods, Services: network.Services},
	Tenants: []cni.Tenant{
		{Name: "team-a", Pods: 300, LoadBalancers: 11},
		{Name: "team-b", Pods: 300, LoadBalancers: 5},
		{Name: "team-d", LoadBalancers: 2},
	},
}

var management = []cni.Peer{cni.CIDR{Range: netip.MustParsePrefix("192.0.2.0/24")}}

func tenants(plan cni.AddressPlan) (a, b, d vcluster.Tenant) {
	a = vcluster.Tenant{
		Name: "vcluster-team-a", Version: "0.36.1", Kubernetes: "1.36.0",
		Addresses: vcluster.Planned(plan, "team-a"),
		Store:     vcluster.DeployedEtcd{},
		Endpoint:  vcluster.Endpoint{ServiceType: "LoadBalancer"},
		Isolation: vcluster.Closed{Clients: management, Internet: true},
	}
	b = vcluster.Tenant{Name: "vcluster-team-b", Version: "0.36.1", Kubernetes: "1.36.0", Addresses: vcluster.Planned(plan, "team-b")}

	// Team d makes Gateways of its own, which take their addresses from its pool.
	d = vcluster.Tenant{
		Name: "vcluster-team-d", Version: "0.36.1", Kubernetes: "1.36.0",
		Addresses:  vcluster.Planned(plan, "team-d"),
		GatewayAPI: &vcluster.GatewayAPI{Gateways: true},
	}
	return a, b, d
}

// lab is one RKE2 server and two agents, started with "cni: cilium" and "disable-kube-proxy: true".
func lab(plan cni.AddressPlan) corbel.Cluster {
	a, b, d := tenants(plan)
	return corbel.Cluster{
		Name: "lab", Kubernetes: "1.35", Distribution: corbel.RKE2, Network: network,
		NodePools: []corbel.NodePool{{Name: "all", Max: 3}},
		Blocks: []corbel.Block{
			cilium.Install{Version: "1.20.100", GatewayAPI: &cilium.GatewayAPI{}, Hubble: cilium.Hubble{UI: true}, Operators: 1},
			a, b, d,
		},
	}
}
