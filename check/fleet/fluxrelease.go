package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var fluxReleaseName = rule.Rule{
	ID:       "fleet/flux-release-name",
	Severity: rule.Warning,
	Doc: `A HelmRelease has a targetNamespace and no releaseName.

Flux then calls the release NAMESPACE-NAME. The chart's objects take that prefix, and a release that Helm installed under the plain name is not adopted.`,
	Run: func(p *rule.Pass) {
		if fluxPatchSets(p, "releaseName") {
			return
		}
		for _, release := range carriedBy(p, gitops.HelmRelease.Kind) {
			o, _ := p.Object(release.Origin.Carrier)
			isPatch := specText(o, "chart", "spec", "chart")+specText(o, "chartRef", "name") == ""
			// An override keeps the release's name out of its objects' names.
			if specText(o, "targetNamespace") == "" || specText(o, "releaseName") != "" || isPatch || release.Values["fullnameOverride"] != nil {
				continue
			}
			p.Report(rule.Finding{
				At: rule.At(o, "spec.targetNamespace"), Message: fmt.Sprintf("with no releaseName, the release is called %s", release.Name),
				Why: "the chart's objects take that name, and a release called " + o.GetName() + " is not adopted",
				Fix: fmt.Sprintf("set releaseName: to %s if it is installed already, as a new name reinstalls it", release.Name),
			})
		}
	},
}

// chartsWithCRDs have a crds folder, and nothing that upgrades it. No table can tell: it is not among the values.
var chartsWithCRDs = []string{"gateway-helm", "gha-runner-scale-set-controller", "kube-prometheus-stack", "strimzi-kafka-operator", "traefik"}

var fluxCRDsStale = rule.Rule{
	ID:       "fleet/flux-crds-stale",
	Severity: rule.Warning,
	Doc: `A HelmRelease installs its chart's CRDs, and never upgrades them.

Flux creates what is in a chart's crds folder, and by default skips it on an upgrade. The rule knows a few charts that have one. It is silent if a Kustomization's patches set crds.`,
	Run: func(p *rule.Pass) {
		if fluxPatchSets(p, "crds") {
			return
		}
		for _, release := range carriedBy(p, gitops.HelmRelease.Kind) {
			o, _ := p.Object(release.Origin.Carrier)
			skipped := specText(o, "install", "crds") == "Skip" || tree.As[bool](o.Object, "spec", "install", "skipCRDs")
			if !slices.Contains(chartsWithCRDs, release.Chart) || specText(o, "upgrade", "crds") != "" || skipped || seesToCRDs(p, release) {
				continue
			}
			p.Report(rule.Finding{
				At: rule.At(o, "spec.upgrade.crds"), Message: fmt.Sprintf("an upgrade of chart %s leaves its CRDs as they were", release.Chart),
				Why: "the new controller meets old schemas, and the API server drops the new fields",
				Fix: "set upgrade.crds to CreateReplace, or to Skip if something else upgrades them",
			})
		}
	},
}

// seesToCRDs reports whether a chart's values may turn its CRDs off, or have a job upgrade them.
func seesToCRDs(p *rule.Pass, release corbel.Release) bool {
	if release.Chart != "kube-prometheus-stack" && release.Chart != "gateway-helm" {
		return false
	}
	enabled, _ := release.Values.Get("crds.enabled")
	job, _ := release.Values.Get("crds.upgradeJob.enabled")
	return enabled == false || job == true || p.Partial(release.Ref(), "crds")
}

// fluxPatchSets reports whether a Kustomization may give a field to HelmReleases. Such
// a patch is often inside another, for the Kustomizations below, so it is searched as text.
func fluxPatchSets(p *rule.Pass, field string) bool {
	for _, o := range p.Objects(gitops.Kustomization.GroupKind()) {
		for _, patch := range tree.As[[]any](o.Object, "spec", "patches") {
			if text := tree.Format(patch); strings.Contains(text, gitops.HelmRelease.Kind) && strings.Contains(text, field) {
				return true
			}
		}
	}
	return false
}
