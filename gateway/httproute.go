package gateway

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An HTTPRoute sends HTTP requests to Services.
type HTTPRoute struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Labels are for a policy's [Target] to choose it by, and Annotations for other controllers, such as external-dns.
	Labels, Annotations map[string]string
	// Parents are what it attaches to. At least one is required, or DefaultGateways.
	Parents []Parent
	// DefaultGateways also attaches it to each with [Gateway.Default]. It needs the experimental channel.
	DefaultGateways bool
	// Hosts limit the route to these names. Empty means all of the listener's.
	Hosts []string
	// Rules say where requests go. At least one is required. The most specific
	// match wins, wherever it is in the list.
	Rules []Rule
}

var _ corbel.Declarer = HTTPRoute{}

func (r HTTPRoute) common() route {
	return route{KindHTTPRoute, r.Namespace, r.Name, r.Labels, r.Annotations, r.Parents, r.Hosts, r.DefaultGateways}
}

// Target returns the reference by which a policy attaches to the route.
func (r HTTPRoute) Target() Target { return r.common().target() }

// Object returns the route as written.
func (r HTTPRoute) Object() (*gatewayv1.HTTPRoute, error) {
	var errs valid.Errors
	object := &gatewayv1.HTTPRoute{TypeMeta: typeMeta(KindHTTPRoute)}
	object.ObjectMeta, object.Spec.CommonRouteSpec, object.Spec.Hostnames = r.common().build(&errs)
	var names []string
	matches := 0
	for i, rule := range r.Rules {
		object.Spec.Rules = append(object.Spec.Rules, rule.build(&errs, field.NewPath("Rules").Index(i)))
		names, matches = append(names, rule.Name), matches+max(len(rule.Matches), 1)
	}
	checkRules(&errs, names, matches)
	return checked(&errs, object)
}

// Declare asks for the API that its rules need, and asks its parents to admit it.
func (r HTTPRoute) Declare(d *corbel.Declaration) {
	api := baseAPI
	for _, rule := range r.Rules {
		filters := rule.Filters
		for _, backend := range rule.Backends {
			filters = slices.Concat(filters, backend.Filters)
		}
		api.Experimental = api.Experimental || rule.Retry != nil || rule.Session != nil || has[ExternalAuth](filters)
		if has[CORS](filters) {
			api.Version = "1.5"
		}
	}
	r.common().declare(d, api)
}

// Render adds the route, and grants for its backends in other namespaces.
func (r HTTPRoute) Render(s *corbel.Scope) error { return render(s, r.common(), r.Object) }
