// Command shadow gives a server outside the cluster a name and a cluster IP.
//
// Pods then call https://dummy. The server's certificate cannot have that name, so a
// client must be told the real one. It is the corbel command over that cluster: try "render".
package main

import (
	"net/netip"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/mesh"
)

func cluster() corbel.Cluster {
	return corbel.Cluster{Name: "shadow", Network: corbel.Network{Services: corbel.MustPrefixes("10.96.0.0/16")}, Blocks: []corbel.Block{
		mesh.ShadowService{
			Name: "dummy", Namespace: "default",
			Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.14")},
			Ports:     []mesh.ShadowPort{{Name: "https", Number: 443}},
		},
	}}
}

func main() { cli.Main(cluster()) }
