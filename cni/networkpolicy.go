package cni

import (
	"errors"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A NetworkPolicy allows connections to and from some pods. In a direction for
// which it has rules, it also denies them all that no policy allows.
//
// An empty selector, or an empty list of peers or ports, is an error, where in YAML it
// matches everything. To match everything, write [corbel.All], [Anywhere] or [AllPorts].
//
// In a namespace of an ambient mesh, a rule for TCP also gets one for the mesh's tunnel, on
// port 15008. That carries every port, so between enrolled pods a rule's Ports limit nothing.
// Limit them with an istio.AuthorizationPolicy, or write mesh.Flows, which makes both.
type NetworkPolicy struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods chooses the pods of Namespace that the policy is for. It is required.
	Pods corbel.Selector
	// Ingress allows connections to the pods.
	Ingress []Rule
	// Egress allows connections from the pods. They need a rule for DNS too,
	// here or from [AllowDNS].
	Egress []Rule
	// Isolate denies what no policy allows in a direction that has no rules here.
	Isolate Direction
}

// A Rule allows connections with any of its peers, on any of its ports.
type Rule struct {
	// Peers are [Pods], [CIDR] or [Anywhere]. One is required.
	Peers []Peer
	// Ports are those of the end that is called. One is required.
	Ports []Port
}

var _ corbel.Declarer = NetworkPolicy{}

// Object returns the policy as written, with nothing derived.
func (p NetworkPolicy) Object() (*networkingv1.NetworkPolicy, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), p.Name)
	errs.Label(field.NewPath("Namespace"), p.Namespace)
	errs.RequiredSelector(field.NewPath("Pods"), p.Pods.LabelSelector())
	valid.OneOf(&errs, field.NewPath("Isolate"), p.Isolate, Ingress, Egress, Both)

	spec := networkingv1.NetworkPolicySpec{PodSelector: ptr.Deref(p.Pods.LabelSelector(), metav1.LabelSelector{})}
	for i, rule := range p.Ingress {
		peers, ports := rule.build(&errs, field.NewPath("Ingress").Index(i))
		spec.Ingress = append(spec.Ingress, networkingv1.NetworkPolicyIngressRule{From: peers, Ports: ports})
	}
	for i, rule := range p.Egress {
		peers, ports := rule.build(&errs, field.NewPath("Egress").Index(i))
		spec.Egress = append(spec.Egress, networkingv1.NetworkPolicyEgressRule{To: peers, Ports: ports})
	}
	if p.isolatesIngress() {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress)
	}
	if p.isolatesEgress() {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
	}
	if len(spec.PolicyTypes) == 0 && p.Isolate == "" {
		errs.Required(field.NewPath("Isolate"), "the policy has no rules; add one, or name the direction to close")
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, Namespace: p.Namespace},
		Spec:       spec,
	}, nil
}

func (p NetworkPolicy) isolatesIngress() bool {
	return len(p.Ingress) > 0 || p.Isolate.includes(Ingress)
}

func (p NetworkPolicy) isolatesEgress() bool { return len(p.Egress) > 0 || p.Isolate.includes(Egress) }

// Declare wants the policy enforced, and has a policy with no rules wait for
// those of its namespace that have some.
func (p NetworkPolicy) Declare(d *corbel.Declaration) {
	d.Want(need.NetworkPolicy{})
	if len(p.Ingress)+len(p.Egress) == 0 {
		d.Want(allowRules{p.Namespace})
	} else {
		d.Provide(allowRules{p.Namespace})
	}
}

// Render adds the policy, with what a mesh needs let through.
func (p NetworkPolicy) Render(s *corbel.Scope) error {
	if _, err := p.Object(); err != nil {
		return err
	}
	adapted, adaptations := p.inMesh(s)
	adapted, forSidecars := adapted.withSidecars(s)
	object, err := adapted.Object()
	if err != nil {
		return err
	}
	// A policy for every pod closes the namespace, whatever it allows.
	if selector := object.Spec.PodSelector; selector.Size() == 0 || len(p.Ingress)+len(p.Egress) == 0 {
		s.Restrict(corbel.Ref{Group: networkingv1.GroupName, Kind: object.Kind, Namespace: p.Namespace, Name: p.Name})
	}
	return errors.Join(s.Add(object, append(adaptations, forSidecars...)...), p.spareWaypoints(s))
}

type allowRules struct{ namespace string }

func (a allowRules) Need() string {
	return "what is allowed in namespace " + a.namespace + " to be in place"
}

func (r Rule) build(errs *valid.Errors, at *field.Path) (peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
	policy.RequirePeers(errs, at.Child("Peers"), len(r.Peers))
	for i, peer := range r.Peers {
		switch peer, at := policy.Value(peer), at.Child("Peers").Index(i); peer := peer.(type) {
		case Pods:
			pods, namespaces := policy.Pods(peer).Selectors(errs, at, false)
			peers = append(peers, networkingv1.NetworkPolicyPeer{PodSelector: pods, NamespaceSelector: namespaces})
		case CIDR:
			whole, except := policy.CIDR(peer).Strings(errs, at)
			peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: whole, Except: except}})
		case Anywhere:
		default:
			policy.Unsupported(errs, at, peer, "a NetworkPolicy")
		}
	}
	if slices.ContainsFunc(r.Peers, isAnywhere) {
		peers = nil
	}
	for _, port := range policy.Ports(errs, at.Child("Ports"), r.Ports) {
		built := networkingv1.NetworkPolicyPort{Protocol: &port.Protocol}
		switch {
		case port.Name != "":
			built.Port = new(intstr.FromString(port.Name))
		case !port.All:
			built.Port = new(intstr.FromInt32(port.Number))
		}
		if port.End > port.Number {
			built.EndPort = &port.End
		}
		ports = append(ports, built)
	}
	return peers, ports
}

func isAnywhere(peer Peer) bool {
	_, is := policy.Value(peer).(Anywhere)
	return is
}
