package gateway

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

func typeMeta(kind Kind) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: string(kind)}
}

func objectMeta(errs *valid.Errors, namespace, name string, labels map[string]string) metav1.ObjectMeta {
	errs.Name(field.NewPath("Name"), name)
	errs.Label(field.NewPath("Namespace"), namespace)
	errs.Labels(field.NewPath("Labels"), labels)
	return metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: maps.Clone(labels)}
}

// optional returns nil for an empty name, as Gateway API leaves such fields out.
func optional[T ~string](name string) *T {
	if name == "" {
		return nil
	}
	return new(T(name))
}

func optionalPort(errs *valid.Errors, at *field.Path, port int32) *int32 {
	if port == 0 {
		return nil
	}
	errs.Port(at, port)
	return &port
}

// checked returns an object unless errs holds a problem.
func checked[T any](errs *valid.Errors, object *T) (*T, error) {
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return object, nil
}

// add renders a block of one object.
func add[T runtime.Object](s *corbel.Scope, build func() (T, error)) error {
	object, err := build()
	if err != nil {
		return err
	}
	return s.Add(object)
}

func convert[To, From ~string](items []From) (converted []To) {
	for _, item := range items {
		converted = append(converted, To(item))
	}
	return converted
}

func convertMap[K, V ~string](items map[string]string) map[K]V {
	if len(items) == 0 {
		return nil
	}
	converted := map[K]V{}
	for key, value := range items {
		converted[K(key)] = V(value)
	}
	return converted
}
