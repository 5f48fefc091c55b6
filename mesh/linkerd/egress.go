package linkerd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Egress is an EgressNetwork: meshed pods' traffic to outside the cluster, which
// it measures and can refuse. It is no firewall, as a pod can pass its own proxy by.
type Egress struct {
	// Name is required.
	Name string
	// Namespace is the callers'. Empty means "linkerd-egress", which stands for all.
	Namespace string
	// Networks are the destinations. None means everything outside [Install.Networks].
	Networks []Network
	// Closed refuses all but Allow.
	Closed bool
	// Allow needs Closed.
	Allow []Destination
}

// A Destination is what a closed [Egress] lets through on one port.
type Destination struct {
	// Port is required.
	Port int32
	// Protocol is required: HTTP1, TLS or Opaque. The last two need Gateway API's experimental channel.
	Protocol Protocol
	// Hosts are required for TLS, whose greeting names them. Nothing else is told apart by name.
	Hosts []string
}

var _ corbel.Declarer = Egress{}

func (e Egress) namespace() string { return cmp.Or(e.Namespace, "linkerd-egress") }

// Object returns the EgressNetwork, without the routes of Allow.
func (e Egress) Object() (*unstructured.Unstructured, error) {
	spec := attach.New(e.namespace(), e.Name)
	spec.Optional("networks", networkSpecs(spec.Errors, e.Networks))
	spec.Set("trafficPolicy", map[bool]string{false: "Allow", true: "Deny"}[e.Closed])
	if len(e.Allow) > 0 && !e.Closed {
		spec.Invalid(field.NewPath("Closed"), false, "everything is allowed already; set it, or remove Allow")
	}
	for n, d := range e.Allow {
		at := field.NewPath("Allow").Index(n)
		if spec.Port(at.Child("Port"), d.Port); slices.ContainsFunc(e.Allow[:n], func(o Destination) bool { return o.Port == d.Port }) {
			spec.Invalid(at.Child("Port"), d.Port, "an earlier destination has this port; join the two")
		}
		valid.RequiredOneOf(spec.Errors, at.Child("Protocol"), d.Protocol, HTTP1, TLS, Opaque)
		for m, host := range d.Hosts {
			spec.Host(at.Child("Hosts").Index(m), host)
		}
		if (d.Protocol == TLS) != (len(d.Hosts) > 0) {
			spec.Invalid(at.Child("Hosts"), d.Hosts, "list hosts for TLS, and for nothing else; narrow the others with Networks")
		}
	}
	return spec.Object(policyAPI, "EgressNetwork")
}

// mostHosts is what every version of a TLSRoute takes.
const mostHosts = 16

func (e Egress) routes(d Destination) (routes []*unstructured.Unstructured, err error) {
	network := fit.Values{"group": policyGroup, "kind": "EgressNetwork", "name": e.Name, "port": d.Port}
	kind := map[Protocol]string{HTTP1: "HTTPRoute", TLS: "TLSRoute", Opaque: "TCPRoute"}[d.Protocol]
	groups := slices.Collect(slices.Chunk(d.Hosts, mostHosts))
	if groups == nil {
		groups = [][]string{nil}
	}
	for n, hosts := range groups {
		spec := fit.Values{"parentRefs": []fit.Values{network}, "rules": []fit.Values{{"backendRefs": []fit.Values{network}}}}
		spec.Optional("hostnames", hosts)
		route, err := custom.Kind[fit.Values]{APIVersion: gatewayv1.GroupVersion.String(), Name: kind}.
			New(&valid.Errors{}, e.namespace(), fmt.Sprintf("%s-%d-%d", e.Name, d.Port, n), spec)
		if err != nil {
			return nil, err
		}
		routes = append(routes, route)
	}
	return routes, nil
}

// Declare waits for the mesh, and asks for the kinds of route that it uses.
func (e Egress) Declare(d *corbel.Declaration) {
	d.Want(controlPlane)
	if slices.ContainsFunc(e.Allow, func(d Destination) bool { return d.Protocol != HTTP1 }) {
		d.RequireOr(need.GatewayAPI{Version: "1.6", Experimental: true}, gateway.CRDs{Version: "1.6.3", Experimental: true})
	}
}

// Render adds the routes, and then the EgressNetwork.
func (e Egress) Render(s *corbel.Scope) error {
	network, err := e.Object()
	if err != nil {
		return err
	}
	if e.Closed {
		s.Restrict(custom.Ref(network))
	}
	errs := []error{s.Add(network)}
	for _, d := range e.Allow {
		errs = append(errs, custom.AddAll(s, func() ([]*unstructured.Unstructured, error) { return e.routes(d) }))
	}
	return errors.Join(errs...)
}
