package rke2_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/rke2"
)

func ExampleHelmChartConfig() {
	object, err := rke2.HelmChartConfig{Name: "rke2-coredns", Values: corbel.Values{"replicaCount": 3}}.Object()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %q\n", object.GetNamespace(), object.Object["spec"])
	// Output: kube-system map["failurePolicy":"abort" "valuesContent":"replicaCount: 3\n"]
}
