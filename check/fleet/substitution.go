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

var fluxSubstitution = rule.Rule{
	ID:       "fleet/flux-substitution",
	Severity: rule.Error,
	Doc: `An object has a ${variable} that its Flux Kustomization does not define.

It is judged only where every source of the Kustomization's postBuild is in the input, and nothing there changes Kustomizations as they are admitted. Since Flux 2.9 the build fails. Earlier versions put nothing in its place, which breaks a script more quietly.`,
	Run: func(p *rule.Pass) {
		undefined := slices.DeleteFunc(slices.Clone(p.Unknowns()), func(u corbel.Unknown) bool { return u.Undefined == "" })
		if len(undefined) == 0 || mayMutateKustomizations(p.Input) {
			return
		}
		for _, unknown := range undefined {
			object, found := p.Object(unknown.Of)
			if !found {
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

// mayMutateKustomizations reports whether a webhook or a policy may give them more variables.
func mayMutateKustomizations(in *rule.Input) bool {
	return slices.ContainsFunc(in.Releases(), func(r corbel.Release) bool {
		return strings.Contains(r.Name+r.Chart, "kustomiz") && strings.Contains(r.Name+r.Chart, "mutat")
	}) || slices.ContainsFunc(in.All(), func(o corbel.Object) bool {
		mutates := strings.HasPrefix(o.GetKind(), "Mutating") || strings.HasPrefix(o.GetAPIVersion(), "kyverno.io/") || strings.HasPrefix(o.GetAPIVersion(), "mutations.gatekeeper.sh/")
		return mutates && strings.Contains(tree.Format(o.Object), gitops.Kustomization.Group)
	})
}
