package nfs

import (
	"net/netip"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Class gives each claim a folder of its own in one share. A claim's size is no quota.
type Class struct {
	// Name is required.
	Name string
	// Server is a host name or an address. It is required.
	Server string
	// Share is the exported path. It is required.
	Share string
	// Archive renames a volume's folder where Reclaim would have deleted it.
	Archive bool
	// MountOptions go to mount, unchecked, such as "nfsvers=4.1".
	MountOptions []string
	// Default gives the class to every claim that names none.
	Default bool
	// Reclaim is what happens to a volume when its claim is deleted. Empty means Retain.
	Reclaim corev1.PersistentVolumeReclaimPolicy
	// Parameters are merged last.
	Parameters map[string]string
}

var _ corbel.Declarer = Class{}

func (c Class) class() (storage.Class, error) {
	var errs valid.Errors
	p := export(&errs, c.Server, c.Share)
	if c.Archive {
		p["onDelete"] = "archive"
	}
	class := storage.Class{
		Name: c.Name, Driver: Driver, Parameters: p.With(c.Parameters), Default: c.Default, Reclaim: c.Reclaim, Immediate: true, MountOptions: c.MountOptions,
	}
	_, err := class.Object()
	errs.Include(err)
	return class, errs.Err()
}

// Object returns the StorageClass.
func (c Class) Object() (*storagev1.StorageClass, error) { return driver.Object(c.class) }

// Declare asks for the driver.
func (Class) Declare(d *corbel.Declaration) { storage.Class{Driver: Driver}.Declare(d) }

// Render adds the StorageClass.
func (c Class) Render(s *corbel.Scope) error { return driver.Render(s, c.class) }

func export(errs *valid.Errors, server, share string) driver.Parameters {
	if _, err := netip.ParseAddr(server); err != nil {
		errs.Name(field.NewPath("Server"), strings.ToLower(strings.TrimSuffix(server, ".")))
	}
	// The driver joins the parts of a volume's handle with "#".
	if !path.IsAbs(share) || path.Clean(share) != share || strings.Contains(share, "#") {
		errs.Invalid(field.NewPath("Share"), share, `write a clean absolute path with no "#", such as "/exports/data"`)
	}
	return driver.Parameters{"server": server, "share": share}
}
