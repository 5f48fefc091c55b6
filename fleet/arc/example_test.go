package arc_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/arc"
)

// The scale set learns the controller's account.
func ExampleScaleSet() {
	bundle, err := corbel.Cluster{Name: "ci", Blocks: []corbel.Block{
		arc.Controller{Version: "0.14.2"},
		arc.ScaleSet{Version: "0.14.2", Name: "linux", URL: "https://github.com/example", Secret: "github", Max: 20},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bundle.Releases[0].Values["controllerServiceAccount"])
	// Output: map[name:arc-gha-rs-controller namespace:arc-systems]
}
