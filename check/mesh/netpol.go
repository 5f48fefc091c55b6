package mesh

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

var netpolHBONE = rule.Rule{
	ID:       "mesh/netpol-hbone",
	Severity: rule.Error,
	Doc: `A network policy between ambient pods lists ports, and not HBONE's 15008.

All TCP between ambient pods travels in a tunnel on that port, and the CNI sees only the tunnel. The rule judges workloads that are in the input, by every kind of policy there.`,
	Run: func(p *rule.Pass) {
		var ambient []netpol.Endpoint
		for _, w := range workload.All(p.Input) {
			if model.IsAmbient(p.Input, w) {
				ambient = append(ambient, netpol.PodOf(w))
			}
		}
		if len(ambient) == 0 {
			return
		}
		policies := netpol.Of(p.Input)
		for _, r := range policies.Rules() {
			first := slices.IndexFunc(r.Ports, func(port netpol.Port) bool { return port.Protocol == "" || port.Protocol == corev1.ProtocolTCP })
			if r.Action != netpol.Allow || first < 0 || r.Opens(netpol.Flow{Protocol: corev1.ProtocolTCP, Port: meshkeys.HBONE}) == match.Yes {
				continue
			}
			if subject, cutOff := cutsOff(p, policies, r, ambient); cutOff {
				p.Report(rule.Finding{
					At:      rule.At(r.Policy.Object, r.Ports[first].List()),
					Message: fmt.Sprintf("this rule admits ambient pods, but not on HBONE port %d", meshkeys.HBONE),
					Why:     "traffic between ambient pods uses only that port, so all of it is dropped",
					Fix:     fmt.Sprintf("add TCP port %d, and limit the application's ports with an AuthorizationPolicy", meshkeys.HBONE),
					Related: []rule.Related{rule.At(subject.Object, "").Note("the policy selects these pods, which are in the ambient mesh")},
				})
			}
		}
	},
}

// cutsOff finds ambient pods of a rule's policy whose tunnel to one of its peers is closed.
func cutsOff(p *rule.Pass, policies *netpol.Policies, r *netpol.Rule, ambient []netpol.Endpoint) (*workload.Workload, bool) {
	peers := slices.DeleteFunc(slices.Clone(ambient), func(peer netpol.Endpoint) bool { return !isMeant(policies, r, peer) })
	for _, subject := range policies.Workloads(r.Policy) {
		if model.IsAmbient(p.Input, subject.Workload) && slices.ContainsFunc(peers, func(peer netpol.Endpoint) bool {
			return policies.Side(r.Direction, netpol.Between(subject, peer, r.Direction, corev1.ProtocolTCP, meshkeys.HBONE)).Allowed == match.No
		}) {
			return subject.Workload, true
		}
	}
	return nil, false
}

// isMeant reports whether a rule is there to let a peer through. An egress rule
// for DNS or the internet happens to select meshed pods too, and is not.
func isMeant(policies *netpol.Policies, r *netpol.Rule, peer netpol.Endpoint) bool {
	if policies.Names(r, peer) != match.Yes {
		return false
	}
	return r.Direction == netpol.Ingress || r.Peers != nil && slices.ContainsFunc(peer.Workload.Ports(), func(port corev1.ContainerPort) bool {
		return port.Protocol == corev1.ProtocolTCP && r.Opens(netpol.Flow{To: peer, Protocol: port.Protocol, Port: port.ContainerPort}) == match.Yes
	})
}
