package valid

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Amount checks a quantity that may be zero.
func (e *Errors) Amount(at *field.Path, amount resource.Quantity) {
	if amount.Sign() < 0 {
		e.Invalid(at, amount.String(), "must not be negative")
	}
}
