package fsx_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/storage/fsx"
)

func ExampleClass() {
	class := fsx.Class{Name: "lustre", Subnet: "subnet-0a1b", SecurityGroups: []string{"sg-0a1b"}}
	object, err := class.Object()
	if err != nil {
		log.Fatal(err)
	}
	billed := class.Capacity(resource.MustParse("2Ti"))
	fmt.Println(object.Parameters["deploymentType"], &billed)
	// Output: PERSISTENT_2 2400Gi
}
