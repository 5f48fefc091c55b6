package cni

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// DefaultDeny denies the pods of a namespace all that no other policy allows.
// It is applied after those policies, and removed before them.
type DefaultDeny struct {
	// Name is the policy's name. Empty means "default-deny".
	Name string
	// Namespace is required.
	Namespace string
	// Direction is what to deny. Empty means Both, so add [AllowDNS].
	Direction Direction

	_ grow.Room
}

func (d DefaultDeny) policy() NetworkPolicy {
	return NetworkPolicy{Name: cmp.Or(d.Name, "default-deny"), Namespace: d.Namespace, Pods: corbel.All(), Isolate: cmp.Or(d.Direction, Both)}
}

// String names the block in messages.
func (d DefaultDeny) String() string { return blockName("DefaultDeny", d.policy()) }

// Object returns the policy, with nothing derived.
func (d DefaultDeny) Object() (*networkingv1.NetworkPolicy, error) {
	object, err := d.policy().Object()
	return object, valid.Rename(err, map[string]string{"Isolate": "Direction"})
}

// Declare is as for a [NetworkPolicy].
func (d DefaultDeny) Declare(declaration *corbel.Declaration) { d.policy().Declare(declaration) }

// Render adds the policy.
func (d DefaultDeny) Render(s *corbel.Scope) error { return renderShorthand(s, d) }

// AllowDNS lets every pod of a namespace look up names. Like any policy with
// egress rules, it denies them all other egress that no policy allows.
type AllowDNS struct {
	// Name is the policy's name. Empty means "allow-dns".
	Name string
	// Namespace is required.
	Namespace string
	// Resolvers are what the pods ask, such as a node-local cache's address.
	// Empty means [ClusterDNS].
	Resolvers []Peer
	// Ports are the resolvers' own, not their Service's. Empty means [DNSPorts].
	Ports []Port
}

func (a AllowDNS) policy() NetworkPolicy {
	rule := Rule{Peers: a.Resolvers, Ports: a.Ports}
	if len(rule.Peers) == 0 {
		rule.Peers = []Peer{ClusterDNS()}
	}
	if len(rule.Ports) == 0 {
		rule.Ports = DNSPorts()
	}
	return NetworkPolicy{Name: cmp.Or(a.Name, "allow-dns"), Namespace: a.Namespace, Pods: corbel.All(), Egress: []Rule{rule}}
}

// String names the block in messages.
func (a AllowDNS) String() string { return blockName("AllowDNS", a.policy()) }

// Object returns the policy, with nothing derived.
func (a AllowDNS) Object() (*networkingv1.NetworkPolicy, error) {
	object, err := a.policy().Object()
	return object, valid.Rename(err, map[string]string{"Egress[0].Peers": "Resolvers", "Egress[0].Ports": "Ports"})
}

// Declare is as for a [NetworkPolicy].
func (a AllowDNS) Declare(d *corbel.Declaration) { a.policy().Declare(d) }

// Render adds the policy.
func (a AllowDNS) Render(s *corbel.Scope) error { return renderShorthand(s, a) }

// Isolation keeps a namespace to itself: its pods reach each other and
// [ClusterDNS], and nothing else that no other policy allows.
type Isolation struct {
	// Name is the policy's name. Empty means "isolation".
	Name string
	// Namespace is required.
	Namespace string
	// Direction is what to close. Empty means Both.
	Direction Direction

	_ grow.Room
}

func (i Isolation) policy() NetworkPolicy {
	p := NetworkPolicy{Name: cmp.Or(i.Name, "isolation"), Namespace: i.Namespace, Pods: corbel.All(), Isolate: cmp.Or(i.Direction, Both)}
	within := Rule{Peers: []Peer{Pods{Selector: corbel.All()}}, Ports: AllPorts()}
	if p.Isolate.includes(Ingress) {
		p.Ingress = []Rule{within}
	}
	if p.Isolate.includes(Egress) {
		p.Egress = []Rule{within, {Peers: []Peer{ClusterDNS()}, Ports: DNSPorts()}}
	}
	return p
}

// String names the block in messages.
func (i Isolation) String() string { return blockName("Isolation", i.policy()) }

// Object returns the policy, with nothing derived.
func (i Isolation) Object() (*networkingv1.NetworkPolicy, error) {
	object, err := i.policy().Object()
	return object, valid.Rename(err, map[string]string{"Isolate": "Direction"})
}

// Declare is as for a [NetworkPolicy].
func (i Isolation) Declare(d *corbel.Declaration) { i.policy().Declare(d) }

// Render adds the policy.
func (i Isolation) Render(s *corbel.Scope) error { return renderShorthand(s, i) }

// A shorthand is a block that stands for one NetworkPolicy.
type shorthand interface {
	policy() NetworkPolicy
	// Object reports mistakes by the shorthand's own fields.
	Object() (*networkingv1.NetworkPolicy, error)
}

func renderShorthand(s *corbel.Scope, block shorthand) error {
	if _, err := block.Object(); err != nil {
		return err
	}
	return block.policy().Render(s)
}

func blockName(kind string, p NetworkPolicy) string {
	return "cni." + kind + " " + p.Namespace + "/" + p.Name
}
