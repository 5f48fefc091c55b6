package efs

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Class gives each claim an access point, in a folder of its own on one file
// system. A claim's size is no quota. Traffic is encrypted.
type Class struct {
	// Name is required.
	Name string
	// FileSystem is an ID, such as "fs-0a1b2c3d". It is required.
	FileSystem string
	// Path is the folder that holds the volumes' folders. Empty means the root.
	Path string
	// Permissions are those of each volume's folder. Zero means 0700.
	Permissions fs.FileMode
	// Owner is who every pod reads and writes as. Nil gives each volume a user and a group of its own.
	Owner *storage.Owner
	// MountOptions are added to "tls".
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
	driver.ID(&errs, field.NewPath("FileSystem"), c.FileSystem, "fs")
	checkPath(&errs, c.Path)
	// An access point's path has at most four folders and 100 characters, of which a volume's name takes one and 41.
	if strings.Count(c.Path, "/") > 3 || len(c.Path) > 59 {
		errs.Invalid(field.NewPath("Path"), c.Path, "use at most three folders and 59 characters")
	}
	if c.Permissions != c.Permissions.Perm() {
		errs.Invalid(field.NewPath("Permissions"), c.Permissions.String(), "set only permission bits, in octal, such as 0o750")
	}
	p := driver.Parameters{"provisioningMode": "efs-ap", "fileSystemId": c.FileSystem, "directoryPerms": fmt.Sprintf("%03o", uint32(cmp.Or(c.Permissions, 0o700)))}
	p.Text("basePath", c.Path)
	if c.Owner != nil {
		p["uid"], p["gid"] = fmt.Sprint(c.Owner.UID), fmt.Sprint(c.Owner.GID)
	}
	class := storage.Class{
		Name: c.Name, Driver: Driver, Parameters: p.With(c.Parameters), Default: c.Default, Reclaim: c.Reclaim,
		Immediate: true, FixedSize: true, MountOptions: withTLS(c.MountOptions),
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

// A colon would end the path in a volume's handle.
func checkPath(errs *valid.Errors, folder string) {
	if folder != "" && (!path.IsAbs(folder) || path.Clean(folder) != folder || strings.Contains(folder, ":")) {
		errs.Invalid(field.NewPath("Path"), folder, `write a clean absolute path with no colon, such as "/shared"`)
	}
}

func withTLS(options []string) []string {
	if slices.Contains(options, "tls") {
		return options
	}
	return append([]string{"tls"}, options...)
}
