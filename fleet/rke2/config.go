package rke2

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A HelmChartConfig lays values over those of a chart that the distribution ships.
type HelmChartConfig struct {
	// Name and Namespace are those of its HelmChart, such as "rke2-coredns". An empty Namespace means "kube-system".
	Name      string
	Namespace string
	// Version says which build of the chart is shipped, such as "1.19.400" for rke2-cilium.
	// It changes nothing there, and lets the checker judge the values.
	Version string
	// Values lie under ValuesFrom.
	Values     corbel.Values
	ValuesFrom []ValuesSource
	// OnFailure replaces the HelmChart's. Empty leaves a failed release as it is.
	OnFailure Failure
}

var _ corbel.Block = HelmChartConfig{}

func (c HelmChartConfig) release() corbel.Release {
	return corbel.Release{Name: c.Name, Namespace: cmp.Or(c.Namespace, system), Chart: c.Name, Version: c.Version, Source: gitops.RKE2Charts, Values: c.Values}
}

// Object returns the HelmChartConfig.
func (c HelmChartConfig) Object() (*unstructured.Unstructured, error) {
	s, release := gitops.NewSpec(), c.release()
	if c.Version != "" {
		s.Version(field.NewPath("Version"), c.Version, "1.45.200")
	}
	var err error
	if release.Values, err = tree.MapFrom(c.Values); err != nil {
		s.Invalid(field.NewPath("Values"), field.OmitValueType{}, "use only what JSON can hold: %v", err)
	}
	setShared(s, c.ValuesFrom, c.OnFailure)
	return s.ChartConfig(release)
}

// Render adds the HelmChartConfig.
func (c HelmChartConfig) Render(s *corbel.Scope) error {
	object, err := c.Object()
	switch {
	case err != nil:
		return err
	case c.Version == "":
		return s.Add(object)
	}
	return delegate(s, c.release(), object, c.ValuesFrom)
}
