package linkerd_test

import (
	"fmt"
	"log"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

// trust makes an issuer under one root. A mesh.KeyFolder would keep them from run to run.
var trust = func() func(cluster string) mesh.Trust {
	root, _ := mesh.NewRoot("root", 0)
	return func(cluster string) mesh.Trust {
		issuer, err := root.Issue(cluster, 0)
		if err != nil {
			log.Fatal(err)
		}
		return issuer.Trust()
	}
}()

func Example() {
	api := linkerd.Server{Name: "api", Namespace: "shop", Pods: corbel.Label("app", "api"), Port: 8080}
	cluster := corbel.Cluster{Name: "west", Blocks: []corbel.Block{
		linkerd.Install{Version: "2026.8.3", Trust: trust("west"), Namespaces: []string{"shop"}},
		api,
		linkerd.AuthorizationPolicy{
			Name: "web", Namespace: "shop", Target: api.Target(),
			Requires: []linkerd.Authentication{linkerd.ServiceAccount{Name: "web"}.Authentication()},
		},
	}}
	bundle, err := cluster.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, release := range bundle.Releases {
		fmt.Println(release.Ref())
	}
	fmt.Println("last:", bundle.Restrictions)
	// Output:
	// Release linkerd/linkerd-control-plane
	// Release linkerd/linkerd-crds
	// last: [Server shop/api]
}

func ExampleTraffic() {
	traffic := linkerd.Traffic{
		Retry:    &linkerd.Retry{HTTP: []linkerd.Status{linkerd.GatewayErrors}, Attempts: 2, Timeout: 1500 * time.Millisecond},
		Timeouts: linkerd.Timeouts{Request: 5 * time.Second},
		Breaker:  &linkerd.Breaker{Failures: 5},
	}
	patch := traffic.OnService("shop/api") // for Cluster.Patches
	bundle, err := corbel.Cluster{Name: "west", Patches: []corbel.Patch{patch}, Blocks: []corbel.Block{
		corbel.YAML{Text: "{apiVersion: v1, kind: Service, metadata: {name: api, namespace: shop}}"},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bundle.Objects[1].GetAnnotations()["retry.linkerd.io/timeout"])
	// Output: 1500ms
}

func ExampleMultiCluster() {
	balanced := []corbel.Need{need.LoadBalancer{}}
	clusters, err := linkerd.MultiCluster{
		Install: linkerd.Install{Version: "2026.8.3", Namespaces: []string{"shop"}},
		Members: []linkerd.Member{
			{Cluster: corbel.Cluster{Name: "east", Provided: balanced}, Trust: trust("east")},
			{Cluster: corbel.Cluster{Name: "west", Provided: balanced}, Trust: trust("west")},
		},
	}.Clusters()
	if err != nil {
		log.Fatal(err)
	}
	east, err := clusters[0].Render()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(east.Deferred[0].Into)
	fmt.Println("from", east.Deferred[0].Cluster, east.Deferred[0].From)
	// Output:
	// Link linkerd-multicluster/west: spec.gatewayAddress
	// from west Service linkerd-multicluster/linkerd-gateway: status.loadBalancer.ingress[0].ip
}
