package arc

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/argo"
	"github.com/corbel-sdk/corbel/internal/gitops"
)

// trackedByArgo is a scale set's need for its labels to stay off the listeners.
type trackedByArgo struct{}

func (trackedByArgo) Need() string { return "Argo CD's label not to be propagated" }

func install(s *corbel.Scope, through *argo.Application, release corbel.Release, adaptations []corbel.Adaptation) error {
	if through == nil {
		return s.AddRelease(release, adaptations...)
	}
	application, at, spec := *through, field.NewPath("Argo"), gitops.NewSpec()
	if len(application.Sources) > 0 || application.Destination != (argo.Destination{}) {
		spec.Invalid(at, field.OmitValueType{}, "the block fills in Sources and Destination; for another cluster, give its Release to an argo.Application")
	}
	application.Name = cmp.Or(application.Name, release.Name)
	if offers := corbel.Offers[argo.Installed](s); len(offers) == 1 {
		application.Namespace = cmp.Or(application.Namespace, offers[0].Need.Namespace)
	}
	return errors.Join(spec.Err(), s.Delegate(gitops.Mirrored(s.Mirror(), release), func(adapted corbel.Release) (runtime.Object, error) {
		application.Sources = []argo.Source{argo.Chart{Release: adapted}}
		object, err := application.Object()
		placed := gitops.NewSpec()
		placed.Below(at, err)
		return object, placed.Err()
	}, adaptations...))
}
