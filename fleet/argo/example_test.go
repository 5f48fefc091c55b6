package argo_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/argo"
)

func ExampleApplicationSet() {
	set := argo.ApplicationSet{
		Name:       "shop",
		Generators: []argo.Generator{argo.Clusters{Selector: corbel.Label("type", "spoke")}},
		Template: argo.Application{
			Name:        "shop-" + argo.Param("name"),
			Sources:     []argo.Source{argo.Git{URL: "https://github.com/example/shop", Path: argo.Param("metadata", "labels", "environment")}},
			Destination: argo.Destination{Cluster: argo.Param("name"), Namespace: "shop"},
		},
	}
	object, err := set.Object()
	if err != nil {
		log.Fatal(err)
	}
	path, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "source", "path")
	fmt.Println(path)
	// Output: {{ .metadata.labels.environment }}
}
