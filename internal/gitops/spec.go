package gitops

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Spec is that of an engine's object in the making, with what is wrong so far.
type Spec struct {
	fit.Values
	*valid.Errors
}

// NewSpec starts an empty one.
func NewSpec() Spec { return Spec{Values: fit.Values{}, Errors: &valid.Errors{}} }

// Part returns a spec of its own for an item of a list. It shares the errors.
func (s Spec) Part() Spec {
	s.Values = fit.Values{}
	return s
}

// Object returns the object, unless something is wrong. Its block has the fields Name and Namespace.
func (s Spec) Object(kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	s.Name(field.NewPath("Name"), name)
	s.OptionalLabel(field.NewPath("Namespace"), namespace)
	return custom.Kind[fit.Values]{APIVersion: kind.GroupVersion().String(), Name: kind.Kind}.New(s.Errors, namespace, name, s.Values)
}

// Period sets a duration, unless it is zero.
func (s Spec) Period(key corbel.Path, at *field.Path, d time.Duration) {
	s.Optional(key, s.Duration(at, d))
}

// Reference sets the name of an object, unless it is empty.
func (s Spec) Reference(key corbel.Path, at *field.Path, name string) {
	s.OptionalName(at, name)
	s.Optional(key, name)
}

// Rewrite returns a copy of a tree with each key and each string changed.
func Rewrite(node any, change func(string) string) any {
	switch node := node.(type) {
	case tree.Map:
		changed := make(tree.Map, len(node))
		for key, value := range node {
			changed[change(key)] = Rewrite(value, change)
		}
		return changed
	case []any:
		changed := make([]any, len(node))
		for i, item := range node {
			changed[i] = Rewrite(item, change)
		}
		return changed
	case string:
		return change(node)
	}
	return node
}

// Below notes the problems of err, which came from another spec, as those of one field.
func (s Spec) Below(at *field.Path, err error) {
	var problems utilerrors.Aggregate
	if errors.As(err, &problems) {
		for _, problem := range problems.Errors() {
			if placed, ok := errors.AsType[*field.Error](problem); ok {
				placed.Field = at.String() + "." + placed.Field
			}
		}
	}
	s.Include(err)
}
