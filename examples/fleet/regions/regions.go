// Package regions describes the example's fleet.
package regions

import (
	"fmt"
	"net/netip"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

// Fleet gives the platform example's blocks to one staging cluster and to a
// production cluster in each region. Staging tries the next versions first.
func Fleet(regions ...string) fleet.Fleet {
	members := []fleet.Member{member("staging", "staging", 0)}
	for i, region := range regions {
		members = append(members, member("prod-"+region, "prod", i+1))
	}
	return fleet.Fleet{
		Members: members,
		Groups: []fleet.Group{
			{Selector: corbel.All(), Blocks: prod.Cluster().Blocks},
			{Selector: corbel.Label("env", "staging"), Overrides: []fleet.Override{
				fleet.Edit(func(c *cilium.Install, _ fleet.Member) { c.Version = "1.20.6" }),
				fleet.Edit(func(mesh *istio.Ambient, _ fleet.Member) { mesh.Version = "1.31.1" }),
			}},
		},
		Waves: []fleet.Wave{
			{Name: "staging", Selector: corbel.Label("env", "staging")},
			{Name: "prod", Selector: corbel.Label("env", "prod"), Concurrency: 2},
		},
	}
}

func member(name, env string, number int) fleet.Member {
	cluster := prod.Cluster()
	cluster.Name, cluster.Blocks = name, nil
	cluster.Network.APIServer = fmt.Sprintf("api.%s.example.com:6443", name)
	cluster.Network.Nodes = []netip.Prefix{netip.MustParsePrefix(fmt.Sprintf("172.%d.%d.0/24", 16+number/256, number%256))}
	return fleet.Member{Cluster: cluster, Labels: map[string]string{"env": env}}
}
