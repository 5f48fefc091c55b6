// Command clusterset has a cluster's own CoreDNS answer for clusterset.local, and
// Cilium import the Services that its peer exports.
//
// It is the corbel command over that cluster: try "graph", for the order that keeps DNS up.
package main

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/mesh/mcs"
)

func cluster() corbel.Cluster {
	return corbel.Cluster{Name: "east", Network: corbel.Network{Pods: corbel.MustPrefixes("10.64.0.0/16")}, Blocks: []corbel.Block{
		cilium.Install{Version: "1.20.5", ClusterMesh: &cilium.ClusterMesh{
			Name: "east", ID: 1, MCS: &cilium.MCS{},
			Peers: []cilium.MeshPeer{{Name: "west", Address: "west.example.com:32379"}},
		}},
		mcs.CoreDNS{},
		mcs.Export{Name: "my-svc", Namespace: "my-namespace"},
	}}
}

func main() { cli.Main(cluster()) }
