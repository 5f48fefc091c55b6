package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func linkerdKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: LinkerdGroup, Kind: kind}
}

// linkerdValue returns a value of the control plane, or a default that no release has changed.
func linkerdValue(in *rule.Input, key corbel.Path, fallback string) chart.Value {
	for _, install := range chart.Of(in, catalog.LinkerdControlPlane) {
		return install.Written(key).Default(fallback)
	}
	return chart.Value{Value: fallback, Known: true}
}

// LinkerdOpaque reports whether meshed callers reach a port through the proxy's own.
func LinkerdOpaque(in *rule.Input, w *workload.Workload, port int32) bool {
	if server, found := serverOf(in, w, port); found && tree.As[string](server.Object, "spec", "proxyProtocol") == "opaque" {
		return true
	}
	own, _ := Annotation(w, "config.linkerd.io/opaque-ports")
	return ListsPort(cmp.Or(own, linkerdValue(in, "proxy.opaquePorts", "25,587,3306,4444,5432,6379,9300,11211").Text()), port)
}

func selects(selector any, set map[string]string) bool {
	var written metav1.LabelSelector
	if selector == nil || tree.Decode(selector, &written) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&written)
	return err == nil && parsed.Matches(labels.Set(set))
}

// linkerdObjects returns those of one of Linkerd's kinds in a namespace.
func linkerdObjects(in *rule.Input, kind, namespace string) []corbel.Object {
	type place struct{ kind, namespace string }
	return rule.Shared(in, func(in *rule.Input) map[place][]corbel.Object {
		index := map[place][]corbel.Object{}
		for _, kind := range []string{"Server", "AuthorizationPolicy", "ServerAuthorization"} {
			for _, object := range in.Objects(linkerdKind(kind)) {
				at := place{kind, object.GetNamespace()}
				index[at] = append(index[at], object)
			}
		}
		return index
	})[place{kind, namespace}]
}

func serverOf(in *rule.Input, w *workload.Workload, port int32) (corbel.Object, bool) {
	for _, server := range linkerdObjects(in, "Server", w.Namespace.Name) {
		spec := tree.As[tree.Map](server.Object, "spec")
		named, _ := w.Port(tree.As[string](spec, "port"), corev1.ProtocolTCP)
		if (spec["port"] == int64(port) || tree.As[string](spec, "port") != "" && named == port) && selects(spec["podSelector"], w.Pod.Labels) {
			return server, true
		}
	}
	return corbel.Object{}, false
}

// A LinkerdDecision is that of a pod's proxy.
type LinkerdDecision struct {
	Decision
	// At is the setting that decides, where that is no policy.
	At rule.Location
	// ForWantOfTLS says that it would not refuse a caller in the mesh in this way.
	ForWantOfTLS bool
}

// AuthorizeLinkerd judges a call to a workload behind Linkerd's proxy.
func AuthorizeLinkerd(in *rule.Input, w *workload.Workload, call Call) LinkerdDecision {
	server, found := serverOf(in, w, call.Port)
	if !found {
		policy, at := Annotation(w, "config.linkerd.io/default-inbound-policy")
		if value := linkerdValue(in, "proxy.defaultInboundPolicy", "all-unauthenticated"); policy == "" {
			policy, at = value.Text(), value.At
		}
		d := byDefaultPolicy(policy, call)
		d.At, d.Why = at, fmt.Sprintf("no Server has the port, and the default policy is %s", cmp.Or(policy, "not known"))
		return d
	}
	targets := []corbel.Ref{server.Ref(), {Kind: "Namespace", Name: server.GetNamespace()}}
	route, routed := routeFor(in, server, call.Request)
	if routed != match.Yes {
		return LinkerdDecision{Decision: Decision{routed, server, "", "the Server has routes, and takes only the requests that one matches"}}
	}
	granted := grants(in, server, append(targets, route), call)
	if granted.Allowed == match.Yes {
		return LinkerdDecision{Decision: granted}
	}
	policy := cmp.Or(tree.As[string](server.Object, "spec", "accessPolicy"), "deny")
	d := byDefaultPolicy(policy, call)
	if d.Allowed != match.Yes && granted.Allowed != match.No {
		return LinkerdDecision{Decision: granted}
	}
	d.Object, d.Why = server, fmt.Sprintf("no policy admits %s, and the Server's own is %s", call.caller(), policy)
	return d
}

func byDefaultPolicy(policy string, call Call) (d LinkerdDecision) {
	scope, callers, _ := strings.Cut(policy, "-")
	switch {
	case policy == "audit":
		d.Allowed = match.Yes
	case policy == "deny":
	case callers == "authenticated" && call.Account.Name == "":
		d.ForWantOfTLS = true
	case scope == "cluster" && call.From.Role != netpol.Pod:
		d.Allowed = match.Maybe("the caller's address")
	case scope == "all" || scope == "cluster":
		d.Allowed = match.Yes
	default:
		d.Allowed = match.Maybe("Linkerd's default policy")
	}
	return d
}

// grants returns the first policy that admits a call, or else the first that may.
func grants(in *rule.Input, server corbel.Object, targets []corbel.Ref, call Call) (best Decision) {
	consider := func(object corbel.Object, admits match.Truth) {
		if best.Allowed == match.No || best.Allowed != match.Yes && admits == match.Yes {
			best = Decision{Allowed: admits, Object: object, Why: "the policy admits it"}
		}
	}
	for _, policy := range linkerdObjects(in, "AuthorizationPolicy", server.GetNamespace()) {
		target := tree.As[tree.Map](policy.Object, "spec", "targetRef")
		if slices.ContainsFunc(targets, func(t corbel.Ref) bool { return t.Kind == target["kind"] && t.Name == target["name"] }) {
			consider(policy, match.Every(tree.As[[]any](policy.Object, "spec", "requiredAuthenticationRefs"), func(ref any) match.Truth {
				return authenticates(in, ref, policy.GetNamespace(), call)
			}))
		}
	}
	for _, older := range linkerdObjects(in, "ServerAuthorization", server.GetNamespace()) {
		spec := tree.As[tree.Map](older.Object, "spec")
		if tree.As[string](spec, "server", "name") == server.GetName() || selects(tree.As[any](spec, "server", "selector"), server.GetLabels()) {
			consider(older, admitsClient(in, tree.As[tree.Map](spec, "client"), older.GetNamespace(), call))
		}
	}
	return best
}
