package storage

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// A Volume is a PersistentVolume.
type Volume struct {
	Place
	*corev1.PersistentVolume
}

func (m *Model) readVolumes(in *rule.Input) {
	for _, typed := range rule.Decoded[corev1.PersistentVolume](in, volume.VolumeKind) {
		v := &Volume{Place: placeOf(typed.Object, ""), PersistentVolume: typed.Value}
		m.Volumes = append(m.Volumes, v)
		m.volumes.add(v.Name, v)
	}
}

// Driver is the CSI driver that mounts it, or "".
func (v *Volume) Driver() string {
	switch {
	case v.Spec.CSI != nil:
		return v.Spec.CSI.Driver
	case v.Spec.AWSElasticBlockStore != nil:
		return volume.EBS
	}
	return ""
}

// OnEveryNode spots the handle by which EBS's driver means each node's own volume.
func (v *Volume) OnEveryNode() bool {
	return v.Spec.CSI != nil && strings.HasPrefix(v.Spec.CSI.VolumeHandle, "local-ebs://")
}

// ClassName is the name of its class, or "".
func (v *Volume) ClassName() string {
	return cmp.Or(v.Annotations[corev1.BetaStorageClassAnnotation], v.Spec.StorageClassName)
}

// ReservedFor names the only claim that may have it, or is zero.
func (v *Volume) ReservedFor() corbel.Ref {
	if v.Spec.ClaimRef == nil {
		return corbel.Ref{}
	}
	return corbel.Ref{Kind: volume.ClaimKind.Kind, Namespace: v.Spec.ClaimRef.Namespace, Name: v.Spec.ClaimRef.Name}
}

// IsBlock reports whether it is a raw device.
func (v *Volume) IsBlock() bool {
	return ptr.Deref(v.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock
}

// TooSmall reports whether a claim asks for more than it has.
func (v *Volume) TooSmall(c *Claim) bool { return v.Spec.Capacity.Storage().Cmp(c.Size()) < 0 }

// Lacks returns an access mode that a claim asks for and that it does not have, or "".
func (v *Volume) Lacks(c *Claim) corev1.PersistentVolumeAccessMode {
	for _, mode := range c.Spec.AccessModes {
		if !slices.Contains(v.Spec.AccessModes, mode) {
			return mode
		}
	}
	return ""
}

// suits reports whether a claim that names no volume could be given this one.
func (v *Volume) suits(c *Claim) bool {
	if v.Spec.ClaimRef != nil && v.Spec.ClaimRef.Name != c.Name || v.TooSmall(c) || v.IsBlock() != c.IsBlock() || v.Lacks(c) != "" {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(c.Spec.Selector)
	return c.Spec.Selector == nil || err != nil || selector.Matches(labels.Set(v.Labels))
}
