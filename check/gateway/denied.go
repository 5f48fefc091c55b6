package gateway

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var backendDenied = rule.Rule{
	ID:       "gateway/backend-denied",
	Severity: rule.Error,
	Doc: `A policy closes a route's backend to its Gateway's proxies.

For Istio's Gateways the call is followed as "corbel explain reach" does. For those of Envoy Gateway and Traefik, only the ingress of a backend in no mesh is judged. Another policy may allow the call, so without --complete it is a warning. So is a vCluster that imports a Gateway and admits it on no port.`,
	Run: func(p *rule.Pass) {
		type call struct {
			from *model.Gateway
			to   corbel.Ref
			port int32
		}
		seen := map[call]bool{}
		eachRule(p, func(route *model.Route, r *model.Rule) {
			for _, b := range r.Backends(p.Input) {
				for _, g := range route.Gateways() {
					if b.Service != nil && b.Weight > 0 && route.Kind != "UDPRoute" && b.Fault(p.Input, g.Implementation) == "" && once(seen, call{g, b.To, b.Port}) {
						reportDenied(p, g, b, rule.At(route.Object, b.Path))
					}
				}
			}
		})
		for _, tenant := range vcluster.Of(p.Input) {
			reportClosedTenant(p, tenant)
		}
	},
}

// reportDenied needs all the Service's workloads to be closed, as one may be closed on purpose.
func reportDenied(p *rule.Pass, g *model.Gateway, b model.Backend, at rule.Location) {
	port, _ := b.Service.Port(b.Port, corev1.ProtocolTCP)
	from, known := proxiesOf(p.Input, g)
	if !known || len(b.Service.Backends) == 0 {
		return
	}
	var denial reach.Step
	for _, w := range b.Service.Backends {
		var denied bool
		if denial, denied = denialOf(p.Input, from, w, service.Target(port, w)); !denied {
			return
		}
	}
	finding := rule.Finding{
		Severity: ifMistyped(p), At: at, Message: fmt.Sprintf("%s cannot reach %s: %s", g.Ref(), b.To, denial.Why),
		Why: "the route's requests fail at " + denial.Hop, Fix: "allow the Gateway's proxies in that policy, or in another",
	}
	if denial.At != (rule.Location{}) {
		finding.Related = related(denial.At, "this denies them")
	}
	p.Report(finding)
}

// proxiesOf returns a Gateway's pods: all about Istio's, and of others only the namespace.
func proxiesOf(in *rule.Input, g *model.Gateway) (pods netpol.Endpoint, known bool) {
	parameters, known := g.Parameters(in)
	mentions := func(text string) bool {
		return slices.ContainsFunc(parameters, func(o corbel.Object) bool { return strings.Contains(tree.Format(o.Object), text) })
	}
	if !known || mentions("hostNetwork") || g.GetNamespace() == "" {
		return pods, false
	}
	switch installs := g.Implementation.Installs(in); g.Implementation {
	case model.Istio:
		// With a host name for an address, the proxies are somebody's own.
		manual := slices.ContainsFunc(g.Spec.Addresses, func(a gatewayv1.GatewaySpecAddress) bool { return a.Type != nil && *a.Type != gatewayv1.IPAddressType })
		if w := mesh.WorkloadsOf(in).ByGateway[g.Ref()]; w != nil && !manual && !mentions("labels") && !mentions("serviceAccountName") {
			return netpol.PodOf(w), true
		}
	case model.Envoy, model.Traefik:
		if len(installs) == 1 && installs[0].Written("hostNetwork").Off() && installs[0].Written("namespaceOverride").Off() &&
			installs[0].Written("config.envoyGateway.provider.kubernetes.deploy.type").Off() && installs[0].Namespace != "" {
			return netpol.Anonymous(in, installs[0].Namespace, nil), true
		}
	}
	return pods, false
}

func denialOf(in *rule.Input, from netpol.Endpoint, to *workload.Workload, port int32) (reach.Step, bool) {
	switch {
	case port == 0:
	case from.Workload != nil:
		declared := slices.ContainsFunc(in.Flows(), func(f corbel.Flow) bool {
			return f.From == mesh.NameOf(from.Workload) && f.To == mesh.NameOf(to) && f.Port == port
		})
		if !declared { // mesh/flow-cut judges that.
			return reach.Follow(in, reach.Call{From: from.Workload, To: to, Port: port}).Denial()
		}
	case mesh.MemberOf(in, to) == mesh.Member{}:
		return reach.Ingress(in, from, to, port).Denial()
	}
	return reach.Step{}, false
}

// reportClosedTenant stands in for a tenant's routes, which are made later, on ports that are not known.
func reportClosedTenant(p *rule.Pass, t vcluster.Tenant) {
	if !t.Placed() || !t.PrivateNodes().Off() || !t.Written("sync.toHost.networkPolicies.enabled").Off() || !network.MayEnforce(p.Input) {
		return
	}
	policies, pods := netpol.Of(p.Input), netpol.Anonymous(p.Input, t.Namespace, map[string]string{vcluster.ManagedBy: t.Name})
	for _, g := range model.Of(p.Input).Gateways {
		at, imported := t.Imports(g.GetNamespace(), g.GetName())
		if !imported {
			continue
		}
		from, known := proxiesOf(p.Input, g)
		if !known || slices.ContainsFunc(policies.Selecting(pods), func(s netpol.Selection) bool {
			return slices.ContainsFunc(s.Rules[netpol.Ingress], func(r *netpol.Rule) bool { return r.Action != netpol.Deny && policies.Names(r, from) != match.No })
		}) {
			continue
		}
		// No rule admits them, so one port stands for all.
		if side := policies.Side(netpol.Ingress, netpol.Flow{From: from, To: pods, Protocol: corev1.ProtocolTCP, Port: 80}); side.Allowed == match.No {
			p.Report(rule.Finding{
				Severity: rule.Warning, At: at, Message: fmt.Sprintf("tenant %s imports %s, and its pods admit that Gateway's proxies on no port", t.Name, g.Ref()),
				Why: "the requests of all its routes fail", Fix: "allow ingress from the proxies to the tenant's pods",
			})
		}
	}
}
