package istio_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func ExampleAmbient() {
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		cilium.Install{Version: "1.20.5"},
		istio.Ambient{Version: "1.31.0", Namespaces: []string{"shop"}},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	shop, err := corbel.Get[*corev1.Namespace](bundle, "shop")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shop.Labels)
	// Output: map[istio.io/dataplane-mode:ambient]
}

func ExampleVirtualService() {
	subsets := istio.DestinationRule{
		Name: "api", Namespace: "shop", Host: "api", Subsets: istio.Versions("v1", "v2"),
		Limits: istio.Limits{Connections: 100}, Outliers: &istio.Outliers{Errors: 3},
	}
	split := istio.VirtualService{Name: "api", Namespace: "shop", Hosts: []string{"api"}, Routes: []istio.Route{{
		To:      []istio.Destination{{Host: "api", Subset: "v1", Weight: 90}, {Host: "api", Subset: "v2", Weight: 10}},
		Timeout: 4 * time.Second, Retry: &istio.Retry{Attempts: 2, Timeout: time.Second},
	}}}

	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{istio.Sidecars{Version: "1.31.0", Namespaces: []string{"shop"}}, split, subsets}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, edge := range bundle.Edges {
		if strings.HasPrefix(edge.First.Name, "istio.DestinationRule") {
			fmt.Println(edge.First.Name, "before", edge.Then.Name)
		}
	}
	// Output: istio.DestinationRule shop/api before istio.VirtualService shop/api
}
