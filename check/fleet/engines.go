package fleet

import (
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func engineRules() []rule.Rule {
	return []rule.Rule{
		fluxDependsOn, fluxReleaseName, fluxCRDsStale, fluxKubeConfig,
		argoValuesShadowed, argoLargeCRD, argoAppWaves,
		sveltosTemplate, helmChartConfigOrphan, arcControllerAccount, arcLabelPropagation,
	}
}

const lacksWholeCluster = "the rest of the cluster (--complete)"

// specText reads a string below an object's spec.
func specText(o corbel.Object, steps ...string) string {
	return tree.As[string](o.Object["spec"], steps...)
}

// fillsIn reports whether some text holds what an engine replaces before the cluster sees it.
func fillsIn(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "${") || strings.Contains(text, "{{") })
}

// mayShare reports whether two namespaces may be one. In files, kustomize often supplies it.
func mayShare(a, b string) bool { return a == b || a == "" || b == "" || fillsIn(a, b) }

// certainOnlyIfComplete lowers a finding about something absent to a warning, unless the input is the whole cluster.
func certainOnlyIfComplete(p *rule.Pass, f rule.Finding) {
	if !p.Complete() {
		f.Severity = rule.Warning
	}
	p.Report(f)
}

// carriedBy returns the releases that the objects of a kind install.
func carriedBy(p *rule.Pass, kind string) (releases []corbel.Release) {
	for _, release := range p.Releases() {
		if _, found := p.Object(release.Origin.Carrier); found && release.Origin.Carrier.Kind == kind {
			releases = append(releases, release)
		}
	}
	return releases
}
