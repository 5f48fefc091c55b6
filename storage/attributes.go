package storage

import (
	"errors"
	"maps"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// AttributesClass is a VolumeAttributesClass: settings that a driver can change on
// a volume in use. It cannot change itself, so make another and point the claim at that.
type AttributesClass struct {
	// Name is required.
	Name string
	// Driver is that of the claims' class. It is required, and something must provide it as a need.CSIDriver.
	Driver string
	// Parameters are the driver's own. At least one is required.
	Parameters map[string]string
}

var _ corbel.Declarer = AttributesClass{}

// Object returns the VolumeAttributesClass.
func (c AttributesClass) Object() (*storagev1.VolumeAttributesClass, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	checkDriver(&errs, c.Driver)
	if checkParameters(&errs, c.Parameters); len(c.Parameters) == 0 {
		errs.Required(field.NewPath("Parameters"), "set at least one")
	}
	return unless(&errs, &storagev1.VolumeAttributesClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: volume.AttributesKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: c.Name},
		DriverName: c.Driver, Parameters: maps.Clone(c.Parameters),
	})
}

// Declare asks for the driver.
func (c AttributesClass) Declare(d *corbel.Declaration) {
	requireDriver(d, c.Driver)
	d.Provide(sibling{kind: volume.AttributesKind.Kind, name: c.Name})
}

// Render adds the class, as v1beta1 before Kubernetes 1.34.
func (c AttributesClass) Render(s *corbel.Scope) error {
	class, err := c.Object()
	if err != nil {
		return err
	}
	var why []corbel.Adaptation
	if served := volume.AttributesAPI(s.Facts().Kubernetes); served != class.APIVersion {
		class.APIVersion = served
		why = append(why, corbel.Computed("apiVersion", class.APIVersion, corbel.Cause{By: "Cluster.Kubernetes", Why: "v1 came in 1.34"}))
	}
	return errors.Join(s.Add(class, why...), stateDriver(s, c.Driver))
}
