package gateway_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/gateway"
)

// The listener is opened to the route's namespace, and the certificate gets its grant.
func Example() {
	edge := gateway.Gateway{Name: "public", Namespace: "edge", Class: "envoy", Listeners: []gateway.Listener{
		gateway.HTTPS("*.example.com", gateway.Secret("wildcard").In("certs")),
	}}
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		gateway.CRDs{Version: "1.6.3"},
		edge,
		gateway.HTTPRoute{
			Name: "shop", Namespace: "shop", Parents: []gateway.Parent{edge.Parent()},
			Rules: []gateway.Rule{gateway.Prefix("/").To(gateway.Service("web", 80))},
		},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range bundle.Derivations {
		if d.WidensAccess {
			fmt.Printf("%s, for %s: %s\n", d.Of.Kind, d.By, d.Why)
		}
	}
	// Output:
	// ReferenceGrant, for gateway.Gateway edge/public: it refers to Secret certs/wildcard
	// Gateway, for gateway.HTTPRoute shop/shop: it attaches to listener https from namespace shop
}

func ExampleHTTPRoute_Object() {
	canary, err := gateway.HTTPRoute{
		Name: "shop", Namespace: "shop", Parents: []gateway.Parent{{Name: "public", Namespace: "edge"}},
		Rules: []gateway.Rule{gateway.Prefix("/api").Split(
			gateway.Service("api", 8080).Weight(90),
			gateway.Service("api-next", 8080).Weight(10))},
	}.Object()
	if err != nil {
		log.Fatal(err)
	}
	for _, backend := range canary.Spec.Rules[0].BackendRefs {
		fmt.Println(backend.Name, *backend.Weight)
	}
	// Output:
	// api 90
	// api-next 10
}

func Example_daily() {
	certificate := gateway.Certificate{Name: "shop", Namespace: "edge", ClusterIssuer: "letsencrypt"}
	public := gateway.Gateway{Name: "public", Namespace: "edge", Class: "envoy", Listeners: gateway.Secure("shop.example.com", certificate.Secret())}
	web, next := gateway.Service("web", 80), gateway.Service("web-next", 80)
	shop := gateway.HTTPRoute{Name: "shop", Namespace: "shop", Parents: []gateway.Parent{public.Parent()}, Rules: []gateway.Rule{
		gateway.Prefix("/").Canary(web, next, 10),
		gateway.Prefix("/").WithHeader("X-Beta", "1").To(next),
		gateway.Prefix("/api").To(gateway.Service("api", 8080)).Rewrite("/").Mirror(gateway.Service("api-test", 8080)),
	}}
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{gateway.CRDs{Version: "1.6.3"}, certificate, public, shop}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, url := range []string{"http://shop.example.com/api/cart", "https://shop.example.com/api/cart"} {
		answer, err := explain.Request(bundle, explain.Query{URL: url})
		fmt.Println(answer.Status, answer.Location+answer.Path, err)
	}
	// Output:
	// 301 https://shop.example.com/api/cart <nil>
	// 200 /cart <nil>
}

// A wildcard does not cover its own domain, so a site has both.
func ExampleSecure() {
	certificate := gateway.Secret("site")
	public, err := gateway.Gateway{
		Name: "public", Namespace: "edge", Class: "envoy",
		Listeners: slices.Concat(gateway.Secure("example.com", certificate), gateway.Secure("*.example.com", certificate)),
	}.Object()
	if err != nil {
		log.Fatal(err)
	}
	for _, listener := range public.Spec.Listeners {
		fmt.Println(listener.Name, listener.Port)
	}
	// Output:
	// https-example.com 443
	// http-example.com 80
	// https-wildcard.example.com 443
	// http-wildcard.example.com 80
}
