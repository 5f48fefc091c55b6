package storage

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Static is storage that exists already: a PersistentVolume and a claim that
// can bind only to each other. Deleting either leaves the storage alone.
type Static struct {
	// Name and Namespace are the claim's, and are required. The volume is named "NAMESPACE.NAME".
	Name, Namespace string
	// Driver is the CSI driver. It is required, and something must provide it as a need.CSIDriver.
	Driver string
	// Handle is the driver's name for the storage. It is required, and no other volume may have it.
	Handle string
	// Parameters are the driver's own, which it calls volume attributes.
	Parameters map[string]string
	// Size is required.
	Size resource.Quantity
	// Access is who may mount it. Empty means ReadWriteOnce.
	Access corev1.PersistentVolumeAccessMode
	// Block offers the device raw.
	Block bool
	// Filesystem is the one that the volume has. Empty leaves it to the driver.
	Filesystem string
	// Zone keeps its pods where the storage is. Empty means anywhere.
	Zone string
	// MountOptions go to mount, unchecked.
	MountOptions []string
}

var _ corbel.Declarer = Static{}

// Objects returns the volume and its claim.
func (v Static) Objects() (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim, error) {
	var errs valid.Errors
	claim := Claim{Name: v.Name, Namespace: v.Namespace, Size: v.Size, Access: v.Access, Block: v.Block}.build(&errs)
	name := pairName(&errs, v.Namespace, v.Name)
	checkDriver(&errs, v.Driver)
	if v.Handle == "" {
		errs.Required(field.NewPath("Handle"), "give the driver's name for the storage")
	}
	if v.Block && v.Filesystem != "" {
		errs.Invalid(field.NewPath("Filesystem"), v.Filesystem, "a Block volume has none; remove one of the two")
	}
	errs.OptionalName(field.NewPath("Zone"), v.Zone)
	if err := errs.Err(); err != nil {
		return nil, nil, err
	}

	object := persistentVolume(name, v.Size, claim.Spec.AccessModes[0], v.Block)
	object.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: v.Driver, VolumeHandle: v.Handle, FSType: v.Filesystem, VolumeAttributes: maps.Clone(v.Parameters)}
	object.Spec.ClaimRef = &corev1.ObjectReference{Namespace: v.Namespace, Name: v.Name}
	object.Spec.MountOptions = slices.Clone(v.MountOptions)
	if v.Zone != "" {
		object.Spec.NodeAffinity = pinned(corev1.LabelTopologyZone, v.Zone)
	}
	// Left out, the class would be the default one, which the volume does not have.
	claim.Spec.StorageClassName, claim.Spec.VolumeName = new(""), name
	return object, claim, nil
}

// Declare asks for the driver.
func (v Static) Declare(d *corbel.Declaration) {
	requireDriver(d, v.Driver)
	d.Provide(sibling{volume.ClaimKind.Kind, v.Namespace, v.Name})
}

// Render adds the volume and its claim.
func (v Static) Render(s *corbel.Scope) error {
	object, claim, err := v.Objects()
	if err != nil {
		return err
	}
	return errors.Join(s.Add(object), s.Add(claim), stateDriver(s, v.Driver))
}

// An Owner is the user and the group that own a volume's files.
type Owner struct {
	// UID and GID are numbers, as in a pod's securityContext.
	UID, GID uint32
}

// pairName names the half of a pair that has no namespace. A namespace has no dot, so no two pairs collide.
func pairName(errs *valid.Errors, namespace, name string) string {
	if longest := validation.DNS1123SubdomainMaxLength - len(namespace) - 1; len(name) > longest {
		errs.Invalid(field.NewPath("Name"), name, "use at most %d characters, since the namespace is added to it", longest)
	}
	return namespace + "." + name
}

func persistentVolume(name string, size resource.Quantity, access corev1.PersistentVolumeAccessMode, block bool) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: volume.VolumeKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: size.DeepCopy()},
			AccessModes:                   []corev1.PersistentVolumeAccessMode{access},
			VolumeMode:                    modeOf(block),
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
		},
	}
}

func pinned(label, value string) *corev1.VolumeNodeAffinity {
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}},
	}}}}
}
