package ebs

import (
	"cmp"
	"errors"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/storage"
)

// AttributesClass is a type and a speed that a claim can change to while it is in use. EBS allows a volume
// four changes in 24 hours, each after the last has finished, so change its size at the same time.
type AttributesClass struct {
	// Name is required.
	Name string
	// Mode is that of the claims' [Class].
	Mode Mode
	// Type is empty for GP3.
	Type Type
	// IOPS is required for IO1 and IO2. For GP3, zero means 3000. The other types take none.
	IOPS int
	// MiBps is the throughput of GP3. Zero means 125.
	MiBps int

	_ grow.Room
}

var _ corbel.Declarer = AttributesClass{}

func (a AttributesClass) class(distribution corbel.Distribution) (storage.AttributesClass, error) {
	var errs valid.Errors
	a.Mode.check(&errs)
	// What is left out stays as the volume has it, and is charged for, so nothing is.
	disk := withBaseline(volume.Disk{Type: string(cmp.Or(a.Type, GP3)), IOPS: a.IOPS, MiBps: a.MiBps})
	checkDisk(&errs, disk)
	class := storage.AttributesClass{Name: a.Name, Driver: a.Mode.driver(distribution), Parameters: parametersOf(disk)}
	_, err := class.Object()
	errs.Include(err)
	return class, errs.Err()
}

// Object returns the VolumeAttributesClass as written. With no Mode, its driver is the Standard one.
func (a AttributesClass) Object() (*storagev1.VolumeAttributesClass, error) {
	class, err := a.class("")
	if err != nil {
		return nil, err
	}
	return class.Object()
}

// Declare asks for the driver.
func (a AttributesClass) Declare(d *corbel.Declaration) {
	class, _ := a.class(d.Facts().Distribution) // Render reports it.
	class.Declare(d)
}

// Render adds the class.
func (a AttributesClass) Render(s *corbel.Scope) error {
	class, err := a.class(s.Facts().Distribution)
	if err != nil {
		return err
	}
	object, err := class.Object()
	if err != nil {
		return err
	}
	object.APIVersion = volume.AttributesAPI(s.Facts().Kubernetes)
	return errors.Join(class.Render(s), a.Mode.explain(s, object, "driverName"))
}
