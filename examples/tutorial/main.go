// Command tutorial is a page behind a Gateway, for a kind cluster. docs/tutorial.md goes through it.
package main

import (
	_ "embed"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/traefik"
)

//go:embed app.yaml
var app string

func cluster() corbel.Cluster {
	public := gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("*.example.com")}}
	return corbel.Cluster{
		Name:         "tutorial",
		Distribution: corbel.Kind,
		Blocks: []corbel.Block{
			traefik.Install{Version: "41.3.0", ServiceType: "ClusterIP"},
			public,
			gateway.HTTPRoute{
				Name: "hello", Namespace: "shop",
				Parents: []gateway.Parent{public.Parent()},
				Hosts:   []string{"hello.example.com"},
				Rules:   []gateway.Rule{gateway.Prefix("/").To(gateway.Service("hello", 80))},
			},
			corbel.YAML{Name: "app", Text: app},
		},
	}
}

func main() { cli.Main(cluster()) }
