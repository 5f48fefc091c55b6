package snapshot

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

var rancherChart = schema.GroupKind{Group: "helm.cattle.io", Kind: "HelmChart"}

func carriesValues(kind schema.GroupKind) bool {
	return kind == gitops.HelmRelease.GroupKind() || kind.Group == gitops.Application.Group || kind.Group == rancherChart.Group
}

// addEngines ties each release to the object that installs it. Helm's record has the values
// that are in force, so only Argo CD, which keeps no such record, adds releases of its own.
func addEngines(objects []corbel.Object, releases map[corbel.Ref]item) {
	carry := func(o corbel.Object, namespace, name string) {
		if it, found := releases[corbel.Release{Name: name, Namespace: namespace}.Ref()]; found {
			it.release.Origin.Carrier = o.Ref()
		}
	}
	for _, o := range objects {
		text := func(steps ...string) string { return tree.As[string](o.Object, steps...) }
		target := text("spec", "targetNamespace")
		switch o.Ref().GroupKind() {
		case gitops.HelmRelease.GroupKind():
			if tree.As[tree.Map](o.Object, "spec", "kubeConfig") == nil {
				name := cmp.Or(text("status", "history", "0", "name"), text("spec", "releaseName"), strings.TrimPrefix(target+"-"+o.GetName(), "-"))
				carry(o, cmp.Or(target, o.GetNamespace()), name)
			}
		case rancherChart:
			carry(o, cmp.Or(target, o.GetNamespace()), o.GetName())
		case gitops.Application.GroupKind():
			for _, it := range argoReleases(o) {
				// Where Argo CD has taken a release over, Helm's record is a leftover.
				if _, recorded := releases[it.release.Ref()]; !recorded || text("status", "operationState", "phase") == "Succeeded" {
					releases[it.release.Ref()] = it
				}
			}
		}
	}
}

// argoReleases returns the charts that an Application installs in this cluster.
func argoReleases(application corbel.Object) (items []item) {
	spec := tree.As[tree.Map](application.Object, "spec")
	if !strings.HasPrefix(tree.As[string](spec, "destination", "server"), "https://kubernetes.default.svc") && tree.As[string](spec, "destination", "name") != "in-cluster" {
		return nil
	}
	sources := tree.As[[]any](spec, "sources")
	if len(sources) == 0 {
		sources = []any{spec["source"]}
	}
	for _, source := range sources {
		chart, helm := tree.As[string](source, "chart"), tree.As[tree.Map](source, "helm")
		if chart == "" {
			continue
		}
		release := corbel.Release{
			Name:      cmp.Or(tree.As[string](helm, "releaseName"), application.GetName()),
			Namespace: cmp.Or(tree.As[string](helm, "namespace"), tree.As[string](spec, "destination", "namespace")),
			Chart:     path.Base(chart), Version: tree.As[string](source, "targetRevision"),
			Source: corbel.Repository(tree.As[string](source, "repoURL")), Origin: corbel.Origin{Carrier: application.Ref()},
		}
		var unknown []corbel.Unknown
		release.Values, unknown = argoValues(release.Ref(), helm)
		items = append(items, item{release: &revision{Release: release}, unknown: unknown})
	}
	return items
}

func argoValues(release corbel.Ref, helm tree.Map) (tree.Map, []corbel.Unknown) {
	inline, stated := helm["valuesObject"]
	var unknown []corbel.Unknown
	if text := tree.As[string](helm, "values"); !stated && text != "" {
		documents, err := yamldoc.Parse("values", []byte(text))
		if len(documents) > 0 {
			inline = documents[0].Value
		}
		if err != nil || text == redact.Mask {
			unknown = unknownAt(release, "its values cannot be read", "")
		}
	}
	values, _ := tree.MapFrom(tree.As[tree.Map](inline)) // They were read from JSON or YAML.
	unknown = append(unknown, unknownAt(release, masked, redact.Scrub(values, false)...)...)
	for _, parameter := range slices.Concat(tree.As[[]any](helm, "parameters"), tree.As[[]any](helm, "fileParameters")) {
		name := tree.As[string](parameter, "name")
		if i := strings.IndexAny(name, `[\`); i >= 0 { // All of a list or of a map with odd keys, then.
			name = name[:max(0, strings.LastIndexAny(name[:i+1], ".["))]
		}
		unknown = append(unknown, unknownAt(release, "a parameter of the Application sets it", name)...)
	}
	if len(tree.As[[]any](helm, "valueFiles")) > 0 {
		unknown = append(unknown, corbel.Unknown{FieldRef: corbel.FieldRef{Of: release}, UnlessSet: true, Why: "it takes values from files"})
	}
	return values, unknown
}
