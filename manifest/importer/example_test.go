package importer_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/corbel-sdk/corbel/manifest"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

func ExampleImport() {
	const claim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: default}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}`
	bundle, err := manifest.Reader{Stdin: strings.NewReader(claim)}.Read("-")
	if err != nil {
		log.Fatal(err)
	}
	program, err := importer.Import(bundle, importer.Options{Name: "prod"})
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(program.Source)) {
		if strings.Contains(line, "storage.Claim") {
			fmt.Println(strings.TrimSpace(line))
		}
	}
	// Output: storage.Claim{Name: "orders", Namespace: "default", Size: resource.MustParse("20Gi")},
}
