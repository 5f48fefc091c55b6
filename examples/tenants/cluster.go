package main

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
)

// lab is one server and two agents, started with "cni: cilium" and "disable-kube-proxy: true".
func lab(pods cilium.Addresses) (corbel.Cluster, cilium.Install) {
	cluster := corbel.Cluster{
		Name:         "lab",
		Kubernetes:   "1.35",
		Distribution: corbel.RKE2,
		Network: corbel.Network{
			Nodes:     corbel.MustPrefixes("10.10.20.0/24"),
			Pods:      corbel.MustPrefixes("10.42.0.0/16"),
			Services:  corbel.MustPrefixes("10.43.0.0/16"),
			KubeProxy: corbel.NoKubeProxy,
		},
		NodePools: []corbel.NodePool{{Name: "all", Max: 3}},
	}
	return cluster, cilium.Install{
		Version:   "1.19.400",
		IPAM:      cilium.MultiPool{Default: pods},
		Hubble:    cilium.Hubble{UI: true},
		Operators: 1,
	}
}

// virtualCluster leaves its pools to the caller, and lets in the proxy of Cilium's Gateways.
func virtualCluster(name string) vcluster.Tenant {
	proxy := cni.Rule{Peers: []cni.Peer{cilium.GatewayProxy}, Ports: []cni.Port{cni.TCP(80)}}
	return vcluster.Tenant{Name: name, Version: "0.36.1", Isolation: vcluster.Closed{Ingress: []cni.Rule{proxy}}}
}
