package gateway

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A TLSRoute sends whole connections to Services, by the name in their handshake.
type TLSRoute struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Labels are for a policy's [Target] to choose it by, and Annotations for other controllers, such as external-dns.
	Labels, Annotations map[string]string
	// Parents are what it attaches to. At least one is required.
	Parents []Parent
	// Hosts are the names that clients ask for. At least one is required.
	Hosts []string
	// Backends share the connections by weight. At least one is required.
	Backends []Backend
}

// A TCPRoute sends all of a listener's connections to Services. Its fields are as in a [TLSRoute].
type TCPRoute struct {
	Name        string
	Namespace   string
	Labels      map[string]string
	Annotations map[string]string
	Parents     []Parent
	Backends    []Backend
}

// A UDPRoute sends all of a listener's datagrams to Services.
type UDPRoute TCPRoute

var _, _, _ corbel.Declarer = TLSRoute{}, TCPRoute{}, UDPRoute{}

func (r TCPRoute) as(kind Kind, hosts ...string) route {
	return route{kind: kind, namespace: r.Namespace, name: r.Name, labels: r.Labels, annotations: r.Annotations, parents: r.Parents, hosts: hosts}
}

func (r TCPRoute) common() route { return r.as(KindTCPRoute) }
func (r UDPRoute) common() route { return TCPRoute(r).as(KindUDPRoute) }
func (r TLSRoute) common() route {
	return TCPRoute{Name: r.Name, Namespace: r.Namespace, Labels: r.Labels, Annotations: r.Annotations, Parents: r.Parents}.as(KindTLSRoute, r.Hosts...)
}

// wholeBackends are those of a route that sees no requests, and so has no filters.
func wholeBackends(errs *valid.Errors, backends []Backend) []gatewayv1.BackendRef {
	at := field.NewPath("Backends")
	for i, backend := range backends {
		if len(backend.Filters) > 0 {
			errs.Invalid(at.Index(i).Child("Filters"), len(backend.Filters), "are for HTTP and gRPC; remove them")
		}
	}
	return buildBackends(errs, at, backends, true)
}

// Target returns the reference by which a policy attaches to the route.
func (r TLSRoute) Target() Target { return r.common().target() }

// Object returns the route as written.
func (r TLSRoute) Object() (*gatewayv1.TLSRoute, error) {
	var errs valid.Errors
	object := &gatewayv1.TLSRoute{TypeMeta: typeMeta(KindTLSRoute)}
	object.ObjectMeta, object.Spec.CommonRouteSpec, object.Spec.Hostnames = r.common().build(&errs)
	if len(r.Hosts) == 0 {
		errs.Required(field.NewPath("Hosts"), "list the names that clients ask for")
	}
	object.Spec.Rules = []gatewayv1.TLSRouteRule{{BackendRefs: wholeBackends(&errs, r.Backends)}}
	return checked(&errs, object)
}

// Declare asks for Gateway API 1.5, and asks its parents to admit it.
func (r TLSRoute) Declare(d *corbel.Declaration) {
	r.common().declare(d, need.GatewayAPI{Version: "1.5"})
}

// Render adds the route, and grants for its backends in other namespaces.
func (r TLSRoute) Render(s *corbel.Scope) error { return render(s, r.common(), r.Object) }

// Target returns the reference by which a policy attaches to the route.
func (r TCPRoute) Target() Target { return r.common().target() }

// Object returns the route as written.
func (r TCPRoute) Object() (*gatewayv1.TCPRoute, error) {
	var errs valid.Errors
	object := &gatewayv1.TCPRoute{TypeMeta: typeMeta(KindTCPRoute)}
	object.ObjectMeta, object.Spec.CommonRouteSpec, _ = r.common().build(&errs)
	object.Spec.Rules = []gatewayv1.TCPRouteRule{{BackendRefs: wholeBackends(&errs, r.Backends)}}
	return checked(&errs, object)
}

// Declare asks for Gateway API 1.6, and asks its parents to admit it.
func (r TCPRoute) Declare(d *corbel.Declaration) {
	r.common().declare(d, need.GatewayAPI{Version: "1.6"})
}

// Render adds the route, and grants for its backends in other namespaces.
func (r TCPRoute) Render(s *corbel.Scope) error { return render(s, r.common(), r.Object) }

// Target returns the reference by which a policy attaches to the route.
func (r UDPRoute) Target() Target { return r.common().target() }

// Object returns the route as written.
func (r UDPRoute) Object() (*gatewayv1.UDPRoute, error) {
	var errs valid.Errors
	object := &gatewayv1.UDPRoute{TypeMeta: typeMeta(KindUDPRoute)}
	object.ObjectMeta, object.Spec.CommonRouteSpec, _ = r.common().build(&errs)
	object.Spec.Rules = []gatewayv1.UDPRouteRule{{BackendRefs: wholeBackends(&errs, r.Backends)}}
	return checked(&errs, object)
}

// Declare asks for Gateway API 1.6, and asks its parents to admit it.
func (r UDPRoute) Declare(d *corbel.Declaration) {
	r.common().declare(d, need.GatewayAPI{Version: "1.6"})
}

// Render adds the route, and grants for its backends in other namespaces.
func (r UDPRoute) Render(s *corbel.Scope) error { return render(s, r.common(), r.Object) }
