// Command runners has Argo CD install GitHub's runner controller and one scale set.
//
// Make the Secret arc-runners/github, with the key "github_token"; a workflow then says "runs-on: demo".
// It is the corbel command over that cluster: "why" shows what the two blocks work out for each other.
package main

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/fleet/arc"
	"github.com/corbel-sdk/corbel/fleet/argo"
)

func cluster() corbel.Cluster {
	throughArgo := &argo.Application{Prune: true, Cascade: true}
	return corbel.Cluster{Name: "ci", Kubernetes: "1.32", Distribution: corbel.Kind, Blocks: []corbel.Block{
		argo.Install{Version: "10.1.1"},
		arc.Controller{Version: "0.14.2", Argo: throughArgo},
		arc.ScaleSet{Version: "0.14.2", Name: "demo", URL: "https://github.com/example/shop", Secret: "github", Min: 1, Argo: throughArgo},
	}}
}

func main() { cli.Main(cluster()) }
