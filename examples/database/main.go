// Command database gives PostgreSQL on EKS the cheapest volumes that serve it, with snapshots.
//
// It is the corbel command over that cluster: try "check", "why" and "render". Make the Secret
// orders/postgres, with the key "password". To speed a volume up while it is in use, add another
// ebs.AttributesClass and name it in that replica's claim, since a StatefulSet's template cannot change.
package main

import (
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/storage"
	"github.com/corbel-sdk/corbel/storage/ebs"
)

const region, namespace = "ap-northeast-2", "orders"

// size finds the volume for the database's measured load, beside what the root volume uses.
func size(instance string) (ebs.Disk, ebs.Cost, error) {
	prices, _ := ebs.ListPrices(region)
	ceiling, known := ebs.Ceiling(instance)
	if !known {
		return ebs.Disk{}, ebs.Cost{}, fmt.Errorf("the EBS ceiling of %s is not known", instance)
	}
	return prices.Cheapest(ebs.Demand{
		Size: resource.MustParse("100Gi"), IOPS: 6000, MiBps: 250,
		Ceiling: ceiling, Beside: ebs.Speed{IOPS: 500, MiBps: 10},
	})
}

func postgres(disk ebs.Disk) (*appsv1.StatefulSet, error) {
	labels := map[string]string{"app": "postgres"}
	password := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "postgres"}, Key: "password"}
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "postgres", Namespace: namespace},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{
				Name: "postgres", Image: "docker.io/library/postgres:18.0",
				Env: []corev1.EnvVar{{Name: "POSTGRES_PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: password}}},
			}}}},
		},
	}
	data := storage.PerReplica{Name: "data", Size: disk.Size, Class: "database", Attributes: "orders-1", Access: corev1.ReadWriteOncePod}
	return set, storage.Attach(set,
		storage.Mount{Path: "/var/lib/postgresql", Volume: data},
		storage.Mount{Path: "/dev/shm", Volume: storage.EmptyDir{Name: "shm", Memory: true, Limit: resource.MustParse("1Gi")}})
}

func cluster(instance string) (corbel.Cluster, error) {
	disk, _, err := size(instance)
	if err != nil {
		return corbel.Cluster{}, err
	}
	set, err := postgres(disk)
	return corbel.Cluster{
		Name: "orders", Kubernetes: "1.34", Distribution: corbel.EKS,
		NodePools: []corbel.NodePool{{Name: "database", InstanceTypes: []string{instance}, Zones: []string{region + "a", region + "c"}}},
		Blocks: []corbel.Block{
			ebs.Install{Version: "2.64.0", Region: region, Role: "arn:aws:iam::111122223333:role/ebs-driver"},
			ebs.Class{Name: "database", Filesystem: ebs.XFS},
			ebs.AttributesClass{Name: "orders-1", Type: disk.Type, IOPS: disk.IOPS, MiBps: disk.MiBps},
			storage.SnapshotController{Version: "5.2.0"},
			storage.SnapshotClass{Name: "ebs", Driver: ebs.Driver, Default: true},
			corbel.Objects{set},
		},
	}, err
}

func main() {
	c, err := cluster("m6i.2xlarge")
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(c)
}
