package ebs

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Volume is an EBS volume that exists already, as a [storage.Static].
type Volume struct {
	// Name and Namespace are the claim's, and are required.
	Name, Namespace string
	// Mode is which driver mounts it, as in a [Class].
	Mode Mode
	// ID is such as "vol-0a1b2c3d". It is required.
	ID string
	// Zone is the volume's, and keeps its pods there. It is required.
	Zone string
	// Size is the volume's. It is required.
	Size resource.Quantity
	// Filesystem is the one that it has. Empty means Ext4.
	Filesystem Filesystem
	// Block offers the device raw.
	Block bool

	_ grow.Room
}

var _ corbel.Declarer = Volume{}

func (v Volume) static(distribution corbel.Distribution) (storage.Static, error) {
	var errs valid.Errors
	v.Mode.check(&errs)
	driver.ID(&errs, field.NewPath("ID"), v.ID, "vol")
	if v.Zone == "" {
		errs.Required(field.NewPath("Zone"), "name the volume's zone, so that its pods are scheduled there")
	}
	valid.OneOf(&errs, field.NewPath("Filesystem"), v.Filesystem, Ext4, XFS)
	static := storage.Static{
		Name: v.Name, Namespace: v.Namespace, Driver: v.Mode.driver(distribution), Handle: v.ID,
		Size: v.Size, Zone: v.Zone, Filesystem: string(v.Filesystem), Block: v.Block,
	}
	return static, driver.CheckStatic(&errs, static.Objects)
}

// Objects returns the PersistentVolume and its claim, as written. With no Mode, its driver is the Standard one.
func (v Volume) Objects() (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim, error) {
	static, err := v.static("")
	if err != nil {
		return nil, nil, err
	}
	return static.Objects()
}

// Declare asks for the driver.
func (v Volume) Declare(d *corbel.Declaration) {
	static, _ := v.static(d.Facts().Distribution) // Render reports it.
	static.Declare(d)
}

// Render adds the PersistentVolume and its claim.
func (v Volume) Render(s *corbel.Scope) error {
	static, err := v.static(s.Facts().Distribution)
	if err != nil {
		return err
	}
	object, _, err := static.Objects()
	if err != nil {
		return err
	}
	return errors.Join(static.Render(s), v.Mode.explain(s, object, "spec.csi.driver"))
}
