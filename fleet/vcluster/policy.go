package vcluster

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
)

const ciliumGroup = "cilium.io"

// A policy is written as Cilium's or as Kubernetes', whichever the cluster calls for.
type policy struct {
	name, namespace string
	pods            corbel.Selector
	ingress, egress []cni.Rule
	reasons         []corbel.Adaptation
}

// allow returns no rule for no peers.
func allow(peers []cni.Peer, ports ...cni.Port) []cni.Rule {
	if len(peers) == 0 {
		return nil
	}
	return []cni.Rule{{Peers: peers, Ports: ports}}
}

func (p *policy) because(path corbel.Path, what string, cause corbel.Cause) {
	p.reasons = append(p.reasons, corbel.Computed(path, what, cause).Widening())
}

func (p *policy) plain() cni.NetworkPolicy {
	return cni.NetworkPolicy{Name: p.name, Namespace: p.namespace, Pods: p.pods, Ingress: p.ingress, Egress: p.egress}
}

func (p *policy) cilium() cilium.Policy {
	convert := func(rules []cni.Rule) (converted []cilium.Rule) {
		for _, rule := range rules {
			converted = append(converted, cilium.Rule{Peers: rule.Peers, Ports: rule.Ports})
		}
		return converted
	}
	return cilium.Policy{Name: p.name, Namespace: p.namespace, Pods: p.pods, Ingress: convert(p.ingress), Egress: convert(p.egress)}
}

func (p *policy) validate(cilium bool) (err error) {
	if cilium {
		_, err = p.cilium().Object()
	} else {
		_, err = p.plain().Object()
	}
	return err
}

func (p *policy) ref(s *corbel.Scope) corbel.Ref {
	if hasCilium(s) {
		return corbel.Ref{Group: ciliumGroup, Kind: "CiliumNetworkPolicy", Namespace: p.namespace, Name: p.name}
	}
	return corbel.Ref{Group: networkingv1.GroupName, Kind: "NetworkPolicy", Namespace: p.namespace, Name: p.name}
}

// add renders it as the block of its kind does, and so with what a mesh needs let through.
func (p *policy) add(s *corbel.Scope) error {
	block, version := corbel.Block(p.plain()), "v1"
	if hasCilium(s) {
		block, version = p.cilium(), "v2"
	}
	if err := block.Render(s); err != nil || len(p.reasons) == 0 {
		return err
	}
	// The block takes no reasons, so they go in with an empty twin, which merges with it.
	twin := &unstructured.Unstructured{}
	twin.SetGroupVersionKind(p.ref(s).GroupKind().WithVersion(version))
	twin.SetNamespace(p.namespace)
	twin.SetName(p.name)
	return s.Add(twin, p.reasons...)
}
