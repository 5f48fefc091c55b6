package mesh

import (
	"cmp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Host returns a name as Istio reads it in a namespace, less the cluster's domain: "api.shop.svc".
func Host(name, namespace string) string {
	if !strings.ContainsAny(name, ".*") {
		return name + "." + namespace + ".svc"
	}
	if before, _, found := strings.Cut(name, ".svc."); found {
		return before + ".svc"
	}
	return name
}

// ServiceRef returns the Service that a [Host] stands for, if it does.
func ServiceRef(host string) (corbel.Ref, bool) {
	parts := strings.Split(host, ".")
	if len(parts) != 3 || parts[2] != "svc" || parts[0] == "*" {
		return corbel.Ref{}, false
	}
	return corbel.Ref{Kind: "Service", Namespace: parts[1], Name: parts[0]}, true
}

// ServiceOf finds a Service of the input.
func ServiceOf(in *rule.Input, ref corbel.Ref) *service.Service {
	for _, s := range service.Of(in).ByName[ref.Name] {
		if s.Object.GetNamespace() == ref.Namespace {
			return s
		}
	}
	return nil
}

// Covers reports whether a host, which may be a wildcard, includes another.
func Covers(pattern, host string) bool {
	inCluster := strings.HasSuffix(host, ".svc") && (pattern == "*.local" || pattern == "*.cluster.local")
	return inCluster || wildcard(pattern, host)
}

// Visible reports whether one of Istio's objects is exported to a namespace.
func Visible(object corbel.Object, namespace string) bool {
	to := tree.Texts(object.Object, "spec", "exportTo")
	return len(to) == 0 || slices.Contains(to, "*") || slices.Contains(to, namespace) || slices.Contains(to, ".") && object.GetNamespace() == namespace
}

type destinationRules struct {
	exact, byService map[string][]corbel.Object
	wildcards        []corbel.Object
	variable         []corbel.Object
}

func hostOf(o corbel.Object) string {
	return Host(tree.As[string](o.Object, "spec", "host"), o.GetNamespace())
}

func destinationRulesOf(in *rule.Input) destinationRules {
	return rule.Shared(in, func(in *rule.Input) destinationRules {
		rules := destinationRules{exact: map[string][]corbel.Object{}, byService: map[string][]corbel.Object{}}
		for _, object := range in.Objects(DestinationRule) {
			switch host := hostOf(object); {
			case match.IsVariable(host):
				rules.variable = append(rules.variable, object)
			case strings.HasPrefix(host, "*"):
				rules.wildcards = append(rules.wildcards, object)
			default:
				ref, _ := ServiceRef(host)
				rules.exact[host], rules.byService[ref.Name] = append(rules.exact[host], object), append(rules.byService[ref.Name], object)
			}
		}
		return rules
	})
}

// PossibleRules returns the DestinationRules that may be a [Host]'s once namespaces and variables are filled in.
func PossibleRules(in *rule.Input, host string) []corbel.Object {
	rules := destinationRulesOf(in)
	ref, isService := ServiceRef(host)
	if !isService {
		return rules.variable
	}
	return slices.Concat(rules.variable, slices.DeleteFunc(slices.Clone(rules.byService[ref.Name]), func(o corbel.Object) bool {
		other, _ := ServiceRef(hostOf(o))
		return (ref.Namespace == "") == (other.Namespace == "")
	}))
}

// RulesFor returns the DestinationRules of a [Host], those for it alone first.
func RulesFor(in *rule.Input, host string) []corbel.Object {
	rules := destinationRulesOf(in)
	wider := slices.DeleteFunc(slices.Clone(rules.wildcards), func(o corbel.Object) bool { return !Covers(hostOf(o), host) })
	slices.SortStableFunc(wider, func(a, b corbel.Object) int { return cmp.Compare(len(hostOf(b)), len(hostOf(a))) })
	return slices.Concat(rules.exact[host], wider)
}

// ClientTLS returns how a caller's Envoy is told to connect to a port of a Service. Its value is empty if it is not told.
func ClientTLS(in *rule.Input, caller *workload.Workload, to corbel.Ref, port int32) Setting {
	rules := RulesFor(in, Host(to.Name, to.Namespace))
	for _, namespace := range []string{caller.Namespace.Name, to.Namespace, RootNamespace(in)} {
		for _, object := range rules {
			subject := SubjectOf(object)
			forOthers := subject.Labels != nil && !subject.Selects(caller, caller.Namespace.Name)
			if forOthers || object.GetNamespace() != namespace || !Visible(object, caller.Namespace.Name) {
				continue
			}
			for path, settings := range Items(object.Object, "", "spec.trafficPolicy.portLevelSettings") {
				if tree.As[int64](settings, "port", "number") == int64(port) {
					return settingAt(object, tree.Split(path+".tls.mode")...)
				}
			}
			return settingAt(object, "spec", "trafficPolicy", "tls", "mode")
		}
	}
	return Setting{}
}

// ClosedEgress returns what has a workload's sidecar refuse the hosts that it does not know.
func ClosedEgress(in *rule.Input, w *workload.Workload) (at rule.Location, closed bool) {
	const registryOnly = "REGISTRY_ONLY"
	root := RootNamespace(in)
	width := func(s Subject) int {
		return slices.Index([]bool{s.Labels != nil, s.Object.GetNamespace() != root, true}, true)
	}
	var scopes []Subject
	for _, object := range in.Objects(SidecarScope) {
		if subject := SubjectOf(object); subject.Selects(w, root) {
			scopes = append(scopes, subject)
		}
	}
	if len(scopes) > 0 {
		narrowest := slices.MinFunc(scopes, func(a, b Subject) int { return cmp.Compare(width(a), width(b)) })
		if mode := settingAt(narrowest.Object, "spec", "outboundTrafficPolicy", "mode"); mode.Value != "" {
			return mode.At(), mode.Value == registryOnly
		}
	}
	for _, istiod := range Istio(in, catalog.Istiod) {
		mode := istiod.Value("meshConfig.outboundTrafficPolicy.mode")
		return mode.At, mode.Is(registryOnly)
	}
	return rule.Location{}, false
}

// EntryFor returns the ServiceEntry by which a namespace knows a port of an outside host.
func EntryFor(in *rule.Input, namespace, host string, port int32) (corbel.Object, bool) {
	for _, entry := range in.Objects(ServiceEntry) {
		hasHost := slices.ContainsFunc(tree.Texts(entry.Object, "spec", "hosts"), func(pattern string) bool { return wildcard(pattern, host) || strings.Contains(pattern, "${") })
		hasPort := slices.ContainsFunc(tree.As[[]any](entry.Object, "spec", "ports"), func(p any) bool { return tree.As[int64](p, "number") == int64(port) })
		if hasHost && hasPort && Visible(entry, namespace) {
			return entry, true
		}
	}
	return corbel.Object{}, false
}

// ForMesh reports whether a VirtualService steers the mesh's own callers.
func ForMesh(virtualService corbel.Object) bool {
	gateways := tree.Texts(virtualService.Object, "spec", "gateways")
	return len(gateways) == 0 || slices.Contains(gateways, "mesh")
}
