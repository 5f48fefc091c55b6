package mesh

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
)

// A hop is one connection as the CNI sees it.
type hop struct {
	Flow
	ports []int32
	// why explains ports that are not the flow's own.
	why string
}

func (d *derivation) hops(f Flow) []hop {
	tunnel := []int32{meshkeys.HBONE}
	if waypoint, via := d.waypoint(f); via {
		why := fmt.Sprintf("calls to %s go through its waypoint, in a tunnel on this port", f.To.Ref())
		return []hop{{Flow{From: f.From, To: waypoint}, tunnel, why}, {Flow{From: waypoint, To: f.To}, tunnel, why}}
	}
	switch from, to := d.proxy(f.From), d.proxy(f.To); {
	case !d.authenticated(f):
	case from == need.IstioAmbient || to == need.IstioAmbient:
		return []hop{{f, tunnel, "TCP to and from ambient pods travels in a tunnel on this port"}}
	case to == need.LinkerdProxy:
		return []hop{{f, []int32{f.Port, meshkeys.LinkerdInbound}, "Linkerd carries a port that is marked opaque on its proxy's own"}}
	}
	return []hop{{f, []int32{f.Port}, ""}}
}

// A fence is the NetworkPolicy of some pods in the making.
type fence struct {
	networkingv1.NetworkPolicy
	notes []corbel.Adaptation
}

// newFence closes pods to all but what every pod needs. Each fence has that
// itself, so that no order of applying them cuts DNS off.
func (d *derivation) newFence(namespace, name string, labels map[string]string, proxy need.Proxy) *fence {
	f := &fence{notes: []corbel.Adaptation{because("it closes the pods to all but their flows")}}
	f.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: name}
	f.Spec.PodSelector.MatchLabels = labels
	f.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	dns := slices.Concat(policy.NetworkPorts(corev1.ProtocolUDP, 53), policy.NetworkPorts(corev1.ProtocolTCP, 53))
	f.egress(policy.NetworkPeer(resolver.Namespace, resolver.Pods), dns, "DNS", corbel.Cause{Why: "every pod looks up names"})
	if plane, needed := d.meshes.ControlPlane(proxy); needed {
		f.egress(policy.NetworkPeer(plane.Namespace, plane.Pods), policy.NetworkPorts(corev1.ProtocolTCP, plane.Ports...), plane.String(), plane.Cause)
	}
	if proxy == need.IstioAmbient {
		sources, cause := policy.AmbientIn(d.scope).Probes(namespace, d.scope.Facts().Network)
		for _, source := range sources {
			f.ingress(inRange(source, nil), []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP)}}, source.String(), cause)
		}
	}
	return f
}

var resolver = Workload{Namespace: "kube-system", Pods: corbel.Label("k8s-app", "kube-dns")}

func (f *fence) note(direction string, index int, what string, cause corbel.Cause) {
	if cause.Why != "" {
		f.notes = append(f.notes, corbel.Computed(corbel.Path(fmt.Sprintf("spec.%s[%d]", direction, index)), what, cause).Widening())
	}
}

func (f *fence) egress(to []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort, what string, cause corbel.Cause) {
	if rule := (networkingv1.NetworkPolicyEgressRule{To: to, Ports: ports}); !holds(f.Spec.Egress, rule) {
		f.note("egress", len(f.Spec.Egress), what, cause)
		f.Spec.Egress = append(f.Spec.Egress, rule)
	}
}

func (f *fence) ingress(from []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort, what string, cause corbel.Cause) {
	if rule := (networkingv1.NetworkPolicyIngressRule{From: from, Ports: ports}); !holds(f.Spec.Ingress, rule) {
		f.note("ingress", len(f.Spec.Ingress), what, cause)
		f.Spec.Ingress = append(f.Spec.Ingress, rule)
	}
}

func holds[T any](rules []T, rule T) bool {
	text := tree.Format(rule)
	return slices.ContainsFunc(rules, func(other T) bool { return tree.Format(other) == text })
}

func inRange(whole netip.Prefix, except []netip.Prefix) []networkingv1.NetworkPolicyPeer {
	block := &networkingv1.IPBlock{CIDR: whole.String()}
	for _, part := range except {
		if part.Addr().Is4() == whole.Addr().Is4() {
			block.Except = append(block.Except, part.String())
		}
	}
	return []networkingv1.NetworkPolicyPeer{{IPBlock: block}}
}

// peer is nil, which is everybody, for a caller outside the cluster.
func peer(w Workload) []networkingv1.NetworkPolicyPeer {
	if w.isZero() {
		return nil
	}
	return policy.NetworkPeer(w.Namespace, corbel.Selector{Labels: w.labels()})
}

func (d *derivation) networkPolicies() {
	var ordered []*fence
	fences := map[corbel.Workload]*fence{}
	fenceOf := func(w Workload) *fence {
		if fences[w.Ref()] == nil {
			fences[w.Ref()] = d.newFence(w.Namespace, d.name+"-"+w.Name, w.labels(), d.proxy(w))
			ordered = append(ordered, fences[w.Ref()])
		}
		return fences[w.Ref()]
	}
	for _, waypoint := range d.meshes.Waypoints() {
		if pods := waypointPods(waypoint); d.closes(pods) {
			fenceOf(pods)
		}
	}
	inspected := ciliumRules{}
	for _, f := range d.flows {
		for _, h := range d.hops(f) {
			ports, what, cause := policy.NetworkPorts(h.protocol(), h.ports...), fmt.Sprint(h.protocol(), " ", h.ports[len(h.ports)-1]), corbel.Cause{Why: h.why}
			switch {
			case !d.closes(h.From):
			case h.Host != "" && d.ciliumReads():
				fenceOf(h.From)
				inspected.toHost(f)
			case h.Host != "":
				pods := d.scope.Facts().Network.Pods
				fenceOf(h.From).egress(slices.Concat(inRange(netip.MustParsePrefix("0.0.0.0/0"), pods), inRange(netip.MustParsePrefix("::/0"), pods)),
					ports, what, corbel.Cause{Why: "a NetworkPolicy cannot name " + h.Host + ", so the port is open to every outside address"})
			default:
				fenceOf(h.From).egress(peer(h.To), ports, what, cause)
			}
			switch {
			case !d.closes(h.To):
			case h.narrowed() && d.proxy(h.To) == need.NoProxy && slices.ContainsFunc(d.flows, f.isPartOf):
			case h.narrowed() && d.proxy(h.To) == need.NoProxy:
				fenceOf(h.To) // A rule here would admit every request.
				inspected.toWorkload(f)
			default:
				fenceOf(h.To).ingress(peer(h.From), ports, what, cause)
			}
		}
	}
	d.addFences(ordered, d.ciliumPolicies(inspected))
}

// addFences orders the policies that allow before those that close.
func (d *derivation) addFences(fences []*fence, ofCilium map[corbel.Ref]corbel.Ref) {
	add := func(f *fence) corbel.Ref {
		d.errs = append(d.errs, d.scope.Add(&f.NetworkPolicy, f.notes...))
		ref := corbel.Ref{Group: networkingv1.GroupName, Kind: "NetworkPolicy", Namespace: f.Namespace, Name: f.Name}
		d.scope.Restrict(ref)
		return ref
	}
	whole := map[string]corbel.Ref{}
	for _, namespace := range d.closed {
		whole[namespace] = add(d.newFence(namespace, d.name, nil, d.meshes.Proxy(namespace)))
	}
	for _, f := range fences {
		ref := add(f)
		d.scope.Order(ref, whole[f.Namespace], "allows come before restrictions")
		if allows, has := ofCilium[corbel.Ref{Namespace: f.Namespace, Name: f.Name}]; has {
			d.scope.Order(allows, ref, "allows come before restrictions")
		}
	}
}
