package istio

import (
	"errors"

	networkingapi "istio.io/api/networking/v1alpha3"
	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An EgressGateway takes the sidecars' TLS connections to some hosts out through
// pods of its own, unopened. Only a network policy keeps a pod from going around it.
// In ambient mode a [Waypoint] does this, for the ServiceEntries of its namespace.
type EgressGateway struct {
	// Name is that of its release and its Service. It and Namespace are required.
	Name      string
	Namespace string
	// Hosts are called on port 443. One is required, and none is a wildcard.
	Hosts []string
	// Values are those of Istio's gateway chart, merged last.
	Values corbel.Values
}

var _ corbel.Declarer = EgressGateway{}

// Declare requires an install, whose version it takes.
func (EgressGateway) Declare(d *corbel.Declaration) { d.Require(charts{}) }

// Render adds the release, and the ServiceEntry, Gateway and VirtualServices that lead through it.
func (g EgressGateway) Render(s *corbel.Scope) error {
	const https = 443
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), g.Name)
	errs.Label(field.NewPath("Namespace"), g.Namespace)
	for i, name := range hosts(&errs, g.Hosts) {
		if isWildcard(name) {
			errs.Invalid(field.NewPath("Hosts").Index(i), name, "the gateway looks each host up; name them one by one")
		}
	}
	c, installed := chartsOf(s)
	if err := errs.Err(); err != nil || !installed {
		return err
	}
	release, err := c.gateway(part{name: g.Name, namespace: g.Namespace, Component: Component{Values: g.Values}, typed: fit.Values{"service": fit.Values{"type": "ClusterIP"}}})
	if err != nil {
		return err
	}
	entry := ServiceEntry{Name: g.Name, Namespace: g.Namespace, Hosts: g.Hosts, Ports: []Port{{https, TLS}}, Shared: true}
	failures := []error{
		s.AddRelease(release), add(s, entry.Object),
		s.Add(passthrough(release, g.Name, networkingapi.ServerTLSSettings_PASSTHROUGH, g.Hosts, server{"tls", https})),
	}
	for _, name := range g.Hosts {
		route := sniRoutes(g.Namespace, g.Name+"."+name, name, []string{"mesh", g.Name},
			leg{"mesh", https, serviceHost(g.Namespace, g.Name), https}, leg{g.Name, https, name, https})
		failures = append(failures, s.Add(route))
		s.Order(release.Ref(), corbel.Ref{Group: networkingGroup, Kind: route.Kind, Namespace: g.Namespace, Name: route.Name}, "it sends traffic to the gateway's pods")
	}
	return errors.Join(failures...)
}

// gateway returns a release of the gateway chart. Its pods get their image from istiod's injector.
func (c charts) gateway(p part) (corbel.Release, error) {
	p.chart = gatewayChart
	p.typed.Optional("revision", c.revision)
	return c.release(p)
}

func serviceHost(namespace, name string) string { return name + "." + namespace + ".svc.cluster.local" }

type server struct {
	name string
	port uint32
}

// passthrough returns one of Istio's own Gateways, for the pods of a release.
func passthrough(release corbel.Release, name string, mode networkingapi.ServerTLSSettings_TLSmode, hosts []string, servers ...server) *networkingv1.Gateway {
	object := &networkingv1.Gateway{TypeMeta: typeMeta(networkingGroup, "Gateway"), ObjectMeta: metav1.ObjectMeta{Namespace: release.Namespace, Name: name}}
	object.Spec.Selector = map[string]string{"app": release.Name}
	for _, s := range servers {
		object.Spec.Servers = append(object.Spec.Servers, &networkingapi.Server{
			Port: &networkingapi.Port{Name: s.name, Number: s.port, Protocol: string(TLS)}, Hosts: hosts, Tls: &networkingapi.ServerTLSSettings{Mode: mode},
		})
	}
	return object
}

// A leg takes the connections that reach a gateway on a port to a host.
type leg struct {
	gateway string
	port    uint32
	to      string
	toPort  uint32
}

func sniRoutes(namespace, name, host string, gateways []string, legs ...leg) *networkingv1.VirtualService {
	object := &networkingv1.VirtualService{TypeMeta: typeMeta(networkingGroup, "VirtualService"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	object.Spec.Hosts, object.Spec.Gateways = []string{host}, gateways
	for _, l := range legs {
		object.Spec.Tls = append(object.Spec.Tls, &networkingapi.TLSRoute{
			Match: []*networkingapi.TLSMatchAttributes{{Gateways: []string{l.gateway}, Port: l.port, SniHosts: []string{host}}},
			Route: []*networkingapi.RouteDestination{{Destination: &networkingapi.Destination{Host: l.to, Port: &networkingapi.PortSelector{Number: l.toPort}}}},
		})
	}
	return object
}
