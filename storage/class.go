package storage

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Class is a StorageClass of any driver. Its Driver, Parameters, Reclaim and
// Immediate cannot change, and no change to it reaches a volume that exists.
type Class struct {
	// Name is required.
	Name string
	// Driver is the provisioner. It is required, and something must provide it as a need.CSIDriver.
	Driver string
	// Parameters are the driver's own.
	Parameters map[string]string
	// Default gives the class to every claim that names none.
	Default bool
	// Reclaim is what happens to a volume when its claim is deleted. Empty means Retain.
	Reclaim corev1.PersistentVolumeReclaimPolicy
	// Immediate makes a volume at once. Otherwise that waits for a pod, so as to be where the pod can run.
	Immediate bool
	// FixedSize stops claims from growing, for a driver that cannot expand a volume.
	FixedSize bool
	// Topology gives, for some labels of nodes, the values where a volume may be made. Empty means anywhere.
	Topology map[string][]string
	// MountOptions go to mount, unchecked.
	MountOptions []string
}

var _ corbel.Declarer = Class{}

// Object returns the StorageClass.
func (c Class) Object() (*storagev1.StorageClass, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	checkDriver(&errs, c.Driver)
	checkParameters(&errs, c.Parameters)
	valid.OneOf(&errs, field.NewPath("Reclaim"), c.Reclaim, corev1.PersistentVolumeReclaimRetain, corev1.PersistentVolumeReclaimDelete)
	class := &storagev1.StorageClass{
		TypeMeta:          metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass"},
		ObjectMeta:        metav1.ObjectMeta{Name: c.Name},
		Provisioner:       c.Driver,
		Parameters:        maps.Clone(c.Parameters),
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		ReclaimPolicy:     new(cmp.Or(c.Reclaim, corev1.PersistentVolumeReclaimRetain)),
		AllowedTopologies: c.topologies(&errs),
		MountOptions:      slices.Clone(c.MountOptions),
	}
	if c.Immediate {
		class.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	}
	if !c.FixedSize {
		class.AllowVolumeExpansion = new(true)
	}
	if c.Default {
		class.Annotations = map[string]string{volume.DefaultClass: "true"}
	}
	return unless(&errs, class)
}

func (c Class) topologies(errs *valid.Errors) []corev1.TopologySelectorTerm {
	var term corev1.TopologySelectorTerm
	for _, key := range slices.Sorted(maps.Keys(c.Topology)) {
		values := slices.Compact(slices.Sorted(slices.Values(c.Topology[key])))
		if len(values) == 0 {
			errs.Required(field.NewPath("Topology").Key(key), "list the label's values")
		}
		for _, value := range values {
			errs.Labels(field.NewPath("Topology"), map[string]string{key: value})
		}
		term.MatchLabelExpressions = append(term.MatchLabelExpressions, corev1.TopologySelectorLabelRequirement{Key: key, Values: values})
	}
	if len(c.Topology) == 0 {
		return nil
	}
	return []corev1.TopologySelectorTerm{term}
}

// Declare asks for the driver.
func (c Class) Declare(d *corbel.Declaration) { requireDriver(d, c.Driver) }

// Render adds the StorageClass.
func (c Class) Render(s *corbel.Scope) error {
	class, err := c.Object()
	if err != nil {
		return err
	}
	return errors.Join(s.Add(class), stateDriver(s, c.Driver))
}

func checkDriver(errs *valid.Errors, name string) {
	switch at := field.NewPath("Driver"); {
	case name == "":
		errs.Required(at, `name the driver, such as "ebs.csi.aws.com"`)
	case len(validation.IsQualifiedName(strings.ToLower(name))) > 0:
		errs.Invalid(at, name, `give a driver's name, such as "ebs.csi.aws.com"`)
	}
}

func checkParameters(errs *valid.Errors, parameters map[string]string) {
	at := field.NewPath("Parameters")
	errs.AtMost(at, len(parameters), 512)
	if value, found := parameters[""]; found {
		errs.Invalid(at, value, "give the value a key")
	}
}

// unless returns an object only if nothing is wrong.
func unless[T any](errs *valid.Errors, object *T) (*T, error) {
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return object, nil
}
