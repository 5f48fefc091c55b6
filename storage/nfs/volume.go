package nfs

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Volume is a share, or a folder in one, as a [storage.Static] that many nodes can write to.
type Volume struct {
	// Name and Namespace are the claim's, and are required.
	Name, Namespace string
	// Server is a host name or an address. It is required.
	Server string
	// Share is the path to mount. It is required.
	Share string
	// MountOptions go to mount, unchecked, such as "nfsvers=4.1".
	MountOptions []string
}

var _ corbel.Declarer = Volume{}

func (v Volume) static() (storage.Static, error) {
	var errs valid.Errors
	static := storage.Static{
		Name: v.Name, Namespace: v.Namespace, Driver: Driver, Parameters: export(&errs, v.Server, v.Share),
		Handle: v.Server + "#" + v.Share + "##" + v.Namespace + "." + v.Name, // The last part lets two claims have one share.
		Size:   driver.Nominal(), Access: corev1.ReadWriteMany, MountOptions: v.MountOptions,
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
