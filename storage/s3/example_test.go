package s3_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/storage/s3"
)

func ExampleVolume() {
	volume, _, err := s3.Volume{Name: "logs", Namespace: "shop", Bucket: "acme-logs", Prefix: "shop/"}.Objects()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %q\n", volume.Spec.AccessModes, volume.Spec.MountOptions)
	// Output: [ReadOnlyMany] ["read-only" "prefix shop/"]
}
