package fsx

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Volume is a file system that exists already, as a [storage.Static] that many nodes can write to.
type Volume struct {
	// Name and Namespace are the claim's, and are required.
	Name, Namespace string
	// FileSystem is an ID, such as "fs-0a1b2c3d". It is required.
	FileSystem string
	// DNSName and MountName are as FSx shows them. Both are required.
	DNSName, MountName string
	// Size is the file system's. It is required.
	Size resource.Quantity
	// MountOptions go to mount, unchecked.
	MountOptions []string
}

var _ corbel.Declarer = Volume{}

func (v Volume) static() (storage.Static, error) {
	var errs valid.Errors
	driver.ID(&errs, field.NewPath("FileSystem"), v.FileSystem, "fs")
	errs.Name(field.NewPath("DNSName"), v.DNSName)
	if v.MountName == "" {
		errs.Required(field.NewPath("MountName"), `give the one that FSx shows; that of a Scratch1 file system is "fsx"`)
	}
	static := storage.Static{
		Name: v.Name, Namespace: v.Namespace, Driver: Driver, Handle: v.FileSystem, Parameters: map[string]string{"dnsname": v.DNSName, "mountname": v.MountName},
		Size: v.Size, Access: corev1.ReadWriteMany, MountOptions: v.MountOptions,
	}
	return static, driver.CheckStatic(&errs, static.Objects)
}

// Objects returns the PersistentVolume and its claim.
func (v Volume) Objects() (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim, error) {
	return driver.Objects(v.static)
}

// Declare asks for the driver.
func (v Volume) Declare(d *corbel.Declaration) {
	storage.Static{Name: v.Name, Namespace: v.Namespace, Driver: Driver}.Declare(d)
}

// Render adds the PersistentVolume and its claim.
func (v Volume) Render(s *corbel.Scope) error { return driver.Render(s, v.static) }
