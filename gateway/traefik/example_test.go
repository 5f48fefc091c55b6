package traefik_test

import (
	"fmt"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/traefik"
	"github.com/corbel-sdk/corbel/need"
)

// Each listener's port becomes an entry point.
func ExampleInstall() {
	for _, port := range []int32{80, 8080} {
		bundle, err := corbel.Cluster{Name: "demo", Provided: []corbel.Need{need.LoadBalancer{}}, Blocks: []corbel.Block{
			traefik.Install{Version: "41.3.0"},
			gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("").OnPort(port)}},
		}}.Render()
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(bundle.Releases[0].Values["ports"])
	}
	// Output:
	// map[web:map[port:80]]
	// traefik.Install: Values: gateway.Gateway edge/public listens on port 8080, which is Traefik's own; use another, or move ports.traefik.port
}

func ExampleMiddleware() {
	limit := traefik.Middleware{Name: "limit", Namespace: "shop", Does: traefik.RateLimit{Requests: 100}}
	fmt.Println(gateway.Prefix("/").To(gateway.Service("web", 80)).With(limit.Filter()).Filters)
	// Output: [{traefik.io Middleware limit}]
}
