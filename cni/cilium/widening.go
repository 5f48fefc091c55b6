package cilium

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A widening adds the rules without which a policy's own would never match.
type widening struct {
	rules
	adaptations []corbel.Adaptation
	errs        valid.Errors
}

func (w *widening) allow(list *[]Rule, path corbel.Path, rule Rule, what string, cause corbel.Cause) {
	*list = append(slices.Clip(*list), rule)
	w.adaptations = append(w.adaptations, corbel.Computed(path, what, cause).Widening())
}

func (r rules) namesFQDNs() bool { return has(r.egress, func(FQDN) bool { return true }) }

// forNames lets the proxy see the answers that it learns a name's addresses from.
// It allows any question, as a resolver first tries the name in each search domain.
func (w *widening) forNames() {
	if w.namesFQDNs() && !slices.ContainsFunc(w.egress, func(r Rule) bool { return len(r.DNS) > 0 }) {
		w.allow(&w.egress, "spec.egress", Rule{Peers: []cni.Peer{cni.ClusterDNS()}, Ports: cni.DNSPorts(), DNS: []FQDN{"*"}},
			"DNS to the cluster's resolver", corbel.Cause{Why: "Cilium learns the addresses of a DNS name only from answers that it inspects"})
	}
}

// forAmbient admits the tunnel and the probes, as a cni.NetworkPolicy does.
func (w *widening) forAmbient(s *corbel.Scope, subject cni.Pods) {
	ambient := policy.AmbientIn(s)
	namespace := ambient.Among(policy.Pods(subject))
	if namespace == "" {
		return
	}
	tunnel, port := []cni.Port{cni.TCP(meshkeys.HBONE)}, fmt.Sprintf("TCP %d", meshkeys.HBONE)
	if peers := w.tunnelled(cni.Ingress, w.ingress, func(cni.Pods) bool { return true }); len(peers) > 0 {
		w.allow(&w.ingress, "spec.ingress", Rule{Peers: peers, Ports: tunnel}, port, ambient.Tunnel(namespace))
	}
	mayBeAmbient := func(pods cni.Pods) bool {
		return !pods.Namespaces.IsZero() || ambient[cmp.Or(pods.Namespace, namespace)] != ""
	}
	if peers := w.tunnelled(cni.Egress, w.egress, mayBeAmbient); len(peers) > 0 {
		w.allow(&w.egress, "spec.egress", Rule{Peers: peers, Ports: tunnel}, port, ambient.Tunnel(namespace))
	}
	if w.isolates(cni.Ingress, w.ingress) {
		sources, cause := ambient.Probes(namespace, s.Facts().Network)
		for _, source := range sources {
			probes := Rule{Peers: []cni.Peer{cni.CIDR{Range: source}}, Ports: []cni.Port{{Protocol: corev1.ProtocolTCP, All: true}}}
			w.allow(&w.ingress, "spec.ingress", probes, source.String(), cause)
		}
	}
}

// forSidecars lets the pods' proxies reach their control plane.
func (w *widening) forSidecars(s *corbel.Scope, subject cni.Pods) {
	for _, plane := range policy.MeshesIn(s).ControlPlanes(policy.Pods(subject)) {
		if w.isolates(cni.Egress, w.egress) {
			rule := Rule{Peers: []cni.Peer{cni.Pods{Selector: plane.Pods, Namespace: plane.Namespace}}, Ports: policy.TCPPorts[cni.Port](plane.Ports)}
			w.allow(&w.egress, "spec.egress", rule, plane.String(), plane.Cause)
		}
	}
}

// tunnelled returns the peers that rules allow on some TCP ports, and not on the tunnel's.
func (w *widening) tunnelled(direction cni.Direction, list []Rule, inMesh func(cni.Pods) bool) []cni.Peer {
	var all []cni.Peer
	for i, rule := range list {
		peers := slices.DeleteFunc(slices.Clone(rule.Peers), func(peer cni.Peer) bool { return !mayTunnel(peer, direction, inMesh) })
		if len(peers) == 0 || !policy.LacksTunnel(policy.Ports(&valid.Errors{}, nil, rule.Ports)) {
			continue
		}
		if rule.Deny || len(rule.HTTP) > 0 {
			w.errs.Invalid(field.NewPath(string(direction)).Index(i), field.OmitValueType{},
				"between ambient pods Cilium sees only a tunnel, so it cannot deny by port or inspect HTTP; use the mesh's own policy")
		}
		all = append(all, peers...)
	}
	return all
}

func mayTunnel(peer cni.Peer, direction cni.Direction, inMesh func(cni.Pods) bool) bool {
	switch peer := policy.Value(peer).(type) {
	case cni.Pods:
		return inMesh(peer)
	case ServiceAccount:
		return inMesh(cni.Namespace(peer.Namespace))
	case Service:
		return inMesh(cni.Namespace(peer.Namespace))
	case cni.Anywhere:
		return direction == cni.Ingress
	case Entity:
		return peer == Cluster
	}
	return false
}
