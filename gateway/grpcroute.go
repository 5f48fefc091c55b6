package gateway

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A GRPCRoute sends gRPC calls to Services. Give it other hosts than the HTTP
// routes of its listener. Its fields are as in an [HTTPRoute].
type GRPCRoute struct {
	Name        string
	Namespace   string
	Labels      map[string]string
	Annotations map[string]string
	Parents     []Parent
	Hosts       []string
	Rules       []GRPCRule
}

// A GRPCRule is a [Rule] for calls. Its filters can change headers, mirror, or be an [Extension].
type GRPCRule struct {
	Name string
	// Calls are alternatives. Empty means every call.
	Calls    []Call
	Filters  []Filter
	Backends []Backend
	Session  *Session
}

// A Call picks the calls that meet all of its fields.
type Call struct {
	// Service is such as "shop.v1.Cart". Empty means any, as for Method.
	Service, Method string
	// Regex makes both regular expressions.
	Regex   bool
	Headers []Param
}

// To returns the rule that sends matching calls to one backend.
func (c Call) To(backend Backend) GRPCRule { return c.Split(backend) }

// Split returns the rule that shares matching calls among backends, by weight.
func (c Call) Split(backends ...Backend) GRPCRule {
	return GRPCRule{Calls: []Call{c}, Backends: backends}
}

var _ corbel.Declarer = GRPCRoute{}

func (r GRPCRoute) common() route {
	return route{kind: KindGRPCRoute, namespace: r.Namespace, name: r.Name, labels: r.Labels, annotations: r.Annotations, parents: r.Parents, hosts: r.Hosts}
}

// Target returns the reference by which a policy attaches to the route.
func (r GRPCRoute) Target() Target { return r.common().target() }

// Object returns the route as written.
func (r GRPCRoute) Object() (*gatewayv1.GRPCRoute, error) {
	var errs valid.Errors
	object := &gatewayv1.GRPCRoute{TypeMeta: typeMeta(KindGRPCRoute)}
	object.ObjectMeta, object.Spec.CommonRouteSpec, object.Spec.Hostnames = r.common().build(&errs)
	var names []string
	calls := 0
	for i, rule := range r.Rules {
		object.Spec.Rules = append(object.Spec.Rules, rule.build(&errs, field.NewPath("Rules").Index(i)))
		names, calls = append(names, rule.Name), calls+len(rule.Calls)
	}
	checkRules(&errs, names, calls)
	return checked(&errs, object)
}

func (r GRPCRule) build(errs *valid.Errors, at *field.Path) gatewayv1.GRPCRouteRule {
	rule := gatewayv1.GRPCRouteRule{
		Name: optional[gatewayv1.SectionName](r.Name), Filters: grpcFilters(errs, at.Child("Filters"), r.Filters), SessionPersistence: r.Session.build(errs, at.Child("Session")),
	}
	errs.AtMost(at.Child("Calls"), len(r.Calls), 64)
	for i, call := range r.Calls {
		rule.Matches = append(rule.Matches, call.build(errs, at.Child("Calls").Index(i)))
	}
	for i, ref := range buildBackends(errs, at.Child("Backends"), r.Backends, true) {
		filters := grpcFilters(errs, at.Child("Backends").Index(i).Child("Filters"), r.Backends[i].Filters)
		rule.BackendRefs = append(rule.BackendRefs, gatewayv1.GRPCBackendRef{BackendRef: ref, Filters: filters})
	}
	return rule
}

func grpcFilters(errs *valid.Errors, at *field.Path, filters []Filter) (built []gatewayv1.GRPCRouteFilter) {
	for i, f := range buildFilters(errs, at, filters, true) {
		if f.RequestRedirect != nil || f.URLRewrite != nil || f.CORS != nil || f.ExternalAuth != nil {
			errs.Invalid(at.Index(i), f.Type, "is not for gRPC; use an HTTPRoute")
		}
		built = append(built, gatewayv1.GRPCRouteFilter{
			Type: gatewayv1.GRPCRouteFilterType(f.Type), RequestHeaderModifier: f.RequestHeaderModifier, ResponseHeaderModifier: f.ResponseHeaderModifier,
			RequestMirror: f.RequestMirror, ExtensionRef: f.ExtensionRef,
		})
	}
	return built
}

var (
	serviceName = regexp.MustCompile(`^(\.?[A-Za-z_]\w*(\.[A-Za-z_]\w*)*)?$`)
	methodName  = regexp.MustCompile(`^([A-Za-z_]\w*)?$`)
)

func (c Call) build(errs *valid.Errors, at *field.Path) (match gatewayv1.GRPCRouteMatch) {
	check := func(name, text string, plain *regexp.Regexp, example string) {
		if c.Regex {
			errs.Pattern(at.Child(name), text)
		} else if !plain.MatchString(text) {
			errs.Invalid(at.Child(name), text, "write it as in the .proto file, such as %q", example)
		}
	}
	check("Service", c.Service, serviceName, "shop.v1.Cart")
	check("Method", c.Method, methodName, "AddItem")
	if c.Service+c.Method != "" {
		match.Method = &gatewayv1.GRPCMethodMatch{Service: optional[string](c.Service), Method: optional[string](c.Method), Type: typeOf[gatewayv1.GRPCMethodMatchType](c.Regex)}
	}
	checkHeaders(errs, at.Child("Headers"), c.Headers)
	for _, p := range c.Headers {
		match.Headers = append(match.Headers, gatewayv1.GRPCHeaderMatch{Name: gatewayv1.GRPCHeaderName(p.Name), Value: p.Value, Type: typeOf[gatewayv1.GRPCHeaderMatchType](p.Regex)})
	}
	return match
}

// Declare asks for the API that its rules need, and asks its parents to admit it.
func (r GRPCRoute) Declare(d *corbel.Declaration) {
	api := baseAPI
	api.Experimental = slices.ContainsFunc(r.Rules, func(rule GRPCRule) bool { return rule.Session != nil })
	r.common().declare(d, api)
}

// Render adds the route, and grants for its backends in other namespaces.
func (r GRPCRoute) Render(s *corbel.Scope) error { return render(s, r.common(), r.Object) }
