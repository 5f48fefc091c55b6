package mesh

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A ProducerRoute steers all the mesh's requests to a Service, on any mesh. Istio's
// ambient mode needs a waypoint for it. A Gateway's requests pass it by.
type ProducerRoute struct {
	// Name is the Service's if empty.
	Name string
	// Service is required, with its namespace: gateway.Service("api", 8080).In("shop").
	Service gateway.Backend
	// Rules say where requests go. One is required. What none matches goes on to the Service.
	Rules []gateway.Rule
}

var _ corbel.Declarer = ProducerRoute{}

func (r ProducerRoute) route() serviceRoute {
	return serviceRoute{name: r.Name, namespace: r.Service.Namespace, service: r.Service, rules: r.Rules}
}

func (r ProducerRoute) String() string { return "mesh.ProducerRoute " + r.route().String() }

// Object returns the HTTPRoute.
func (r ProducerRoute) Object() (*gatewayv1.HTTPRoute, error) {
	return r.route().object(&valid.Errors{})
}

// Declare asks for Gateway API, and waits for the mesh.
func (r ProducerRoute) Declare(d *corbel.Declaration) { r.route().declare(d) }

// Render adds the HTTPRoute.
func (r ProducerRoute) Render(s *corbel.Scope) error { return r.route().render(s, r.Object) }

// A ConsumerRoute steers only one namespace's requests to a Service of another, in
// place of any [ProducerRoute]. Only Istio's sidecars and Linkerd follow one.
type ConsumerRoute struct {
	// Name is the Service's if empty.
	Name string
	// Namespace is the callers'. It is required.
	Namespace string
	// Service and Rules are as in a [ProducerRoute]. A backend with no namespace is in the callers'.
	Service gateway.Backend
	Rules   []gateway.Rule
}

var _ corbel.Declarer = ConsumerRoute{}

func (r ConsumerRoute) route() serviceRoute {
	return serviceRoute{name: r.Name, namespace: r.Namespace, service: r.Service, rules: r.Rules}
}

func (r ConsumerRoute) String() string { return "mesh.ConsumerRoute " + r.route().String() }

// Object returns the HTTPRoute.
func (r ConsumerRoute) Object() (*gatewayv1.HTTPRoute, error) {
	var errs valid.Errors
	if errs.Label(field.NewPath("Namespace"), r.Namespace); r.Namespace != "" && r.Namespace == r.Service.Namespace {
		errs.Invalid(field.NewPath("Namespace"), r.Namespace, "in the Service's own namespace it would steer every caller; use a ProducerRoute")
	}
	return r.route().object(&errs)
}

// Declare asks for Gateway API, and waits for the mesh.
func (r ConsumerRoute) Declare(d *corbel.Declaration) { r.route().declare(d) }

// Render adds the HTTPRoute.
func (r ConsumerRoute) Render(s *corbel.Scope) error { return r.route().render(s, r.Object) }

type serviceRoute struct {
	name, namespace string
	service         gateway.Backend
	rules           []gateway.Rule
}

func (r serviceRoute) String() string { return r.namespace + "/" + cmp.Or(r.name, r.service.Name) }

func (r serviceRoute) http() gateway.HTTPRoute {
	rules := r.rules
	if !slices.ContainsFunc(rules, matchesAll) {
		rules = append(slices.Clip(rules), gateway.Prefix("/").To(gateway.Service(r.service.Name, r.service.Port).In(r.service.Namespace)))
	}
	return gateway.HTTPRoute{Name: cmp.Or(r.name, r.service.Name), Namespace: r.namespace, Parents: []gateway.Parent{r.service.Parent()}, Rules: rules}
}

func matchesAll(rule gateway.Rule) bool {
	return len(rule.Matches) == 0 || slices.ContainsFunc(rule.Matches, func(m gateway.Match) bool {
		isPrefix := cmp.Or(m.PathType, gatewayv1.PathMatchPathPrefix) == gatewayv1.PathMatchPathPrefix
		return isPrefix && cmp.Or(m.Path, "/") == "/" && m.Method == "" && len(m.Headers)+len(m.Query) == 0
	})
}

func (r serviceRoute) object(errs *valid.Errors) (*gatewayv1.HTTPRoute, error) {
	at := field.NewPath("Service")
	errs.Label(at.Child("Name"), r.service.Name)
	errs.Label(at.Child("Namespace"), r.service.Namespace)
	if errs.Port(at.Child("Port"), r.service.Port); r.service.Kind != "" || r.service.Share != nil || len(r.service.Filters) > 0 {
		errs.Invalid(at, r.service.Name, "name a plain Service, with no weight and no filter")
	}
	if len(r.rules) == 0 {
		errs.Required(field.NewPath("Rules"), `add one, such as gateway.Prefix("/").Canary(stable, next, 10)`)
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return r.http().Object()
}

func (r serviceRoute) declare(d *corbel.Declaration) {
	r.http().Declare(d)
	d.Want(need.Mesh{})
	d.Want(need.Waypoint{For: r.service.Namespace})
}

func (r serviceRoute) render(s *corbel.Scope, object func() (*gatewayv1.HTTPRoute, error)) error {
	if _, err := object(); err != nil {
		return err
	}
	return r.http().Render(s)
}

// Deliveries is the most times that one request can reach the last of a chain of
// services, given the retries of each hop.
func Deliveries(retries ...int) int {
	most := 1
	for _, count := range retries {
		most *= count + 1
	}
	return most
}
