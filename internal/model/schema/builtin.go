package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	kubeproxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	kjson "sigs.k8s.io/json"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme, kubeletv1beta1.AddToScheme, kubeproxyv1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

func isBuiltIn(kind kubeschema.GroupVersionKind) bool { return builtIn().Recognizes(kind) }

func validateBuiltIn(object corbel.Object, kubernetes string) []Fault {
	kind := object.GroupVersionKind()
	goType := builtIn().AllKnownTypes()[kind]
	if goType == nil {
		return misnamed(kind)
	}
	var found []Fault
	if api, ok := reflect.New(goType).Interface().(interface{ APILifecycleRemoved() (int, int) }); ok {
		major, minor := api.APILifecycleRemoved()
		if removed := fmt.Sprintf("%d.%d", major, minor); version.AtLeast(kubernetes, removed) {
			found = append(found, Fault{Class: NotServed, Field: "apiVersion", Fix: "move to the kind's current version",
				Message: fmt.Sprintf("%s %s was removed in Kubernetes %s", kind.GroupVersion(), kind.Kind, removed)})
		}
	}
	if _, hasMetadata := goType.FieldByName("ObjectMeta"); hasMetadata {
		found = append(found, unnamed(object)...)
	}
	return append(found, decoder{goType}.faults(object.Object)...)
}

func unnamed(object corbel.Object) []Fault {
	if name, _ := tree.Get(object.Object, "metadata", "name"); name != nil && name != "" || object.GetGenerateName() != "" {
		return nil
	}
	return []Fault{{Class: InvalidValue, Field: "metadata.name", Message: "the object has no name", Fix: "set metadata.name"}}
}

// misnamed catches a slip in the kind or apiVersion of a built-in object.
// Anything further off may be newer than our types, and is left alone.
func misnamed(kind kubeschema.GroupVersionKind) []Fault {
	if !builtIn().IsGroupRegistered(kind.Group) || gvk.IsConfigFile(kind.GroupKind()) {
		return nil
	}
	if meant, found := nearest.Word(kind.Kind, tree.Keys(builtIn().KnownTypes(kind.GroupVersion()))); found {
		return []Fault{{Class: NotServed, Field: "kind", Fix: fmt.Sprintf("did you mean %q?", meant),
			Message: fmt.Sprintf("%s has no kind %q", kind.GroupVersion(), kind.Kind)}}
	}
	var stable []string
	for known := range builtIn().AllKnownTypes() {
		if known.Kind == kind.Kind && known.Version == "v1" && (kind.Group == "" || kind.Group == known.Group && !strings.HasPrefix(kind.Version, "v2")) {
			stable = append(stable, known.GroupVersion().String())
		}
	}
	if len(stable) == 0 {
		return nil
	}
	return []Fault{{Class: NotServed, Field: "apiVersion", Fix: "use apiVersion " + slices.Min(stable),
		Message: fmt.Sprintf("%s has no kind %q", kind.GroupVersion(), kind.Kind)}}
}

// A decoder decodes strictly into one Go type, with the API server's own library.
type decoder struct{ goType reflect.Type }

func (d decoder) decode(whole any) (unknownFields bool, err error) {
	data, err := tree.JSON(whole)
	if err != nil {
		return false, err
	}
	unknown, err := kjson.UnmarshalStrict(data, reflect.New(d.goType).Interface(), kjson.DisallowUnknownFields)
	return len(unknown) > 0, err
}

func (d decoder) faults(object tree.Map) []Fault {
	if fits(d.goType, object) {
		return nil
	}
	return d.locate(nil, object, func(whole any) any { return whole })
}

// locate finds the faults in a value. The library stops at the first wrong
// type and gives no index, so each part of a faulty value is decoded alone, in
// an otherwise empty object that wrap builds around it.
func (d decoder) locate(steps []string, value any, wrap func(any) any) []Fault {
	unknown, err := d.decode(wrap(value))
	if !unknown && err == nil {
		return nil
	}
	empty := value
	switch value.(type) {
	case tree.Map:
		empty = tree.Map{}
	case []any:
		empty = []any{}
	}
	if unknown, err := d.decode(wrap(empty)); err != nil {
		return []Fault{wrongType(steps, value, err)}
	} else if unknown {
		return []Fault{unknownField(steps, func(parent []string) []string { return fieldNames(d.goType, parent) })}
	}
	var found []Fault
	fields := tree.As[tree.Map](value)
	for _, key := range tree.Keys(fields) {
		if len(found) >= mostFaults {
			break
		}
		found = append(found, d.locate(tree.Child(steps, key), fields[key], func(part any) any { return wrap(tree.Map{key: part}) })...)
	}
	for i, item := range tree.As[[]any](value) {
		if len(found) >= mostFaults {
			break
		}
		found = append(found, d.locate(tree.Child(steps, strconv.Itoa(i)), item, func(part any) any { return wrap([]any{part}) })...)
	}
	return found
}

func wrongType(steps []string, value any, err error) Fault {
	fault := Fault{Class: InvalidValue, Field: corbel.Path(tree.Join(steps...)), Fix: "correct the value"}
	name := tree.Join(steps[max(len(steps)-1, 0):]...)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		fault.Message = fmt.Sprintf("%s is not valid: %v", name, err)
		return fault
	}
	want := "a number in the range of " + mismatch.Type.Kind().String()
	switch kind := mismatch.Type.Kind(); {
	case kind == reflect.String, mismatch.Type == reflect.TypeFor[[]byte]():
		want, fault.Fix = "a string", "put the value in quotes"
	case kind == reflect.Bool:
		want, fault.Fix = "a boolean", "write true or false, with no quotes"
	case kind == reflect.Slice:
		want, fault.Fix = "an array", `start each item with "- "`
	case kind == reflect.Struct, kind == reflect.Map:
		want, fault.Fix = "an object", "check the indentation"
	case tree.TypeOf(value) == "string":
		fault.Fix = "write a number, with no quotes"
	}
	fault.Message = fmt.Sprintf("%s must be %s, but its type is %s", name, want, tree.TypeOf(value))
	return fault
}

// fieldNames lists the JSON fields of the struct at the end of the steps.
func fieldNames(goType reflect.Type, steps []string) []string {
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if kind := goType.Kind(); len(steps) > 0 && (kind == reflect.Slice || kind == reflect.Map) {
		return fieldNames(goType.Elem(), steps[1:])
	} else if kind != reflect.Struct {
		return nil
	}
	var names []string
	for field := range goType.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "":
			names = append(names, fieldNames(field.Type, steps)...)
		case len(steps) == 0:
			names = append(names, name)
		case name == steps[0]:
			return fieldNames(field.Type, steps[1:])
		}
	}
	return names
}
