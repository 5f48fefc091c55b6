// Command flows states who calls whom, and gets the policies of Cilium and of an ambient mesh.
//
// It is the corbel command over that cluster: try "explain reach", or
// "explain reach shop/web shop/api:8080 -X DELETE --path /v1/cart".
package main

import (
	_ "embed"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

//go:embed shop.yaml
var shop string

func cluster() corbel.Cluster {
	public := gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("shop.example.com")}}

	web, api, db := mesh.App("shop", "web"), mesh.App("shop", "api"), mesh.App("shop", "db")
	flows := mesh.Flows{Namespaces: []string{"shop"}, Flows: []mesh.Flow{
		istio.GatewayPods(public).Calls(web, 8080),
		web.Calls(api, 8080).Only("GET", "/v1/*"),
		api.Calls(db, 5432),
		api.CallsHost("pay.example.com", 443),
	}}

	return corbel.Cluster{Name: "shop", Provided: []corbel.Need{need.LoadBalancer{}}, Blocks: []corbel.Block{
		cilium.Install{Version: "1.20.5"},
		istio.Ambient{Version: "1.31.0", Namespaces: []string{"shop"}},
		istio.Waypoint{Namespace: "shop"},
		istio.GatewayClass{}, public,
		gateway.HTTPRoute{Name: "web", Namespace: "shop", Parents: []gateway.Parent{public.Parent()}, Rules: []gateway.Rule{gateway.Prefix("/").To(gateway.Service("web", 8080))}},
		corbel.YAML{Name: "shop", Text: shop},
		flows,
	}}
}

func main() { cli.Main(cluster()) }
