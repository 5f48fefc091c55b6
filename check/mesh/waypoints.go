package mesh

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

var l7WithoutWaypoint = rule.Rule{
	ID:       "mesh/l7-without-waypoint",
	Severity: rule.Error,
	Doc: `A policy or a route is for a Service of an ambient namespace, and that Service has no waypoint.

Only a waypoint follows them there. If the Service is not in the input, it may name a waypoint itself; it is then a warning, given only if its namespace has none at all, and no chart or operator that may make one.`,
	Run: func(p *rule.Pass) {
		for _, object := range slices.Concat(p.Objects(model.AuthorizationPolicy), p.Objects(model.RequestAuthentication), p.Objects(model.Telemetry)) {
			for _, target := range model.SubjectOf(object).Targets {
				reportNoWaypoint(p, rule.At(object, target.Path), target.Ref, "the policy is not enforced")
			}
		}
		const ignored = "ambient callers skip the route"
		for _, r := range serviceRoutes(p.Input) {
			if !r.isConsumer() {
				reportNoWaypoint(p, r.at(), r.To, ignored)
			}
		}
		for _, object := range p.Objects(model.VirtualService) {
			for path, host := range model.Items(object.Object, "", "spec.hosts") {
				if ref, isService := model.ServiceRef(model.Host(fmt.Sprint(host), object.GetNamespace())); isService && model.ForMesh(object) {
					reportNoWaypoint(p, rule.At(object, path), ref, ignored)
				}
			}
		}
	},
}

func reportNoWaypoint(p *rule.Pass, at rule.Location, to corbel.Ref, why string) {
	enrolled, s := model.NamespaceProxy(p.Input, to.Namespace), model.ServiceOf(p.Input, to)
	// A label that names a waypoint which will not serve is for mesh/waypoint-ref.
	if use, _ := model.ServiceWaypoint(p.Input, to.Namespace, s); to.GroupKind() != gvk.Service || enrolled.Proxy != model.Ambient || use.Waypoint.Name != "" {
		return
	}
	finding := rule.Finding{
		At: at, Message: fmt.Sprintf("%s has no waypoint", to), Why: why,
		Fix: fmt.Sprintf("add one, and name it in the label %s of the Service or its namespace", meshkeys.UseWaypoint), Related: see(enrolled.At, "it is in ambient mode"),
	}
	if s == nil {
		finding.Severity = ifAbsent(p)
	}
	isWaypoint := func(m model.Member) bool { return m.Proxy == model.Waypoint }
	if s == nil && (gateway.MayBeMade(p.Input, to.Namespace) || slices.ContainsFunc(members(p.Input, to.Namespace), isWaypoint)) {
		return
	}
	// A Service whose pods have sidecars is not an ambient one.
	if s == nil || len(s.Backends) == 0 || slices.ContainsFunc(s.Backends, func(w *workload.Workload) bool { return model.InIstio(p.Input, w).Proxy != model.Sidecar }) {
		p.Report(finding)
	}
}

var l7OnZtunnel = rule.Rule{
	ID:       "mesh/l7-on-ztunnel",
	Severity: rule.Error,
	Doc: `An AuthorizationPolicy for ambient pods has a condition on HTTP, which their ztunnel cannot judge.

A rule that allows then matches nothing. One that denies loses the condition, and so denies more.`,
	Run: func(p *rule.Pass) {
		for _, a := range model.Authorizations(p.Input) {
			enrolled, covers := coversAmbient(p.Input, a.Subject)
			for _, r := range a.Rules {
				conditions := r.Conditions()
				if i := slices.IndexFunc(conditions, model.Condition.NeedsEnvoy); covers && i >= 0 && a.Action != model.Custom {
					p.Report(rule.Finding{
						At: rule.At(a.Object, conditions[i].Path), Message: fmt.Sprintf("ztunnel cannot judge %s", conditions[i].Key),
						Why: map[string]string{model.Allow: "the rule allows nothing", model.Deny: "the rule denies without that condition"}[a.Action],
						Fix: "attach the policy with targetRefs to a Service that has a waypoint", Related: see(enrolled, "its pods are in ambient mode"),
					})
				}
			}
		}
	},
}

func coversAmbient(in *rule.Input, subject model.Subject) (rule.Location, bool) {
	for _, w := range subject.Selected(in) {
		if m := model.MemberOf(in, w); m.Proxy == model.Ambient {
			return m.At, true
		}
	}
	namespace := subject.Object.GetNamespace()
	m := model.NamespaceProxy(in, namespace)
	return m.At, m.Proxy == model.Ambient && subject.Labels == nil && len(subject.Targets) == 0 && !model.OnlyGateways(in, namespace)
}

var waypointRef = rule.Rule{
	ID:       "mesh/waypoint-ref",
	Severity: rule.Error,
	Doc: `A label names a waypoint that does not exist, is for other traffic, or does not admit the namespace.

Calls then pass it by, with none of its policies. A waypoint that is merely absent is a warning, unless the input is complete, and nothing where a chart may make it.`,
	Run: func(p *rule.Pass) {
		for _, object := range p.Objects(gvk.Namespace) {
			reportUse(p, object.GetLabels(), object.GetName(), model.AtLabel(object, meshkeys.UseWaypoint), model.ForServices, model.ForPods)
		}
		for _, object := range slices.Concat(p.Objects(gvk.Service), p.Objects(model.ServiceEntry)) {
			reportUse(p, object.GetLabels(), object.GetNamespace(), model.AtLabel(object, meshkeys.UseWaypoint), model.ForServices)
		}
		for _, w := range workload.All(p.Input) {
			reportUse(p, w.Pod.Labels, w.Namespace.Name, model.AtPod(w, "labels", meshkeys.UseWaypoint), model.ForPods)
		}
	},
}

func reportUse(p *rule.Pass, labels map[string]string, namespace string, at rule.Location, traffic ...string) {
	use, _ := model.UseIn(p.Input, labels, namespace, at)
	finding := rule.Finding{At: at, Why: "calls pass the waypoint by, with none of its routes and policies"}
	// Another class than Istio's own may be a waypoint too.
	_, exists := p.Object(use.Waypoint)
	switch {
	case use.Waypoint.Name == "" || match.IsVariable(use.Waypoint.String()) || use.Pods == nil && exists:
		return
	case use.Pods == nil && gateway.Describes(p.Input, use.Waypoint.Namespace) && !model.HasOtherChart(p.Input, use.Waypoint.Namespace):
		finding.Severity, finding.Message, finding.Fix = ifAbsent(p), fmt.Sprintf("%s does not exist", use.Waypoint), "add the waypoint, or correct its name"
	case use.Pods == nil:
		return
	case model.InIstio(p.Input, use.Pods).Proxy != model.Waypoint:
		finding.Message, finding.Fix = fmt.Sprintf("%s is no waypoint", use.Waypoint), "give it the class "+meshkeys.WaypointClass
	case !slices.ContainsFunc(traffic, use.Takes):
		finding.Message, finding.Fix = fmt.Sprintf("%s is not for traffic of the kind %s", use.Waypoint, traffic[0]), fmt.Sprintf("set its label %s to %s or all", meshkeys.WaypointFor, traffic[0])
	case !use.Admits(workload.NamespaceOf(p.Input, namespace)):
		finding.Message, finding.Fix = fmt.Sprintf("%s does not admit namespace %s", use.Waypoint, namespace), "add the namespace to its listener's allowedRoutes"
	default:
		return
	}
	if use.Pods != nil {
		finding.Related = see(rule.At(use.Pods.Object, ""), "it is defined here")
	}
	p.Report(finding)
}

var waypointIdentity = rule.Rule{
	ID:       "mesh/waypoint-identity",
	Severity: rule.Error,
	Doc: `Pods behind a waypoint have policies that allow some callers, and not the waypoint.

The pods see the waypoint's identity, which is named as its Gateway is, and never the ambient caller's own. Pods with declared flows are left to mesh/flow-cut, and so are those that admit only callers who pass the waypoint by.`,
	Run: func(p *rule.Pass) {
		reported := map[corbel.Ref]bool{}
		for _, s := range service.Of(p.Input).All {
			use, has := model.ServiceWaypoint(p.Input, s.Object.GetNamespace(), s)
			for _, w := range s.Backends {
				declared := slices.ContainsFunc(p.Flows(), func(f corbel.Flow) bool { return f.To == model.NameOf(w) })
				if !has || use.Pods == nil || declared || !model.IsAmbient(p.Input, w) {
					continue
				}
				if policy, shut := shutsOut(p.Input, s, w, use.Pods); shut && !reported[policy.Ref()] {
					reported[policy.Ref()] = true
					p.Report(rule.Finding{
						At: rule.At(policy, "spec.rules"), Message: fmt.Sprintf("the calls to %s come from its waypoint, which no rule admits", w.Object.Ref()),
						Why: "all of them are denied", Fix: fmt.Sprintf("admit %s, and move the callers to a policy whose targetRefs name the Service", use.Pods.Account()),
						Related: see(use.At, "this sends them through the waypoint"),
					})
				}
			}
		}
	},
}

// shutsOut returns a policy that is written for ambient callers, where none lets their waypoint in.
func shutsOut(in *rule.Input, s *service.Service, w, waypoint *workload.Workload) (corbel.Object, bool) {
	policies := slices.DeleteFunc(model.Covering(in, w), func(a *model.Authorization) bool { return a.Action != model.Allow || len(a.Rules) == 0 })
	admits := func(caller *workload.Workload) bool {
		return slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool {
			call := model.Call{From: netpol.PodOf(caller), To: netpol.PodOf(w), Account: caller.Account(), Port: service.Target(port, w), ByZtunnel: true}
			return model.Authorize(in, policies, call).Allowed != match.No
		})
	}
	if len(policies) == 0 || len(s.Spec.Ports) == 0 || admits(waypoint) {
		return corbel.Object{}, false
	}
	admitted := slices.DeleteFunc(slices.Clone(model.WorkloadsOf(in).All), func(caller *workload.Workload) bool { return !admits(caller) })
	if len(admitted) == 0 {
		return policies[0].Object, slices.ContainsFunc(policies, func(a *model.Authorization) bool { return namesAmbient(in, a) })
	}
	return policies[0].Object, slices.ContainsFunc(admitted, func(caller *workload.Workload) bool { return model.IsAmbient(in, caller) })
}

// namesAmbient reports whether a policy names callers of an ambient namespace, where no gateway's chart may be meant.
func namesAmbient(in *rule.Input, a *model.Authorization) bool {
	for _, r := range a.Rules {
		for _, c := range r.Conditions() {
			for _, namespace := range c.Namespaces(a.Object.GetNamespace()) {
				if model.NamespaceProxy(in, namespace).Proxy == model.Ambient && !model.HasGatewayChart(in, namespace) {
					return true
				}
			}
		}
	}
	return false
}

var waypointBypassed = rule.Rule{
	ID:       "mesh/waypoint-bypassed",
	Severity: rule.Warning,
	Doc: `A Service's waypoint has policies, and a caller goes straight to its pods.

Sidecars always do, and Istio's Gateways do unless istio.io/ingress-use-waypoint is set. Pods that have a policy of their own are left alone.`,
	Run: func(p *rule.Pass) {
		for _, route := range gateway.Of(p.Input).Routes {
			for _, r := range route.Rules {
				for _, b := range r.Backends(p.Input) {
					if behindIstio(route) && b.Service != nil && !model.IngressUsesWaypoint(p.Input, b.To.Namespace, b.Service) {
						reportBypass(p, rule.At(route.Object, b.Path), b.Service, "the Gateway", fmt.Sprintf(`label the Service %s: "true"`, meshkeys.IngressWaypoint))
					}
				}
			}
		}
		for _, f := range flowsOf(p.Input) {
			for _, s := range service.Of(p.Input).ByBackend[f.call.To] {
				if model.MemberOf(p.Input, f.call.From).Proxy == model.Sidecar {
					reportBypass(p, rule.At(f.call.From.Object, ""), s, "the sidecar", "move the caller to ambient mode")
				}
			}
		}
	},
}

func behindIstio(route *gateway.Route) bool {
	return slices.ContainsFunc(route.Gateways(), func(g *gateway.Gateway) bool {
		return g.Spec.GatewayClassName == "istio"
	})
}

func reportBypass(p *rule.Pass, at rule.Location, s *service.Service, caller, fix string) {
	use, has := model.ServiceWaypoint(p.Input, s.Object.GetNamespace(), s)
	policies := model.AtWaypoint(p.Input, use.Waypoint, s.Object.Ref())
	guarded := slices.ContainsFunc(s.Backends, func(w *workload.Workload) bool {
		return slices.ContainsFunc(model.Covering(p.Input, w), func(a *model.Authorization) bool { return a.Action == model.Allow })
	})
	if has && len(policies) > 0 && !guarded {
		p.Report(rule.Finding{
			At: at, Message: fmt.Sprintf("%s calls %s without its waypoint", caller, s.Object.Ref()), Why: "the waypoint's policies do not hold for those calls",
			Fix: fix + ", and have the pods admit only the waypoint", Related: see(rule.At(policies[0].Object, ""), "this policy is skipped"),
		})
	}
}
