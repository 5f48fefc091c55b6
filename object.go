package corbel

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// ErrNotFound is wrapped by [Get] and [Bundle.Release] when the bundle has no such thing.
var ErrNotFound = errors.New("not in the bundle")

// An Object is a Kubernetes object in a bundle.
type Object struct {
	*unstructured.Unstructured
	Origin Origin
}

// Ref names the object.
func (o Object) Ref() Ref {
	return gvk.NameOf(o.Object)
}

// Get returns a typed copy of one of the bundle's objects. The name is
// "namespace/name", or just the name of an object that has no namespace.
func Get[T runtime.Object](b *Bundle, name string) (T, error) {
	is := isA[T]()
	for _, object := range cmp.Or(b, &Bundle{}).Objects {
		if is(object) && object.Ref().qualifiedName() == name {
			return decode[T](object)
		}
	}
	var none T
	return none, fmt.Errorf("%s %s: %w", kindOf[T](), name, ErrNotFound)
}

// List returns typed copies of all the bundle's objects of one kind.
func List[T runtime.Object](b *Bundle) ([]T, error) {
	is := isA[T]()
	var found []T
	for _, object := range cmp.Or(b, &Bundle{}).Objects {
		if !is(object) {
			continue
		}
		typed, err := decode[T](object)
		if err != nil {
			return nil, err
		}
		found = append(found, typed)
	}
	return found, nil
}

func kindOf[T runtime.Object]() string {
	kind, _ := gvk.Of(reflect.TypeFor[T]())
	return kind.Kind
}

// isA matches objects to a Go type: by group and kind where the type's group
// is known, and by kind alone otherwise. Unstructured matches every object.
func isA[T runtime.Object]() func(Object) bool {
	want, known := gvk.Of(reflect.TypeFor[T]())
	untyped := reflect.TypeFor[T]() == reflect.TypeFor[*unstructured.Unstructured]()
	return func(o Object) bool {
		have := o.GroupVersionKind()
		return untyped || have.Kind == want.Kind && (!known || have.Group == want.Group)
	}
}

func decode[T runtime.Object](o Object) (T, error) {
	var typed T
	if err := tree.Decode(o.Object, &typed); err != nil {
		return typed, fmt.Errorf("%s is not a valid %T: %w", o.Ref(), typed, err)
	}
	return typed, nil
}

// encode copies a typed or unstructured object into the form that is applied.
func encode(object runtime.Object) (*unstructured.Unstructured, error) {
	if own, ok := object.(Object); ok {
		object = own.Unstructured
	}
	if valid.IsNil(object) {
		return nil, errors.New("the object is nil")
	}
	content, err := tree.MapFrom(object)
	if err != nil {
		return nil, fmt.Errorf("encode %T: %w", object, err)
	}
	encoded := &unstructured.Unstructured{Object: content}
	if _, untyped := object.(runtime.Unstructured); !untyped {
		// Every field that is sent is owned, so send none that the user did not mean.
		delete(content, "status")
		tree.DropZeroStructs(content, reflect.ValueOf(object))
	}
	if encoded.GetKind() == "" || encoded.GetAPIVersion() == "" {
		kind, known := gvk.Of(reflect.TypeOf(object))
		if !known {
			return nil, fmt.Errorf("%T has no apiVersion and kind; set them", object)
		}
		encoded.SetGroupVersionKind(kind)
	}
	if encoded.GroupVersionKind().Version == "" {
		return nil, fmt.Errorf("apiVersion %q is malformed; write it like apps/v1", encoded.GetAPIVersion())
	}
	return encoded, nil
}
