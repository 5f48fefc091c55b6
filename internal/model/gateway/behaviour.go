package gateway

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A Behaviour is how an implementation chooses among matches, and what it then does.
type Behaviour struct {
	// Isolates is whether only the routes of the narrowest listener count.
	Isolates bool
	// Misdirects is whether a Host that belongs to another listener than the SNI gets 421.
	Misdirects bool
	// OneHost is whether only the routes of the narrowest host name count.
	OneHost bool
	// OwnDomains is whether each route is a service of its own, so that no two meet.
	OwnDomains bool
	// OneKind is whether an HTTP and a gRPC route cannot share a host name.
	OneKind bool
	// Shared is whether its Gateways share their ports.
	Shared bool
	// PartialRegex is whether an expression may match a part of the text.
	PartialRegex bool
	// AnyValue is whether any one of a repeated header or parameter may match.
	AnyValue bool
	// Ageless is whether a tie goes to either, and not to the older route.
	Ageless bool

	// CutsSlash is whether a prefix is replaced together with the slash at its end.
	CutsSlash bool
	// KeepsPort is whether a redirect keeps the Host's port, and not the listener's.
	KeepsPort bool
	// Redistributes is whether a refused backend's share goes to the others, and does not fail.
	Redistributes bool
	// Unweighted is the status of a rule that has no backend with a weight.
	Unweighted int

	criteria []criterion
	// failing are the filters for which a rule answers 500.
	failing        []gatewayv1.HTTPRouteFilterType
	guards, merges bool
}

// Behaviour returns the specification's, with the implementation's departures.
func (i Implementation) Behaviour() Behaviour {
	b := Behaviour{Unweighted: http.StatusInternalServerError}
	switch i {
	case Envoy:
		b.Isolates, b.OneHost, b.criteria = true, true, envoyOrder
	case Istio:
		b.Isolates, b.OneHost, b.criteria = true, true, ordered(catchAllLast, byExact, prefixFirst, byStem)
	case Cilium:
		b.Isolates, b.OneHost, b.criteria = true, true, ordered(byExact, regexFirst, byStem)
		b.Redistributes, b.guards, b.merges = true, true, true
	case Traefik:
		b = Behaviour{
			Shared: true, PartialRegex: true, AnyValue: true, Ageless: true, CutsSlash: true, KeepsPort: true, Unweighted: http.StatusServiceUnavailable,
			criteria: []criterion{{"a higher priority in Traefik's sum", traefikPriority}},
			failing:  []gatewayv1.HTTPRouteFilterType{gatewayv1.HTTPRouteFilterRequestMirror, gatewayv1.HTTPRouteFilterCORS, gatewayv1.HTTPRouteFilterExternalAuth},
		}
	case ALB, NLB, Lattice:
		b.OwnDomains, b.criteria = i == Lattice, ordered(byExact, prefixFirst, byLength)
	default:
		b.Isolates, b.Misdirects, b.OneKind, b.criteria = true, true, true, ordered(byExact, regexFirst, byLength)
	}
	return b
}

// Fails reports whether a rule answers 500, for a filter that the implementation lacks.
func (b Behaviour) Fails(r *Rule) bool { return slices.ContainsFunc(b.failing, r.Has) }

// Skips reports whether an entry is passed over, as a redirect to the scheme that its listener has already.
func (b Behaviour) Skips(e *Entry) bool {
	to := e.Rule.Redirect()
	return b.guards && to != nil && strings.EqualFold(ptr.Deref(to.Scheme, ""), string(e.Listener.Protocol))
}

// Pools reports whether the backends of a loser join the winner's, as two routes have the very same match.
func (b Behaviour) Pools(winner, loser *Entry) bool {
	forwards := func(r *Rule) bool {
		return len(r.BackendRefs) > 0 && r.Route.Kind == "HTTPRoute" && !r.Has(gatewayv1.HTTPRouteFilterExternalAuth)
	}
	return b.merges && winner.Rule.Route != loser.Rule.Route && forwards(winner.Rule) && forwards(loser.Rule) && winner.Host == loser.Host &&
		winner.Path.Value == loser.Path.Value && winner.Covers(loser.Match, b) && loser.Covers(winner.Match, b)
}

// Compete reports whether the routes of two listeners can get the same connection.
func (b Behaviour) Compete(x, y *Listener) bool {
	return x != nil && y != nil && x.Refused == "" && y.Refused == "" && (x == y || !b.Isolates && x.Port == y.Port && x.Protocol == y.Protocol)
}
