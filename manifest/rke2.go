package manifest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const rke2Group = "helm.cattle.io"

// readRKE2 reads the kinds of the Helm controller in RKE2 and k3s.
func (a *assembly) readRKE2(objects []*object) {
	charts, _ := indexOf(objects, rke2Group, "HelmChart")
	configs, configByRef := indexOf(objects, rke2Group, "HelmChartConfig")
	for _, o := range charts {
		o.consumed = true
		values := layers{carrier: o.doc}
		a.addRKE2Values(&values, o)
		configRef := o.Ref()
		configRef.Kind = "HelmChartConfig"
		if config := configByRef[configRef]; config != nil {
			config.consumed = true
			a.addRKE2Values(&values, config)
		}
		for _, key := range tree.Keys(tree.As[tree.Map](o.Object.Object, "spec", "set")) {
			values.set(key, o.doc.At(tree.Join("spec", "set", key)), false)
		}
		a.addRelease(o.item, rke2Release(o), &values)
	}
	// On its own, a HelmChartConfig adjusts a chart that the distribution installs.
	for _, o := range configs {
		if !o.consumed {
			values := layers{carrier: o.doc}
			a.addRKE2Values(&values, o)
			release := corbel.Release{Name: o.GetName(), Namespace: o.GetNamespace(), Chart: o.GetName()}
			release.Version = o.GetAnnotations()[format.ChartVersion]
			a.addRelease(o.item, release, &values).existing = true
		}
	}
}

func (a *assembly) addRKE2Values(values *layers, o *object) {
	a.errs = append(a.errs, values.add(o.doc.At("spec.valuesContent")), values.add(o.doc.At("spec.values")))
	for _, secret := range o.doc.At("spec.valuesSecrets").Items() {
		values.hide("", false, "it takes values from Secret "+secret.Text("name"))
	}
}

var packageName = regexp.MustCompile(`([^/]+?)-(v?\d+\.\d+\.\d+[^/]*)\.tgz$`)

func rke2Release(o *object) corbel.Release {
	release := corbel.Release{
		Name:      o.GetName(),
		Namespace: cmp.Or(o.text("spec.targetNamespace"), o.GetNamespace()),
		Version:   o.text("spec.version"),
		Source:    repositoryAt(o.text("spec.repo")),
	}
	// The charts that RKE2 ships are inline, and an annotation says which they are.
	reference := cmp.Or(o.text("spec.chart"), o.GetAnnotations()[rke2Group+"/chart-url"], o.GetName())
	parent, chart := splitChart(reference)
	release.Chart = chart
	if match := packageName.FindStringSubmatch(reference); match != nil {
		release.Chart, release.Version, release.Source = match[1], match[2], corbel.URL(reference)
	} else if strings.HasPrefix(reference, "oci://") {
		release.Source = corbel.OCI(parent)
	}
	return release
}
