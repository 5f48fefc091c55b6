package flux

import (
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A HelmRelease has Flux install a release, from a source of the same name that comes with it.
//
// Helm knows the release by its own name and namespace, so Flux adopts one that is there.
// The namespace is created, CRDs are upgraded, and a failure is retried.
type HelmRelease struct {
	// Name is required.
	Name      string
	Namespace string
	// Release is required. Its Source is a [corbel.Repository] or [corbel.OCI].
	Release corbel.Release
	// ChartRef fetches an OCI chart through an OCIRepository, not a HelmRepository.
	// Flux then adds the digest to the chart's version, which some charts put in image tags.
	ChartRef bool
	// Secret names one, in the same namespace, with the repository's credentials.
	Secret string
	// ValuesFrom lie under the release's own values, the later over the earlier.
	ValuesFrom []ValuesSource
	// DependsOn are HelmReleases.
	DependsOn []Dependency
	// Kubeconfig is zero for this cluster. The checker does not see a release that goes to another.
	Kubeconfig Kubeconfig
	// ServiceAccount is whose rights it has. Empty means Flux's own.
	ServiceAccount string
	// Drift is empty to leave changes by hand alone until the next upgrade.
	Drift Drift
	// SkipCRDs leaves the chart's crds folder to something else.
	SkipCRDs bool
	// Rollbacks is how often a failure is undone and tried again before Flux gives up.
	// Zero undoes nothing, and keeps trying.
	Rollbacks int
	// History is how many revisions Helm keeps. Zero means five.
	History int
	// Interval is between reconciliations, and Timeout bounds each of Helm's actions. Zero means ten minutes.
	Interval time.Duration
	Timeout  time.Duration
}

// ValuesSource are some that a Secret or ConfigMap holds.
type ValuesSource struct {
	// Store is required.
	Store Store
	// Key is empty for "values.yaml".
	Key string
	// Path, written as for Helm's --set, makes the text one value. That beats even the release's own.
	Path string
	// Optional lets the store be absent.
	Optional bool
}

// Drift is what Flux does when an object no longer is as the chart rendered it.
type Drift string

// The answers to drift.
const (
	CorrectDrift Drift = "enabled"
	ReportDrift  Drift = "warn"
)

var _ corbel.Declarer = HelmRelease{}

func (h HelmRelease) ref() object {
	return object{gitops.HelmRelease.Kind, orSystem(h.Namespace), h.Name}
}

// Object returns the HelmRelease. It needs its [HelmRelease.Repository] beside it.
func (h HelmRelease) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	s.Values = gitops.FluxRelease(h.release(s), h.Name)
	if h.ChartRef {
		delete(s.Values, "chart")
		s.Set("chartRef", tree.Map{"kind": gitops.OCIRepository.Kind, "name": h.Name})
	}
	var stores []fit.Values
	for i, from := range h.ValuesFrom {
		ref := storeRef(s, field.NewPath("ValuesFrom").Index(i), from.Store, from.Optional)
		ref.Optional("valuesKey", from.Key)
		ref.Optional("targetPath", from.Path)
		stores = append(stores, ref)
	}
	s.Optional("valuesFrom", stores)
	h.ref().setDependencies(s, h.DependsOn)
	h.Kubeconfig.set(s)
	h.setActions(s)
	s.Reference("serviceAccountName", field.NewPath("ServiceAccount"), h.ServiceAccount)
	valid.OneOf(s.Errors, field.NewPath("Drift"), h.Drift, CorrectDrift, ReportDrift)
	s.Optional("driftDetection.mode", h.Drift)
	s.NotNegative(field.NewPath("History"), h.History)
	s.Optional("maxHistory", h.History)
	s.Period("interval", field.NewPath("Interval"), h.Interval)
	s.Period("timeout", field.NewPath("Timeout"), h.Timeout)
	return s.Object(gitops.HelmRelease, orSystem(h.Namespace), h.Name)
}

func (h HelmRelease) release(s gitops.Spec) corbel.Release {
	if _, isOCI := h.Release.Source.(corbel.OCI); h.ChartRef && !isOCI {
		s.Invalid(field.NewPath("ChartRef"), true, "is for a chart at a corbel.OCI; remove it")
	}
	s.OptionalName(field.NewPath("Secret"), h.Secret)
	return s.Published(field.NewPath("Release"), h.Release)
}

func (h HelmRelease) setActions(s gitops.Spec) {
	s.NotNegative(field.NewPath("Rollbacks"), h.Rollbacks)
	// An account with rights in one namespace could not create it.
	s.Optional("install.createNamespace", h.ServiceAccount == "")
	for _, action := range []corbel.Path{"install", "upgrade"} {
		if h.SkipCRDs {
			s.Set(action+".crds", "Skip")
		}
		if h.Rollbacks > 0 {
			s.Set(action+".strategy.name", "RemediateOnFailure")
			s.Set(action+".remediation.retries", h.Rollbacks)
		}
	}
}

// Repository returns the HelmRepository, or with ChartRef the OCIRepository.
func (h HelmRelease) Repository() (*unstructured.Unstructured, error) {
	s, kind := gitops.NewSpec(), gitops.HelmRepository
	release := h.release(s)
	s.Values, _ = gitops.FluxRepository(release) // The spec has noted a wrong source.
	if registry, isOCI := release.Source.(corbel.OCI); isOCI && h.ChartRef {
		kind = gitops.OCIRepository
		delete(s.Values, "type")
		s.Set("url", strings.TrimSuffix(string(registry), "/")+"/"+release.Chart)
		s.Set("ref.tag", strings.ReplaceAll(release.Version, "+", "_")) // as Helm pushes it
		s.Set("layerSelector", tree.Map{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "operation": "copy"})
	}
	s.Optional("secretRef.name", h.Secret)
	return s.Object(kind, orSystem(h.Namespace), h.Name)
}

// Declare has it applied after Flux and its dependencies.
func (h HelmRelease) Declare(d *corbel.Declaration) { h.ref().declare(d, h.DependsOn) }

// Render adds the HelmRelease and its repository.
func (h HelmRelease) Render(s *corbel.Scope) error {
	h.Release = gitops.Mirrored(s.Mirror(), h.Release)
	carrier, err := h.Object()
	if err != nil {
		return err
	}
	repository, err := h.Repository()
	if err != nil {
		return err
	}
	if h.Kubeconfig != (Kubeconfig{}) {
		return errors.Join(s.Add(repository), s.Add(carrier))
	}
	return errors.Join(s.Add(repository), gitops.Delegate(s, h.Release, carrier, len(h.ValuesFrom) > 0))
}
