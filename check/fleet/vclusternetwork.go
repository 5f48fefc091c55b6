package fleet

import (
	"fmt"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

var vclusterAPIEgress = rule.Rule{
	ID:       "fleet/vcluster-api-egress",
	Severity: rule.Error,
	Doc: `Policy closes the egress of a vCluster's control plane, and leaves it no way to the host's API server.

The API server is no pod, so no selector of pods or namespaces admits it. Where the input holds the control plane's own workload, cni/egress-without-apiserver judges it instead.`,
	Run: eachTenant(func(p *rule.Pass, t vcluster.Tenant) {
		if !t.Placed() || mesh.WorkloadsOf(p.Input).ByName[corbel.Workload{Namespace: t.Namespace, Name: t.Name}] != nil {
			return
		}
		policies, flow := netpol.Of(p.Input), netpol.Flow{From: netpol.PodOf(t.ControlPlane()), To: netpol.Endpoint{Role: netpol.APIServer}, Protocol: corev1.ProtocolTCP}
		var side netpol.Side
		for _, flow.Port = range apiServerPorts(p.Input) {
			if side = policies.Side(netpol.Egress, flow); side.Allowed != match.No {
				return
			}
		}
		if !t.Written("controlPlane.statefulSet.pods.labels").Known {
			p.Lacks(t.AllValues())
			return
		}
		release := rule.AtValue(t.Release, "")
		finding := rule.Finding{
			At: release, Message: fmt.Sprintf("the control plane of %s cannot reach the host's API server", t.Name), Why: "it can make no pod, so the tenant's stay Pending",
			Fix: fmt.Sprintf("allow the pods labelled release=%s egress to the server's port or, with Cilium, to the entity kube-apiserver", t.Name),
		}
		if side.Rule != nil {
			finding.At = side.Rule.At()
		} else if len(side.Isolating) > 0 { // Cilium may isolate every pod with no policy.
			finding.At = side.Isolating[0].At()
		}
		if finding.At != release {
			finding.Related = []rule.Related{release.Note("the tenant is here")}
		}
		p.Report(finding)
	}),
}

// apiServerPorts returns the usual ones, and the cluster's own.
func apiServerPorts(in *rule.Input) []int32 {
	ports := []int32{443, 8443, 16443, 6443}
	_, text, _ := net.SplitHostPort(in.Facts().Network.APIServer) // It may be unknown.
	if port, err := strconv.ParseInt(text, 10, 32); err == nil {
		ports = append(ports, int32(port))
	}
	return ports
}

// unnamedPort is one that nobody opens on purpose, so a tenant that publishes a port is not taken for open.
const unnamedPort = 47311

var vclusterUnisolated = rule.Rule{
	ID:       "fleet/vcluster-unisolated",
	Severity: rule.Warning,
	Doc: `Of several vClusters that share the host's network, one has no policy that keeps the others out.

A vCluster isolates the API and not the network. The chart's own policies count, and so does a mesh's authorization. Tenants on private nodes are left out.`,
	Run: func(p *rule.Pass) {
		tenants := slices.DeleteFunc(slices.Clone(vcluster.Of(p.Input)), func(t vcluster.Tenant) bool { return !t.Placed() || t.PrivateNodes().On() })
		if len(tenants) < 2 {
			return
		}
		pods := make([]*workload.Workload, len(tenants))
		for i, t := range tenants {
			pods[i] = t.Workloads()
		}
		for i, t := range tenants {
			// Its neighbour stands for the others, which keeps the run linear.
			next := (i + 1) % len(tenants)
			switch open := isOpenTo(p.Input, pods[i], pods[next]); {
			case open == match.No:
			case open != match.Yes:
				p.Lacks(open.Lacks())
			case !t.PrivateNodes().Known || !tenants[next].PrivateNodes().Known:
				p.Lacks(t.AllValues())
			default:
				p.Report(rule.Finding{
					At: rule.AtValue(t.Release, ""), Message: fmt.Sprintf("no policy keeps other tenants from the pods of %s", t.Name),
					Why:     "they share one network, so any pod that may call out reaches them on every port",
					Fix:     fmt.Sprintf("set policies.networkPolicy.enabled to true, or close the ingress of namespace %s with a policy", t.Namespace),
					Related: []rule.Related{rule.AtValue(tenants[next].Release, "").Note("another tenant")},
				})
			}
		}
	},
}

// isOpenTo reports whether a tenant admits another. One that has no policy and no
// mesh is open even if the other cannot call out, as it then relies on every other's policy.
func isOpenTo(in *rule.Input, own, other *workload.Workload) match.Truth {
	policies := netpol.Of(in)
	admits := policies.Side(netpol.Ingress, netpol.Flow{From: netpol.PodOf(other), To: netpol.PodOf(own), Protocol: corev1.ProtocolTCP, Port: unnamedPort}).Allowed
	member := mesh.MemberOf(in, own)
	if admits != match.Yes || len(policies.Selecting(netpol.PodOf(own))) == 0 && member.Lacks == "" && member.Proxy == "" {
		return admits
	}
	return reach.Follow(in, reach.Call{From: other, To: own, Port: unnamedPort}).Allowed
}
