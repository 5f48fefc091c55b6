package cni

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// inMesh returns the policy with the rules that an ambient namespace needs.
// Each is a rule of its own, so that it opens nothing to the other peers.
func (p NetworkPolicy) inMesh(s *corbel.Scope) (NetworkPolicy, []corbel.Adaptation) {
	ambient := policy.AmbientIn(s)
	if ambient[p.Namespace] == "" {
		return p, nil
	}
	var adaptations []corbel.Adaptation
	add := func(rules []Rule, direction string, rule Rule, value string, cause corbel.Cause) []Rule {
		adaptations = append(adaptations, corbel.Computed(corbel.Path(fmt.Sprintf("spec.%s[%d]", direction, len(rules))), value, cause).Widening())
		return append(slices.Clip(rules), rule)
	}
	tunnel, port := []Port{TCP(meshkeys.HBONE)}, fmt.Sprintf("TCP %d", meshkeys.HBONE)

	// A gateway or a sidecar calls through the tunnel too, from any namespace.
	if peers := tunnelled(p.Ingress, func(Pods) bool { return true }, true); len(peers) > 0 {
		p.Ingress = add(p.Ingress, "ingress", Rule{Peers: peers, Ports: tunnel}, port, ambient.Tunnel(p.Namespace))
	}
	mayBeAmbient := func(pods Pods) bool {
		return !pods.Namespaces.IsZero() || ambient[cmp.Or(pods.Namespace, p.Namespace)] != ""
	}
	if peers := tunnelled(p.Egress, mayBeAmbient, false); len(peers) > 0 {
		p.Egress = add(p.Egress, "egress", Rule{Peers: peers, Ports: tunnel}, port, ambient.Tunnel(p.Namespace))
	}
	if p.isolatesIngress() {
		sources, cause := ambient.Probes(p.Namespace, s.Facts().Network)
		for _, source := range sources {
			probes := Rule{Peers: []Peer{CIDR{Range: source}}, Ports: []Port{{Protocol: "TCP", All: true}}}
			p.Ingress = add(p.Ingress, "ingress", probes, source.String(), cause)
		}
	}
	return p, adaptations
}

// tunnelled returns the peers that rules admit on some TCP ports, and not on the tunnel's.
func tunnelled(rules []Rule, inMesh func(Pods) bool, anywhere bool) []Peer {
	var peers []Peer
	for _, rule := range rules {
		if !policy.LacksTunnel(policy.Ports(&valid.Errors{}, nil, rule.Ports)) {
			continue
		}
		for _, peer := range rule.Peers {
			if pods, isPods := policy.Value(peer).(Pods); isPods && inMesh(pods) || anywhere && isAnywhere(peer) {
				peers = append(peers, peer)
			}
		}
	}
	return peers
}

// withSidecars returns the policy that lets the pods' proxies reach their control plane.
func (p NetworkPolicy) withSidecars(s *corbel.Scope) (_ NetworkPolicy, adaptations []corbel.Adaptation) {
	for _, plane := range policy.MeshesIn(s).ControlPlanes(policy.Pods{Namespace: p.Namespace}) {
		if p.isolatesEgress() {
			adaptations = append(adaptations, corbel.Computed(corbel.Path(fmt.Sprintf("spec.egress[%d]", len(p.Egress))), plane.String(), plane.Cause).Widening())
			p.Egress = append(slices.Clip(p.Egress), towards(plane))
		}
	}
	return p, adaptations
}

func towards(plane policy.ControlPlane) Rule {
	return Rule{Peers: []Peer{Pods{Selector: plane.Pods, Namespace: plane.Namespace}}, Ports: policy.TCPPorts[Port](plane.Ports)}
}

// spareWaypoints gives the waypoints of a namespace that the policy closes a way to
// istiod. It is a policy of its own, as the ambient pods beside them need none.
func (p NetworkPolicy) spareWaypoints(s *corbel.Scope) error {
	meshes := policy.MeshesIn(s)
	plane, _ := meshes.ControlPlane(need.IstioSidecar)
	var errs []error
	for _, waypoint := range meshes.Waypoints() {
		if waypoint.Namespace != p.Namespace || !p.isolatesEgress() || p.Pods.LabelSelector().Size() > 0 {
			continue
		}
		object, err := NetworkPolicy{
			Name: waypoint.Name + "-to-istiod", Namespace: p.Namespace, Pods: corbel.Label(meshkeys.GatewayName, waypoint.Name),
			Egress: []Rule{towards(plane), {Peers: []Peer{ClusterDNS()}, Ports: DNSPorts()}},
		}.Object()
		if errs = append(errs, err); err == nil {
			errs = append(errs, s.Add(object, corbel.Computed("", nil, plane.Cause).Widening()))
		}
	}
	return errors.Join(errs...)
}
