package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gitops"
)

// isPackaged reports whether RKE2 or k3s may have a HelmChart of some name in kube-system.
func isPackaged(name string) bool {
	return slices.ContainsFunc([]string{"rke2-", "rancher-", "harvester-", "traefik"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// unprefixed are charts that RKE2 ships under "rke2-" and their name.
var unprefixed = []string{"calico", "canal", "cilium", "coredns", "flannel", "ingress-nginx", "metrics-server", "multus", "snapshot-controller"}

var helmChartConfigOrphan = rule.Rule{
	ID:       "fleet/helmchartconfig-orphan",
	Severity: rule.Warning,
	Doc: `A HelmChartConfig has no HelmChart of its name and namespace.

Nothing reads it, and nothing says so. The charts that RKE2 and k3s ship count as present, in kube-system. A name with no near match is reported only with --complete.`,
	Run: func(p *rule.Pass) {
		charts := p.Objects(gitops.HelmChart.GroupKind())
		for _, config := range p.Objects(gitops.HelmChartConfig.GroupKind()) {
			name, namespace := config.GetName(), config.GetNamespace()
			if fillsIn(name) || isPackaged(name) && mayShare(namespace, "kube-system") ||
				slices.ContainsFunc(charts, func(c corbel.Object) bool { return c.GetName() == name && mayShare(c.GetNamespace(), namespace) }) {
				continue
			}
			finding := rule.Finding{
				At: rule.At(config, "metadata.name"), Message: fmt.Sprintf("no HelmChart is called %s in its namespace", name),
				Why: "its values reach no chart", Fix: "give it the name and namespace of its HelmChart",
			}
			switch namesake := slices.IndexFunc(charts, func(c corbel.Object) bool { return c.GetName() == name }); {
			case namesake >= 0:
				finding.At, finding.Fix = rule.At(config, "metadata.namespace"), "move it to "+charts[namesake].GetNamespace()
				finding.Related = []rule.Related{rule.At(charts[namesake], "metadata.namespace").Note("this has the name")}
			case isPackaged(name):
				finding.At, finding.Fix = rule.At(config, "metadata.namespace"), "move it to kube-system, where the distribution's HelmCharts are"
			case slices.Contains(unprefixed, name) && p.Facts().Distribution != corbel.K3s:
				finding.Fix = "if it is for RKE2's own chart, make it kube-system/rke2-" + name
			case !p.Complete():
				p.Lacks(lacksWholeCluster)
				continue
			}
			p.Report(finding)
		}
	},
}
