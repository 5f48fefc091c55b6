package storage_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/storage"
	"github.com/corbel-sdk/corbel/manifest"
)

func ExampleRules() {
	bundle, err := manifest.Read("testdata/immediate-binding/bad")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range check.Run(bundle, check.Options{NoBuiltIn: true, Rules: storage.Rules()}).Findings {
		fmt.Println(f.Message)
	}
	// Output: volumeBindingMode is Immediate, but volumes of pd.csi.storage.gke.io are zonal and the nodes span 2 zones
}
