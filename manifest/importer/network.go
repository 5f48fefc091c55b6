package importer

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const skipMasquerade = "ipam.cilium.io/skip-masquerade"

// selector is unset if the field is absent.
func selector(node any, path string) corbel.Selector {
	s := read[metav1.LabelSelector](node, path)
	return corbel.Selector{All: has(node, path) && len(s.MatchLabels)+len(s.MatchExpressions) == 0, Labels: s.MatchLabels, Expressions: s.MatchExpressions}
}

// orAll is selector for a field whose absence chooses everything.
func orAll(node any, path string) corbel.Selector {
	if !has(node, path) {
		return corbel.All()
	}
	return selector(node, path)
}

// isolates returns a NetworkPolicy's types, as the API server defaults them.
func isolates(o tree.Map) (ingress, egress bool) {
	if types := read[[]string](o, "spec.policyTypes"); len(types) > 0 {
		return slices.Contains(types, string(cni.Ingress)), slices.Contains(types, string(cni.Egress))
	}
	return true, has(o, "spec.egress[0]")
}

func networkPolicy(ref corbel.Ref, o tree.Map) corbel.Block {
	rules := func(direction, peers string) []cni.Rule {
		return each(o, "spec."+direction, func(node any) cni.Rule {
			rule := cni.Rule{Peers: each(node, peers, peer), Ports: each(node, "ports", port)}
			if len(rule.Peers) == 0 {
				rule.Peers = []cni.Peer{cni.Anywhere{}}
			}
			if len(rule.Ports) == 0 {
				rule.Ports = cni.AllPorts()
			}
			return rule
		})
	}
	p := cni.NetworkPolicy{Name: ref.Name, Namespace: ref.Namespace, Pods: orAll(o, "spec.podSelector"), Ingress: rules("ingress", "from"), Egress: rules("egress", "to")}
	ingress, egress := isolates(o)
	switch ingress, egress = ingress && len(p.Ingress) == 0, egress && len(p.Egress) == 0; {
	case ingress && egress:
		p.Isolate = cni.Both
	case ingress:
		p.Isolate = cni.Ingress
	case egress:
		p.Isolate = cni.Egress
	}
	return p
}

func peer(node any) cni.Peer {
	if has(node, "ipBlock") {
		return cni.CIDR{Range: read[netip.Prefix](node, "ipBlock.cidr"), Except: read[[]netip.Prefix](node, "ipBlock.except")}
	}
	pods := cni.Pods{Selector: orAll(node, "podSelector"), Namespaces: selector(node, "namespaceSelector")}
	if name := pods.Namespaces.Labels[corev1.LabelMetadataName]; name != "" && len(pods.Namespaces.Labels)+len(pods.Namespaces.Expressions) == 1 {
		return pods.In(name)
	}
	return pods
}

func port(node any) cni.Port {
	return cni.Port{
		Protocol: cmp.Or(read[corev1.Protocol](node, "protocol"), corev1.ProtocolTCP),
		Number:   read[int32](node, "port"), End: read[int32](node, "endPort"), Name: text(node, "port"), All: !has(node, "port"),
	}
}

func loadBalancerPool(ref corbel.Ref, o tree.Map) corbel.Block {
	pool := cilium.LoadBalancerPool{
		Name: ref.Name, SkipEnds: text(o, "spec.allowFirstLastIPs") == "No", Disabled: read[bool](o, "spec.disabled"),
		Services: cilium.ServiceSelector{Selector: orAll(o, "spec.serviceSelector")},
	}
	for _, block := range read[[]any](o, "spec.blocks") {
		if has(block, "cidr") {
			pool.Ranges = append(pool.Ranges, read[netip.Prefix](block, "cidr"))
		} else {
			pool.Spans = append(pool.Spans, cilium.Span{First: read[netip.Addr](block, "start"), Last: read[netip.Addr](block, "stop")})
		}
	}
	return pool
}

func podPool(ref corbel.Ref, o tree.Map) corbel.Block {
	return cilium.PodPool{
		Name: cilium.PoolName(ref.Name), Pods: selector(o, "spec.podSelector"), Namespaces: selector(o, "spec.namespaceSelector"),
		Unmasqueraded: isAnnotated(o, skipMasquerade),
		Addresses:     podAddresses(o["spec"]),
	}
}

func podAddresses(spec any) cilium.Addresses {
	return cilium.Addresses{
		Ranges:    slices.Concat(read[[]netip.Prefix](spec, "ipv4.cidrs"), read[[]netip.Prefix](spec, "ipv6.cidrs")),
		IPv4Block: read[int](spec, "ipv4.maskSize"), IPv6Block: read[int](spec, "ipv6.maskSize"),
	}
}

func l2Announcement(ref corbel.Ref, o tree.Map) corbel.Block {
	return cilium.L2Announcement{
		Name: ref.Name, Services: cilium.ServiceSelector{Selector: orAll(o, "spec.serviceSelector")}, Nodes: selector(o, "spec.nodeSelector"),
		Interfaces: read[[]string](o, "spec.interfaces"), ExternalIPs: read[bool](o, "spec.externalIPs"),
	}
}
