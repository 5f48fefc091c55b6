package cni_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/cni"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/default-pool-overlap/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: cni.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: Cilium's default pod pool 10.0.0.0/8 overlaps the nodes at 10.0.3.7
}
