package schema

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

type definitions map[kubeschema.GroupKind]*definition

// A definition is a CRD. Only the versions that the input uses are compiled.
type definition struct {
	served map[string]func() *validator
	// overLimit is the index of the first object that cost too much, plus one. Later ones might each cost as much.
	overLimit atomic.Int64
}

func (d *definition) stoppedBefore(index int) bool {
	first := d.overLimit.Load()
	return first > 0 && first <= int64(index)
}

func (d *definition) stopAfter(index int) {
	for first := d.overLimit.Load(); first == 0 || first > int64(index+1); first = d.overLimit.Load() {
		d.overLimit.CompareAndSwap(first, int64(index+1))
	}
}

// definitionsOf lets a later CRD replace an earlier one of the same kind.
func definitionsOf(in *rule.Input) definitions {
	return rule.Shared(in, func(in *rule.Input) definitions {
		byKind := definitions{}
		for _, crd := range in.CRDs() {
			spec := tree.As[tree.Map](crd.Object, "spec")
			d := &definition{served: map[string]func() *validator{}}
			for _, version := range tree.As[[]any](spec, "versions") {
				if tree.As[bool](version, "served") {
					d.served[tree.As[string](version, "name")] = sync.OnceValue(func() *validator { return compile(version) })
				}
			}
			if len(d.served) > 0 {
				byKind[kubeschema.GroupKind{Group: tree.As[string](spec, "group"), Kind: tree.As[string](spec, "names", "kind")}] = d
			}
		}
		return byKind
	})
}

// usable is false for a version whose schema an API server would not accept.
func (d *definition) usable(version string) bool {
	return d.served[version] == nil || d.served[version]() != nil
}

func (d *definition) validate(object corbel.Object) []Fault {
	kind := object.GroupVersionKind()
	compiled := d.served[kind.Version]
	if compiled == nil {
		return []Fault{{Class: NotServed, Field: "apiVersion", Fix: "use one of: " + strings.Join(tree.Keys(d.served), ", "),
			Message: fmt.Sprintf("the CRD of %s does not serve version %s", kind.Kind, kind.Version)}}
	}
	if compiled() == nil {
		return nil
	}
	if compiled().passes(object.Object) {
		return validateMetadata(object)
	}
	return compiled().validate(object)
}

// validate takes the steps of the API server's create handler, in its order.
func (v *validator) validate(object corbel.Object) []Fault {
	content, err := tree.MapFrom(object.Object)
	if err != nil {
		return []Fault{{Class: InvalidValue, Message: err.Error(), Fix: "use only what JSON can hold"}}
	}
	if v.ownsStatus {
		delete(content, "status")
	}
	found := validateMetadata(object)
	for _, path := range pruning.PruneWithOptions(content, v.root.Structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		steps := tree.Resolve(object.Object, path)
		found = append(found, unknownField(steps, v.fieldNames))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(content, v.root.Structural)
	defaulting.Default(content, v.root.Structural)

	if steps, costly := v.root.costlyText(content, new(int)); costly {
		return append(found, costlyPattern(steps))
	}
	if steps, many := v.root.tooWrong(content); many {
		return append(found, manyWrongItems(steps))
	}
	errs := slices.Concat(
		validation.ValidateCustomResource(nil, content, v.openAPI()),
		objectmeta.Validate(context.Background(), nil, content, v.root.Structural, false),
		listtype.ValidateListSetsAndMaps(nil, v.root.Structural, content),
	)
	found = append(found, faultsOf(InvalidValue, object, errs)...)
	if v.root.hasRules && !slices.ContainsFunc(errs, blocksCEL) {
		found = append(found, faultsOf(FailedCEL, object, v.runRules(content))...)
	}
	return found
}

// blocksCEL reports a fault on which the rules could not be evaluated safely.
func blocksCEL(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

func validateMetadata(object corbel.Object) []Fault {
	onlyMetadata := tree.Map{"metadata": object.Object["metadata"]}
	found := decoder{reflect.TypeFor[metav1.PartialObjectMetadata]()}.faults(onlyMetadata)
	if found = append(found, unnamed(object)...); len(found) > 0 || object.GetName() == "" {
		return found
	}
	// The namespace is often left for kubectl or kustomize to set.
	errs := apivalidation.ValidateObjectMetaAccessor(object, object.GetNamespace() != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	return faultsOf(InvalidValue, object, errs)
}

func (v *validator) fieldNames(steps []string) []string {
	node := v.root.Structural
	for _, step := range steps {
		switch property, declared := node.Properties[step]; {
		case declared:
			node = &property
		case node.Items != nil:
			node = node.Items
		case node.AdditionalProperties != nil && node.AdditionalProperties.Structural != nil:
			node = node.AdditionalProperties.Structural
		default:
			return nil
		}
	}
	return tree.Keys(node.Properties)
}

// faultsOf rewords the library's errors, and puts them in a stable order.
func faultsOf(class Class, object corbel.Object, errs field.ErrorList) []Fault {
	var found []Fault
	for _, err := range errs {
		path := tree.Join(tree.Resolve(object.Object, strings.TrimPrefix(err.Field, "<nil>"))...)
		shown := *err
		shown.Detail = strings.TrimPrefix(err.Detail, err.Field+" in body ")
		if value, isText := err.BadValue.(string); class == FailedCEL || err.Type == field.ErrorTypeTypeInvalid {
			shown.BadValue = field.OmitValueType{}
		} else if masked := redact.Value(object.Ref().GroupKind(), path, value); isText && masked != value {
			shown.BadValue, shown.Detail = masked, strings.ReplaceAll(shown.Detail, value, redact.Mask)
		}
		fault := Fault{Class: class, Field: corbel.Path(path), Message: cmp.Or(path, "the object") + ": " + shown.ErrorBody(), Fix: "correct the value"}
		switch {
		case class == FailedCEL && isOverCost(err):
			fault.Message = fmt.Sprintf("the CRD's rules cost more than the API server allows, or run for more than %v", mostTicks*tick)
			fault.Fix, fault.overLimit = "make the value smaller, or the rules cheaper", true
		case class == FailedCEL:
			fault.Message, fault.Fix = cmp.Or(err.Detail, fault.Message), "change "+cmp.Or(path, "the object")+" to meet this rule of its CRD"
		case err.Type == field.ErrorTypeRequired:
			fault.Fix = "add the field"
		}
		found = append(found, fault)
	}
	slices.SortFunc(found, func(a, b Fault) int { return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message)) })
	return found
}
