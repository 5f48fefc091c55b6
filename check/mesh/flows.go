package mesh

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

// A followed flow is a declared one, with what becomes of its worst request.
type followed struct {
	corbel.Flow
	call   reach.Call
	result reach.Result
	// absent is an end that is not in the input.
	absent corbel.Workload
}

func (f followed) String() string {
	from, to := "outside", cmp.Or(f.Host, f.To.String())
	if f.From != (corbel.Workload{}) {
		from = f.From.String()
	}
	request := strings.TrimSpace(f.call.Request.Method + " " + f.call.Request.Path)
	return strings.TrimSuffix(fmt.Sprintf("%s to %s:%d (%s)", from, to, f.Port, request), " ()")
}

// at is the step's own place or, for a default, the workload's.
func (f followed) at(step reach.Step) rule.Location {
	if step.At != (rule.Location{}) {
		return step.At
	}
	return rule.At(cmp.Or(f.call.To, f.call.From).Object, "")
}

// related has both ends, so that a team's bundle hears of a platform's policy that cuts its flow.
func (f followed) related() (ends []rule.Related) {
	for i, w := range []*workload.Workload{f.call.From, f.call.To} {
		if w != nil {
			ends = append(ends, rule.At(w.Object, "").Note([]string{"the caller", "the callee"}[i]))
		}
	}
	return ends
}

func flowsOf(in *rule.Input) []followed {
	return rule.Shared(in, func(in *rule.Input) (all []followed) {
		for _, flow := range in.Flows() {
			all = append(all, follow(in, flow))
		}
		return all
	})
}

func follow(in *rule.Input, flow corbel.Flow) followed {
	workloads := model.WorkloadsOf(in).ByName
	f := followed{Flow: flow, call: reach.Call{From: workloads[flow.From], To: workloads[flow.To], Host: flow.Host, Protocol: flow.Protocol, Port: flow.Port}}
	for _, end := range []corbel.Workload{flow.From, flow.To} {
		if end != (corbel.Workload{}) && workloads[end] == nil {
			f.absent = end
			return f
		}
	}
	if f.call.From == nil && f.call.To == nil {
		return f // A stored flow with no end says nothing.
	}
	worst := f
	for i, request := range requestsOf(flow) {
		f.call.Request = request
		if f.result = reach.Follow(in, f.call); i == 0 || f.result.Allowed != match.Yes && worst.result.Allowed != match.No {
			worst = f
		}
	}
	return worst
}

// requestsOf stands for a flow's requests. A flow that says nothing of them has one that is unknown.
func requestsOf(flow corbel.Flow) (requests []netpol.Request) {
	methods, paths := flow.Methods, flow.Paths
	if len(methods)+len(paths) == 0 {
		return []netpol.Request{{}}
	}
	if len(methods) == 0 {
		methods = []string{"GET", "POST"}
	}
	if len(paths) == 0 {
		paths = []string{"/"}
	}
	for _, method := range methods {
		for _, path := range paths {
			requests = append(requests, netpol.Request{Method: method, Path: strings.Replace(path, "/*", "/any", 1)})
		}
	}
	return requests
}

// reportDenied reports the flows that are first denied at one of some layers.
func reportDenied(p *rule.Pass, at func(layer string) bool, fix string) {
	for _, f := range flowsOf(p.Input) {
		if step, denied := f.result.Denial(); denied && at(step.Layer) {
			finding := rule.Finding{At: f.at(step), Message: fmt.Sprintf("the flow from %s is cut: %s", f, step.Why), Why: "the calls fail at " + step.Hop, Fix: fix, Related: f.related()}
			if step.ServicePort != 0 {
				finding.Fix = fmt.Sprintf("set the flow's ServicePort, with Flow.Via(%d), or name that port in the policy", step.ServicePort)
			}
			p.Report(finding)
		}
	}
}

var flowCut = rule.Rule{
	ID:       "mesh/flow-cut",
	Severity: rule.Error,
	Doc: `A policy denies a flow that is declared.

Each flow is followed through network policy of every kind and the mesh's authorization, as "corbel explain reach" does. Both its ends must be in the input. A path that ends in "/*" is tried with one path below it.`,
	Run: func(p *rule.Pass) {
		reportDenied(p, func(layer string) bool { return layer != reach.MutualTLS && layer != reach.Egress },
			"allow it there, or correct the flow's labels, account and port to the workload's own")
		for _, f := range flowsOf(p.Input) {
			switch {
			case f.absent != corbel.Workload{} && p.Complete():
				p.Report(rule.Finding{
					At: rule.Location{Kind: "Cluster", Name: p.Facts().Name, Field: "Flows"}, Message: fmt.Sprintf("the flow from %s names %s, which does not exist", f, f.absent),
					Why: "nothing proves the flow, and its policies select no pod", Fix: "correct the name, or remove the flow",
				})
			case f.absent != corbel.Workload{}:
				p.Lacks("the workload " + f.absent.String())
			case f.result.Allowed.Lacks() != "":
				p.Lacks(f.result.Allowed.Lacks())
			}
		}
	},
}

var flowServicePort = rule.Rule{
	ID:       "mesh/flow-service-port",
	Severity: rule.Warning,
	Doc: `A declared flow has a Service's port, which is not the port of its pods.

Policy sees a connection after the Service has been resolved. Only a waypoint goes by the Service's port.`,
	Run: func(p *rule.Pass) {
		for _, f := range flowsOf(p.Input) {
			if f.call.To == nil {
				continue
			}
			if front, target := service.Of(p.Input).Behind(f.call.To, f.Port, cmp.Or(f.Protocol, corev1.ProtocolTCP)); front != nil {
				p.Report(rule.Finding{
					At: rule.At(front.Object, "spec.ports"), Message: fmt.Sprintf("the flow from %s has the port of %s, whose pods are called on %d", f, front.Object.Ref(), target),
					Why: "its policies open a port that nothing listens on, and the calls are denied",
					Fix: fmt.Sprintf("give the flow port %d and, for a waypoint, the Service's with Flow.Via(%d)", target, f.Port), Related: f.related(),
				})
			}
		}
	},
}

var egressUnregistered = rule.Rule{
	ID:       "mesh/egress-unregistered",
	Severity: rule.Error,
	Doc: `A declared flow is to an outside host that the caller's sidecar refuses.

With REGISTRY_ONLY, a host needs a ServiceEntry that has the port and is exported to the caller's namespace.`,
	Run: func(p *rule.Pass) {
		reportDenied(p, func(layer string) bool { return layer == reach.Egress }, "add a ServiceEntry for the host")
	},
}

var latticeHost = regexp.MustCompile(`\.vpc-lattice-(svcs|rsc)\.[a-z0-9-]+\.on\.aws$`)

var latticeCaptured = rule.Rule{
	ID:       "mesh/lattice-captured",
	Severity: rule.Warning,
	Doc: `A pod with a sidecar has a declared flow to VPC Lattice, and the sidecar takes that traffic.

Lattice answers on 169.254.171.0/24. A sidecar may refuse it, or change a request after it was signed.`,
	Run: func(p *rule.Pass) {
		lattice := netip.MustParsePrefix("169.254.171.0/24")
		for _, f := range flowsOf(p.Input) {
			caller := f.call.From
			if !latticeHost.MatchString(f.Host) || model.MemberOf(p.Input, caller).Proxy != model.Sidecar {
				continue
			}
			excluded, own := caller.Pod.Annotations[meshkeys.ExcludeRanges]
			if c, installed := model.IstioOf(p.Input); installed && !own {
				excluded = c.Istiod.Value("global.proxy.excludeIPRanges").Text()
			}
			if !match.IsVariable(excluded) && !slices.ContainsFunc(strings.Split(excluded, ","), func(text string) bool {
				prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
				return err == nil && cidr.Covers(prefix, lattice)
			}) {
				p.Report(rule.Finding{
					At: model.AtPod(caller, "annotations", meshkeys.ExcludeRanges), Message: fmt.Sprintf("the sidecar takes the calls to %s", f.Host),
					Why: "they are refused, or their signature breaks", Fix: fmt.Sprintf("add %s, and for IPv6 fd00:ec2:80::/64, to the annotation %s", lattice, meshkeys.ExcludeRanges),
				})
			}
		}
	},
}

var linkerdProbes = rule.Rule{
	ID:       "mesh/linkerd-probes",
	Severity: rule.Error,
	Doc: `A pod is probed on a port whose Linkerd Server has routes, and no route admits the probe.

Linkerd lets probes through unasked only while a Server has no route.`,
	Run: func(p *rule.Pass) {
		for _, w := range workload.All(p.Input) {
			for _, probe := range probesOf(w) {
				if probe.path == "" || model.InLinkerd(w).Proxy == "" || !model.HasLinkerdRoutes(p.Input, w, probe.port) {
					continue
				}
				call := model.Call{From: netpol.Endpoint{Role: netpol.OwnNode}, Port: probe.port, Request: netpol.Request{Method: "GET", Path: probe.path}}
				if d := model.AuthorizeLinkerd(p.Input, w, call); d.Allowed == match.No {
					p.Report(rule.Finding{
						At: rule.At(d.Object, ""), Message: fmt.Sprintf("no route of this Server admits the kubelet's GET %s", probe.path), Why: "the pods never become ready",
						Fix: "add a route for the path that any network may call, as mesh.Workload's Probes does", Related: see(rule.At(w.Object, ""), "it is probed there"),
					})
					break
				}
			}
		}
	},
}
