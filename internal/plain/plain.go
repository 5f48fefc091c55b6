// Package plain makes a bundle that was built or edited by hand read like one that was rendered.
// Go code may put an int, a []string or nested Values where a rendered bundle has only what JSON decodes to.
package plain

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const notJSON = "JSON cannot hold it: "

// Bundle returns a shallow copy in which all values and objects are trees.
// A field that JSON cannot hold is left out, marked unknown, and named in the error.
func Bundle(b *corbel.Bundle) (*corbel.Bundle, error) {
	var c converter
	copied := *b
	copied.Objects, copied.Existing.Objects = c.objects(b.Objects), c.objects(b.Existing.Objects)
	copied.Releases, copied.Existing.Releases = c.releases(b.Releases), c.releases(b.Existing.Releases)
	copied.Unknown = append(slices.Clip(b.Unknown), c.leftOut...)
	var errs []error
	for _, field := range c.leftOut {
		errs = append(errs, fmt.Errorf("%s: %s: %s; %s", field.Of, field.Path, field.Why, Fix))
	}
	return &copied, errors.Join(errs...)
}

// Fix is the advice for a field that is left out.
const Fix = "use only maps, lists, text, finite numbers and booleans"

// LeftOut reports whether [Bundle] made the mark.
func LeftOut(field corbel.Unknown) bool { return strings.HasPrefix(field.Why, notJSON) }

type converter struct{ leftOut []corbel.Unknown }

func (c *converter) objects(objects []corbel.Object) []corbel.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		if object.Unstructured != nil && !tree.Is(object.Object) {
			converted, leftOut := convert(object.Object)
			objects[i].Unstructured = &unstructured.Unstructured{Object: converted}
			c.mark(objects[i].Ref(), leftOut) // Only now can its name be read.
		}
	}
	return objects
}

func (c *converter) releases(releases []corbel.Release) []corbel.Release {
	releases = slices.Clone(releases)
	for i, release := range releases {
		if !tree.Is(tree.Map(release.Values)) {
			converted, leftOut := convert(release.Values)
			releases[i].Values = converted
			c.mark(release.Ref(), leftOut)
		}
	}
	return releases
}

func (c *converter) mark(of corbel.Ref, leftOut []corbel.Unknown) {
	for _, field := range leftOut {
		field.Of = of
		c.leftOut = append(c.leftOut, field)
	}
}

func convert(fields tree.Map) (converted tree.Map, leftOut []corbel.Unknown) {
	converted = tree.Map{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value, err := tree.From(fields[key])
		if err != nil {
			at := corbel.FieldRef{Path: corbel.Path(tree.Join(key))}
			leftOut = append(leftOut, corbel.Unknown{FieldRef: at, Why: notJSON + strings.TrimPrefix(err.Error(), "json: ")})
			continue
		}
		converted[key] = value
	}
	return converted, leftOut
}
