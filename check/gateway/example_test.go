package gateway_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/gateway"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/cert-ref-not-permitted/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: gateway.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: no ReferenceGrant lets this Gateway use Secret certs/wildcard
}
