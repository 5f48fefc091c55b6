package kernel_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/kernel"
)

func ExampleTuning_Settings() {
	settings, err := kernel.Tuning{
		Profile:    kernel.Profiles{kernel.Search{}, kernel.HighThroughput{Mbps: 1000, RoundTrip: 100 * time.Millisecond}},
		PodNetwork: kernel.OwnNetwork,
	}.Settings(corbel.Facts{Kubernetes: "1.34"})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range settings {
		fmt.Printf("%s: %s = %s\n", s.Place, s.Name, s.Value)
	}
	// Output:
	// sysctl: net.core.netdev_max_backlog = 16384
	// sysctl: vm.max_map_count = 262144
	// pod: net.ipv4.tcp_rmem = 4096 131072 25000000
	// pod: net.ipv4.tcp_wmem = 4096 16384 25000000
}

func ExampleTalos() {
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		kernel.Tuning{Profile: kernel.Search{}, Via: []kernel.Delivery{kernel.Talos{}}},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(bundle.NodeFiles[0].Content)
	// Output:
	// machine:
	//   sysctls:
	//     vm.max_map_count: "262144"
}

func ExampleInspect() {
	report, err := kernel.Inspect(context.Background(), kernel.InspectOptions{Root: os.DirFS("testdata/busy"), Earlier: os.DirFS("testdata/earlier")})
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range report.Bottlenecks {
		fmt.Printf("%s: %s; %s\n", b.Resource, b.Evidence[0], b.Advice)
	}
	// Output: conntrack: conntrack.drop rose by 500; try kernel.ManyConnections{Connections: 262144}
}
