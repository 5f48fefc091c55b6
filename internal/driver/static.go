package driver

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// Nominal is the size of a volume that has none. Kubernetes requires one, and the driver ignores it.
func Nominal() resource.Quantity { return resource.MustParse("1Gi") }

// CheckStatic returns the problems of errs, and those of the pair that a block
// builds. It leaves out the pair's handle, which the block makes of fields that it has checked.
func CheckStatic(errs *valid.Errors, pair func() (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim, error)) error {
	_, _, err := pair()
	errs.Include(utilerrors.FilterOut(err, func(err error) bool {
		problem, ok := errors.AsType[*field.Error](err)
		return ok && problem.Field == "Handle"
	}))
	return errs.Err()
}
