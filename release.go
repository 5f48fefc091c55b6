package corbel

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const releaseKind = "Release"

// Values are a chart's Helm values. A nil value removes the chart's default.
type Values map[string]any

// Get returns the value at a path, such as "cni.exclusive". It knows no default of the chart's.
// The value is a bool, string, int64, float64, []any or map[string]any, whatever type it was written as.
func (v Values) Get(path Path) (value any, found bool) {
	root := tree.Map(v)
	if !tree.Is(root) {
		if converted, err := tree.MapFrom(root); err == nil {
			root = converted
		}
	}
	return tree.Get(root, tree.Split(path)...)
}

// A Release is one installation of a Helm chart. It is also a [Block], which is
// how any chart joins a cluster.
type Release struct {
	// Name and Namespace identify the release to Helm. Both are required.
	Name      string
	Namespace string
	// Chart is the chart's name. It is required.
	Chart string
	// Version is the chart's exact version. It is required.
	Version string
	// Source is where the chart is. It is required.
	Source Source
	// Values are laid over the chart's defaults.
	Values Values
	// NeedsRestart lists the workloads that read their configuration only at
	// start, and that the chart does not restart when it changes.
	NeedsRestart []Ref
	// Origin is filled in by whatever makes the bundle.
	Origin Origin
}

// Release returns one of the bundle's releases, named "namespace/name". Its error wraps [ErrNotFound].
func (b *Bundle) Release(name string) (Release, error) {
	for _, release := range cmp.Or(b, &Bundle{}).Releases {
		if release.Ref().qualifiedName() == name {
			return release, nil
		}
	}
	return Release{}, fmt.Errorf("%s %s: %w", releaseKind, name, ErrNotFound)
}

// Ref names the release.
func (r Release) Ref() Ref {
	return Ref{Group: group, Kind: releaseKind, Namespace: r.Namespace, Name: r.Name}
}

// Render adds the release as it stands.
func (r Release) Render(s *Scope) error { return s.AddRelease(r) }

// WithValues returns the release with more values laid over its own, as a later
// values file is in Helm: maps merge, and anything else replaces. The result
// shares nothing with either. It fails if the release is not valid, so it is
// the last step of a chart block's Release method.
func (r Release) WithValues(values Values) (Release, error) {
	var errs valid.Errors
	errs.ReleaseName(field.NewPath("Name"), r.Name)
	errs.Label(field.NewPath("Namespace"), r.Namespace)
	errs.ChartName(field.NewPath("Chart"), r.Chart)
	errs.Version(field.NewPath("Version"), r.Version, "1.2.3")
	validateSource(&errs, field.NewPath("Source"), r.Source)
	merged := tree.Map{}
	for _, layer := range []Values{r.Values, values} {
		copied, err := tree.MapFrom(layer)
		if err != nil {
			errs.Invalid(field.NewPath("Values"), field.OmitValueType{}, "use only what JSON can hold: %v", err)
		}
		merged = tree.Overlay(merged, copied)
	}
	r.Values = merged
	return r, errs.Err()
}

// A Manifest is a set of objects published as YAML, such as a project's CRDs.
// The bundle holds only where it is. It is also a [Block].
type Manifest struct {
	// Name identifies the manifest in the bundle. It is required.
	Name string
	// Version is the version of what is at Source. It is required.
	Version string
	// Source is a [URL], [Dir] or [FS]. It is required.
	Source Source
	// Origin is filled in by whatever makes the bundle.
	Origin Origin
}

// Ref names the manifest.
func (m Manifest) Ref() Ref { return Ref{Group: group, Kind: "Manifest", Name: m.Name} }

// Render adds the manifest as it stands.
func (m Manifest) Render(s *Scope) error { return s.AddManifest(m) }

func (m Manifest) validate() error {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), m.Name)
	errs.Version(field.NewPath("Version"), m.Version, "1.2.3")
	switch m.Source.(type) {
	case Repository, OCI:
		errs.Invalid(field.NewPath("Source"), m.Source.String(), "holds charts; a manifest is at a corbel.URL, Dir or FS")
	default:
		validateSource(&errs, field.NewPath("Source"), m.Source)
	}
	return errs.Err()
}
