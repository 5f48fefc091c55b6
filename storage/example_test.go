package storage_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/storage"
)

func ExampleLocalClass() {
	class, err := storage.LocalClass{Name: "scratch"}.Object()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*class.VolumeBindingMode, *class.ReclaimPolicy)
	// Output: WaitForFirstConsumer Retain
}

func ExampleRestore() {
	claim, err := storage.Claim{Name: "copy", Namespace: "shop", Size: resource.MustParse("20Gi"), Class: "disks", From: storage.Restore("monday")}.Object()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*claim.Spec.DataSource.APIGroup, claim.Spec.DataSource.Kind)
	// Output: snapshot.storage.k8s.io VolumeSnapshot
}

func ExampleAttach() {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "server"}}}}
	err := storage.Attach(pod,
		storage.Mount{Path: "/data", Volume: storage.Claim{Name: "data"}},
		storage.Mount{Path: "/model", Volume: storage.Image{Name: "model", Reference: "registry.example.com/model:7"}},
		storage.Mount{Path: "/dev/shm", Volume: storage.EmptyDir{Name: "shm", Memory: true, Limit: resource.MustParse("1Gi")}})
	if err != nil {
		log.Fatal(err)
	}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		fmt.Println(mount.Name, mount.MountPath, mount.ReadOnly)
	}
	// Output:
	// data /data false
	// model /model true
	// shm /dev/shm false
}
