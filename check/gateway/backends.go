package gateway

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/service"
)

const fails = "its share of the traffic fails"

func implementationOf(route *model.Route) model.Implementation {
	for _, g := range route.Names() {
		return g.Implementation
	}
	return ""
}

var backendNotFound = rule.Rule{
	ID:       "gateway/backend-not-found",
	Severity: rule.Error,
	Doc: `A route's backend is a Service that is not there, or that lacks the port.

The port is the Service's own, not its pods'. Services often live elsewhere, so a missing one is an error only with --complete, and otherwise reported only beside other Services of its namespace.`,
	Run: func(p *rule.Pass) {
		eachRule(p, func(route *model.Route, r *model.Rule) {
			for _, b := range r.Backends(p.Input) {
				finding := rule.Finding{At: rule.At(route.Object, b.Path), Why: with(fails, gatewayv1.RouteReasonBackendNotFound)}
				switch {
				case model.Refused(p.Input, route.Ref(), b.To) && len(route.Names()) > 0:
					continue
				case b.LacksPort() && b.Service == nil:
					finding.Message, finding.Fix = fmt.Sprintf("the reference to %s has no port", b.To), "give one of the Service's ports"
				case b.LacksPort():
					finding.Message, finding.Why = fmt.Sprintf("%s has no port %d", b.To, b.Port), with(fails, b.Fault(p.Input, implementationOf(route)))
					finding.Fix = "use one of its own: " + list(b.Service.Spec.Ports, func(port corev1.ServicePort) string { return fmt.Sprint(port.Port) })
					finding.Related = related(rule.At(b.Service.Object, "spec.ports"), "they are here")
				case b.Absent(p.Input) && (p.Complete() || len(service.Of(p.Input).ByNamespace[b.To.Namespace]) > 0):
					finding.Message, finding.Fix, finding.Severity = fmt.Sprintf("%s is not in the input", b.To), "add it, or correct the name", ifAbsent(p, route.Object)
					if meant := slipOf(p.Input, b.To); meant != "" {
						finding.Fix, finding.Severity = didYouMean(meant), ifMistyped(p)
					}
				default:
					continue
				}
				p.Report(finding)
			}
		})
	},
}

var externalName = rule.Rule{
	ID:       "gateway/external-name-backend",
	Severity: rule.Error,
	Doc: `A backend is a Service of type ExternalName, which Envoy Gateway and Traefik refuse.

Knative makes such a backend for each DomainMapping.`,
	Run: func(p *rule.Pass) {
		refuses := func(by model.Implementation) bool { return by == model.Envoy || by == model.Traefik }
		eachRule(p, func(route *model.Route, r *model.Rule) {
			for _, b := range r.Backends(p.Input) {
				if by := implementationOf(route); b.IsExternalName() && refuses(by) {
					p.Report(rule.Finding{
						At: rule.At(route.Object, b.Path), Message: fmt.Sprintf("%s is of type ExternalName, which %s refuses", b.To, by),
						Why: with(fails, b.Fault(p.Input, by)), Fix: "route to the Service that it names, or with Envoy Gateway to a Backend with that FQDN",
						Related: related(rule.At(b.Service.Object, "spec.type"), "the type is here"),
					})
				}
			}
		})
		for _, entry := range model.KnativeOf(p.Input).External.Entries {
			for _, mapping := range p.Objects(model.DomainMapping) {
				if owner := model.Of(p.Input).Owner(entry.Gateway); owner != nil && refuses(owner.Gateway.Implementation) {
					p.Report(rule.Finding{
						At: rule.At(mapping, ""), Message: fmt.Sprintf("Knative maps a domain through an ExternalName, which %s refuses", owner.Gateway.Implementation),
						Why: "requests for the domain fail", Fix: "write a route of your own to the local Gateway's Service, which rewrites the host",
					})
				}
			}
		}
	},
}

var noEffectiveBackend = rule.Rule{
	ID:       "gateway/no-effective-backend",
	Severity: rule.Warning,
	Doc: `A rule has no backend with a weight, and no filter that answers in its place.

A redirect answers, and an extension filter may. A route on one of Linkerd's Servers only sorts requests for its policies.`,
	Run: func(p *rule.Pass) {
		eachRule(p, func(route *model.Route, r *model.Rule) {
			answers := r.Redirect() != nil || r.Has(gatewayv1.HTTPRouteFilterExtensionRef)
			sorts := slices.ContainsFunc(route.Parents, func(a *model.Attachment) bool { return a.To.Group == mesh.LinkerdGroup })
			if !answers && !sorts && !slices.ContainsFunc(r.Backends(p.Input), func(b model.Backend) bool { return b.Weight > 0 }) {
				p.Report(rule.Finding{
					At: rule.At(route.Object, r.Path), Message: "the rule sends its traffic nowhere", Why: "all that it matches fails", Fix: "add a backend whose weight is above zero",
				})
			}
		})
	},
}

var meshRoute = rule.Rule{
	ID:       "gateway/mesh-route-ineffective",
	Severity: rule.Warning,
	Doc: `A route's parent is a Service, and some of that Service's traffic passes the route by.

Only a mesh's clients follow such a route, and only by way of a cluster IP. Routes do not chain, so a Gateway's requests skip it. A missing mesh is reported only with --complete.`,
	Run: func(p *rule.Pass) {
		behindGateway := map[corbel.Ref]rule.Location{}
		eachRule(p, func(route *model.Route, r *model.Rule) {
			for _, b := range r.Backends(p.Input) {
				if len(route.Gateways()) > 0 {
					behindGateway[b.To] = rule.At(route.Object, b.Path)
				}
			}
		})
		_, hasMesh := mesh.ControlPlane(p.Input)
		eachParent(p, func(route *model.Route, a *model.Attachment) {
			finding, parent := rule.Finding{At: rule.At(route.Object, a.Path)}, model.ServiceOf(p.Input, a.To)
			switch at, isBackend := behindGateway[a.To]; {
			case a.To.GroupKind() != gvk.Service:
				return
			case parent != nil && parent.Spec.ClusterIP == corev1.ClusterIPNone:
				finding.Message, finding.Why, finding.Fix = fmt.Sprintf("%s is headless", a.To), "its clients call pods, and skip the route", "give it a cluster IP"
			case p.Complete() && !hasMesh && len(model.Cilium.Installs(p.Input)) == 0 && !network.Runs(p.Input, "cilium", "istiod", "linkerd", "kuma"):
				finding.Message, finding.Why, finding.Fix = "the cluster has no mesh", "nothing follows a route whose parent is a Service", "install one, or attach the route to a Gateway"
			case isBackend && a.To.Namespace == route.GetNamespace() && !slices.ContainsFunc(route.Parents, func(a *model.Attachment) bool { return a.Owner != nil }) &&
				!mesh.IngressUsesWaypoint(p.Input, a.To.Namespace, parent):
				finding.Message, finding.Why = fmt.Sprintf("%s is also a Gateway's backend", a.To), "the Gateway's requests skip this route"
				finding.Fix = "change the Gateway's route too, or in an ambient mesh label the Service istio.io/ingress-use-waypoint: \"true\""
				finding.Related = related(at, "that route is here")
			default:
				return
			}
			p.Report(finding)
		})
	},
}

var policyTargetMissing = rule.Rule{
	ID:       "gateway/policy-target-missing",
	Severity: rule.Warning,
	Doc: `A policy's target is not in the policy's namespace.

The policy then protects nothing. Without --complete it is reported only if the target's name is found in another namespace, or the target lacks the section. Knative's routes, which appear at run time, are passed over.`,
	Run: func(p *rule.Pass) {
		byName := map[corbel.Ref]corbel.Object{}
		for _, object := range p.All() {
			if ref := object.Ref(); ref.Group == gvk.GatewayGroup {
				ref.Namespace = ""
				byName[ref] = object
			}
		}
		knative := model.KnativeOf(p.Input).OnGatewayAPI || len(p.Objects(model.KnativeService)) > 0
		for _, target := range model.PoliciesOf(p.Input).All {
			finding := rule.Finding{At: rule.At(target.Policy, target.Path), Message: fmt.Sprintf("%s is not in the input", target.To), Why: "the policy holds for nothing"}
			_, found := p.Object(target.To)
			twin, hasTwin := byName[corbel.Ref{Group: target.To.Group, Kind: target.To.Kind, Name: target.To.Name}]
			named := func(r *model.Rule) bool { return r.Name != nil && string(*r.Name) == target.Section }
			switch owner, route := model.Of(p.Input).Owner(target.To), model.Of(p.Input).Route(target.To); {
			case model.IsVariable(target.Section):
				continue
			case route != nil && target.Section != "" && !slices.ContainsFunc(route.Rules, named):
				finding.Message, finding.Fix = fmt.Sprintf("%s has no rule named %s", target.To, target.Section), "give one of its rules that name"
			case owner != nil && target.Section != "" && !slices.ContainsFunc(owner.Own, func(l *model.Listener) bool { return string(l.Name) == target.Section }):
				finding.Message = fmt.Sprintf("%s has no listener %s", target.To, target.Section)
				finding.Fix = "use one of " + list(owner.Own, func(l *model.Listener) string { return string(l.Name) })
			case found, target.To.Namespace == "", hasTwin && twin.GetNamespace() == "", model.IsVariable(target.To.Name), knative && target.To.Kind == gvk.HTTPRoute.Kind && !hasTwin:
				continue
			case hasTwin:
				finding.Fix, finding.Related = "move the policy to namespace "+twin.GetNamespace(), related(rule.At(twin, ""), "this one has the name")
			case p.Complete() && !model.MayBeMade(p.Input, target.To.Namespace):
				finding.Fix = "add it, or correct the name"
			default:
				continue
			}
			p.Report(finding)
		}
	},
}
