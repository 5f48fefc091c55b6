// Command quickstart is the README's program.
package main

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func main() {
	cli.Main(corbel.Cluster{
		Name:    "demo",
		Network: corbel.Network{KubeProxy: corbel.NoKubeProxy, APIServer: "10.0.0.2:6443"},
		Blocks: []corbel.Block{
			cilium.Install{Version: "1.20.5"},
			istio.Ambient{Version: "1.31.0", Namespaces: []string{"shop"}},
		},
	})
}
