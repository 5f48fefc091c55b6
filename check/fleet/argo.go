package fleet

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gitops"
	model "github.com/corbel-sdk/corbel/internal/model/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

const lacksArgoSettings = "Argo CD's settings (argocd-cm, or its chart's values)"

// argoSources returns the paths of the sources that count, below a spec.
func argoSources(o corbel.Object, spec string) []string {
	var paths []string
	for i := range tree.As[[]any](o.Object, tree.Split(spec+".sources")...) {
		paths = append(paths, fmt.Sprintf("%s.sources[%d]", spec, i))
	}
	if paths == nil {
		return []string{spec + ".source"}
	}
	return paths
}

var argoValuesShadowed = rule.Rule{
	ID:       "fleet/argo-values-shadowed",
	Severity: rule.Warning,
	Doc: `A source of an Application has both values and valuesObject.

Argo CD does not merge them. It reads valuesObject, even an empty one, and ignores values.`,
	Run: func(p *rule.Pass) {
		for _, kind := range [][2]string{{"Application", "spec"}, {"ApplicationSet", "spec.template.spec"}} {
			for _, o := range p.Objects(schema.GroupKind{Group: gitops.Application.Group, Kind: kind[0]}) {
				for _, source := range argoSources(o, kind[1]) {
					helm := tree.As[tree.Map](o.Object, tree.Split(source+".helm")...)
					if strings.TrimSpace(tree.As[string](helm, "values")) == "" || helm["valuesObject"] == nil {
						continue
					}
					p.Report(rule.Finding{
						At: rule.At(o, corbel.Path(source+".helm.values")), Message: "values is ignored, as the source has valuesObject too",
						Why: "the chart gets none of these values", Fix: "move them into valuesObject",
						Related: []rule.Related{rule.At(o, corbel.Path(source+".helm.valuesObject")).Note("this replaces them")},
					})
				}
			}
		}
	},
}

var argoLargeCRD = rule.Rule{
	ID:       "fleet/argo-large-crd",
	Severity: rule.Error,
	Doc: `Argo CD applies an object on the client side that is too large for that.

Client-side apply keeps a copy of the object in an annotation, and annotations may have 262144 bytes. The rule measures the objects in an Application's path, and knows that the runner controller's chart has such a CRD.`,
	Run: func(p *rule.Pass) {
		report := func(application corbel.Object, what string, related ...rule.Related) {
			p.Report(rule.Finding{
				At: rule.At(application, "spec.syncPolicy.syncOptions"), Message: what + " is too large for client-side apply", Related: related,
				Why: "the sync fails with \"metadata.annotations: Too long\"", Fix: "add ServerSideApply=true to syncOptions",
			})
		}
		for _, o := range p.All() {
			application, found := p.Object(o.Origin.AppliedBy)
			if !found || !appliesOnClient(application) || avoidsAnnotation(strings.Split(o.GetAnnotations()[gitops.ArgoOptions], ",")) {
				continue
			}
			if text, _ := json.Marshal(o.Object); len(text) > apivalidation.TotalAnnotationSizeLimitB {
				report(application, o.Ref().String(), rule.At(o, "").Note(fmt.Sprintf("it has %d bytes as JSON", len(text))))
			}
		}
		for _, release := range carriedBy(p, gitops.Application.Kind) {
			application, _ := p.Object(release.Origin.Carrier)
			skipsCRDs := slices.ContainsFunc(argoSources(application, "spec"), func(source string) bool {
				return tree.As[bool](application.Object, tree.Split(source+".helm.skipCrds")...)
			})
			// It has 504 kB in 0.10.1, and 612 kB in 0.14.2.
			if catalog.Identify(release) == catalog.RunnerController && version.AtLeast(release.Version, "0.10") && appliesOnClient(application) && !skipsCRDs {
				report(application, "the chart's CRD of AutoscalingRunnerSet")
			}
		}
	},
}

func appliesOnClient(o corbel.Object) bool {
	// With no syncPolicy at all, whoever syncs by hand chooses the options.
	policy := tree.As[tree.Map](o.Object, "spec", "syncPolicy")
	return o.Ref().GroupKind() == gitops.Application.GroupKind() && policy != nil && !avoidsAnnotation(tree.Texts(policy, "syncOptions"))
}

func avoidsAnnotation(options []string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		return slices.Contains([]string{"ServerSideApply=true", "Replace=true"}, strings.TrimSpace(option))
	})
}

var argoAppWaves = rule.Rule{
	ID:       "fleet/argo-app-waves",
	Severity: rule.Warning,
	Doc: `Applications are in different sync waves, and Argo CD does not know an Application's health.

A wave waits until what it applied is healthy. Argo CD has no check for its own kind unless argocd-cm gives one, so the next wave starts at once.`,
	Run: func(p *rule.Pass) {
		later, found := laterWave(p)
		if !found {
			return
		}
		argo := model.ArgoOf(p.Input)
		health, legacy := argo.Setting(gitops.ApplicationHealthKey), argo.Setting("resource.customizations")
		switch {
		case health.Text() != "", strings.Contains(legacy.Text(), "argoproj.io/Application"), strings.Contains(legacy.Text(), "*"):
		case !health.Known || !legacy.Known:
			p.Lacks(lacksArgoSettings)
		default:
			p.Report(rule.Finding{
				At: health.At, Message: "Argo CD has no health check for Applications", Why: "their waves do not wait for each other",
				Fix:     "add " + gitops.ApplicationHealthKey + " to argocd-cm",
				Related: []rule.Related{rule.At(later, corbel.Path(tree.Join("metadata", "annotations", gitops.ArgoWave))).Note("this counts on it")},
			})
		}
	},
}

// laterWave finds an Application that is meant to wait for another of the same parent.
func laterWave(p *rule.Pass) (corbel.Object, bool) {
	waveOf := func(o corbel.Object) int {
		wave, _ := strconv.Atoi(o.GetAnnotations()[gitops.ArgoWave])
		return wave
	}
	first := map[corbel.Ref]corbel.Object{}
	for _, o := range p.Objects(gitops.Application.GroupKind()) {
		switch sibling, seen := first[o.Origin.AppliedBy]; {
		case !seen:
			first[o.Origin.AppliedBy] = o
		case waveOf(o) > waveOf(sibling):
			return o, true
		case waveOf(o) < waveOf(sibling):
			return sibling, true
		}
	}
	return corbel.Object{}, false
}
