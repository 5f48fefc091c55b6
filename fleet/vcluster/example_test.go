package vcluster_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet/vcluster"
)

// One value gives the chart, the pools and the policies, and Cilium adapts to them.
func ExampleTenant() {
	plan, err := cni.Planner{
		Supernets: corbel.MustPrefixes("10.64.0.0/12"), Nodes: 10,
		Tenants: []cni.Tenant{{Name: "team-a", Pods: 300}},
	}.Allocate(nil)
	if err != nil {
		log.Fatal(err)
	}
	bundle, err := corbel.Cluster{Name: "host", Network: plan.Network(), Blocks: []corbel.Block{
		cilium.Install{Version: "1.20.5", APIServer: "api.example.com:6443"},
		vcluster.Tenant{Name: "team-a", Version: "0.36.1", Addresses: vcluster.Planned(plan, "team-a")},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, derived := range bundle.Derivations {
		if derived.Path == "ipam.mode" {
			fmt.Println(derived.Value, "for", derived.By)
		}
	}
	fmt.Println("applied last:", bundle.Restrictions)
	// Output:
	// multi-pool for vcluster.Tenant team-a
	// applied last: [CiliumNetworkPolicy team-a/team-a-workloads]
}

func ExampleTenant_Release() {
	release, err := vcluster.Tenant{Name: "team-a", Version: "0.36.1", Store: vcluster.DeployedEtcd{}}.Release()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(release.Values.Get("controlPlane.statefulSet.highAvailability.replicas"))
	// Output: 3 true
}

func ExampleTenant_HostName() {
	fmt.Println(vcluster.Tenant{Name: "vcluster-team-d"}.HostName("default", "nginx"))
	// Output: nginx-x-default-x-vcluster-team-d
}
