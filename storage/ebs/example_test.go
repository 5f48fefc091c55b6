package ebs_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/storage/ebs"
)

func ExampleClass() {
	class, err := ebs.Class{Name: "disks"}.Object()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(class.Parameters, *class.VolumeBindingMode, *class.ReclaimPolicy)
	// Output: map[encrypted:true type:gp3] WaitForFirstConsumer Retain
}

func ExamplePrices_Cheapest() {
	prices, _ := ebs.ListPrices("ap-northeast-2")
	ceiling, _ := ebs.Ceiling("m5.2xlarge")
	disk, cost, err := prices.Cheapest(ebs.Demand{Size: resource.MustParse("100Gi"), IOPS: 6000, MiBps: 250, Ceiling: ceiling})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(disk.Type, disk.Sustained(), "for", cost)
	// Output: gp3 6000 IOPS and 250.0 MiB/s for 31.92 USD a month (ap-northeast-2, 2026-09)
}

func ExampleDisk_Burst() {
	disk := ebs.Disk{Type: ebs.GP2, Size: resource.MustParse("100Gi")}
	lasts, refills := disk.Burst()
	fmt.Println(disk.Peak().IOPS, "IOPS for", lasts, "and then", disk.Sustained().IOPS, "until it rests for", refills)
	// Output: 3000 IOPS for 33m20s and then 300 until it rests for 5h0m0s
}
