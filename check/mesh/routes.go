package mesh

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A serviceRoute is a route together with a parent that is a Service.
type serviceRoute struct {
	*gateway.Route
	*gateway.Attachment
}

func (r serviceRoute) at() rule.Location { return rule.At(r.Object, r.Path) }

func (r serviceRoute) isConsumer() bool {
	return r.GetNamespace() != "" && r.To.Namespace != r.GetNamespace()
}

func serviceRoutes(in *rule.Input) (routes []serviceRoute) {
	for _, route := range gateway.Of(in).Routes {
		for _, parent := range route.Parents {
			if ref := parent.To; ref.Kind == gvk.Service.Kind && (ref.Group == "" || ref.Group == "core") { // Linkerd takes either.
				attached := *parent
				attached.To.Group = ""
				routes = append(routes, serviceRoute{route, &attached})
			}
		}
	}
	return routes
}

var routeParent = rule.Rule{
	ID:       "mesh/route-parent",
	Severity: rule.Error,
	Doc: `A route's parent is meant to be a Service, and is none that a mesh can take it for.

A parent with no group is in Gateway API's own. The Service must have a cluster IP and the port. gateway/mesh-route-ineffective reports a headless one, and a cluster with no mesh.`,
	Run: func(p *rule.Pass) {
		report := func(at rule.Location, message, fix string) {
			p.Report(rule.Finding{At: at, Message: message, Why: "the route is not attached", Fix: fix})
		}
		for _, route := range gateway.Of(p.Input).Routes {
			for _, parent := range route.Parents {
				if parent.To.Kind == gvk.Service.Kind && parent.To.Group == gvk.GatewayGroup {
					report(rule.At(route.Object, parent.Path), "the parent is a Service of the group "+gvk.GatewayGroup, `add group: ""`)
				}
			}
		}
		for _, r := range serviceRoutes(p.Input) {
			switch s := model.ServiceOf(p.Input, r.To); {
			case s == nil && p.Complete() && !match.IsVariable(r.To.String()) && !gateway.MayBeMade(p.Input, r.To.Namespace):
				report(r.at(), fmt.Sprintf("%s does not exist", r.To), "add it, or correct its name")
			case s == nil:
			case s.Spec.Type == corev1.ServiceTypeExternalName:
				report(r.at(), fmt.Sprintf("%s is an ExternalName, with no cluster IP", r.To), "give it one, as a mesh.ShadowService has")
			case r.Port != nil && !slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *r.Port }):
				report(r.at(), fmt.Sprintf("%s has no port %d", r.To, *r.Port), "name one of the Service's own ports, not its pods'")
			}
		}
	},
}

var routeUnsupported = rule.Rule{
	ID:       "mesh/route-unsupported",
	Severity: rule.Error,
	Doc: `A route on a Service asks for what its mesh does not do.

Istio's ambient mode and Cilium follow no route from the callers' namespace. Cilium also needs a ReferenceGrant for a backend in another namespace.`,
	Run: func(p *rule.Pass) {
		_, hasProxies := model.ControlPlane(p.Input)
		byCilium := !hasProxies && slices.ContainsFunc(cilium.Of(p.Input), func(c cilium.Install) bool { return c.OptIn("gatewayAPI.enabled").On() })
		for _, r := range serviceRoutes(p.Input) {
			callers := model.NamespaceProxy(p.Input, r.GetNamespace())
			onlyCilium := byCilium && callers.Proxy == ""
			if r.isConsumer() && (onlyCilium || callers.Proxy == model.Ambient) {
				p.Report(rule.Finding{
					At: r.at(), Message: fmt.Sprintf("the route is in another namespace than %s, and the mesh of its callers follows no such route", r.To),
					Why: "it has no effect", Fix: "move it to the Service's namespace, where it steers every caller",
				})
				continue
			}
			for _, each := range r.Rules {
				for _, b := range each.Backends(p.Input) {
					if onlyCilium && gateway.Refused(p.Input, r.Ref(), b.To) {
						p.Report(rule.Finding{
							At: rule.At(r.Object, b.Path), Message: fmt.Sprintf("Cilium needs a ReferenceGrant for %s", b.To),
							Why: "its share of the requests gets 500", Fix: "add one in namespace " + b.To.Namespace,
						})
					}
				}
			}
		}
	},
}

var routeNotChained = rule.Rule{
	ID:       "mesh/route-not-chained",
	Severity: rule.Warning,
	Doc: `A Gateway's backend has a route of its own, and istio.io/ingress-use-waypoint does not make the Gateway follow it.

The label works only for Istio's Gateways, and for a Service that has a waypoint. gateway/mesh-route-ineffective reports a backend with no such label.`,
	Run: func(p *rule.Pass) {
		steered := map[corbel.Ref]serviceRoute{}
		for _, r := range serviceRoutes(p.Input) {
			if !r.isConsumer() && len(r.Gateways()) == 0 {
				steered[r.To] = r
			}
		}
		for _, route := range gateway.Of(p.Input).Routes {
			for _, r := range route.Rules {
				for _, b := range r.Backends(p.Input) {
					own, has := steered[b.To]
					if !has || len(route.Gateways()) == 0 || !model.IngressUsesWaypoint(p.Input, b.To.Namespace, b.Service) {
						continue
					}
					if _, viaWaypoint := model.ServiceWaypoint(p.Input, b.To.Namespace, b.Service); !viaWaypoint || !behindIstio(route) {
						p.Report(rule.Finding{
							At: rule.At(route.Object, b.Path), Message: fmt.Sprintf("the Gateway's requests to %s skip that Service's own route", b.To),
							Why: "routes do not chain, unless one of Istio's Gateways calls through a waypoint", Fix: "put the same rules in this route",
							Related: see(own.at(), "this route is skipped"),
						})
					}
				}
			}
		}
	},
}

var routeNoDefault = rule.Rule{
	ID:       "mesh/route-no-default",
	Severity: rule.Warning,
	Doc: `The routes on a Service match only some of its requests.

A route replaces the Service's own delivery, so the rest do not fall back on its pods.`,
	Run: func(p *rule.Pass) {
		type scope struct {
			service corbel.Ref
			callers string
		}
		routes, settled := serviceRoutes(p.Input), map[scope]bool{}
		for _, r := range routes {
			if r.Kind != gvk.HTTPRoute.Kind || model.MatchesAll(r.Object) {
				settled[scope{r.To, r.GetNamespace()}] = true
			}
		}
		for _, r := range routes {
			if key := (scope{r.To, r.GetNamespace()}); !settled[key] {
				settled[key] = true
				p.Report(rule.Finding{
					At: rule.At(r.Object, "spec.rules"), Message: fmt.Sprintf("no rule for %s matches every request", r.To),
					Why: "the others get 404", Fix: "add a rule with no matches that leads to the Service itself",
				})
			}
		}
	},
}

var routeOverlap = rule.Rule{
	ID:       "mesh/route-overlap",
	Severity: rule.Warning,
	Doc: `Two objects steer the mesh's requests for one host.

Istio merges VirtualServices only at a gateway, and does not merge one with a route. Linkerd follows a ServiceProfile in place of routes and of retry annotations.`,
	Run: func(p *rule.Pass) {
		report := func(at, other rule.Location, host string) {
			p.Report(rule.Finding{
				At: at, Message: fmt.Sprintf("%s %s steers the requests for %s too", other.Kind, other.Name, shortHost(host)),
				Why: "one of the two is ignored", Fix: "keep all the host's rules in one object", Related: see(other, "the other is here"),
			})
		}
		byRoute, byIstio := map[string]rule.Location{}, map[string][]node{}
		for _, r := range slices.Backward(serviceRoutes(p.Input)) {
			if !r.isConsumer() {
				byRoute[model.Host(r.To.Name, r.To.Namespace)] = r.at()
			}
		}
		for _, object := range p.Objects(model.VirtualService) {
			for _, written := range specOf(object).items("hosts") {
				host := model.Host(fmt.Sprint(written.value), object.GetNamespace())
				// Routes for TCP and TLS are gathered from all of a host's VirtualServices.
				if !model.ForMesh(object) || match.IsVariable(host) || len(specOf(object).items("http")) == 0 {
					continue
				}
				// One for a single namespace overrides a wider one there, on purpose.
				sameReach := func(other node) bool {
					return other.object.Ref() != object.Ref() && reachOf(p.Input, other.object) == reachOf(p.Input, object)
				}
				if i := slices.IndexFunc(byIstio[host], sameReach); i >= 0 {
					report(written.at(""), byIstio[host][i].at(""), host)
				} else if route, has := byRoute[host]; has {
					report(written.at(""), route, host)
				}
				byIstio[host] = append(byIstio[host], written)
			}
		}
		for _, profile := range p.Objects(schema.GroupKind{Group: "linkerd.io", Kind: "ServiceProfile"}) {
			host := model.Host(profile.GetName(), profile.GetNamespace())
			ref, _ := model.ServiceRef(host)
			if route, has := byRoute[host]; has {
				report(route, rule.At(profile, ""), host)
			} else if s := model.ServiceOf(p.Input, ref); s != nil && s.Object.GetAnnotations()["retry.linkerd.io/http"] != "" {
				report(rule.At(s.Object, "metadata.annotations[retry.linkerd.io/http]"), rule.At(profile, ""), host)
			}
		}
	},
}

// reachOf sums up the namespaces that a VirtualService is exported to.
func reachOf(in *rule.Input, object corbel.Object) string {
	to := tree.Texts(object.Object, "spec", "exportTo")
	if c, installed := model.IstioOf(in); installed && len(to) == 0 {
		to = tree.Texts(c.Istiod.Value("meshConfig.defaultVirtualServiceExportTo").Value)
	}
	if i := slices.Index(to, "."); i >= 0 {
		to[i] = object.GetNamespace()
	}
	if slices.Contains(to, "*") {
		return "[]"
	}
	return fmt.Sprint(slices.Sorted(slices.Values(to)))
}

var gatewayAPICRDs = rule.Rule{
	ID:       "mesh/gateway-api-crds",
	Severity: rule.Error,
	Doc: `The mesh needs Gateway API's CRDs, and they are missing or too old.

Istio 1.31 reads each kind at v1: GRPCRoute from Gateway API 1.1, BackendTLSPolicy from 1.4, TLSRoute from 1.5 and TCPRoute from 1.6. Missing CRDs are reported only with --complete.`,
	Run: func(p *rule.Pass) {
		var used []corbel.Object
		for _, g := range gateway.Of(p.Input).Gateways {
			if g.Spec.GatewayClassName == meshkeys.WaypointClass {
				used = append(used, g.Object)
			}
		}
		for _, r := range serviceRoutes(p.Input) {
			used = append(used, r.Object)
		}
		api := gateway.APIOf(p.Input)
		if api == nil && p.Complete() && len(used) > 0 && len(p.Objects(gvk.CRD)) == 0 && len(cilium.Of(p.Input))+len(gateway.Envoy.Installs(p.Input)) == 0 {
			p.Report(rule.Finding{At: rule.At(used[0], "kind"), Message: "nothing installs Gateway API's CRDs", Why: "the API server refuses the object", Fix: "install them before the mesh"})
		}
		c, installed := model.IstioOf(p.Input)
		if api == nil || !installed || !version.AtLeast(c.Istiod.Version, "1.31") {
			return
		}
		for _, route := range gateway.Of(p.Input).Routes {
			if behindIstio(route) {
				used = append(used, route.Object)
			}
		}
		reported := map[string]bool{}
		for _, object := range append(used, p.Objects(schema.GroupKind{Group: gvk.GatewayGroup, Kind: "BackendTLSPolicy"})...) {
			// gateway/crd-version-not-served has one whose own version is not served.
			if kind := object.GetKind(); api.Lacks(kind, "v1") && !api.Lacks(kind, object.GroupVersionKind().Version) && !reported[kind] {
				reported[kind] = true
				p.Report(rule.Finding{
					At: rule.At(object, "apiVersion"), Message: fmt.Sprintf("Istio reads %s at v1, which Gateway API %s does not serve", kind, api.Version),
					Why: "the object is ignored", Fix: "upgrade the CRDs", Related: see(api.At, "they are installed here"),
				})
			}
		}
	},
}
