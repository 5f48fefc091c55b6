package reach

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

// network judges one hop as the CNI sees it, which can read a request only in plain text.
func (j *journey) network(from, to *workload.Workload, port int32, plain bool) {
	flow := netpol.Flow{From: j.endpoint(from, ""), To: j.endpoint(to, j.Host), Protocol: j.Protocol, Port: port}
	if plain {
		flow.Request = &j.Request
	}
	j.hop = fmt.Sprintf("%s to %s on %s %d", name(from), cmp.Or(j.Host, name(to)), j.Protocol, port)
	const layer = string(netpol.Kubernetes)
	if !network.MayEnforce(j.in) {
		j.add(layer, match.Yes, rule.Location{}, fmt.Sprintf("%s enforces no policy", network.Engines(j.in)[0].Name))
		return
	}
	for _, end := range []struct {
		direction netpol.Direction
		pods      *workload.Workload
	}{{netpol.Egress, from}, {netpol.Ingress, to}} {
		if end.pods != nil {
			j.side(netpol.Of(j.in).Side(end.direction, flow), fmt.Sprintf("the %s of %s", end.direction, name(end.pods)), flow)
		}
	}
}

// Ingress judges only the callee's network policy, for a caller that is no workload of the input.
func Ingress(in *rule.Input, from netpol.Endpoint, to *workload.Workload, port int32) Result {
	j := &journey{in: in, hop: fmt.Sprintf("%s on TCP %d", name(to), port)}
	if flow := (netpol.Flow{From: from, To: netpol.PodOf(to), Protocol: corev1.ProtocolTCP, Port: port, Request: &j.Request}); network.MayEnforce(in) {
		j.side(netpol.Of(in).Side(netpol.Ingress, flow), "the ingress of "+name(to), flow)
	}
	return j.result()
}

func (j *journey) side(side netpol.Side, subject string, flow netpol.Flow) {
	for _, r := range side.Passed {
		j.add(layerOf(r.Policy), match.Yes, r.At(), "the rule leaves "+subject+" to the next tier")
		j.steps[len(j.steps)-1].Passes = true
	}
	layer := string(netpol.Kubernetes)
	switch {
	case side.Rule != nil && side.Allowed == match.Yes && flow.Request == nil && onlyInspected(side.Rule, flow):
		j.add(layerOf(side.Rule.Policy), match.No, side.Rule.At(), "the rule reads HTTP in "+subject+", and the mesh has encrypted it")
	case side.Rule != nil && side.Allowed == match.Yes:
		j.add(layerOf(side.Rule.Policy), match.Yes, side.Rule.At(), "the rule allows "+subject)
	case side.Rule != nil:
		j.add(layerOf(side.Rule.Policy), match.No, side.Rule.At(), "the rule denies "+subject)
	case len(side.Isolating) > 0 && side.Allowed == match.No:
		// The one with most rules is where a fix goes.
		closing := slices.MaxFunc(side.Isolating, func(a, b *netpol.Policy) int {
			return cmp.Compare(len(a.Rules[netpol.Ingress])+len(a.Rules[netpol.Egress]), len(b.Rules[netpol.Ingress])+len(b.Rules[netpol.Egress]))
		})
		j.add(layerOf(closing), match.No, closing.At(), "the policy closes "+subject+", and no rule allows this")
	case side.Allowed == match.Yes:
		j.add(layer, match.Yes, rule.Location{}, "no policy closes "+subject+" to this")
	case side.Allowed == match.No:
		j.add(layer, match.No, rule.Location{}, "no rule allows "+subject)
	default:
		j.add(layer, side.Allowed, rule.Location{}, "a policy may close "+subject+" to this")
	}
}

// onlyInspected reports whether a rule admits a flow's port only for some requests.
func onlyInspected(r *netpol.Rule, flow netpol.Flow) bool {
	return r.Ports != nil && !slices.ContainsFunc(r.Ports, func(p netpol.Port) bool { return len(p.Requests) == 0 && p.Opens(flow) != match.No })
}

func layerOf(p *netpol.Policy) string {
	if p.Dialect == netpol.Calico {
		return "Calico" + p.Object.GetKind()
	}
	return p.Object.GetKind()
}
