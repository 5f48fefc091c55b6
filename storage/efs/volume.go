package efs

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Volume is a file system, or a part of one, as a [storage.Static] that many nodes
// can write to. It is the only way to EFS on Fargate. Traffic is encrypted.
type Volume struct {
	// Name and Namespace are the claim's, and are required.
	Name, Namespace string
	// FileSystem is an ID, such as "fs-0a1b2c3d". It is required.
	FileSystem string
	// AccessPoint is an ID, such as "fsap-0a1b2c3d". Empty means none.
	AccessPoint string
	// Path is a folder that exists, below the access point's if there is one. Empty means all.
	Path string
	// MountOptions are added to "tls".
	MountOptions []string
}

var _ corbel.Declarer = Volume{}

func (v Volume) static() (storage.Static, error) {
	var errs valid.Errors
	driver.ID(&errs, field.NewPath("FileSystem"), v.FileSystem, "fs")
	if v.AccessPoint != "" {
		driver.ID(&errs, field.NewPath("AccessPoint"), v.AccessPoint, "fsap")
	}
	checkPath(&errs, v.Path)
	static := storage.Static{
		Name: v.Name, Namespace: v.Namespace, Driver: Driver, Handle: strings.TrimRight(v.FileSystem+":"+v.Path+":"+v.AccessPoint, ":"),
		Size: driver.Nominal(), Access: corev1.ReadWriteMany, MountOptions: withTLS(v.MountOptions),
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
