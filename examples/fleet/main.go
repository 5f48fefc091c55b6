// Command fleet is the corbel command over three clusters that share one platform.
//
//	fleet check
//	fleet render --format flux --out clusters
//	fleet apply --selector env=staging
package main

import (
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/examples/fleet/regions"
)

func main() {
	cli.App{Fleet: regions.Fleet("eu", "us")}.Main()
}
