package fleet_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/namespace-typo/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: fleet.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: namespace paymnets runs nothing; did you mean "payments"?
}
