package chart_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/chart"
	"github.com/corbel-sdk/corbel/check/rule"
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

func ExampleValue() {
	in := rule.NewInput(&corbel.Bundle{Releases: []corbel.Release{
		{Name: "cilium", Chart: "cilium", Version: "1.20.5"},
		{Name: "shop", Chart: "shop", Version: "1.0.0", Values: corbel.Values{"operator": map[string]any{"replicas": int64(3)}}},
		{Name: "blog", Chart: "blog", Version: "1.0.0"},
	}}, rule.Context{})
	for _, release := range in.Releases() { // In a rule, in is the Pass's Input.
		replicas, known := chart.Value(in, release, "operator.replicas")
		fmt.Println(release.Name, replicas, known)
	}
	// Output:
	// cilium 2 true
	// shop 3 true
	// blog <nil> false
}
