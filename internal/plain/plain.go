// Package plain makes a bundle that was built or edited by hand read like one that was rendered.
// Go code may put an int, a []string or nested Values where a rendered bundle has only what JSON decodes to.
package plain

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Bundle returns a shallow copy in which all values and objects are trees.
// What JSON cannot hold is left as it is, and named in the error.
func Bundle(b *corbel.Bundle) (*corbel.Bundle, error) {
	var c converter
	copied := *b
	copied.Objects, copied.Existing.Objects = c.objects(b.Objects), c.objects(b.Existing.Objects)
	copied.Releases, copied.Existing.Releases = c.releases(b.Releases), c.releases(b.Existing.Releases)
	return &copied, errors.Join(c.errs...)
}

type converter struct{ errs []error }

func (c *converter) objects(objects []corbel.Object) []corbel.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		if object.Unstructured != nil && !tree.Is(object.Object) {
			objects[i].Unstructured = &unstructured.Unstructured{Object: c.convert(object.Ref(), object.Object)}
		}
	}
	return objects
}

func (c *converter) releases(releases []corbel.Release) []corbel.Release {
	releases = slices.Clone(releases)
	for i, release := range releases {
		if !tree.Is(tree.Map(release.Values)) {
			releases[i].Values = c.convert(release.Ref(), release.Values)
		}
	}
	return releases
}

func (c *converter) convert(of corbel.Ref, fields tree.Map) tree.Map {
	converted, err := tree.MapFrom(fields)
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("%s: %w; use only what JSON can hold", of, err))
		return fields
	}
	return converted
}
