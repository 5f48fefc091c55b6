package fleet

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
)

var vclusterLicence = rule.Rule{
	ID:       "fleet/vcluster-licence",
	Severity: rule.Error,
	Doc: `A vCluster uses a feature that its licence lacks.

The plan is vCluster Platform's, and no value of the chart holds it. State it in controlPlane.statefulSet.annotations, as corbel.dev/vcluster-plan: open-source, free, dev, prod or scale. The open-source image has no such feature, and with --complete nor has a tenant with no sign of a Platform.`,
	Run: eachTenant(func(p *rule.Pass, t vcluster.Tenant) {
		uses := t.Licensed()
		if len(uses) == 0 {
			return
		}
		plan, evidence, fix := planOfTenant(p.Input, t)
		if plan < 0 {
			p.Lacks(fmt.Sprintf("the plan of each vCluster that takes a licence (%s)", vcluster.PlanKey))
			return
		}
		for _, use := range uses {
			if slices.Index(vcluster.Plans, use.Plan) > plan {
				p.Report(rule.Finding{
					At: use.At, Message: fmt.Sprintf("%s takes the plan %s, and %s has %s", use.Name, use.Plan, t.Name, vcluster.Plans[plan]),
					Why: "the control plane refuses the feature, and for most it exits", Fix: "switch it off, or " + fix, Related: evidence,
				})
			}
		}
	}),
}

// planOfTenant returns an index of vcluster.Plans, or -1 if the plan is unknown.
func planOfTenant(in *rule.Input, t vcluster.Tenant) (plan int, evidence []rule.Related, fix string) {
	if image := t.Image(); path.Base(image.Text()) == "vcluster-oss" {
		return 0, []rule.Related{image.At.Note("this is the open-source image")}, "use the image vcluster-pro with a licence"
	}
	if stated := t.Written(vcluster.PlanKey); stated.Set || !stated.Known {
		return slices.Index(vcluster.Plans, stated.Text()), []rule.Related{stated.At.Note("the plan is stated here")}, "get that plan and state it"
	}
	if in.Complete() && !mayHavePlatform(in, t) {
		return 0, nil, "connect the tenant to a vCluster Platform with that plan"
	}
	return -1, nil, ""
}

func mayHavePlatform(in *rule.Input, t vcluster.Tenant) bool {
	_, hasKey := in.Object(corbel.Ref{Kind: "Secret", Namespace: t.Namespace, Name: "vcluster-platform-api-key"})
	return hasKey || !t.Placed() ||
		slices.ContainsFunc([]corbel.Path{"platform", "external", "controlPlane.statefulSet.env"}, func(key corbel.Path) bool { return !t.Unset(key) }) ||
		slices.ContainsFunc(in.Releases(), func(r corbel.Release) bool {
			return r.Chart == "loft" || strings.HasPrefix(r.Chart, "vcluster-platform")
		})
}
