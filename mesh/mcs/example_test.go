package mcs_test

import (
	"fmt"
	"log"
	"net/netip"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/mesh/mcs"
)

func Example() {
	cluster := corbel.Cluster{Name: "west", Blocks: []corbel.Block{
		mcs.CoreDNS{},
		mcs.Import{
			Name: "cart", Namespace: "shop", Ports: []mcs.Port{{Number: 80, Target: 8080}},
			Clusters: []mcs.Cluster{{Name: "east", Endpoints: []mcs.Endpoint{{Address: netip.MustParseAddr("10.65.0.7")}}}},
		},
	}}
	bundle, err := cluster.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range bundle.Objects {
		fmt.Println(object.Ref())
	}
	for _, amendment := range bundle.Amendments {
		fmt.Println("amends", amendment.Of)
	}
	// Output:
	// ClusterRole corbel:mcs:kube-system:coredns
	// ClusterRoleBinding corbel:mcs:kube-system:coredns
	// CustomResourceDefinition serviceexports.multicluster.x-k8s.io
	// CustomResourceDefinition serviceimports.multicluster.x-k8s.io
	// Namespace shop
	// EndpointSlice shop/cart.east.ipv4-0
	// Service shop/derived-bsqa4s8pq5
	// ServiceImport shop/cart
	// amends ConfigMap kube-system/coredns
	// amends Deployment kube-system/coredns
}
