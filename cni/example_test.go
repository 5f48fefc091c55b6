package cni_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
)

func ExamplePlanner() {
	planner := cni.Planner{
		Supernets: corbel.MustPrefixes("10.64.0.0/14"),
		Nodes:     60,
		Tenants: []cni.Tenant{
			{Name: "team-a", Pods: 500, LoadBalancers: 10},
			{Name: "team-b", LoadBalancers: 4},
		},
	}
	plan, err := planner.Allocate(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan)
	// Output:
	// NAME                   RANGES           WANTED  HOLDS
	// nodes                  10.64.96.0/25    60      123
	// pods                   10.64.0.0/18     6600    7040 in 64 blocks
	// services               10.64.64.0/20    4000    4094
	// team-a/pods            10.64.80.0/20    500     2129 in 128 blocks
	// team-a/load-balancers  10.64.96.128/28  10      16
	// team-b/load-balancers  10.64.96.144/30  4       4
	// Free IPv4: 237420 addresses; the largest free range is 10.66.0.0/15
}

func ExampleStack_MTU() {
	fmt.Println(cni.Stack{Dataplane: cni.Cilium, Tunnel: cni.VXLAN, Encryption: cni.WireGuard}.MTU(1500))
	// Output: 1355 <nil>
}

func ExampleNetworkPolicy() {
	blocks := []corbel.Block{
		cni.DefaultDeny{Namespace: "shop"},
		cni.AllowDNS{Namespace: "shop"},
		cni.NetworkPolicy{
			Name: "api", Namespace: "shop", Pods: corbel.Label("app", "api"),
			Ingress: []cni.Rule{{Peers: []cni.Peer{cni.Labelled("app", "web").In("front")}, Ports: []cni.Port{cni.TCP(8080)}}},
		},
	}
	bundle, err := corbel.Cluster{Name: "demo", Blocks: blocks}.Render()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("applied last:", bundle.Restrictions)
	// Output: applied last: [NetworkPolicy shop/allow-dns NetworkPolicy shop/default-deny]
}

// A rule that is left empty is refused. In YAML it would allow everything.
func ExampleRule() {
	_, err := cni.NetworkPolicy{Name: "api", Namespace: "shop", Pods: corbel.All(), Ingress: []cni.Rule{{Ports: cni.AllPorts()}}}.Object()
	fmt.Println(err)
	// Output: Ingress[0].Peers: Required value: list peers, or admit every one with cni.Anywhere{}
}
