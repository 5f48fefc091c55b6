package fleet

import (
	"fmt"

	"github.com/corbel-sdk/corbel/check/rule"
)

var fluxSubstitution = rule.Rule{
	ID:       "fleet/flux-substitution",
	Severity: rule.Error,
	Doc: `An object has a ${variable} that its Flux Kustomization does not define.

It is judged only where every source of the Kustomization's postBuild is in the input. Since Flux 2.9 the build fails. Earlier versions put nothing in its place, which breaks a script more quietly.`,
	Run: func(p *rule.Pass) {
		for _, unknown := range p.Unknowns() {
			object, found := p.Object(unknown.Of)
			if unknown.Undefined == "" || !found {
				continue
			}
			finding := rule.Finding{
				At: rule.At(object, unknown.Path), Message: fmt.Sprintf("nothing defines ${%s}", unknown.Undefined),
				Why: "Flux applies nothing of " + object.Origin.AppliedBy.String(),
				Fix: fmt.Sprintf("define it, give it a default with ${%[1]s:=...}, or write $${%[1]s} if it is not Flux's", unknown.Undefined),
			}
			if applier, found := p.Object(object.Origin.AppliedBy); found {
				finding.Related = []rule.Related{rule.At(applier, "spec.postBuild").Note("the variables come from here")}
			}
			p.ReportUnknown(finding)
		}
	},
}
