package gateway

import (
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

var classMissing = rule.Rule{
	ID:       "gateway/class-missing",
	Severity: rule.Error,
	Doc: `A Gateway's class is not there, or its controller is not.

Without --complete, only a name that is close to that of another class is reported. GKE brings classes of its own.`,
	Run: func(p *rule.Pass) {
		topology := model.Of(p.Input)
		unseen := cluster.Unseen(p.Input, "cert-manager")
		for _, g := range topology.Gateways {
			name := string(g.Spec.GatewayClassName)
			finding := rule.Finding{At: rule.At(g.Object, "spec.gatewayClassName"), Message: fmt.Sprintf("the class %s is not in the input", name), Why: "the Gateway stays pending"}
			meant, near := nearest.Word(name, tree.Keys(topology.Classes))
			// Files often hold a class such as "cilium-internal" beside one that a product makes unseen.
			if !near && len(g.Origin.Blocks) > 0 && !slices.Contains([]string{"istio", "cilium", "traefik"}, name) {
				meant, near = nearest.Longer(name, tree.Keys(topology.Classes))
			}
			switch {
			case name == "" || model.IsVariable(name) || strings.HasPrefix(name, "gke-"):
				continue
			case g.Class == nil && near:
				finding.Fix, finding.Severity = didYouMean(meant), ifMistyped(p)
			case !p.Complete():
				continue
			case g.Class == nil:
				finding.Fix = "add the GatewayClass, and its controller"
			case isAccepted(g.Class.Object):
				continue
			case g.Implementation != "" && len(g.Implementation.Installs(p.Input)) == 0 && !network.Runs(p.Input, "envoy-gateway", "istiod", "cilium", "traefik", "controller"):
				finding.Message, finding.Fix = fmt.Sprintf("nothing installs the controller for %s", g.Implementation), "install it"
			default:
				continue
			}
			if unseen != "" && (g.Class != nil || !near) {
				p.Lacks(unseen)
				continue
			}
			p.Report(finding)
		}
	},
}

// isAccepted reports whether a controller has taken a class, whatever that controller is called.
func isAccepted(class corbel.Object) bool {
	return class.Unstructured != nil && slices.ContainsFunc(tree.As[[]any](class.Object, "status", "conditions"), func(condition any) bool {
		return tree.As[string](condition, "type") == "Accepted" && tree.As[string](condition, "status") == "True"
	})
}

var noLoadBalancer = rule.Rule{
	ID:       "gateway/no-load-balancer",
	Severity: rule.Error,
	Doc: `A Gateway's proxies get a Service of type LoadBalancer, and nothing gives it an address.

It is an error with --complete. Otherwise it is a warning, on a distribution with no provider of its own. A Cluster's blocks are passed over, as Render has seen to it.`,
	Run: func(p *rule.Pass) {
		made := cluster.Of(p.Input).Distribution
		bare := slices.Contains([]corbel.Distribution{corbel.Kubeadm, corbel.Talos, corbel.RKE2}, made)
		provided := len(p.Objects(cilium.LBIPPool)) > 0 || network.OtherBalancers(p.Input) || network.OnCloud(p.Input) ||
			len(model.ALB.Installs(p.Input)) > 0 || made == corbel.K3s || made == corbel.Kind // kind's provider runs outside the cluster.
		for _, g := range model.Of(p.Input).Gateways {
			addressed := len(tree.As[[]any](g.Object.Object, "status", "addresses")) > 0
			if kind := g.ServiceType(p.Input); kind.Is("LoadBalancer") && !provided && !addressed && (bare || p.Complete()) && len(g.Origin.Blocks) == 0 {
				p.Report(rule.Finding{
					Severity: ifAbsent(p, g.Object), At: rule.At(g.Object, "spec.gatewayClassName"), Message: "nothing gives the Gateway's load balancer an address",
					Why: "it is never programmed", Fix: "add a provider, such as a CiliumLoadBalancerIPPool or MetalLB, or change the type of its Service",
				})
			}
		}
	},
}

var unsupportedFeature = rule.Rule{
	ID:       "gateway/unsupported-feature",
	Severity: rule.Error,
	Doc: `An object uses a feature that its Gateway's implementation lacks, or a policy, filter or backend of another implementation.

This goes by Envoy Gateway 1.9, Istio 1.31, Cilium 1.20, Traefik 3.7, the Load Balancer Controller 3.5 and VPC Lattice's 2.1. Where the lack is not confirmed, or the input may have a later version, it is a warning.`,
	Run: func(p *rule.Pass) {
		topology, backends := model.Of(p.Input), map[corbel.Ref][]*model.Gateway{}
		for _, g := range topology.Gateways {
			reportUnsupported(p, g.Object, model.Uses(g.Object), g)
			for _, l := range g.Listeners {
				if l.Protocol == gatewayv1.TLSProtocolType && !l.Passthrough() {
					reportUnsupported(p, l.Owner.Object, []model.Use{{Feature: &terminatedTLS, Path: l.Path + ".tls"}}, g)
				}
			}
		}
		for _, set := range topology.Sets {
			reportUnsupported(p, set.Object, model.Uses(set.Object), set.Gateway)
		}
		for _, route := range topology.Routes {
			gateways := route.Names()
			if !slices.ContainsFunc(gateways, func(g *model.Gateway) bool { return g.Implementation != "" }) {
				continue
			}
			uses := model.Uses(route.Object)
			for _, r := range route.Rules {
				for _, b := range r.Backends(p.Input) {
					backends[b.To] = append(backends[b.To], gateways...)
				}
				for _, m := range r.Conditions {
					if len(m.Headers) > 5 {
						uses = append(uses, model.Use{Feature: &manyHeaders, Path: m.At + ".headers"})
					}
				}
			}
			reportUnsupported(p, route.Object, uses, gateways...)
			reportForeignReferences(p, route)
		}
		for _, target := range model.PoliciesOf(p.Input).All {
			if strings.HasPrefix(target.Policy.Ref().Group, "gateway.networking.") {
				reportUnsupported(p, target.Policy, model.Uses(target.Policy), backends[target.To]...)
			}
			reportForeignPolicy(p, target)
		}
	},
}

var (
	terminatedTLS = model.Feature{Name: "terminating TLS for a TLSRoute", Lacking: []model.Implementation{model.Cilium, model.Lattice}}
	manyHeaders   = model.Feature{Name: "more than five headers in a match", Lacking: []model.Implementation{model.Lattice}}
)

func reportUnsupported(p *rule.Pass, object corbel.Object, uses []model.Use, gateways ...*model.Gateway) {
	seen := map[model.Implementation]bool{}
	for _, g := range gateways {
		if g == nil || g.Class == nil || !once(seen, g.Implementation) {
			continue
		}
		later := slices.ContainsFunc(g.Implementation.Installs(p.Input), func(i chart.Install) bool {
			minors := catalog.Minors(i.Known)
			return i.Keys == nil && version.AtLeast(i.Version, minors[len(minors)-1])
		})
		for _, use := range uses {
			finding := rule.Finding{
				At: rule.At(object, use.Path), Message: fmt.Sprintf("%s does not support %s", g.Implementation, use.Name),
				Why: "it refuses or ignores this", Fix: "remove it, or use the implementation's own policy", Related: related(g.Class.At, "the class is here"),
			}
			if slices.Contains(use.Doubtful, g.Implementation) || later {
				finding.Severity = rule.Warning
			}
			if slices.Contains(slices.Concat(use.Lacking, use.Doubtful), g.Implementation) {
				p.Report(finding)
			}
		}
	}
}
