package options

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/need"
	"github.com/corbel-sdk/corbel/storage"
)

const someDriver = "disks.csi.example.com"

var (
	tenGiB        = resource.MustParse("10Gi")
	storageMirror = corbel.Mirror{Registry: "mirror.example.com", PullSecrets: []string{"pull"}}
)

func withDriver(name string) corbel.Cluster {
	return corbel.Cluster{Provided: []corbel.Need{need.CSIDriver{Name: name}, need.VolumeSnapshots{}}}
}

func withVolumes(mounts ...storage.Mount) corbel.Block {
	labels := map[string]string{"app": "db"}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db", Namespace: "shop"}, Spec: appsv1.StatefulSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db:1"}}}},
	}}
	if err := storage.Attach(set, mounts...); err != nil {
		panic(err)
	}
	return corbel.Objects{set}
}

var _ = cover("storage",
	row{
		name: "classes", cluster: withDriver(someDriver),
		blocks: []corbel.Block{
			storage.Class{Name: "a", Driver: someDriver},
			storage.Class{
				Name: "b", Driver: someDriver, Parameters: pairs{"tier": "gold"}, Default: true, Reclaim: corev1.PersistentVolumeReclaimDelete,
				Immediate: true, FixedSize: true, Topology: map[string][]string{"rack": {"b", "a", "b"}}, MountOptions: []string{"noatime"},
			},
			storage.AttributesClass{Name: "fast", Driver: someDriver, Parameters: pairs{"speed": "high"}},
		},
		want: pairs{
			"StorageClass a: reclaimPolicy": "Retain", "StorageClass a: volumeBindingMode": "WaitForFirstConsumer", "StorageClass a: allowVolumeExpansion": "true",
			"StorageClass b: allowVolumeExpansion": "null", "StorageClass b: allowedTopologies": "[{matchLabelExpressions: [{key: rack, values: [a, b]}]}]",
			"VolumeAttributesClass fast: apiVersion": "storage.k8s.io/v1",
		},
	},
	row{
		name: "claims",
		blocks: []corbel.Block{
			storage.Claim{Name: "a", Namespace: "shop", Size: tenGiB},
			storage.Claim{Name: "b", Namespace: "shop", Size: tenGiB, From: storage.Clone("a")},
			storage.Claim{Name: "c", Namespace: "shop", Size: tenGiB, Class: "disks", Access: corev1.ReadWriteOncePod, Block: true, Attributes: "fast", From: storage.Restore("monday")},
		},
		want: pairs{
			"PersistentVolumeClaim shop/a: spec":            "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}",
			"PersistentVolumeClaim shop/b: spec.dataSource": "{apiGroup: null, kind: PersistentVolumeClaim, name: a}",
			"PersistentVolumeClaim shop/c: spec.dataSource": "{apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}",
		},
	},
	row{
		name: "local volumes",
		blocks: []corbel.Block{
			storage.LocalClass{Name: "local", Default: true, Reclaim: corev1.PersistentVolumeReclaimDelete},
			storage.LocalVolume{Name: "a", Class: "local", Node: "worker", Path: "/dev/nvme1n1", Size: tenGiB, Block: true},
		},
		want: pairs{
			"PersistentVolume a: spec.nodeAffinity.required.nodeSelectorTerms": "[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker]}]}]",
			"PersistentVolume a: spec.persistentVolumeReclaimPolicy":           "Retain",
		},
	},
	row{
		name: "static pairs", cluster: withDriver(someDriver),
		blocks: []corbel.Block{
			storage.Static{
				Name: "a", Namespace: "shop", Driver: someDriver, Handle: "one", Parameters: pairs{"a": "b"}, Size: tenGiB,
				Access: corev1.ReadWriteMany, Filesystem: "xfs", Zone: "north", MountOptions: []string{"noatime"},
			},
			storage.Static{Name: "b", Namespace: "shop", Driver: someDriver, Handle: "two", Size: tenGiB, Block: true},
		},
		want: pairs{
			"PersistentVolume shop.a: spec.claimRef":              "{namespace: shop, name: a}",
			"PersistentVolumeClaim shop/a: spec.volumeName":       "shop.a",
			"PersistentVolumeClaim shop/a: spec.storageClassName": `""`,
		},
	},
	row{
		name: "snapshots", cluster: corbel.Cluster{Provided: []corbel.Need{need.CSIDriver{Name: someDriver}}, Mirror: storageMirror},
		blocks: []corbel.Block{
			storage.SnapshotController{Version: "5.2.0", Name: "a", Namespace: "b", Source: corbel.Dir("piraeus"), Values: corbel.Values{"installCRDs": true}},
			storage.SnapshotClass{Name: "a", Driver: someDriver},
			storage.SnapshotClass{Name: "b", Driver: someDriver, Parameters: pairs{"a.b/c": "d"}, Default: true, Reclaim: corev1.PersistentVolumeReclaimDelete, Velero: true},
			storage.Snapshot{Name: "monday", Namespace: "shop", Claim: "data", Class: "a"},
			storage.StaticSnapshot{Name: "old", Namespace: "shop", Driver: someDriver, Handle: "snap-0a", Block: true},
		},
		want: pairs{ //nolint:gosec // These are names of Secrets.
			"Release b/a: controller.imagePullSecrets": "[{name: pull}]", "VolumeSnapshotClass a: deletionPolicy": "Retain", "VolumeSnapshotClass b: parameters": "{a.b/c: d}",
			"VolumeSnapshot shop/old: spec.source": "{volumeSnapshotContentName: shop.old}", "VolumeSnapshotContent shop.old: spec.deletionPolicy": "Retain",
		},
	},
	row{
		name: "a workload's volumes", cluster: corbel.Cluster{Mirror: storageMirror},
		blocks: []corbel.Block{withVolumes(
			storage.Mount{Path: "/code", Container: "db", SubPath: "lib", Volume: storage.Image{Name: "code", Reference: "ghcr.io/acme/code:1", Pull: corev1.PullNever}},
			storage.Mount{Path: "/tmp", Volume: storage.EmptyDir{Name: "tmp", Memory: true, Limit: tenGiB}},
			storage.Mount{Path: "/sort", Volume: storage.Ephemeral{Name: "sort", Size: tenGiB, Class: "scratch"}},
			storage.Mount{Path: "/seed", ReadOnly: true, Volume: storage.Claim{Name: "seed"}},
			storage.Mount{Path: "/dev/data", Volume: storage.PerReplica{Name: "data", Size: tenGiB, Block: true}},
		)},
		want: pairs{
			"StatefulSet shop/db: spec.template.spec.volumes": `[
				{name: code, image: {reference: "mirror.example.com/ghcr.io/acme/code:1", pullPolicy: Never}},
				{name: tmp, emptyDir: {medium: Memory, sizeLimit: 10Gi}},
				{name: sort, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: scratch, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}}},
				{name: seed, persistentVolumeClaim: {claimName: seed}}]`,
			"StatefulSet shop/db: spec.template.spec.containers[0].volumeMounts": `[{name: code, mountPath: /code, subPath: lib, readOnly: true},
				{name: tmp, mountPath: /tmp}, {name: sort, mountPath: /sort}, {name: seed, mountPath: /seed, readOnly: true}]`,
			"StatefulSet shop/db: spec.template.spec.containers[0].volumeDevices": "[{name: data, devicePath: /dev/data}]",
			"StatefulSet shop/db: spec.volumeClaimTemplates[0].spec.volumeMode":   "Block",
		},
	},
)
