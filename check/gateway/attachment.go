package gateway

import (
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/hostname"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/nearest"
)

const detached = "the route gets no traffic from this parent"

var noMatchingParent = rule.Rule{
	ID:       "gateway/no-matching-parent",
	Severity: rule.Error,
	Doc: `A route names a listener or a port that its parent lacks, or a parent that is not there.

A parent that the input lacks is reported only with --complete, or if one of that name is in another namespace, or its name or namespace is a slip away from another's.`,
	Run: func(p *rule.Pass) {
		byName := map[string]*model.Gateway{}
		for _, g := range model.Of(p.Input).Gateways {
			byName[g.GetName()] = g
		}
		eachParent(p, func(route *model.Route, a *model.Attachment) {
			finding := rule.Finding{At: rule.At(route.Object, a.Path)}
			twin, unseen := byName[a.To.Name], a.Owner == nil && a.To.Group == gvk.GatewayGroup && a.To.Namespace != "" && !model.IsVariable(a.To.Name+a.To.Namespace)
			switch {
			case a.Refused == model.Reason(gatewayv1.RouteReasonNoMatchingParent):
				finding.Message, finding.Why = fmt.Sprintf("%s has no listener of this name and port", a.To), with(detached, a.Refused)
				finding.Fix = "use one of " + list(a.Listeners, func(l *model.Listener) string { return fmt.Sprintf("%s (port %d)", l.Name, l.Port) })
				finding.Related = related(rule.At(a.Owner.Object, "spec.listeners"), "its listeners are here")
			case !unseen:
				return
			case twin == nil && slipOf(p.Input, a.To) != "":
				finding.Message, finding.Why, finding.Fix = fmt.Sprintf("%s is not in the input", a.To), detached, didYouMean(slipOf(p.Input, a.To))
				if !p.Complete() || model.MayBeMade(p.Input, a.To.Namespace) {
					finding.Severity = rule.Warning
				}
			case twin == nil && model.MayBeMade(p.Input, a.To.Namespace):
				return
			case twin != nil && (a.Namespace == nil || p.Complete() || isSlip(a.To.Namespace, twin.GetNamespace())):
				finding.Message, finding.Why, finding.Severity = fmt.Sprintf("%s is not in the input", a.To), detached, ifMistyped(p)
				finding.Fix, finding.Related = "set namespace: "+twin.GetNamespace(), related(rule.At(twin.Object, ""), "this one has the name")
			case p.Complete():
				finding.Message, finding.Why, finding.Fix = fmt.Sprintf("%s is not in the input", a.To), detached, "add it, or correct the name"
			default:
				return
			}
			p.Report(finding)
		})
	},
}

func isSlip(written, meant string) bool {
	_, slip := nearest.Slip(written, []string{meant})
	return slip
}

var routeNotAllowed = rule.Rule{
	ID:       "gateway/route-not-allowed",
	Severity: rule.Error,
	Doc: `No listener that a route names admits its namespace and kind.

Unless it says otherwise, a listener admits only its own namespace. A selector is judged only where the input has the Namespace.`,
	Run: func(p *rule.Pass) {
		eachParent(p, func(route *model.Route, a *model.Attachment) {
			if a.Assumed {
				p.Lacks("the Namespaces of the routes, with their labels")
			}
			if a.Refused != model.Reason(gatewayv1.RouteReasonNotAllowedByListeners) {
				return
			}
			nearest, what, fix := a.Listeners[0], "kind "+route.Kind, "attach it to a listener of its protocol, or widen allowedRoutes.kinds"
			if i := slices.IndexFunc(a.Listeners, func(l *model.Listener) bool { return l.Takes(route.Kind) }); i >= 0 {
				nearest, what, fix = a.Listeners[i], "namespace "+route.GetNamespace(), "widen the listener's allowedRoutes.namespaces, or label the namespace to fit it"
			}
			p.Report(rule.Finding{
				At: rule.At(route.Object, a.Path), Message: fmt.Sprintf("%s admits no route of %s here", a.To, what),
				Why: with(detached, a.Refused), Fix: fix, Related: related(nearest.At(".allowedRoutes"), "this listener refuses it"),
			})
		})
	},
}

var hostnameMismatch = rule.Rule{
	ID:       "gateway/hostname-mismatch",
	Severity: rule.Error,
	Doc: `A route's host names are none of its listeners'.

"*.example.com" covers one label or more, and never example.com itself. If only some names fit no listener of any parent, it is a warning.`,
	Run: func(p *rule.Pass) {
		for _, route := range model.Of(p.Input).Routes {
			var accepting []*model.Listener
			allKnown := true
			for _, a := range route.Parents {
				if allKnown = allKnown && a.Owner != nil && a.Refused == ""; a.Refused == "" {
					accepting = append(accepting, a.Listeners...)
				}
				if a.Refused == model.Reason(gatewayv1.RouteReasonNoMatchingListenerHostname) {
					p.Report(rule.Finding{
						At: rule.At(route.Object, "spec.hostnames"), Message: fmt.Sprintf("no listener of %s has any of these names", a.To), Why: with(detached, a.Refused),
						Fix:     "use a name within " + list(a.Listeners, func(l *model.Listener) string { return l.Host }) + ", or add a listener",
						Related: related(a.Listeners[0].At(".hostname"), "a listener's name is here"),
					})
				}
			}
			for i, host := range route.Hosts {
				fits := func(l *model.Listener) bool { return hostname.Intersect(l.Host, host) || model.IsVariable(l.Host+host) }
				if allKnown && len(accepting) > 0 && !slices.ContainsFunc(accepting, fits) {
					p.Report(rule.Finding{
						Severity: rule.Warning, At: rule.At(route.Object, corbel.Path(fmt.Sprintf("spec.hostnames[%d]", i))),
						Message: "no listener has the name " + host, Why: "requests for it do not reach the route", Fix: "add a listener for it, or remove it",
					})
				}
			}
		}
	},
}

var listenerConflict = rule.Rule{
	ID:       "gateway/listener-conflict",
	Severity: rule.Error,
	Doc: `Two listeners cannot be told apart on their port.

They have one host name, or protocols that cannot share a port. Two of one Gateway both lose. A ListenerSet's loses to the Gateway's, and to an older set's. With Envoy Gateway's mergeGateways, one also loses to an older Gateway's.`,
	Run: func(p *rule.Pass) {
		for _, g := range model.Of(p.Input).Gateways {
			for i, l := range g.Listeners {
				if l.Rival != nil && slices.Index(g.Listeners, l.Rival) < i {
					p.Report(rule.Finding{
						At: l.At(".port"), Message: fmt.Sprintf("listener %s conflicts with %s on port %d", l.Name, l.Rival.Name, l.Port),
						Why: with("it serves nothing", l.Refused), Fix: "give it another port or host name", Related: related(l.Rival.At(""), "the other is here"),
					})
				}
			}
		}
	},
}

var setNotAllowed = rule.Rule{
	ID:       "gateway/listenerset-not-allowed",
	Severity: rule.Error,
	Doc: `A ListenerSet's Gateway does not allow sets from its namespace.

Unless it says otherwise, a Gateway allows none, not even from its own.`,
	Run: func(p *rule.Pass) {
		for _, set := range model.Of(p.Input).Sets {
			if set.NotAllowed {
				p.Report(rule.Finding{
					At: rule.At(set.Object, "spec.parentRef"), Message: fmt.Sprintf("%s allows no ListenerSet of namespace %s", set.Parent, set.GetNamespace()),
					Why: with("its listeners are ignored", gatewayv1.ListenerSetReasonNotAllowed), Fix: "widen the Gateway's allowedListeners.namespaces",
					Related: related(rule.At(set.Gateway.Object, "spec.allowedListeners"), "that belongs here"),
				})
			}
		}
	},
}

func list[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items {
		if !slices.Contains(names, name(item)) {
			names = append(names, name(item))
		}
	}
	return strings.Join(names, ", ")
}
