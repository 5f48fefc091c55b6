package ebs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/storage"
)

// Class is a class of encrypted EBS volumes, which are made in their pod's zone and can grow.
type Class struct {
	// Name is required.
	Name string
	// Mode is which driver makes the volumes. Empty means AutoMode if that is the cluster's Distribution, and otherwise Standard.
	Mode Mode
	// Type is empty for GP3.
	Type Type
	// IOPS is required for IO1 and IO2. For GP3, zero means 3000. The other types take none.
	IOPS int
	// IOPSPerGiB stands in for IOPS, and goes by each claim's size. A small claim gets the type's minimum.
	IOPSPerGiB int
	// MiBps is the throughput of GP3, and needs four times as many IOPS. Zero means 125.
	MiBps int
	// KMSKey is the ARN of a KMS key. Empty means the account's key for EBS.
	KMSKey string
	// Filesystem is empty for Ext4.
	Filesystem Filesystem
	// Zones are where a volume may be made. Empty means wherever its pod is.
	Zones []string
	// Tags go on each volume. A value may use the driver's templates, such as "{{ .PVCName }}".
	Tags map[string]string
	// Default gives the class to every claim that names none.
	Default bool
	// Reclaim is what happens to a volume when its claim is deleted. Empty means Retain.
	Reclaim corev1.PersistentVolumeReclaimPolicy
	// Parameters are merged last.
	Parameters map[string]string
}

// A Filesystem is what a volume is formatted with.
type Filesystem string

// The file systems.
const (
	Ext4 Filesystem = "ext4"
	XFS  Filesystem = "xfs"
)

var _ corbel.Declarer = Class{}

func (c Class) class(distribution corbel.Distribution) (storage.Class, error) {
	var errs valid.Errors
	c.Mode.check(&errs)
	valid.OneOf(&errs, field.NewPath("Filesystem"), c.Filesystem, Ext4, XFS)
	driver.OptionalKey(&errs, field.NewPath("KMSKey"), c.KMSKey)
	p := c.speed(&errs)
	p.Text("encrypted", "true")
	p.Text("kmsKeyId", c.KMSKey)
	p.Text("csi.storage.k8s.io/fstype", string(c.Filesystem))
	for i, key := range tree.Keys(c.Tags) {
		if key == "" || strings.Contains(key, "=") {
			errs.Invalid(field.NewPath("Tags"), key, `give each tag a key with no "="`)
		}
		p.Text(fmt.Sprint("tagSpecification_", i+1), key+"="+c.Tags[key])
	}
	for raw := range c.Parameters { // The driver ignores case, and would take either of two spellings.
		for key := range p {
			if strings.EqualFold(key, raw) {
				delete(p, key)
			}
		}
	}
	class := storage.Class{
		Name: c.Name, Driver: c.Mode.driver(distribution), Parameters: p.With(c.Parameters), Default: c.Default, Reclaim: c.Reclaim,
		Topology: map[string][]string{},
	}
	if len(c.Zones) > 0 {
		class.Topology[corev1.LabelTopologyZone] = c.Zones
	}
	if class.Driver == AutoModeDriver { // No other node can mount its volumes.
		class.Topology["eks.amazonaws.com/compute-type"] = []string{"auto"}
	}
	_, err := class.Object()
	errs.Include(valid.Rename(err, map[string]string{"Topology[" + corev1.LabelTopologyZone + "]": "Zones"}))
	return class, errs.Err()
}

func (c Class) speed(errs *valid.Errors) driver.Parameters {
	disk := volume.Disk{Type: string(cmp.Or(c.Type, GP3)), IOPS: c.IOPS, MiBps: c.MiBps}
	p := parametersOf(disk)
	if c.IOPSPerGiB != 0 {
		limits := volume.EBSLimits[disk.Type]
		switch at := field.NewPath("IOPSPerGiB"); {
		case c.IOPS != 0:
			errs.Invalid(at, c.IOPSPerGiB, "set it or IOPS, not both")
		case limits.IOPSPerGiB == 0:
			errs.Invalid(at, c.IOPSPerGiB, "%s takes no IOPS; use GP3, IO1 or IO2", disk.Type)
		case c.IOPSPerGiB < 0 || c.IOPSPerGiB > limits.IOPSPerGiB:
			errs.Invalid(at, c.IOPSPerGiB, "%s allows 1 to %d", disk.Type, limits.IOPSPerGiB)
		}
		p.Number("iopsPerGB", c.IOPSPerGiB)
		p.Text("allowAutoIOPSPerGBIncrease", "true")
		disk.IOPS = limits.MaxIOPS // It goes by the claim, which the checker sees.
	}
	checkDisk(errs, disk)
	return p
}

// Object returns the StorageClass as written. With no Mode, its driver is the Standard one.
func (c Class) Object() (*storagev1.StorageClass, error) {
	class, err := c.class("")
	if err != nil {
		return nil, err
	}
	return class.Object()
}

// Declare asks for the driver.
func (c Class) Declare(d *corbel.Declaration) {
	class, _ := c.class(d.Facts().Distribution) // Render reports it.
	class.Declare(d)
}

// Render adds the StorageClass.
func (c Class) Render(s *corbel.Scope) error {
	class, err := c.class(s.Facts().Distribution)
	if err != nil {
		return err
	}
	object, err := class.Object()
	if err != nil {
		return err
	}
	return errors.Join(class.Render(s), c.Mode.explain(s, object, "provisioner"))
}
