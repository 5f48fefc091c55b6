package gateway

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/hostname"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Route is of any kind.
type Route struct {
	corbel.Object
	Kind    string
	Hosts   []string
	Rules   []*Rule
	Parents []*Attachment
	// age is its place among the routes, oldest first.
	age int
}

// A Rule is in the shape of an HTTPRoute's, of which those of other kinds are a part.
type Rule struct {
	gatewayv1.HTTPRouteRule
	Route *Route
	Index int
	Path  corbel.Path
	// Conditions are its matches, with the defaults filled in.
	Conditions []*Match

	backends []Backend
}

// An Attachment is what comes of one parentRef.
type Attachment struct {
	gatewayv1.ParentReference
	To   corbel.Ref
	Path corbel.Path
	// Owner is nil if the parent is a Service, or is not in the input.
	Owner *Owner
	// Refused is empty if the route is accepted.
	Refused Reason
	// Listeners are those that it attaches to, or else those that passed the step before the refusal.
	Listeners []*Listener
	// Assumed is whether it takes for granted that a listener admits the namespace.
	Assumed bool
}

// routeSpec holds any kind's. A gRPC match has a method of another type.
type routeSpec struct {
	Spec struct {
		gatewayv1.CommonRouteSpec
		Hostnames []string `json:"hostnames"`
		Rules     []struct {
			gatewayv1.HTTPRouteRule
			Matches []tree.Map `json:"matches"`
		} `json:"rules"`
	} `json:"spec"`
}

func (t *Topology) readRoutes() {
	for _, kind := range gatewayref.RouteKinds {
		for _, decoded := range rule.Decoded[routeSpec](t.in, kind) {
			t.Routes = append(t.Routes, t.readRoute(decoded))
		}
	}
	slices.SortStableFunc(t.Routes, func(a, b *Route) int { return ByAge(a.Object, b.Object) })
	for i, route := range t.Routes {
		route.age, t.routes[route.Ref()] = i, route
	}
}

func (t *Topology) readRoute(decoded rule.Typed[routeSpec]) *Route {
	spec := decoded.Value.Spec
	r := &Route{Object: decoded.Object, Kind: decoded.Object.GetKind(), Hosts: spec.Hostnames}
	for i, written := range spec.Rules {
		r.addRule(i, written.HTTPRouteRule, written.Matches)
	}
	if len(spec.Rules) == 0 && r.Kind == gvk.HTTPRoute.Kind {
		r.addRule(0, gatewayv1.HTTPRouteRule{}, nil)
	}
	for i, parent := range spec.ParentRefs {
		at := corbel.Path(fmt.Sprintf("spec.parentRefs[%d]", i))
		to := gatewayref.At(r.Object, gvk.Gateway, at)
		t.attach(r, &Attachment{ParentReference: parent, To: to, Path: at, Owner: t.Owner(to)})
	}
	for _, g := range t.Gateways {
		if spec.UseDefaultGateways == gatewayv1.GatewayDefaultScopeAll && g.Spec.DefaultScope == gatewayv1.GatewayDefaultScopeAll {
			t.attach(r, &Attachment{To: g.Ref(), Path: "spec.useDefaultGateways", Owner: &g.Owner})
		}
	}
	return r
}

func (r *Route) addRule(index int, spec gatewayv1.HTTPRouteRule, matches []tree.Map) {
	added := &Rule{HTTPRouteRule: spec, Route: r, Index: index, Path: corbel.Path(fmt.Sprintf("spec.rules[%d]", index))}
	for i, written := range matches {
		added.Conditions = append(added.Conditions, readMatch(added, added.Path+corbel.Path(fmt.Sprintf(".matches[%d]", i)), written))
	}
	if len(matches) == 0 {
		added.Conditions = []*Match{readMatch(added, added.Path, nil)}
	}
	added.readBackends()
	r.Rules = append(r.Rules, added)
}

// attach takes the steps of the specification. The first that leaves no listener is the reason.
func (t *Topology) attach(r *Route, a *Attachment) {
	if r.Parents = append(r.Parents, a); a.Owner == nil {
		return
	}
	a.Listeners = a.Owner.Own
	keep := func(otherwise gatewayv1.RouteConditionReason, fits func(*Listener) bool) {
		switch kept := slices.DeleteFunc(slices.Clone(a.Listeners), func(l *Listener) bool { return !fits(l) }); {
		case a.Refused != "":
		case len(kept) == 0:
			a.Refused = Reason(otherwise)
		default:
			a.Listeners = kept
		}
	}
	keep(gatewayv1.RouteReasonNoMatchingParent, func(l *Listener) bool {
		return (a.SectionName == nil || *a.SectionName == l.Name || IsVariable(*a.SectionName)) && (a.Port == nil || *a.Port == l.Port)
	})
	keep(gatewayv1.RouteReasonNotAllowedByListeners, func(l *Listener) bool {
		admits := t.listenerAdmits(l, r.GetNamespace())
		a.Assumed = a.Assumed || admits == maybe
		return l.Takes(r.Kind) && admits != no
	})
	keep(gatewayv1.RouteReasonNoMatchingListenerHostname, func(l *Listener) bool { return len(r.HostsOn(l)) > 0 })
}

// HostsOn returns the names that the route has on a listener. "" is any.
func (r *Route) HostsOn(l *Listener) []string {
	if len(r.Hosts) == 0 {
		return []string{l.Host}
	}
	var hosts []string
	for _, host := range r.Hosts {
		if name := hostname.Narrower(l.Host, host); hostname.Intersect(l.Host, host) {
			hosts = append(hosts, name)
		} else if IsVariable(host + l.Host) {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Gateways returns those that accept the route.
func (r *Route) Gateways() []*Gateway {
	return r.gatewaysWhere(func(a *Attachment) bool { return a.Refused == "" })
}

// Names returns the Gateways that the route names, whatever they make of it.
func (r *Route) Names() []*Gateway { return r.gatewaysWhere(func(*Attachment) bool { return true }) }

func (r *Route) gatewaysWhere(counts func(*Attachment) bool) (gateways []*Gateway) {
	for _, a := range r.Parents {
		if a.Owner != nil && a.Owner.Gateway != nil && counts(a) && !slices.Contains(gateways, a.Owner.Gateway) {
			gateways = append(gateways, a.Owner.Gateway)
		}
	}
	return gateways
}

// IsHTTP reports whether the route matches requests, and not whole connections.
func (r *Route) IsHTTP() bool { return r.Kind == gvk.HTTPRoute.Kind || r.Kind == "GRPCRoute" }

// Redirect returns the rule's redirect, or nil.
func (r *Rule) Redirect() *gatewayv1.HTTPRequestRedirectFilter {
	for _, filter := range r.Filters {
		if filter.RequestRedirect != nil {
			return filter.RequestRedirect
		}
	}
	return nil
}

// Extensions returns the objects that the rule's own filters name.
func (r *Rule) Extensions() (refs []gatewayref.Reference) {
	for i, filter := range r.Filters {
		if filter.ExtensionRef != nil {
			at := r.Path + corbel.Path(fmt.Sprintf(".filters[%d].extensionRef", i))
			refs = append(refs, gatewayref.Reference{Path: at, To: gatewayref.At(r.Route.Object, schema.GroupKind{}, at)})
		}
	}
	return refs
}

// Has reports whether the rule has a filter of a type.
func (r *Rule) Has(kind gatewayv1.HTTPRouteFilterType) bool {
	return slices.ContainsFunc(r.Filters, func(f gatewayv1.HTTPRouteFilter) bool { return f.Type == kind })
}
