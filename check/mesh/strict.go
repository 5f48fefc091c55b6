package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const enrolOrOpen = "enrol the caller, or let that port take plain text"

var strictUnmeshedCaller = rule.Rule{
	ID:       "mesh/strict-unmeshed-caller",
	Severity: rule.Error,
	Doc: `A port takes only the mesh's certificates, and something that has none calls it.

The callers that are known are declared flows, Gateways whose proxies are in no mesh, load balancers, and the API server's webhooks. A sidecar that a DestinationRule tells to use plain text counts too.`,
	Run: func(p *rule.Pass) {
		reportDenied(p, func(layer string) bool { return layer == reach.MutualTLS }, enrolOrOpen)
		for _, route := range gateway.Of(p.Input).Routes {
			if i := slices.IndexFunc(route.Gateways(), func(g *gateway.Gateway) bool { return isUnmeshed(p.Input, g) }); i >= 0 {
				for _, r := range route.Rules {
					for _, b := range r.Backends(p.Input) {
						reportPlainCaller(p, b.Service, b.Port, rule.At(route.Object, b.Path), route.Gateways()[i].Ref().String())
					}
				}
			}
		}
		for _, s := range service.Of(p.Input).All {
			for _, port := range s.Spec.Ports {
				if s.Spec.Type == corev1.ServiceTypeLoadBalancer && !joinsClusters(s) && reportPlainCaller(p, s, port.Port, rule.At(s.Object, "spec.type"), "the load balancer") {
					break
				}
			}
		}
		for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
			for _, object := range p.Objects(schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: kind}) {
				for path, webhook := range model.Items(object.Object, "", "webhooks") {
					to := tree.As[tree.Map](webhook, "clientConfig", "service")
					s := model.ServiceOf(p.Input, corbel.Ref{Namespace: tree.As[string](to, "namespace"), Name: tree.As[string](to, "name")})
					reportPlainCaller(p, s, int32(cmp.Or(tree.As[int64](to, "port"), 443)), rule.At(object, path+".clientConfig.service"), "the API server")
				}
			}
		}
	},
}

// joinsClusters reports whether a Service leads to a proxy's own port, for the proxies of other clusters.
func joinsClusters(s *service.Service) bool {
	return slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.TargetPort.StrVal == "linkerd-proxy" || slices.Contains([]int32{meshkeys.LinkerdInbound, meshkeys.HBONE, meshkeys.EastWest}, service.Target(port, nil))
	})
}

// isUnmeshed reports whether a Gateway's proxies are known to be in no mesh.
func isUnmeshed(in *rule.Input, g *gateway.Gateway) bool {
	if g.Implementation.OnAWS() || g.Implementation == gateway.Cilium {
		return true
	}
	installs := g.Implementation.Installs(in)
	if g.Implementation == gateway.Istio || len(installs) == 0 {
		return false
	}
	speaksOfMesh := func(node any) bool {
		text := tree.Format(node)
		return strings.Contains(text, "istio") || strings.Contains(text, "linkerd")
	}
	for _, proxy := range in.Objects(schema.GroupKind{Group: gateway.EnvoyGroup, Kind: "EnvoyProxy"}) {
		if speaksOfMesh(proxy.Object["spec"]) {
			return false
		}
	}
	install, namespace := installs[0], installs[0].Namespace
	if install.Written("config.envoyGateway.provider.kubernetes.deploy.type").Is("GatewayNamespace") {
		namespace = g.GetNamespace()
	}
	return model.NamespaceProxy(in, namespace) == model.Member{} && !in.Partial(install.Ref(), "") && !speaksOfMesh(install.Values) && !speaksOfMesh(g.Spec.Infrastructure)
}

func reportPlainCaller(p *rule.Pass, s *service.Service, number int32, at rule.Location, caller string) (reported bool) {
	if s == nil {
		return false
	}
	port, _ := s.Port(number, corev1.ProtocolTCP)
	for _, w := range s.Backends {
		if port.Port == 0 || model.MemberOf(p.Input, w).Proxy == "" {
			continue
		}
		for _, step := range reach.Follow(p.Input, reach.Call{To: w, Port: service.Target(port, w)}).Steps {
			if step.Layer == reach.MutualTLS && step.Allowed == match.No {
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("%s is in no mesh, and %s takes only the mesh's certificates", caller, w.Object.Ref()),
					Why: "its connections are reset, or answered with 403", Fix: enrolOrOpen, Related: see(step.At, "this asks for a certificate"),
				})
				return true
			}
		}
	}
	return false
}
