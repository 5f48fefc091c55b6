package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var lbcLayers = rule.Rule{
	ID:       "gateway/lbc-mixed-layers",
	Severity: rule.Error,
	Doc: `An ALB has a TLS, TCP or UDP route, or an NLB has an HTTP or gRPC one.

A Gateway is one load balancer, so the two layers need a Gateway each.`,
	Run: func(p *rule.Pass) {
		eachParent(p, func(route *model.Route, a *model.Attachment) {
			if a.Owner == nil || a.Owner.Gateway == nil {
				return
			}
			if by := a.Owner.Gateway.Implementation; by == model.ALB && !route.IsHTTP() || by == model.NLB && route.IsHTTP() {
				p.Report(rule.Finding{
					At: rule.At(route.Object, a.Path), Message: fmt.Sprintf("%s is %s, which serves no %s", a.To, by, route.Kind),
					Why: "the route gets no traffic", Fix: "attach it to a Gateway of the other class", Related: related(a.Owner.Gateway.Class.At, "the class is here"),
				})
			}
		})
	},
}

var lbcCertificates = rule.Rule{
	ID:       "gateway/lbc-certificate-refs",
	Severity: rule.Warning,
	Doc: `A listener of an ALB or an NLB names a Secret, and no certificate of ACM.

The controller ignores certificateRefs, and looks in ACM for the host name.`,
	Run: func(p *rule.Pass) {
		for _, g := range model.Of(p.Input).Using(model.ALB, model.NLB) {
			parameters, known := g.Parameters(p.Input)
			for _, l := range g.Listeners {
				configured := slices.ContainsFunc(parameters, func(config corbel.Object) bool {
					return slices.ContainsFunc(tree.As[[]any](config.Object, "spec", "listenerConfigurations"), func(c any) bool {
						return tree.As[string](c, "protocolPort") == fmt.Sprintf("%s:%d", l.Protocol, l.Port) && tree.As[string](c, "defaultCertificate") != ""
					})
				})
				if known && !configured && l.TLS != nil && len(l.TLS.CertificateRefs) > 0 {
					p.Report(rule.Finding{
						At: l.At(".tls.certificateRefs"), Message: fmt.Sprintf("%s takes no certificate from a Secret", g.Implementation),
						Why: "it serves one only if ACM has one for the host name", Fix: "give an ARN as defaultCertificate in a LoadBalancerConfiguration",
					})
				}
			}
		}
	},
}

var lbcTargetType = rule.Rule{
	ID:       "gateway/lbc-target-type",
	Severity: rule.Error,
	Doc: `A load balancer's kind of target cannot reach a backend.

"instance", the default, needs a Service with node ports. "ip" needs pods with addresses of the VPC.`,
	Run: func(p *rule.Pass) {
		seen := map[corbel.Ref]bool{}
		overlay := slices.ContainsFunc(network.Pools(p.Input), func(pool network.Pool) bool { return pool.Of != "" }) &&
			!slices.ContainsFunc(network.CNIs(p.Input), func(cni network.CNI) bool { return cni.Name == network.AmazonVPC || cni.Confined })
		eachRule(p, func(route *model.Route, r *model.Rule) {
			if by := implementationOf(route); by != model.ALB && by != model.NLB {
				return
			}
			for _, b := range r.Backends(p.Input) {
				kind := targetType(p, route.Names()[0], b.To)
				finding := rule.Finding{At: rule.At(route.Object, b.Path), Why: "the target group has no working target", Related: related(kind.At, "the target type comes from here")}
				switch {
				case kind.Is("instance") && b.Service != nil && cmp.Or(b.Service.Spec.Type, corev1.ServiceTypeClusterIP) == corev1.ServiceTypeClusterIP:
					finding.Message, finding.Fix = fmt.Sprintf("the target type is instance, and %s has no node port", b.To), "use the target type ip, or a Service of type NodePort"
				case kind.Is("ip") && overlay:
					finding.Message, finding.Fix = "the target type is ip, and the VPC does not route the pods", "use the target type instance, with a Service of type NodePort"
				default:
					continue
				}
				if once(seen, b.To) {
					p.Report(finding)
				}
			}
		})
	},
}

// targetType is unknown where a route or a Gateway may have one of its own.
func targetType(p *rule.Pass, g *model.Gateway, service corbel.Ref) chart.Value {
	for _, config := range p.Objects(targetGroupConfiguration) {
		if config.GetNamespace() != service.Namespace || tree.As[string](config.Object, "spec", "targetReference", "name") != service.Name {
			continue
		}
		if len(tree.As[[]any](config.Object, "spec", "routeConfigurations")) > 0 {
			return chart.Value{}
		}
		if value := chart.Field(p.Input, config, "spec.defaultConfiguration.targetType"); value.Set {
			return value
		}
	}
	parameters, known := g.Parameters(p.Input)
	installs := g.Implementation.Installs(p.Input)
	if !known || len(installs) == 0 || slices.ContainsFunc(parameters, func(o corbel.Object) bool {
		return tree.As[tree.Map](o.Object, "spec", "defaultTargetGroupConfiguration") != nil
	}) {
		return chart.Value{}
	}
	return installs[0].Get("defaultTargetType")
}

var latticePrune = rule.Rule{
	ID:       "gateway/lattice-auth-prune",
	Severity: rule.Warning,
	Doc: `An IAMAuthPolicy has no guard against being pruned.

When it is deleted, the controller sets its target's auth type to NONE, and anyone may call. corbel's own apply retains it.`,
	Run: func(p *rule.Pass) {
		for _, policy := range p.Objects(schema.GroupKind{Group: "application-networking.k8s.aws", Kind: "IAMAuthPolicy"}) {
			marks := labels.Merge(policy.GetLabels(), policy.GetAnnotations())
			guarded := marks["kustomize.toolkit.fluxcd.io/prune"] == "disabled" || marks["helm.sh/resource-policy"] == "keep" ||
				strings.Contains(marks["argocd.argoproj.io/sync-options"], "Prune=")
			if !guarded && len(policy.Origin.Blocks) == 0 {
				p.Report(rule.Finding{
					At: rule.At(policy, "metadata"), Message: "the policy can be pruned", Why: "deleting it lets anyone call its target",
					Fix: "annotate it kustomize.toolkit.fluxcd.io/prune: disabled, or argocd.argoproj.io/sync-options: Prune=false",
				})
			}
		}
	},
}

var latticeNetwork = rule.Rule{
	ID:       "gateway/lattice-shared-network",
	Severity: rule.Warning,
	Doc: `Two Gateways of VPC Lattice have one name, which alone chooses the service network.

A Gateway's namespace plays no part in that.`,
	Run: func(p *rule.Pass) {
		first := map[string]*model.Gateway{}
		for _, g := range model.Of(p.Input).Using(model.Lattice) {
			if other := first[g.GetName()]; other != nil {
				p.Report(rule.Finding{
					At: rule.At(g.Object, "metadata.name"), Message: fmt.Sprintf("%s has this name too", other.Ref()),
					Why: "the two are one service network, with one auth policy", Fix: "rename one", Related: related(rule.At(other.Object, ""), "it is here"),
				})
			}
			first[g.GetName()] = cmp.Or(first[g.GetName()], g)
		}
	},
}
