package argo

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

const (
	defaultNamespace = "argocd"
	healthKey        = corbel.Path("configs.cm[" + gitops.ApplicationHealthKey + "]")
)

// Installed is the need for Argo CD. List it in Cluster.Provided to describe one that no block installs.
type Installed struct {
	// Namespace is where it looks for Applications. Empty means "argocd".
	Namespace string
	// Label is its application.instanceLabelKey, if that was changed.
	Label string
}

// Need describes it.
func (Installed) Need() string { return "Argo CD" }

// MetBy accepts any.
func (Installed) MetBy(corbel.Need) bool { return true }

// home returns the namespace of an object that may have named none.
func home(s *corbel.Scope, namespace string) string {
	if offers := corbel.Offers[Installed](s); len(offers) == 1 {
		return cmp.Or(namespace, offers[0].Need.Namespace)
	}
	return namespace
}

// Install is Argo CD, from the community's chart. It is taught the health of
// Applications, without which a [Application.Wave] does not wait for the one before.
type Install struct {
	// Version is the chart's version, such as "10.1.1". It is required.
	Version string
	// Name and Namespace are the release's. Empty means "argocd".
	Name      string
	Namespace string
	// Source is where the chart is. Nil means the community's Helm repository.
	Source corbel.Source
	// Host is the name that its users reach it by.
	Host string
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (a Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	if a.Host != "" {
		errs.OneHost(field.NewPath("Host"), a.Host)
	}
	v := fit.Values{}
	v.Set(healthKey, gitops.ApplicationHealth)
	v.Optional("global.domain", a.Host)
	release, err := corbel.Release{
		Name: cmp.Or(a.Name, "argocd"), Namespace: cmp.Or(a.Namespace, defaultNamespace), Chart: string(catalog.ArgoCD), Version: a.Version,
		Source: cmp.Or[corbel.Source](a.Source, corbel.Repository("https://argoproj.github.io/argo-helm")), Values: corbel.Values(v),
	}.WithValues(a.Values)
	return release, errors.Join(err, errs.Err())
}

// Declare offers Argo CD.
func (a Install) Declare(d *corbel.Declaration) {
	values, _ := tree.MapFrom(a.Values) // Render reports what is wrong with them.
	d.Provide(Installed{
		Namespace: cmp.Or(tree.As[string](values, "namespaceOverride"), a.Namespace, defaultNamespace),
		Label:     tree.As[string](values, "configs", "cm", "application.instanceLabelKey"),
	})
	d.Want(need.PodNetwork{})
}

// Render adds the release, with progressive syncs on if an [ApplicationSet] has steps.
func (a Install) Render(s *corbel.Scope) error {
	release, err := a.Release()
	if err != nil {
		return err
	}
	if s.External() && !gitops.States(a.Values, healthKey) {
		delete(tree.As[tree.Map](tree.Map(release.Values), "configs", "cm"), gitops.ApplicationHealthKey) // Its owner may not have set it.
	}
	var adaptations []corbel.Adaptation
	for _, demand := range corbel.Demands[progressiveSyncs](s) {
		adaptations = append(adaptations, corbel.Derive("configs.params[applicationsetcontroller.enable.progressive.syncs]", true, demand.Because("it syncs in steps")))
	}
	return s.AddRelease(release, adaptations...)
}
