package cilium

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A ServiceSelector chooses Services. With both fields unset it chooses none.
type ServiceSelector struct {
	// Selector chooses by the Services' labels.
	Selector corbel.Selector
	// Namespaces are those to choose in. Empty means all.
	Namespaces []string
}

// AllServices chooses every Service.
func AllServices() ServiceSelector { return ServiceSelector{Selector: corbel.All()} }

// ServicesIn chooses every Service of some namespaces.
func ServicesIn(namespaces ...string) ServiceSelector { return ServiceSelector{Namespaces: namespaces} }

const serviceNamespace = "io.kubernetes.service.namespace"

func (s ServiceSelector) build(errs *valid.Errors, at *field.Path) *metav1.LabelSelector {
	errs.Selector(at.Child("Selector"), s.Selector.LabelSelector())
	for i, namespace := range s.Namespaces {
		errs.Label(at.Child("Namespaces").Index(i), namespace)
	}
	if s.Selector.IsZero() && len(s.Namespaces) == 0 {
		errs.Required(at, "choose Services with cilium.ServicesIn or by label, or every one with cilium.AllServices()")
	}
	if len(s.Namespaces) > 0 {
		s.Selector.All = true
		s.Selector = s.Selector.And(among(serviceNamespace, metav1.LabelSelectorOpIn, s.Namespaces...))
	}
	return s.Selector.LabelSelector()
}

func among(key string, operator metav1.LabelSelectorOperator, values ...string) corbel.Selector {
	if operator == metav1.LabelSelectorOpIn && len(values) == 1 {
		return corbel.Label(key, values[0])
	}
	return corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
}
