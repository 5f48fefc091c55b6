package mesh_test

import (
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func ExampleFlows() {
	web, api := mesh.App("shop", "web"), mesh.App("shop", "api")
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		istio.Sidecars{Version: "1.31.0", Namespaces: []string{"shop"}},
		mesh.Flows{Namespaces: []string{"shop"}, Flows: []mesh.Flow{web.Calls(api, 8080).Only("GET", "/v1/*")}},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, ref := range bundle.Restrictions {
		fmt.Println(ref)
	}
	// Output:
	// AuthorizationPolicy shop/flows
	// AuthorizationPolicy shop/flows-api
	// NetworkPolicy shop/flows
	// NetworkPolicy shop/flows-api
	// NetworkPolicy shop/flows-web
	// PeerAuthentication shop/flows
}

func ExampleProducerRoute() {
	api, next := gateway.Service("api", 8080).In("shop"), gateway.Service("api-next", 8080)
	route, err := mesh.ProducerRoute{Service: api, Rules: []gateway.Rule{gateway.Prefix("/v2").Canary(api, next, 10)}}.Object()
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range route.Spec.Rules {
		fmt.Println(*rule.Matches[0].Path.Value, len(rule.BackendRefs))
	}
	// Output:
	// /v2 2
	// / 1
}

// A root is rotated in three applies. The checker refuses a change that skips one.
func ExampleTrust() {
	dir, err := os.MkdirTemp("", "pki")
	if err != nil {
		log.Fatal(err)
	}
	keys := mesh.KeyFolder(dir)
	old, errOld := keys.Issuer("2026", "east")
	next, errNext := keys.Issuer("2031", "east")
	if err := errors.Join(errOld, errNext, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}

	both := []*x509.Certificate{old.Root(), next.Root()}
	steps := []mesh.Trust{old.Trust(), {Roots: both, Issuer: old}, {Roots: both, Issuer: next}, next.Trust()}

	var bundles []*corbel.Bundle
	for _, trust := range steps {
		bundle, err := corbel.Cluster{Name: "east", Blocks: []corbel.Block{istio.Sidecars{Version: "1.31.0", Trust: trust}}}.Render()
		if err != nil {
			log.Fatal(err)
		}
		bundles = append(bundles, bundle)
	}
	for _, change := range [][2]int{{0, 1}, {1, 2}, {2, 3}, {0, 2}, {1, 3}, {0, 3}} {
		outcome := "fine"
		for _, finding := range check.Run(bundles[change[1]], check.Options{Previous: bundles[change[0]]}).Findings {
			outcome = finding.Message
		}
		fmt.Println(change, outcome)
	}
	// Output:
	// [0 1] fine
	// [1 2] fine
	// [2 3] fine
	// [0 2] the new issuer is under a root that the workloads do not believe yet
	// [1 3] the root is dropped that the workloads' certificates are still under
	// [0 3] none of the mesh's roots of trust is kept
}
