package flux

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

const operatorCharts = corbel.OCI("oci://ghcr.io/controlplaneio-fluxcd/charts")

type operator struct{}

func (operator) Need() string { return "the Flux Operator" }

// Operator is the Flux Operator. It runs no Flux until it has an [Instance].
type Operator struct {
	// Version is the chart's version, such as "0.49.0". It is required.
	Version string
	// Name and Namespace are the release's. Empty means "flux-operator" and "flux-system".
	Name      string
	Namespace string
	// Source is where the chart is. Nil means ControlPlane's registry.
	Source corbel.Source
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Operator{}

// Release returns the Helm release as written, with nothing derived.
func (o Operator) Release() (corbel.Release, error) {
	return corbel.Release{
		Name: cmp.Or(o.Name, "flux-operator"), Namespace: orSystem(o.Namespace), Chart: string(catalog.FluxOperator), Version: o.Version,
		Source: cmp.Or[corbel.Source](o.Source, operatorCharts),
	}.WithValues(o.Values)
}

// Declare offers the operator to an [Instance].
func (Operator) Declare(d *corbel.Declaration) {
	d.Provide(operator{})
	d.Want(need.PodNetwork{})
}

// Render adds the release.
func (o Operator) Render(s *corbel.Scope) error { return fit.AddAsWritten(s, o.Release) }

// An Instance is Flux as the [Operator] runs it. Use it or [Install].
type Instance struct {
	// Version is that of the flux-instance chart, which follows the operator's, such as "0.49.0". It is required.
	Version string
	// Flux is Flux's own version, such as "2.8.5". It is required.
	Flux string
	// Name and Namespace are the release's. Empty means "flux" and "flux-system". The namespace must be the operator's.
	Name      string
	Namespace string
	// Source is where the chart is. Nil means ControlPlane's registry.
	Source corbel.Source
	// Multitenant is as in [Install].
	Multitenant bool
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Instance{}

// Release returns the Helm release as written, with nothing derived.
func (i Instance) Release() (corbel.Release, error) {
	var errs valid.Errors
	errs.Version(field.NewPath("Flux"), i.Flux, "2.8.5")
	v := fit.Values{}
	v.Set("instance.distribution.version", i.Flux)
	v.Optional("instance.cluster.multitenant", i.Multitenant)
	v.Set("healthcheck.enabled", true) // Without its hook the release is ready before Flux's CRDs are there.
	release, err := corbel.Release{
		Name: cmp.Or(i.Name, "flux"), Namespace: orSystem(i.Namespace), Chart: string(catalog.FluxInstance), Version: i.Version,
		Source: cmp.Or[corbel.Source](i.Source, operatorCharts), Values: corbel.Values(v),
	}.WithValues(i.Values)
	return release, errors.Join(err, errs.Err())
}

// Declare offers Flux, after the operator.
func (Instance) Declare(d *corbel.Declaration) {
	d.Provide(Installed{})
	d.Want(operator{})
}

// Render adds the release, and points the controllers that the operator starts at the mirror.
func (i Instance) Render(s *corbel.Scope) error {
	release, err := i.Release()
	if err != nil {
		return err
	}
	f, mirror := fit.New(release), s.Mirror()
	if mirror.Registry != "" {
		f.Default("instance.distribution.registry", mirror.Image("ghcr.io/fluxcd"), mirror.Cause())
		f.Default("instance.distribution.artifact", "oci://"+mirror.Image("ghcr.io/controlplaneio-fluxcd/flux-operator-manifests:latest"), mirror.Cause())
		// The operator knows the variant only of the registries that it has heard of.
		f.Default("instance.distribution.variant", "upstream-alpine", mirror.Cause())
	}
	if len(mirror.PullSecrets) > 0 {
		f.Default("instance.distribution.imagePullSecret", mirror.PullSecrets[0], mirror.Cause())
		f.Default("instance.distribution.artifactPullSecret", mirror.PullSecrets[0], mirror.Cause())
	}
	return s.AddRelease(release, f.Adaptations()...)
}
