package mesh_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/mesh"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/netpol-hbone/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: mesh.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: this rule admits ambient pods, but not on HBONE port 15008
}
