package gitops

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Release returns a copy of the release that a block has in a field, and notes what is wrong with it.
func (s Spec) Release(at *field.Path, r corbel.Release) corbel.Release {
	r, err := r.WithValues(nil)
	s.Below(at, err)
	return r
}

// Published is [Spec.Release] for an engine that installs only from a repository.
func (s Spec) Published(at *field.Path, r corbel.Release) corbel.Release {
	if _, _, err := repositoryOf(r); err != nil && r.Source != nil {
		s.Invalid(at.Child("Source"), field.OmitValueType{}, "%v", err)
	}
	return s.Release(at, r)
}

// States reports whether raw values set a key, in whatever Go types they are nested.
func States(values corbel.Values, key corbel.Path) bool {
	plain, _ := tree.MapFrom(values)
	_, found := tree.Get(plain, tree.Split(key)...)
	return found
}

// Mirrored points a release at the mirror's copy of its chart. Render does so
// only for what corbel installs, so a render of that release alone gives the address.
func Mirrored(mirror corbel.Mirror, r corbel.Release) corbel.Release {
	if mirror.Registry+mirror.Server == "" {
		return r
	}
	alone := corbel.Release{Name: "a", Namespace: "default", Chart: "a", Version: "1.0.0", Source: r.Source}
	if b, err := (corbel.Cluster{Name: "mirror", Mirror: mirror, Blocks: []corbel.Block{alone}}).Render(); err == nil {
		r.Source = b.Releases[0].Source
	}
	return r
}

// Delegate adds the object by which an engine installs a release on this cluster, and shows
// the release to the checker. If the engine has values from elsewhere, those that are absent are unknown.
func Delegate(s *corbel.Scope, r corbel.Release, carrier *unstructured.Unstructured, valuesElsewhere bool) error {
	if valuesElsewhere {
		return errors.Join(corbel.External{Block: r, ManagedBy: "its " + carrier.GetKind()}.Render(s), s.Add(carrier))
	}
	return s.Delegate(r, func(corbel.Release) (runtime.Object, error) { return carrier, nil })
}
