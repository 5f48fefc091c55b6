package vcluster

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Patches change fields of an object on its way to the host. A key is a path,
// such as "spec.rules[*].backendRefs[*].name".
type Patches map[string]Patch

// A Patch is a [Reference], an [Expression] or a [LabelSelector].
type Patch interface {
	build(d *draft, at *field.Path) tree.Map
}

func (p Patches) build(d *draft, at *field.Path) (built []tree.Map) {
	for _, path := range tree.Keys(p) {
		if path == "" || valid.IsNil(p[path]) {
			d.Required(at.Key(path), "give a path, and a Reference, an Expression or a LabelSelector for it")
			continue
		}
		patch := p[path].build(d, at.Key(path))
		patch["path"] = path
		built = append(built, patch)
	}
	return built
}

// Reference says that the field names another object, which has another name on the host.
type Reference struct {
	// APIVersion and Kind are that object's. Both are required.
	APIVersion, Kind string
}

func (r Reference) build(d *draft, at *field.Path) tree.Map {
	d.Text(at.Child("APIVersion"), r.APIVersion, `give that of the object that it names, such as "v1"`)
	d.Text(at.Child("Kind"), r.Kind, `give that of the object that it names, such as "Service"`)
	return tree.Map{"reference": tree.Map{"apiVersion": r.APIVersion, "kind": r.Kind}}
}

// Expression rewrites the field in JavaScript, in which it is called "value". One way is required.
type Expression struct {
	ToHost, FromHost string
}

func (e Expression) build(d *draft, at *field.Path) tree.Map {
	patch := tree.Map{}
	if e.ToHost != "" {
		patch["expression"] = e.ToHost
	}
	if e.FromHost != "" {
		patch["reverseExpression"] = e.FromHost
	}
	if len(patch) == 0 {
		d.Required(at.Child("ToHost"), "give an expression for one way, or for both")
	}
	return patch
}

// LabelSelector says that the field selects by labels, some of which have other names on the host.
type LabelSelector struct{}

func (LabelSelector) build(*draft, *field.Path) tree.Map { return tree.Map{"labels": tree.Map{}} }
