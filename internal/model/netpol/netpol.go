// Package netpol reads network policy of every kind into one form, and decides
// flows by it. Where a label or an address is not in the input, the answer is a
// [match.Maybe] that names it.
package netpol

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
)

// A Direction is seen from the pods that a policy selects.
type Direction int

// The directions.
const (
	Ingress Direction = iota
	Egress
)

// Directions are both.
var Directions = []Direction{Ingress, Egress}

func (d Direction) String() string { return [...]string{"ingress", "egress"}[d] }

// peersField is the start of the name of a rule's peers.
func (d Direction) peersField() string { return [...]string{"from", "to"}[d] }

// A Dialect is an API for policy.
type Dialect string

// The dialects.
const (
	Kubernetes Dialect = "NetworkPolicy"
	ClusterAPI Dialect = "ClusterNetworkPolicy"
	// AdminAPI is the forerunner of ClusterAPI.
	AdminAPI Dialect = "AdminNetworkPolicy"
	Cilium   Dialect = "Cilium's policy"
	Calico   Dialect = "Calico's policy"
)

// An Action is what a rule decides.
type Action int

// The actions.
const (
	Allow Action = iota
	Deny
	// Pass leaves the tier.
	Pass
)

// A Policy is one object, or one entry of a Cilium policy's specs.
type Policy struct {
	Object  corbel.Object
	Path    corbel.Path
	Dialect Dialect
	Subject match.Expr
	// ForNodes is a host firewall's, which selects no pod.
	ForNodes bool
	// Isolates says in which directions the tier's default applies to its subjects.
	Isolates [2]bool
	Rules    [2][]*Rule
	Tier     *Tier

	tier  string
	order float64
}

// At is where the policy is written.
func (p *Policy) At() rule.Location { return rule.At(p.Object, p.Path) }

func (p *Policy) add(direction Direction, path corbel.Path, r Rule) {
	r.Policy, r.Direction, r.Path = p, direction, path
	p.Rules[direction] = append(p.Rules[direction], &r)
}

// A Rule matches a flow with any of its peers on any of its ports.
type Rule struct {
	Policy    *Policy
	Path      corbel.Path
	Direction Direction
	Action    Action
	// Peers and Ports are nil for all, and empty for none.
	Peers []Peer
	Ports []Port
	// Narrowed says that it has a further condition, which is not read.
	Narrowed bool

	// first puts it ahead of all other rules of its tier, as Cilium's denials are.
	first bool
}

// At is where the rule is written.
func (r *Rule) At() rule.Location { return rule.At(r.Policy.Object, r.Path) }

// A Peer is the other end. All of its fields that are set must hold.
type Peer struct {
	Path corbel.Path
	Pods *match.Expr
	// Sets lets Pods choose Calico's network sets too.
	Sets   bool
	Nodes  *match.Expr
	Ranges []netip.Prefix
	Except []netip.Prefix
	Entity string
	// Name is a DNS name or pattern.
	Name string
	// Service stands for its backends.
	Service *corbel.Ref
	// Unread names a kind of peer that cannot be decided offline.
	Unread string
}

// A Port is a range, a name, or with neither every port.
type Port struct {
	Path corbel.Path
	// Protocol is empty for any.
	Protocol    corev1.Protocol
	First, Last int32
	Name        string
	// Requests narrow it at layer 7, if there are any.
	Requests []Request
	// DNS says that questions are inspected.
	DNS bool
}

// List is the path of the list that the port is in.
func (p Port) List() corbel.Path {
	if end := strings.LastIndex(string(p.Path), "["); end >= 0 && !strings.HasSuffix(string(p.Path), ".protocol") {
		return p.Path[:end]
	}
	return p.Path
}

// Inspected reports whether a proxy reads the port's traffic.
func (p Port) Inspected() bool { return len(p.Requests) > 0 || p.DNS }

// A Request is HTTP. In a Port, each field is a regular expression, or empty for any.
// In a Flow, one that is empty is unknown.
type Request struct {
	Method, Path, Host string
	// Headers says that a rule asks for some.
	Headers bool
}

// A Tier is policies that are decided together.
type Tier struct {
	Name string
	// Object is nil for a tier that is built in, or not in the input.
	Object *corbel.Object
	Order  float64
	// Otherwise is what happens to an isolated pod when no rule decides.
	Otherwise Action
	Policies  []*Policy

	// unplaced is a tier that is named, and not in the input.
	unplaced bool
}

// The built-in tiers. Calico's names and orders serve for every engine.
const (
	adminTier, defaultTier, baselineTier = "kube-admin", "default", "kube-baseline"

	DefaultOrder       = 1e6
	networkPolicyOrder = 1000
)

// Policies are all those of an input.
type Policies struct {
	// All are in the order in which they are tried.
	All   []*Policy
	Tiers []*Tier

	in       *rule.Input
	engine   engine
	subjects *match.Index
	sets     []networkSet
}

// Of reads the input's policies.
func Of(in *rule.Input) *Policies {
	return rule.Shared(in, func(in *rule.Input) *Policies {
		p := &Policies{in: in, engine: engineOf(in), sets: readSets(in)}
		tiers := readTiers(in)
		for _, policy := range slices.Concat(readNetworkPolicies(in, p.engine), readClusterPolicies(in), readCilium(in), readCalico(in)) {
			if tiers[policy.tier] == nil {
				tiers[policy.tier] = &Tier{Name: policy.tier, unplaced: true}
			}
			policy.Tier = tiers[policy.tier]
			policy.Tier.Policies = append(policy.Tier.Policies, policy)
		}
		for _, tier := range tiers {
			p.Tiers = append(p.Tiers, tier)
		}
		slices.SortFunc(p.Tiers, func(a, b *Tier) int { return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.Name, b.Name)) })
		var subjects []match.Expr
		for _, tier := range p.Tiers {
			slices.SortStableFunc(tier.Policies, func(a, b *Policy) int {
				return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.Object.GetName(), b.Object.GetName()))
			})
			for _, policy := range tier.Policies {
				p.All, subjects = append(p.All, policy), append(subjects, policy.Subject)
			}
		}
		p.subjects = match.NewIndex(subjects)
		return p
	})
}

// Rules returns the rules of all policies.
func (p *Policies) Rules() []*Rule {
	var rules []*Rule
	for _, policy := range p.All {
		rules = append(append(rules, policy.Rules[Ingress]...), policy.Rules[Egress]...)
	}
	return rules
}

func item(path corbel.Path, field string, index int) corbel.Path {
	return corbel.Path(fmt.Sprintf("%s.%s[%d]", path, field, index))
}

func inNamespaceOf(object corbel.Object) match.Expr {
	return match.In(match.NamespaceName, match.NamespaceOrUnnamed(object.GetNamespace()))
}
