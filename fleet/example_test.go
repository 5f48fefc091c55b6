package fleet_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet"
)

func Example() {
	f := fleet.Fleet{
		Members: []fleet.Member{
			{Cluster: corbel.Cluster{Name: "staging"}, Labels: map[string]string{"env": "staging"}},
			{Cluster: corbel.Cluster{Name: "prod-eu"}, Labels: map[string]string{"env": "prod"}},
		},
		Groups: []fleet.Group{
			{Selector: corbel.All(), Blocks: []corbel.Block{cilium.Install{Version: "1.20.5"}}},
			{Selector: corbel.Label("env", "staging"), Overrides: []fleet.Override{
				fleet.Edit(func(c *cilium.Install, _ fleet.Member) { c.Version = "1.20.6" }),
			}},
		},
		Waves: []fleet.Wave{{Name: "canary", Selector: fleet.Named("staging")}},
	}
	bundles, err := f.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range bundles {
		fmt.Println(b.Facts.Name, b.Releases[0].Version)
	}
	// Output:
	// staging 1.20.6
	// prod-eu 1.20.5
}
