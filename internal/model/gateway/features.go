package gateway

import (
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Feature is a part of the API that not every implementation or channel has.
type Feature struct {
	Name string
	// Lacking are sure to lack it, and Doubtful are thought to.
	Lacking, Doubtful []Implementation
	Experimental      bool

	// field is the end of the path at which it is used, with no indexes. If there are values, it must have one.
	field  string
	values []string
}

type all = []Implementation

var (
	onAWS   = all{ALB, NLB}
	lattice = all{Lattice}
	basic   = all{Traefik, ALB, NLB}
)

var features = []Feature{
	{Name: "TCPRoute", field: "kind", values: []string{"TCPRoute"}, Lacking: lattice},
	{Name: "UDPRoute", field: "kind", values: []string{"UDPRoute"}, Lacking: all{Istio, Traefik, Lattice}},
	{Name: "ListenerSet", field: "kind", values: []string{"ListenerSet"}, Lacking: all{Traefik}, Doubtful: lattice},
	{Name: "BackendTLSPolicy", field: "kind", values: []string{"BackendTLSPolicy"}, Lacking: onAWS, Doubtful: lattice},
	{Name: "subject alternative names", field: "validation.subjectAltNames", Lacking: all{Cilium, Traefik}},
	{Name: "client certificates", field: "spec.tls.frontend", Lacking: all{Cilium, Traefik, ALB, NLB}, Doubtful: lattice},
	{Name: "matching by query", field: "matches.queryParams", Lacking: lattice},
	{Name: "header filters", field: "filters.type", values: []string{"RequestHeaderModifier", "ResponseHeaderModifier"}, Lacking: onAWS, Doubtful: lattice},
	{Name: "redirects and rewrites", field: "filters.type", values: []string{"RequestRedirect", "URLRewrite"}, Doubtful: lattice},
	{Name: "this status of a redirect", field: "requestRedirect.statusCode", values: []string{"303", "307", "308"}, Doubtful: onAWS},
	{Name: "mirroring", field: "filters.type", values: []string{"RequestMirror"}, Lacking: basic, Doubtful: lattice},
	{Name: "the CORS filter", field: "filters.type", values: []string{"CORS"}, Lacking: basic, Doubtful: lattice},
	{Name: "timeouts", field: "rules.timeouts", Lacking: basic, Doubtful: lattice},
	{Name: "extension filters", field: "filters.type", values: []string{"ExtensionRef"}, Lacking: all{Istio, Cilium}, Doubtful: lattice},
	{Name: "retries", field: "rules.retry", Experimental: true, Lacking: basic, Doubtful: lattice},
	{Name: "session persistence", field: "rules.sessionPersistence", Experimental: true, Lacking: all{Istio, Cilium, Traefik, ALB, NLB}, Doubtful: lattice},
	{
		Name: "the ExternalAuth filter", field: "filters.type", values: []string{"ExternalAuth"}, Experimental: true,
		Lacking: all{Envoy, Istio, Traefik, ALB, NLB}, Doubtful: lattice,
	},
	{Name: "XBackend", field: "backendRefs.kind", values: []string{"XBackend"}, Lacking: all{Envoy, Istio, Cilium}, Doubtful: all{Traefik, ALB, NLB, Lattice}},
	{Name: "retry budgets", field: "spec.retryConstraint", Lacking: all{Envoy, Cilium}, Doubtful: all{Traefik, ALB, NLB, Lattice}},
	{Name: "a backend's sessions", field: "spec.sessionPersistence", Lacking: all{Envoy, Istio, Cilium}, Doubtful: all{Traefik, ALB, NLB, Lattice}},
	{Name: "default Gateways", field: "spec.useDefaultGateways", Experimental: true},
	{Name: "default Gateways", field: "spec.defaultScope", Experimental: true},
	{Name: "this kind", field: "kind", values: []string{"XBackend", "XBackendTrafficPolicy", "XMesh"}, Experimental: true},
}

// A Use is a feature at a field.
type Use struct {
	*Feature
	Path corbel.Path
}

// Uses returns the features of an object, in order of field.
func Uses(object corbel.Object) (uses []Use) {
	var walk func(node any, steps []string, names string)
	walk = func(node any, steps []string, names string) {
		for i := range features {
			f := &features[i]
			above, ends := strings.CutSuffix(names, f.field)
			here := above == "." || f.field != "kind" && strings.HasSuffix(above, ".")
			if ends && here && node != nil && !isIndex(steps) && (f.values == nil || slices.Contains(f.values, tree.Format(node))) {
				uses = append(uses, Use{f, corbel.Path(tree.Join(steps...))})
			}
		}
		for i, item := range tree.As[[]any](node) {
			walk(item, tree.Child(steps, strconv.Itoa(i)), names)
		}
		for _, key := range tree.Keys(tree.As[tree.Map](node)) {
			if len(steps) > 0 || key == "kind" || key == "spec" {
				walk(tree.As[tree.Map](node)[key], tree.Child(steps, key), names+"."+key)
			}
		}
	}
	walk(object.Object, nil, "")
	return uses
}

func isIndex(steps []string) bool {
	_, err := strconv.Atoi(steps[len(steps)-1])
	return err == nil
}
