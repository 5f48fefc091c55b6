package chart_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/chart"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/unknown-key/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: chart.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: chart cilium has no value "operator.replcias"; did you mean "operator.replicas"?
}
