package netpol

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// types says in which directions a policy of Kubernetes or Calico is in force.
func types(spec tree.Map, field string, otherwise [2]bool) [2]bool {
	if listed := list(spec, field); len(listed) > 0 {
		return [2]bool{slices.Contains(listed, "Ingress"), slices.Contains(listed, "Egress")}
	}
	return otherwise
}

func readNetworkPolicies(in *rule.Input, e engine) (policies []*Policy) {
	for _, object := range in.Objects(schema.GroupKind{Group: networkingv1.GroupName, Kind: string(Kubernetes)}) {
		policies = append(policies, readNetworkPolicy(object, e))
	}
	for _, tenant := range vcluster.Of(in) {
		objects, made := tenant.Policies()
		for _, object := range objects {
			p := readNetworkPolicy(object, e)
			if made != match.Yes {
				p.Subject = match.And(p.Subject, match.Always(made))
			}
			policies = append(policies, p)
		}
	}
	return policies
}

func readNetworkPolicy(object corbel.Object, e engine) *Policy {
	spec := tree.As[tree.Map](object.Object, "spec")
	p := &Policy{
		Object: object, Path: "spec", Dialect: Kubernetes, tier: defaultTier, order: networkPolicyOrder,
		Subject:  match.And(inNamespaceOf(object), selector(spec, match.Own.Key, "podSelector")),
		Isolates: types(spec, "policyTypes", [2]bool{true, len(list(spec, "egress")) > 0}),
	}
	for _, direction := range Directions {
		for i, entry := range list(spec, direction.String()) {
			// Cilium heeds the rules of a direction that is not listed.
			if path := item("spec", direction.String(), i); p.Isolates[direction] || e.cilium {
				p.Isolates[direction] = true
				p.add(direction, path, networkRule(object, path, entry, direction))
			}
		}
	}
	return p
}

func networkRule(object corbel.Object, path corbel.Path, entry any, direction Direction) (r Rule) {
	for i, written := range list(entry, direction.peersField()) {
		peer := Peer{Path: item(path, direction.peersField(), i)}
		if block := tree.As[tree.Map](written, "ipBlock"); block != nil {
			peer.Path += ".ipBlock.cidr"
			r.Peers = append(r.Peers, peer.within([]any{block["cidr"]}, list(block, "except")))
			continue
		}
		namespaces := inNamespaceOf(object)
		if isSet(written, "namespaceSelector") {
			namespaces = selector(written, match.Namespace.Key, "namespaceSelector")
		}
		peer.Pods = new(match.And(namespaces, selector(written, match.Own.Key, "podSelector")))
		r.Peers = append(r.Peers, peer)
	}
	for i, port := range list(entry, "ports") {
		r.Ports = append(r.Ports, portOf(item(path, "ports", i)+".port", protocolOf(port, corev1.ProtocolTCP), tree.As[any](port, "port"), tree.As[int64](port, "endPort")))
	}
	return r
}

func readClusterPolicies(in *rule.Input) (policies []*Policy) {
	for _, kind := range []string{"ClusterNetworkPolicy", "AdminNetworkPolicy", "BaselineAdminNetworkPolicy"} {
		for _, object := range in.Objects(schema.GroupKind{Group: "policy.networking.k8s.io", Kind: kind}) {
			spec := tree.As[tree.Map](object.Object, "spec")
			p := &Policy{Object: object, Path: "spec", Dialect: AdminAPI, Subject: clusterPods(spec["subject"]), tier: adminTier, order: number(spec, 0, "priority")}
			if kind == string(ClusterAPI) {
				p.Dialect = ClusterAPI
			}
			if spec["tier"] == "Baseline" || strings.HasPrefix(kind, "Baseline") {
				p.tier = baselineTier
			}
			for _, direction := range Directions {
				for i, entry := range list(spec, direction.String()) {
					path := item("spec", direction.String(), i)
					p.add(direction, path, clusterRule(path, entry, direction))
				}
			}
			policies = append(policies, p)
		}
	}
	return policies
}

func clusterPods(peer any) match.Expr {
	return match.And(selector(peer, match.Namespace.Key, "namespaces"),
		selector(peer, match.Namespace.Key, "pods", "namespaceSelector"), selector(peer, match.Own.Key, "pods", "podSelector"))
}

var actions = map[string]Action{"Deny": Deny, "Pass": Pass}

func clusterRule(path corbel.Path, entry any, direction Direction) Rule {
	r := Rule{Action: actions[tree.As[string](entry, "action")], Peers: []Peer{}}
	for i, written := range list(entry, direction.peersField()) {
		peer := Peer{Path: item(path, direction.peersField(), i)}
		switch {
		case isSet(written, "networks"):
			peer = peer.within(list(written, "networks"), nil)
		case isSet(written, "nodes"):
			peer.Nodes = new(selector(written, match.Own.Key, "nodes"))
		case isSet(written, "domainNames"):
			for _, name := range list(written, "domainNames") {
				// Its wildcard spans labels.
				r.Peers = append(r.Peers, Peer{Path: peer.Path, Name: strings.Replace(tree.Format(name), "*.", "**.", 1)})
			}
			continue
		default:
			peer.Pods = new(clusterPods(written))
		}
		r.Peers = append(r.Peers, peer)
	}
	for i, written := range list(entry, "protocols") {
		r.Ports = append(r.Ports, clusterPort(item(path, "protocols", i), written))
	}
	for i, written := range list(entry, "ports") {
		r.Ports = append(r.Ports, adminPort(item(path, "ports", i), written))
	}
	return r
}

func clusterPort(path corbel.Path, written any) Port {
	for _, protocol := range []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP} {
		field := strings.ToLower(string(protocol))
		if port := tree.As[tree.Map](written, field, "destinationPort"); isSet(port, "range") {
			return portOf(path, protocol, tree.As[any](port, "range", "start"), tree.As[int64](port, "range", "end"))
		} else if isSet(written, field) {
			return portOf(path, protocol, port["number"], 0)
		}
	}
	return Port{Path: path, Name: tree.As[string](written, "destinationNamedPort")}
}

func adminPort(path corbel.Path, written any) Port {
	if span := tree.As[tree.Map](written, "portRange"); span != nil {
		return portOf(path, protocolOf(span, corev1.ProtocolTCP), span["start"], tree.As[int64](span, "end"))
	}
	if port := tree.As[tree.Map](written, "portNumber"); port != nil {
		return portOf(path, protocolOf(port, corev1.ProtocolTCP), port["port"], 0)
	}
	return Port{Path: path, Name: tree.As[string](written, "namedPort")}
}
