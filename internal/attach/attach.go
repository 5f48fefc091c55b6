// Package attach builds what the implementations' own objects have in common.
package attach

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Spec is that of a namespaced custom resource in the making, with what is wrong so far.
type Spec struct {
	fit.Values
	*valid.Errors
	namespace, name string
}

// New starts on an object, whose block has the fields Name and Namespace.
func New(namespace, name string) Spec {
	s := Spec{Values: fit.Values{}, Errors: &valid.Errors{}, namespace: namespace, name: name}
	s.Name(field.NewPath("Name"), name)
	s.Label(field.NewPath("Namespace"), namespace)
	return s
}

// Object returns the object, unless something is wrong.
func (s Spec) Object(apiVersion, kind string) (*unstructured.Unstructured, error) {
	return custom.Kind[fit.Values]{APIVersion: apiVersion, Name: kind}.New(s.Errors, s.namespace, s.name, s.Values)
}

// Part returns a spec of its own for an item of a list. It shares the errors.
func (s Spec) Part() Spec {
	s.Values = fit.Values{}
	return s
}

// Target returns the reference to one object, or with a selector to several.
func (s Spec) Target(at *field.Path, t gateway.Target, kinds ...gateway.Kind) fit.Values {
	valid.RequiredOneOf(s.Errors, at.Child("Kind"), t.Kind, kinds...)
	if t.Namespace != "" && t.Namespace != s.namespace {
		s.Invalid(at.Child("Namespace"), t.Namespace, "a policy holds only in its own namespace; move it there")
	}
	ref := fit.Values{"group": t.Kind.Group(), "kind": t.Kind}
	if selector := t.Selector.LabelSelector(); selector != nil {
		if s.Selector(at.Child("Selector"), selector); t.Name+t.Section != "" {
			s.Invalid(at.Child("Name"), t.Name, "a Selector takes no Name and no Section; remove them")
		}
		ref.Optional("matchLabels", selector.MatchLabels)
		ref.Optional("matchExpressions", selector.MatchExpressions)
		return ref
	}
	s.Name(at.Child("Name"), t.Name)
	s.OptionalName(at.Child("Section"), t.Section)
	ref.Set("name", t.Name)
	ref.Optional("sectionName", t.Section)
	return ref
}

// Whole is [Spec.Target] for a kind that takes neither a section nor a selector.
func (s Spec) Whole(at *field.Path, t gateway.Target, kinds ...gateway.Kind) fit.Values {
	if t.Section != "" || !t.Selector.IsZero() {
		s.Invalid(at, t.Name, "name one whole object")
	}
	return s.Target(at, t, kinds...)
}

// Secret returns the reference to a Secret, which must be in the object's namespace.
func (s Spec) Secret(at *field.Path, name string) tree.Map {
	s.Name(at, name)
	return tree.Map{"name": name}
}
