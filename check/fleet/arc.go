package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func scaleSetsUnderArgo(p *rule.Pass) (sets []chart.Install) {
	for _, set := range chart.Of(p.Input, catalog.RunnerScaleSet) {
		if set.Origin.Carrier.GroupKind() == gitops.Application.GroupKind() {
			sets = append(sets, set)
		}
	}
	return sets
}

var arcControllerAccount = rule.Rule{
	ID:       "fleet/arc-controller-account",
	Severity: rule.Error,
	Doc: `Argo CD installs a runner scale set that does not name the controller's ServiceAccount.

The chart then looks for the controller in the cluster. Argo CD renders charts with no cluster, so the chart finds nothing and fails.`,
	Run: func(p *rule.Pass) {
		for _, set := range scaleSetsUnderArgo(p) {
			for _, key := range []corbel.Path{"controllerServiceAccount.name", "controllerServiceAccount.namespace"} {
				if value := set.Written(key); value.Known && value.Text() == "" {
					p.Report(rule.Finding{
						At: value.At, Message: fmt.Sprintf("%s is not set, and under Argo CD the chart cannot look it up", key),
						Why: "the chart fails with \"No gha-rs-controller deployment found\"",
						Fix: "set the name and namespace of controllerServiceAccount; the name is RELEASE-gha-rs-controller unless the controller sets another",
					})
					break
				}
			}
		}
	},
}

var arcLabelPropagation = rule.Rule{
	ID:       "fleet/arc-label-propagation",
	Severity: rule.Warning,
	Doc: `The runner controller copies the label that Argo CD tracks by onto its listeners.

Argo CD takes them for leftovers of the scale set's Application. It tracks by label before 3.0, or where argocd-cm says so.`,
	Run: func(p *rule.Pass) {
		sets := scaleSetsUnderArgo(p)
		if len(sets) == 0 {
			return
		}
		for _, controller := range chart.Of(p.Input, catalog.RunnerController) {
			excluded, label := controller.Written("flags.excludeLabelPropagationPrefixes"), model.ArgoOf(p.Input).TrackingLabel()
			excludes := func(label string) bool {
				return slices.ContainsFunc(tree.Texts(excluded.Value), func(prefix string) bool { return strings.HasPrefix(label, prefix) })
			}
			watch := controller.Written("flags.watchSingleNamespace")
			watched := slices.IndexFunc(sets, func(set chart.Install) bool { return watch.Known && mayShare(watch.Text(), set.Namespace) })
			switch {
			case !excluded.Known || watched < 0:
			case !label.Known && (!excludes(gitops.ArgoDefaultLabel) || !excludes(gitops.ArgoChartLabel)):
				p.Lacks(lacksArgoSettings)
			case label.Text() != "" && !excludes(label.Text()):
				p.Report(rule.Finding{
					At: excluded.At, Message: fmt.Sprintf("the controller copies %s, by which Argo CD tracks, onto its listeners", label.Text()),
					Why: "Argo CD prunes each listener and the controller makes it again, or the Application never is in sync",
					Fix: "add the label to flags.excludeLabelPropagationPrefixes, or have Argo CD track by annotation",
					Related: []rule.Related{
						label.At.Note("Argo CD tracks by label"), rule.AtValue(sets[watched].Release, "").Note("it installs this scale set"),
					},
				})
			}
		}
	},
}
