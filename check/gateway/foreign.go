package gateway

import (
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
)

func foreign(at rule.Location, kind string, g *model.Gateway, why string) rule.Finding {
	return rule.Finding{
		At: at, Message: fmt.Sprintf("%s is served by %s, which reads no %s", g.Ref(), g.Implementation, kind), Why: why,
		Fix: "use that implementation's own kind, or a Gateway of another class", Related: related(g.Class.At, "the class is here"),
	}
}

// reportForeignReferences looks for filters and backends of another implementation's kinds.
func reportForeignReferences(p *rule.Pass, route *model.Route) {
	for _, g := range route.Names() {
		for _, r := range route.Rules {
			var refs []gatewayref.Reference
			if g.Implementation != model.Istio && g.Implementation != model.Cilium { // These have no extension filters at all.
				refs = r.Extensions()
			}
			for _, b := range r.Backends(p.Input) {
				refs = append(refs, gatewayref.Reference{Path: b.Path, To: b.To})
			}
			for _, ref := range refs {
				if g.Implementation.Foreign(ref.To.Group) {
					p.Report(foreign(rule.At(route.Object, ref.Path), ref.To.Kind, g, "the requests that need it fail"))
				}
			}
		}
	}
}

// reportForeignPolicy stays silent if any of the target's Gateways may read the policy.
func reportForeignPolicy(p *rule.Pass, target model.Target) {
	topology, policy := model.Of(p.Input), target.Policy.Ref()
	owners := []*model.Owner{topology.Owner(target.To)}
	if route := topology.Route(target.To); route != nil {
		owners = nil
		for _, a := range route.Parents {
			owners = append(owners, a.Owner)
		}
	}
	mayRead := func(o *model.Owner) bool {
		return o == nil || o.Gateway == nil || !o.Gateway.Implementation.Foreign(policy.Group)
	}
	if len(owners) > 0 && !slices.ContainsFunc(owners, mayRead) {
		p.Report(foreign(rule.At(target.Policy, target.Path), policy.Kind, owners[0].Gateway, "requests pass as if there were no policy"))
	}
}
