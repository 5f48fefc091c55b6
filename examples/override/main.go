// Command override sends a Service's traffic to one in another namespace, and leaves
// alone the route that a controller owns.
//
// A route on the Service diverts the mesh's callers, at its waypoint. Routes do not
// chain, so the Gateway follows it only because it is told to call through that
// waypoint. It is the corbel command over that cluster: try "check".
package main

import (
	_ "embed"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

//go:embed services.yaml
var services string

func cluster(gatewayUsesWaypoint bool) corbel.Cluster {
	usual, override := gateway.Service("svc-a", 80).In("app-ns"), gateway.Service("svc-b", 80).In("ext-ns")
	entry := gateway.Gateway{Name: "gw", Namespace: "app-ns", Listeners: []gateway.Listener{gateway.HTTP("example.local")}}
	return corbel.Cluster{Name: "mesh", Provided: []corbel.Need{need.ChainedCNI{}}, Blocks: []corbel.Block{
		istio.Ambient{Version: "1.31.0", Namespaces: []string{"app-ns", "ext-ns"}}, istio.GatewayClass{},
		corbel.YAML{Name: "services", Text: services},
		entry, gateway.HTTPRoute{Name: "route-a", Namespace: "app-ns", Parents: []gateway.Parent{entry.Parent()}, Rules: []gateway.Rule{gateway.Prefix("/").To(usual)}},

		istio.Waypoint{Namespace: "app-ns", Ingress: gatewayUsesWaypoint},
		mesh.ProducerRoute{Name: "route-b", Service: usual, Rules: []gateway.Rule{gateway.Prefix("/").To(override)}},
	}}
}

func main() { cli.Main(cluster(true)) }
