// Package gitops works out how the GitOps engines in an input are set up.
package gitops

import (
	"regexp"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// Argo is Argo CD's configuration: argocd-cm, and the chart that renders it.
type Argo struct {
	in       *rule.Input
	charts   []chart.Install
	settings []corbel.Object
}

// ArgoOf returns the input's.
func ArgoOf(in *rule.Input) Argo {
	return rule.Shared(in, func(in *rule.Input) Argo {
		a := Argo{in: in, charts: chart.Of(in, catalog.ArgoCD)}
		for _, configMap := range in.Objects(gvk.ConfigMap) {
			if configMap.GetName() == gitops.ArgoConfigMap {
				a.settings = append(a.settings, configMap)
			}
		}
		return a
	})
}

// Setting returns a key of argocd-cm. Several may be a base and its patches, so
// it is absent only if all lack it, and unknown if they disagree.
func (a Argo) Setting(key string) (found chart.Value) {
	var all []chart.Value
	for _, install := range a.charts {
		if !install.Written("configs.cm.create").Is("false") {
			all = append(all, install.Written(corbel.Path(tree.Join("configs", "cm", key))))
		}
	}
	for _, configMap := range a.settings {
		all = append(all, chart.Field(a.in, configMap, corbel.Path(tree.Join("data", key))))
	}
	for _, value := range all {
		switch {
		case !value.Known, found.Text() != "" && value.Text() != "" && found.Text() != value.Text():
			return chart.Value{}
		case !found.Known, value.Text() != "":
			found = value
		}
	}
	return found
}

// TrackingLabel returns the label by which Argo CD knows its objects, or "" if it goes by an annotation.
func (a Argo) TrackingLabel() chart.Value {
	method, label := a.Setting("application.resourceTrackingMethod"), a.Setting("application.instanceLabelKey")
	if method.Known && method.Text() == "" {
		old, known := a.before3()
		if !known {
			return chart.Value{}
		}
		if old {
			method = method.With("label")
		}
	}
	switch {
	case method.Known && !method.Is("label"):
		return method.With("")
	case !method.Known, !label.Known:
		return chart.Value{}
	case label.Text() != "":
		return label
	case len(a.charts) > 0:
		return method.With(gitops.ArgoChartLabel)
	}
	return method.With(gitops.ArgoDefaultLabel)
}

var argoImage = regexp.MustCompile(`/argocd:v(\d+)\.`)

func (a Argo) before3() (old, known bool) {
	if len(a.charts) == 1 && version.Minor(a.charts[0].Version) != "" && a.charts[0].Unset("global.image.tag") {
		return !version.AtLeast(version.Minor(a.charts[0].Version), "8.0"), true
	}
	for _, deployment := range a.in.Objects(gvk.Deployment) {
		for _, container := range podspec.Containers(deployment.Unstructured) {
			if match := argoImage.FindStringSubmatch(tree.As[string](container.Fields, "image")); match != nil {
				return !version.AtLeast(match[1]+".0", "3.0"), true
			}
		}
	}
	return false, false
}
