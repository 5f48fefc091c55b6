package nfs_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/storage/nfs"
)

func ExampleClass() {
	class, err := nfs.Class{Name: "shared", Server: "files.example.com", Share: "/exports"}.Object()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(class.Provisioner, class.Parameters, *class.ReclaimPolicy)
	// Output: nfs.csi.k8s.io map[server:files.example.com share:/exports] Retain
}
