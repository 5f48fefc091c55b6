package schema_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/schema"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/cel/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: schema.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: min must not be above max
}
