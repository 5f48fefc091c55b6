package importer

import (
	"cmp"
	"maps"
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/storage"
	"github.com/corbel-sdk/corbel/storage/ebs"
	"github.com/corbel-sdk/corbel/storage/nfs"
)

const (
	defaultClass         = volume.DefaultClass
	defaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"
)

func isAnnotated(o tree.Map, key string) bool {
	return tree.As[string](o, "metadata", "annotations", key) == "true"
}

// reclaim allows for the blocks' default being Retain, and Kubernetes' Delete.
func reclaim(o tree.Map, field string) corev1.PersistentVolumeReclaimPolicy {
	return unless(cmp.Or(read[corev1.PersistentVolumeReclaimPolicy](o, field), corev1.PersistentVolumeReclaimDelete), corev1.PersistentVolumeReclaimRetain)
}

type classBlock interface {
	corbel.Block
	Object() (*storagev1.StorageClass, error)
}

// storageClass prefers a driver's own block, if that makes the same class.
func storageClass(ref corbel.Ref, o tree.Map) corbel.Block {
	c := storage.Class{
		Name: ref.Name, Driver: text(o, "provisioner"), Parameters: read[labels](o, "parameters"), Default: isAnnotated(o, defaultClass),
		Reclaim: reclaim(o, "reclaimPolicy"), Immediate: text(o, "volumeBindingMode") != string(storagev1.VolumeBindingWaitForFirstConsumer),
		FixedSize: !read[bool](o, "allowVolumeExpansion"), MountOptions: read[[]string](o, "mountOptions"), Topology: map[string][]string{},
	}
	for _, term := range read[[]corev1.TopologySelectorLabelRequirement](o, "allowedTopologies[0].matchLabelExpressions") {
		c.Topology[term.Key] = term.Values
	}
	plain, err := c.Object()
	for _, block := range []classBlock{storage.LocalClass{Name: c.Name, Default: c.Default, Reclaim: c.Reclaim}, ebsClass(c), nfsClass(c)} {
		if own, failure := block.Object(); err == nil && failure == nil && reflect.DeepEqual(own, plain) {
			return block
		}
	}
	return c
}

// spare holds the parameters that no field has taken yet.
type spare map[string]string

func (s spare) take(key string) string {
	defer delete(s, key)
	return s[key]
}

func (s spare) number(key string) int {
	number, _ := strconv.Atoi(s.take(key)) // The comparison finds one that is malformed.
	return number
}

func ebsClass(c storage.Class) ebs.Class {
	rest := spare(maps.Clone(c.Parameters))
	if rest["encrypted"] == "true" {
		delete(rest, "encrypted")
	}
	return ebs.Class{
		Name: c.Name, Type: ebs.Type(rest.take("type")), IOPS: rest.number("iops"), MiBps: rest.number("throughput"), KMSKey: rest.take("kmsKeyId"),
		Filesystem: ebs.Filesystem(rest.take("csi.storage.k8s.io/fstype")), Zones: c.Topology[corev1.LabelTopologyZone],
		Default: c.Default, Reclaim: c.Reclaim, Parameters: rest,
	}
}

func nfsClass(c storage.Class) nfs.Class {
	rest := spare(maps.Clone(c.Parameters))
	return nfs.Class{Name: c.Name, Server: rest.take("server"), Share: rest.take("share"), MountOptions: c.MountOptions, Default: c.Default, Reclaim: c.Reclaim, Parameters: rest}
}

func snapshotClass(ref corbel.Ref, o tree.Map) corbel.Block {
	return storage.SnapshotClass{
		Name: ref.Name, Driver: text(o, "driver"), Parameters: read[labels](o, "parameters"), Default: isAnnotated(o, defaultSnapshotClass), Reclaim: reclaim(o, "deletionPolicy"),
	}
}

func claim(ref corbel.Ref, o tree.Map) corbel.Block {
	c := storage.Claim{
		Name: ref.Name, Namespace: ref.Namespace, Size: read[resource.Quantity](o, "spec.resources.requests.storage"), Class: text(o, "spec.storageClassName"),
		Access: unless(read[corev1.PersistentVolumeAccessMode](o, "spec.accessModes[0]"), corev1.ReadWriteOnce),
		Block:  text(o, "spec.volumeMode") == string(corev1.PersistentVolumeBlock), Attributes: text(o, "spec.volumeAttributesClassName"),
	}
	switch from := text(o, "spec.dataSource.name"); text(o, "spec.dataSource.kind") {
	case volume.SnapshotKind.Kind:
		c.From = storage.Restore(from)
	case volume.ClaimKind.Kind:
		c.From = storage.Clone(from)
	}
	return c
}
