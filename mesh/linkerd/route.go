package linkerd

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Route is some of the requests to a [Server], for a policy to open. Once a
// Server has one, what none matches gets a 404, the kubelet's probes too.
type Route struct {
	// Name and Namespace are required.
	Name, Namespace string
	// Server is one of the same namespace. It is required.
	Server string
	// Matches are alternatives. At least one is required.
	Matches []gateway.Match
}

var _ corbel.Declarer = Route{}

// Object returns the HTTPRoute.
func (r Route) Object() (*gatewayv1.HTTPRoute, error) {
	var errs valid.Errors
	if errs.Name(field.NewPath("Server"), r.Server); len(r.Matches) == 0 {
		errs.Required(field.NewPath("Matches"), "say which requests; to open them all, target the Server")
	}
	// Package gateway checks and writes the matches. Its parent and backend stand in for the Server.
	route, err := gateway.HTTPRoute{
		Name: r.Name, Namespace: r.Namespace, Parents: []gateway.Parent{{Name: "server"}},
		Rules: []gateway.Rule{{Matches: r.Matches, Backends: []gateway.Backend{gateway.Service("server", 80)}}},
	}.Object()
	errs.Include(valid.Rename(err, map[string]string{"Rules[0].Matches": "Matches"}))
	if err := errs.Err(); err != nil {
		return nil, err
	}
	route.Spec.ParentRefs = []gatewayv1.ParentReference{{Group: new(gatewayv1.Group(policyGroup)), Kind: new(gatewayv1.Kind(KindServer)), Name: gatewayv1.ObjectName(r.Server)}}
	route.Spec.Rules[0].BackendRefs = nil
	return route, nil
}

// Target names the route, for a policy in its namespace.
func (r Route) Target() Target { return Target{Kind: KindHTTPRoute, Name: r.Name} }

// Declare waits for the mesh, which brings Gateway API.
func (Route) Declare(d *corbel.Declaration) { d.Want(controlPlane) }

// Render adds the HTTPRoute.
func (r Route) Render(s *corbel.Scope) error {
	route, err := r.Object()
	if err != nil {
		return err
	}
	return s.Add(route)
}
