package kernel_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/kernel"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/protect-kernel-defaults/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: kernel.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: kernel.panic is set to 0, but the kubelet wants 10
}
