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
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

var netpolPortsVoid = rule.Rule{
	ID:       "mesh/netpol-ports-void",
	Severity: rule.Info,
	Doc: `A network policy leaves out a port of an ambient pod, and the mesh's tunnel reaches it all the same.

A rule that opens HBONE's 15008 opens every port to its peers in the mesh. Only an AuthorizationPolicy can tell the ports apart.`,
	Run: func(p *rule.Pass) {
		policies := netpol.Of(p.Input)
		for _, r := range policies.Rules() {
			tunnel := slices.IndexFunc(r.Ports, func(port netpol.Port) bool { return port.First == meshkeys.HBONE })
			if r.Action != netpol.Allow || r.Direction != netpol.Ingress || tunnel < 0 || len(r.Ports) < 2 {
				continue
			}
			if from, to, port := throughTunnel(p.Input, r); port != 0 {
				p.Report(rule.Finding{
					At:      rule.At(r.Policy.Object, r.Ports[tunnel].List()),
					Message: fmt.Sprintf("this rule leaves out port %d of %s, and %s reaches it through HBONE port %d", port, to.Object.Ref(), model.NameOf(from), meshkeys.HBONE),
					Why:     "for callers in the mesh, the rule's other ports limit nothing", Fix: "list the port if it is meant to be open, or close it with an AuthorizationPolicy",
				})
			}
		}
	},
}

// throughTunnel finds a port that a rule's peer reaches, though the policies would deny it without the mesh.
func throughTunnel(in *rule.Input, r *netpol.Rule) (from, to *workload.Workload, port int32) {
	policies, all := netpol.Of(in), model.WorkloadsOf(in).All
	for _, subject := range policies.Workloads(r.Policy) {
		for _, declared := range subject.Workload.Ports() {
			flow := netpol.Flow{To: subject, Protocol: corev1.ProtocolTCP, Port: declared.ContainerPort}
			if declared.Protocol != corev1.ProtocolTCP || r.Opens(flow) != match.No || !model.IsAmbient(in, subject.Workload) {
				continue
			}
			// One peer stands for the rest, which keeps the run short.
			peer := slices.IndexFunc(all, func(w *workload.Workload) bool {
				return w != subject.Workload && model.InIstio(in, w).Proxy.IsIstio() && policies.Names(r, netpol.PodOf(w)) == match.Yes
			})
			if peer < 0 {
				return nil, nil, 0
			}
			flow.From = netpol.PodOf(all[peer])
			if policies.Side(netpol.Ingress, flow).Allowed == match.No && reach.Follow(in, reach.Call{From: all[peer], To: subject.Workload, Port: flow.Port}).Allowed == match.Yes {
				return all[peer], subject.Workload, flow.Port
			}
		}
	}
	return nil, nil, 0
}
