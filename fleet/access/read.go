package access

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

type providerFile struct {
	Providers Providers `json:"providers"`
}

// ReadProviders reads the file that cluster-inventory-api's controllers take as
// --clusterprofile-provider-file. It may be JSON or YAML. Each error names its line.
func ReadProviders(path string) (Providers, error) {
	data, err := readBounded(path)
	if err != nil {
		return nil, fmt.Errorf("read the provider file: %w", err)
	}
	documents, err := yamldoc.Parse(path, data)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, fmt.Errorf("%s is empty; list the providers under \"providers\"", path)
	case len(documents) > 1:
		return nil, documents[1].Errorf("", "a second document; list all the providers in the first")
	}
	document := documents[0]
	if errs := misshapen(document, nil, document.Value, reflect.TypeFor[providerFile]()); len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	var file providerFile
	if err := tree.Decode(document.Value, &file); err != nil {
		return nil, document.Errorf("", "%w", err)
	}
	if err := file.Providers.validate(); err != nil {
		return nil, placed(document, err)
	}
	return file.Providers, nil
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, yamldoc.MaxBytes+1))
}

// placed gives each problem of a validation its line.
func placed(document yamldoc.Document, err error) error {
	var all utilerrors.Aggregate
	if !errors.As(err, &all) {
		return document.Errorf("", "%w", err)
	}
	var errs []error
	for _, one := range all.Errors() {
		problem := &field.Error{}
		errors.As(one, &problem)
		errs = append(errs, document.Errorf(problem.Field, "%w", one))
	}
	return errors.Join(errs...)
}

// misshapen lists the unknown keys and the values of a wrong type. It repeats no value.
func misshapen(document yamldoc.Document, at *field.Path, node any, want reflect.Type) (errs []error) {
	fault := func(at *field.Path, format string, args ...any) []error {
		if at == nil {
			return []error{document.Errorf("", "the file must be an object that has \"providers\"")}
		}
		return []error{document.Errorf(at.String(), "%s: %s", at, fmt.Sprintf(format, args...))}
	}
	shape := map[reflect.Kind]string{reflect.Struct: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean"}[want.Kind()]
	switch got := tree.TypeOf(node); {
	case node == nil:
	case got != shape && shape == "string" && got != "object" && got != "array":
		return fault(at, "must be a string; put it in quotes")
	case got != shape:
		return fault(at, "its type must be %s, and is %s", shape, got)
	}
	for i, item := range tree.As[[]any](node) {
		if item == nil {
			errs = append(errs, fault(at.Index(i), "is empty; fill it in or remove it")...)
		}
		errs = append(errs, misshapen(document, at.Index(i), item, want.Elem())...)
	}
	object := tree.As[tree.Map](node)
	for _, key := range tree.Keys(object) {
		fields := fieldsOf(want)
		if known := fields[key]; known != nil {
			errs = append(errs, misshapen(document, at.Child(key), object[key], known)...)
		} else if meant, found := nearest.Word(key, tree.Keys(fields)); found {
			errs = append(errs, fault(at.Child(key), "unknown key; did you mean %s?", meant)...)
		} else {
			errs = append(errs, fault(at.Child(key), "unknown key; use %s", strings.Join(tree.Keys(fields), ", "))...)
		}
	}
	return errs
}

func fieldsOf(of reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for one := range of.Fields() {
		if name, _, _ := strings.Cut(one.Tag.Get("json"), ","); name != "-" {
			fields[name] = one.Type
		}
	}
	return fields
}
