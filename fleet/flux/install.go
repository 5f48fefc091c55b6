package flux

import (
	"cmp"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/need"
)

func orSystem(namespace string) string { return cmp.Or(namespace, "flux-system") }

// Installed is the need for Flux's controllers. Give it to [corbel.WithNeeds] if another block installs them.
type Installed struct{}

// Need describes it.
func (Installed) Need() string { return "Flux" }

// Install is Flux, from the community's flux2 chart.
type Install struct {
	// Version is the chart's version, such as "2.18.3". It is required.
	Version string
	// Name and Namespace are the release's. Empty means "flux" and "flux-system".
	Name      string
	Namespace string
	// Source is where the chart is. Nil means the community's registry.
	Source corbel.Source
	// ImageAutomation adds the two controllers that write new image tags to Git.
	ImageAutomation bool
	// Multitenant refuses references across namespaces, and has an object that
	// names no ServiceAccount act as its namespace's default one.
	Multitenant bool
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (f Install) Release() (corbel.Release, error) {
	v := fit.Values{}
	v.Set("imageAutomationController.create", f.ImageAutomation)
	v.Set("imageReflectionController.create", f.ImageAutomation)
	v.Optional("multitenancy.enabled", f.Multitenant)
	// The chart has its CRDs among its templates, where an uninstall would take every HelmRelease with them.
	v.Set("crds.annotations[helm.sh/resource-policy]", "keep")
	return corbel.Release{
		Name: cmp.Or(f.Name, "flux"), Namespace: orSystem(f.Namespace), Chart: string(catalog.Flux), Version: f.Version,
		Source: cmp.Or[corbel.Source](f.Source, corbel.OCI("oci://ghcr.io/fluxcd-community/charts")), Values: corbel.Values(v),
	}.WithValues(f.Values)
}

// Declare offers Flux.
func (Install) Declare(d *corbel.Declaration) {
	d.Provide(Installed{})
	d.Want(need.PodNetwork{})
}

// Render adds the release.
func (f Install) Render(s *corbel.Scope) error { return fit.AddAsWritten(s, f.Release) }
