package efs_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel/storage/efs"
)

func ExampleVolume() {
	volume, claim, err := efs.Volume{Name: "uploads", Namespace: "shop", FileSystem: "fs-0a1b", AccessPoint: "fsap-2c3d"}.Objects()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(volume.Spec.CSI.VolumeHandle, volume.Spec.MountOptions, claim.Spec.VolumeName)
	// Output: fs-0a1b::fsap-2c3d [tls] shop.uploads
}
