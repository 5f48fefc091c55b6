package gateway

import (
	"cmp"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

// A Topology is the input's Gateways, with all that hangs from them.
type Topology struct {
	Classes  map[string]*Class
	Gateways []*Gateway
	// Sets and Routes are oldest first.
	Sets   []*Set
	Routes []*Route

	in     *rule.Input
	owners map[corbel.Ref]*Owner
	routes map[corbel.Ref]*Route
}

// An Owner is a Gateway or a ListenerSet: what a route names as its parent.
type Owner struct {
	corbel.Object
	// Gateway is nil for a set whose own is not in the input.
	Gateway *Gateway
	Own     []*Listener
}

// A Gateway is one of the input's.
type Gateway struct {
	Owner
	Spec *gatewayv1.GatewaySpec
	// Class is nil if the input lacks it.
	Class          *Class
	Implementation Implementation
	// Listeners are its own, then those of the sets that it allows.
	Listeners []*Listener
}

// A Set is a ListenerSet.
type Set struct {
	Owner
	Parent corbel.Ref
	// NotAllowed is whether its Gateway is sure to refuse it.
	NotAllowed bool
}

// Of returns the topology of the objects that decode.
func Of(in *rule.Input) *Topology {
	return rule.Shared(in, func(in *rule.Input) *Topology {
		t := &Topology{in: in, Classes: classesOf(in), owners: map[corbel.Ref]*Owner{}, routes: map[corbel.Ref]*Route{}}
		t.readGateways()
		t.readSets()
		for _, g := range t.Gateways {
			g.settleConflicts()
		}
		t.settleMerged()
		t.readRoutes()
		return t
	})
}

func (t *Topology) readGateways() {
	for _, decoded := range rule.Decoded[gatewayv1.Gateway](t.in, gvk.Gateway) {
		g := &Gateway{Spec: &decoded.Value.Spec, Class: t.Classes[string(decoded.Value.Spec.GatewayClassName)]}
		if g.Class != nil {
			g.Implementation = g.Class.Implementation
		}
		g.Owner = Owner{Object: decoded.Object, Gateway: g}
		t.own(&g.Owner, g.Spec.Listeners)
		g.Listeners, t.Gateways = slices.Clone(g.Own), append(t.Gateways, g)
	}
}

func (t *Topology) readSets() {
	sets := slices.Clone(rule.Decoded[gatewayv1.ListenerSet](t.in, gvk.ListenerSet))
	slices.SortStableFunc(sets, func(a, b rule.Typed[gatewayv1.ListenerSet]) int { return ByAge(a.Object, b.Object) })
	for _, decoded := range sets {
		spec := decoded.Value.Spec
		s := &Set{Owner: Owner{Object: decoded.Object}, Parent: gatewayref.At(decoded.Object, gvk.Gateway, "spec.parentRef")}
		if parent := t.Owner(s.Parent); parent != nil {
			s.Gateway = parent.Gateway
			allowed := cmp.Or(cmp.Or(s.Gateway.Spec.AllowedListeners, &gatewayv1.AllowedListeners{}).Namespaces, &gatewayv1.ListenerNamespaces{})
			s.NotAllowed = t.admits(*cmp.Or(allowed.From, new(gatewayv1.NamespacesFromNone)), allowed.Selector, parent.GetNamespace(), s.GetNamespace()) == no
		}
		var listeners []gatewayv1.Listener
		for _, entry := range spec.Listeners {
			listeners = append(listeners, gatewayv1.Listener(entry))
		}
		t.own(&s.Owner, listeners)
		if t.Sets = append(t.Sets, s); s.Gateway != nil && !s.NotAllowed {
			s.Gateway.Listeners = append(s.Gateway.Listeners, s.Own...)
		}
		for _, l := range s.Own {
			if s.NotAllowed {
				l.Refused = Reason(gatewayv1.ListenerSetReasonNotAllowed)
			}
		}
	}
}

// Owner finds a parent. One with no namespace gets one later, so it may be the one meant.
func (t *Topology) Owner(ref corbel.Ref) *Owner {
	anywhere := ref
	anywhere.Namespace = ""
	return cmp.Or(t.owners[ref], t.owners[anywhere])
}

// Route finds a route, or returns nil.
func (t *Topology) Route(ref corbel.Ref) *Route { return t.routes[ref] }

// Using returns the Gateways of some implementations.
func (t *Topology) Using(implementations ...Implementation) []*Gateway {
	return slices.DeleteFunc(slices.Clone(t.Gateways), func(g *Gateway) bool { return !slices.Contains(implementations, g.Implementation) })
}

// ByAge puts the older object first. One that is yet to be made is the younger,
// and between equals the name decides.
func ByAge(a, b corbel.Object) int {
	return cmp.Or(compareCreation(a, b), cmp.Compare(Name(a), Name(b)))
}

func compareCreation(a, b corbel.Object) int {
	first, second := a.GetCreationTimestamp(), b.GetCreationTimestamp()
	if first.IsZero() || second.IsZero() {
		return second.Compare(first.Time)
	}
	return first.Compare(second.Time)
}

// Name returns "namespace/name".
func Name(object corbel.Object) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// IsVariable spots text that something replaces before it is applied.
func IsVariable[T ~string](text T) bool { return strings.Contains(string(text), "${") }
