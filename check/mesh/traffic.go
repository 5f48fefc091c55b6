package mesh

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/meshmath"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// istioRoutes yields those of every VirtualService.
func istioRoutes(in *rule.Input) iter.Seq[node] {
	return func(yield func(node) bool) {
		for _, object := range in.Objects(model.VirtualService) {
			for _, route := range specOf(object).items("http", "tls", "tcp") {
				if !yield(route) {
					return
				}
			}
		}
	}
}

var subsetMissing = rule.Rule{
	ID:       "mesh/subset-missing",
	Severity: rule.Error,
	Doc: `A VirtualService sends traffic to a subset that is not defined, or that has no pods.

A host with no dot is in the namespace of the object that names it. Where the DestinationRule or the pods are merely absent it is a warning, unless the input is complete, and nothing where a chart or an operator may make them.`,
	Run: func(p *rule.Pass) {
		for route := range istioRoutes(p.Input) {
			shares := route.items("route")
			for _, share := range shares {
				if len(shares) == 1 || share.number("weight") > 0 {
					reportSubset(p, share.child("destination"))
				}
			}
			for _, mirror := range route.items("mirrors") {
				reportSubset(p, mirror.child("destination"))
			}
			reportSubset(p, route.child("mirror"))
		}
	},
}

func reportSubset(p *rule.Pass, destination node) {
	name, host := destination.text("subset"), model.Host(destination.text("host"), destination.object.GetNamespace())
	if name == "" || match.IsVariable(name+host) {
		return
	}
	named := func(rules []corbel.Object) (subsets []node) {
		for _, object := range rules {
			subsets = append(subsets, specOf(object).items("subsets")...)
		}
		return slices.DeleteFunc(subsets, func(subset node) bool { return match.Equal(subset.text("name"), name) == match.No })
	}
	rules := model.RulesFor(p.Input, host)
	ref, isService := model.ServiceRef(host)
	if !isService {
		ref.Namespace = destination.object.GetNamespace()
	}
	// A rule with no subsets, such as one for the whole mesh, does not show where they belong.
	own := slices.IndexFunc(rules, func(o corbel.Object) bool { return len(specOf(o).items("subsets")) > 0 })
	finding := rule.Finding{
		Severity: ifAbsent(p), At: destination.at("subset"), Message: fmt.Sprintf("no DestinationRule for %s has a subset %s", shortHost(host), name),
		Why: "what is sent there gets 503", Fix: "define it, or correct its name or its host",
	}
	switch subsets, s := named(rules), model.ServiceOf(p.Input, ref); {
	case len(named(model.PossibleRules(p.Input, host))) > 0:
		return
	case len(subsets) == 0 && own >= 0:
		finding.Severity, finding.Related = rule.Error, see(rule.At(rules[own], "spec.subsets"), "these are defined")
	case gateway.MayBeMade(p.Input, ref.Namespace):
		return
	case len(subsets) == 0:
	case p.HasPeers() || len(p.Objects(workloadEntry)) > 0 || slices.ContainsFunc(subsets, func(subset node) bool { return !isEmpty(s, subset) }):
		return
	default:
		finding.Message, finding.Fix = fmt.Sprintf("no pod of %s is in subset %s", ref, name), "correct the subset's labels, or run such pods"
		finding.Related = see(subsets[0].at("labels"), "it is defined here")
	}
	p.Report(finding)
}

// shortHost drops the gap that an object with no namespace leaves in a host.
func shortHost(host string) string { return strings.TrimSuffix(host, "..svc") }

var workloadEntry = schema.GroupKind{Group: model.NetworkingGroup, Kind: "WorkloadEntry"}

// addedLater matches the labels that a pod gets from its controller, its node or Istio.
var addedLater = regexp.MustCompile(`^(topology\.|(statefulset\.|apps\.)?kubernetes\.io/)|istio\.io/|-hash$`)

// isEmpty reports whether a Service has workloads in the input, and a subset has none of them.
func isEmpty(s *service.Service, subset node) bool {
	return s != nil && len(s.Backends) > 0 && !slices.ContainsFunc(s.Backends, func(w *workload.Workload) bool {
		for key, want := range tree.As[tree.Map](subset.value, "labels") {
			have, has := w.Pod.Labels[key]
			if want != have && match.Equal(tree.Format(want), have) == match.No && (has || !addedLater.MatchString(key)) {
				return false
			}
		}
		return true
	})
}

// trafficPolicies returns those of a DestinationRule: its own, its subsets', and those of each for a port.
func trafficPolicies(object corbel.Object) (policies []node) {
	for _, owner := range append([]node{specOf(object)}, specOf(object).items("subsets")...) {
		policy := owner.child("trafficPolicy")
		policies = append(append(policies, policy), policy.items("portLevelSettings")...)
	}
	return policies
}

var weights = rule.Rule{
	ID:       "mesh/weights",
	Severity: rule.Error,
	Doc: `A split or a locality setting is one that istiod refuses.

Several destinations need a weight above zero among them. A distribution adds up to 100, and excludes failover. Failover is between regions.`,
	Run: func(p *rule.Pass) {
		report := func(at rule.Location, message, fix string) {
			p.Report(rule.Finding{At: at, Message: message, Why: "istiod refuses the object", Fix: fix})
		}
		for route := range istioRoutes(p.Input) {
			if shares := route.items("route"); len(shares) > 1 && !slices.ContainsFunc(shares, func(s node) bool { return s.number("weight") > 0 || s.text("weight") != "" }) {
				report(route.at("route"), "the weights add up to 0", "give each destination its weight")
			}
		}
		for _, object := range p.Objects(model.DestinationRule) {
			for _, policy := range trafficPolicies(object) {
				locality := policy.child("loadBalancer.localityLbSetting")
				if len(locality.items("distribute")) > 0 && len(locality.items("failover")) > 0 {
					report(locality.at("failover"), "distribute and failover are both set", "keep one")
				}
				for _, spread := range locality.items("distribute") {
					total := int64(0)
					for _, weight := range tree.As[tree.Map](spread.value, "to") {
						total += tree.As[int64](weight)
					}
					if total != 100 && !match.IsVariable(tree.Format(spread.value)) {
						report(spread.at("to"), fmt.Sprintf("the weights add up to %d", total), "make them add up to 100")
					}
				}
				for _, failover := range locality.items("failover") {
					if strings.ContainsAny(failover.text("from")+failover.text("to"), "/*") {
						report(failover.at(""), "failover names a zone or a wildcard", "name two regions; zones fail over within theirs unasked")
					}
				}
			}
		}
	},
}

var retryTimeout = rule.Rule{
	ID:       "mesh/retry-timeout",
	Severity: rule.Warning,
	Doc: `A route's retries do not fit in its timeout, or stand beside a fault that comes before them.

The timeout covers every try. A fault is injected ahead of both, so it tests neither.`,
	Run: func(p *rule.Pass) {
		for route := range istioRoutes(p.Input) {
			timeout, _ := time.ParseDuration(route.text("timeout"))
			perTry, _ := time.ParseDuration(route.text("retries.perTryTimeout"))
			retries := route.number("retries.attempts")
			switch full := meshmath.FullTries(retries, timeout, perTry); {
			case route.has("fault") && (timeout > 0 || retries > 0):
				p.Report(rule.Finding{
					At: route.at("fault"), Message: "the route has a fault, and a timeout or retries", Why: "an injected failure is neither cut short nor tried again",
					Fix: "put the timeout and the retries on the route of the service that calls this one",
				})
			case retries > 0 && full <= retries:
				p.Report(rule.Finding{
					At: route.at("timeout"), Message: fmt.Sprintf("only %d of %d tries of %s fit in %s", full, retries+1, perTry, timeout),
					Why: "the last are cut short, or never made", Fix: fmt.Sprintf("raise the timeout to %s, or lower attempts or perTryTimeout", perTry*time.Duration(retries+1)),
				})
			}
		}
	},
}

var failoverNoOutlier = rule.Rule{
	ID:       "mesh/failover-no-outlier",
	Severity: rule.Warning,
	Doc: `A DestinationRule fails over between localities, and has no outlier detection.

A proxy leaves a locality only once it has ejected its pods.`,
	Run: func(p *rule.Pass) {
		for _, object := range p.Objects(model.DestinationRule) {
			policies := trafficPolicies(object)
			for _, policy := range policies {
				locality := policy.child("loadBalancer.localityLbSetting")
				failsOver := len(locality.items("failover", "failoverPriority")) > 0 && tree.As[any](locality.value, "enabled") != false
				if failsOver && !policy.has("outlierDetection") && !policies[0].has("outlierDetection") {
					p.Report(rule.Finding{At: locality.at(""), Message: "failover is set, and outlierDetection is not", Why: "nothing ever fails over", Fix: "add outlierDetection"})
				}
			}
		}
	},
}

var outlierEjectsNone = rule.Rule{
	ID:       "mesh/outlier-ejects-none",
	Severity: rule.Warning,
	Doc: `Outlier detection may eject a share of the pods that is less than one.

The share is 10% unless set, and Envoy does not round it up. It goes by the replicas of the Service's workloads, where all state them and no other cluster may add to them.`,
	Run: func(p *rule.Pass) {
		for _, object := range p.Objects(model.DestinationRule) {
			ref, _ := model.ServiceRef(model.Host(specOf(object).text("host"), object.GetNamespace()))
			outliers, pods := specOf(object).child("trafficPolicy.outlierDetection"), replicasOf(model.ServiceOf(p.Input, ref))
			percent := outliers.number("maxEjectionPercent")
			if outliers.value != nil && outliers.text("maxEjectionPercent") == "" && pods > 1 && !p.HasPeers() && meshmath.Ejectable(pods, percent) == 0 {
				p.Report(rule.Finding{
					At: outliers.at("maxEjectionPercent"), Message: fmt.Sprintf("%d%% of the %d pods of %s is less than one", cmp.Or(percent, 10), pods, ref),
					Why: "no pod is ever ejected", Fix: fmt.Sprintf("set maxEjectionPercent to at least %d", (99+pods)/pods),
				})
			}
		}
	},
}

// replicasOf is zero unless every workload of a Service states its own.
func replicasOf(s *service.Service) (pods int) {
	for _, w := range cmp.Or(s, &service.Service{}).Backends {
		replicas := specOf(w.Object).number("replicas")
		if pods += replicas; replicas == 0 {
			return 0
		}
	}
	return pods
}
