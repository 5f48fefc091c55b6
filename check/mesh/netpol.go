package mesh

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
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
		if model.IsAmbient(p.Input, subject.Workload) && !servesOutside(p, r, subject) && slices.ContainsFunc(peers, func(peer netpol.Endpoint) bool {
			return policies.Side(r.Direction, netpol.Between(subject, peer, r.Direction, corev1.ProtocolTCP, meshkeys.HBONE)).Allowed == match.No
		}) {
			return subject.Workload, true
		}
	}
	return nil, false
}

// servesOutside reports whether a rule that admits everybody is there for a declared flow from outside the mesh.
func servesOutside(p *rule.Pass, r *netpol.Rule, subject netpol.Endpoint) bool {
	return r.Direction == netpol.Ingress && r.Peers == nil && slices.ContainsFunc(p.Flows(), func(f corbel.Flow) bool {
		return f.From == corbel.Workload{} && f.To == model.NameOf(subject.Workload) &&
			r.Opens(netpol.Flow{To: subject, Protocol: corev1.ProtocolTCP, Port: f.Port}) == match.Yes
	})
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

var netpolProbes = rule.Rule{
	ID:       "mesh/netpol-probes",
	Severity: rule.Warning,
	Doc: `A network policy closes an ambient pod to the address that its probes come from.

Ambient mode gives the kubelet's probes the source 169.254.7.127, or fd16:9254:7127:1337:ffff:ffff:ffff:ffff. Some CNIs let them through all the same. Cilium does not, so there it is an error.`,
	Run: func(p *rule.Pass) {
		source := netip.MustParseAddr("169.254.7.127")
		if pods := cluster.Of(p.Input).Pods; len(pods) > 0 && !slices.ContainsFunc(pods, func(r cluster.Range) bool { return r.Addr().Is4() }) {
			source = netip.MustParseAddr("fd16:9254:7127:1337:ffff:ffff:ffff:ffff")
		}
		finding := rule.Finding{Why: "the pods never become ready", Fix: fmt.Sprintf("allow TCP from %s", netip.PrefixFrom(source, source.BitLen()))}
		if len(cilium.Of(p.Input)) > 0 {
			finding.Severity = rule.Error
		}
		for _, w := range workload.All(p.Input) {
			for _, probe := range probesOf(w) {
				flow := netpol.Flow{From: netpol.Endpoint{Role: netpol.Outside, Address: source}, To: netpol.PodOf(w), Protocol: corev1.ProtocolTCP, Port: probe.port}
				if at, denied := deniedBy(p.Input, netpol.Ingress, flow); denied && model.IsAmbient(p.Input, w) {
					finding.At, finding.Message = at, fmt.Sprintf("this policy shuts out the kubelet's probes of %s, which is in the ambient mesh", w.Object.Ref())
					finding.Related = see(rule.At(w.Object, ""), fmt.Sprintf("it is probed on port %d", probe.port))
					p.Report(finding)
					break
				}
			}
		}
	},
}

// deniedBy returns the rule or the policy by which one end is sure to refuse a flow.
func deniedBy(in *rule.Input, direction netpol.Direction, flow netpol.Flow) (rule.Location, bool) {
	switch side := netpol.Of(in).Side(direction, flow); {
	case side.Allowed != match.No:
	case side.Rule != nil:
		return side.Rule.At(), true
	case len(side.Isolating) > 0:
		return side.Isolating[0].At(), true
	}
	return rule.Location{}, false
}

var netpolControlPlane = rule.Rule{
	ID:       "mesh/netpol-control-plane",
	Severity: rule.Error,
	Doc: `A network policy keeps a pod's proxy from its control plane.

A sidecar, a gateway or a waypoint needs istiod on 15012, and Linkerd's proxy needs 8080, 8086 and 8090. Each needs DNS too, which cni/egress-without-dns looks for. An ambient pod needs neither, as its proxy is the node's.`,
	Run: func(p *rule.Pass) {
		for _, w := range model.WorkloadsOf(p.Input).All {
			member := model.MemberOf(p.Input, w)
			plane, name, ports := controlPlaneOf(p.Input, member.Proxy)
			for _, port := range ports {
				if at, denied := deniedBy(p.Input, netpol.Egress, netpol.Flow{From: model.PodOf(p.Input, w), To: plane, Protocol: corev1.ProtocolTCP, Port: port}); denied {
					p.Report(rule.Finding{
						At: at, Message: fmt.Sprintf("this policy keeps %s from %s on port %d", w.Object.Ref(), name, port),
						Why: "its proxy gets no certificate, and the pods never become ready", Fix: fmt.Sprintf("allow egress to %s on TCP %v", name, ports),
						Related: see(member.At, "this makes it "+string(member.Proxy)),
					})
					break
				}
			}
		}
	},
}

// controlPlaneOf returns a pod that stands for it. If the input does not install it, that may be in any namespace.
func controlPlaneOf(in *rule.Input, proxy model.Proxy) (_ netpol.Endpoint, name string, ports []int32) {
	switch proxy {
	case "", model.Ambient:
		return netpol.Endpoint{}, "", nil
	case model.Linkerd:
		for _, install := range chart.Of(in, catalog.LinkerdControlPlane) {
			return netpol.Anonymous(in, install.Namespace, nil), "Linkerd's control plane", meshkeys.LinkerdControl
		}
		return netpol.Like(in, match.And()), "Linkerd's control plane", meshkeys.LinkerdControl
	}
	switch c, installed := model.IstioOf(in); {
	case !installed:
		return netpol.Like(in, match.And()), "istiod", []int32{meshkeys.XDS}
	case c.Istiod.Remote().Off():
		return netpol.Anonymous(in, c.Istiod.Namespace, map[string]string{"app": "istiod"}), "istiod", []int32{meshkeys.XDS}
	}
	return netpol.Endpoint{}, "", nil
}

// A probe is one that the kubelet sends over the network. Only one of HTTP has a path.
type probe struct {
	port int32
	path string
}

func probesOf(w *workload.Workload) (probes []probe) {
	number := func(port intstr.IntOrString) int32 {
		named, _ := w.Port(port.StrVal, corev1.ProtocolTCP)
		return cmp.Or(port.IntVal, named)
	}
	for _, c := range w.Pod.Spec.Containers {
		for _, p := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
			switch {
			case p == nil:
			case p.HTTPGet != nil:
				probes = append(probes, probe{number(p.HTTPGet.Port), cmp.Or(p.HTTPGet.Path, "/")})
			case p.TCPSocket != nil:
				probes = append(probes, probe{port: number(p.TCPSocket.Port)})
			case p.GRPC != nil:
				probes = append(probes, probe{port: p.GRPC.Port})
			}
		}
	}
	return probes
}
