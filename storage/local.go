package storage

import (
	"path"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// LocalClass is a class for volumes on the nodes' own disks. It provisions
// nothing: each is a [LocalVolume]. A claim binds only once its pod is
// scheduled, so that it gets a volume on that pod's node.
type LocalClass struct {
	// Name is required.
	Name string
	// Default gives the class to every claim that names none.
	Default bool
	// Reclaim is for a tool that makes the volumes, and copies it to them. Empty means Retain.
	Reclaim corev1.PersistentVolumeReclaimPolicy

	_ grow.Room
}

var _ corbel.Block = LocalClass{}

func (c LocalClass) class() Class {
	return Class{Name: c.Name, Driver: volume.NoProvisioner, Default: c.Default, Reclaim: c.Reclaim, FixedSize: true}
}

// Object returns the StorageClass.
func (c LocalClass) Object() (*storagev1.StorageClass, error) { return c.class().Object() }

// Render adds the StorageClass.
func (c LocalClass) Render(s *corbel.Scope) error { return c.class().Render(s) }

// LocalVolume is a folder or a device of one node. Its data outlives its claim, and dies with the node.
type LocalVolume struct {
	// Name is required.
	Name string
	// Class is the name of a [LocalClass]. It is required.
	Class string
	// Node is the node's label kubernetes.io/hostname. It is required.
	Node string
	// Path is absolute, and must exist on the node. It is required.
	Path string
	// Size is what claims are matched by. It is required, and nothing enforces it.
	Size resource.Quantity
	// Block offers the device raw.
	Block bool

	_ grow.Room
}

var _ corbel.Block = LocalVolume{}

// Object returns the PersistentVolume.
func (v LocalVolume) Object() (*corev1.PersistentVolume, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), v.Name)
	errs.Name(field.NewPath("Class"), v.Class)
	errs.Name(field.NewPath("Node"), v.Node)
	if !path.IsAbs(v.Path) || path.Clean(v.Path) != v.Path || v.Path == "/" {
		errs.Invalid(field.NewPath("Path"), v.Path, `write a clean absolute path, such as "/mnt/disks/a"`)
	}
	checkSize(&errs, field.NewPath("Size"), v.Size)
	object := persistentVolume(v.Name, v.Size, corev1.ReadWriteOnce, v.Block)
	object.Spec.StorageClassName = v.Class
	object.Spec.Local = &corev1.LocalVolumeSource{Path: v.Path}
	object.Spec.NodeAffinity = pinned(corev1.LabelHostname, v.Node)
	return unless(&errs, object)
}

// Render adds the PersistentVolume.
func (v LocalVolume) Render(s *corbel.Scope) error {
	object, err := v.Object()
	if err != nil {
		return err
	}
	return s.Add(object)
}
