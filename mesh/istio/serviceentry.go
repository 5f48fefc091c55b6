package istio

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	networkingapi "istio.io/api/networking/v1alpha3"
	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A ServiceEntry tells the mesh of hosts outside it, so that they can be reached
// with [Sidecars.ClosedEgress], and have routes and limits.
type ServiceEntry struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Hosts are required. One may start with "*.".
	Hosts []string
	// Ports are required.
	Ports []Port
	// Ranges tell its connections from others on a TCP port, which names no host.
	Ranges []netip.Prefix
	// Endpoints are its servers, if DNS does not have them.
	Endpoints []netip.Addr
	// Resolution is empty for Static with Endpoints, AsDialled with a wildcard, and otherwise DNS.
	Resolution Resolution
	// OriginateTLS has the proxy send the requests for each HTTP port on to port 443, in TLS.
	OriginateTLS bool
	// Shared shows it to every namespace, and not only to its own.
	Shared bool
}

// A Port is one of a host's.
type Port struct {
	// Number and Protocol are required.
	Number   int32
	Protocol Protocol
}

// A Protocol is what callers speak on a port.
type Protocol string

// The protocols.
const (
	HTTP  Protocol = "HTTP"
	HTTP2 Protocol = "HTTP2"
	GRPC  Protocol = "GRPC"
	TLS   Protocol = "TLS"
	TCP   Protocol = "TCP"
)

// A Resolution is how a proxy finds a host's servers.
type Resolution string

// The resolutions.
const (
	// AsDialled connects to the address that the caller asked for.
	AsDialled Resolution = "NONE"
	Static    Resolution = "STATIC"
	// DNS balances over all addresses, and FirstOfDNS keeps to the first.
	DNS        Resolution = "DNS"
	FirstOfDNS Resolution = "DNS_ROUND_ROBIN"
	// DynamicDNS looks up the name that each request has, for a wildcard.
	DynamicDNS Resolution = "DYNAMIC_DNS"
)

var _ corbel.Declarer = ServiceEntry{}

func isWildcard(host string) bool { return strings.HasPrefix(host, "*") }

func (e ServiceEntry) resolution(errs *valid.Errors) Resolution {
	wildcard, usual := slices.ContainsFunc(e.Hosts, isWildcard), DNS
	switch {
	case len(e.Endpoints) > 0:
		usual = Static
	case wildcard:
		usual = AsDialled
	}
	at, resolution := field.NewPath("Resolution"), cmp.Or(e.Resolution, usual)
	switch valid.OneOf(errs, at, resolution, AsDialled, Static, DNS, FirstOfDNS, DynamicDNS); {
	case (resolution == Static) != (len(e.Endpoints) > 0):
		errs.Invalid(at, resolution, "Static and Endpoints go together; set both or neither")
	case wildcard && (resolution == DNS || resolution == FirstOfDNS):
		errs.Invalid(at, resolution, "a wildcard cannot be looked up; use AsDialled or DynamicDNS")
	case resolution == DynamicDNS && (len(e.Ranges) > 0 || slices.ContainsFunc(e.Hosts, func(h string) bool { return !isWildcard(h) }) ||
		slices.ContainsFunc(e.Ports, func(p Port) bool { return p.Protocol == TCP })):
		errs.Invalid(at, resolution, "is only for wildcards, with no Ranges and no TCP port")
	}
	return resolution
}

// Object returns the ServiceEntry.
func (e ServiceEntry) Object() (*networkingv1.ServiceEntry, error) {
	var errs valid.Errors
	object := &networkingv1.ServiceEntry{TypeMeta: typeMeta(networkingGroup, "ServiceEntry"), ObjectMeta: objectMeta(&errs, e.Namespace, e.Name)}
	spec := &object.Spec
	spec.Hosts, spec.Addresses, spec.ExportTo = hosts(&errs, e.Hosts), texts(e.Ranges), e.exportTo()
	spec.Resolution = networkingapi.ServiceEntry_Resolution(networkingapi.ServiceEntry_Resolution_value[string(e.resolution(&errs))])
	errs.Prefixes(field.NewPath("Ranges"), e.Ranges)
	for i, address := range e.Endpoints {
		errs.Address(field.NewPath("Endpoints").Index(i), address)
		spec.Endpoints = append(spec.Endpoints, &networkingapi.WorkloadEntry{Address: address.String()})
	}
	if len(e.Ports) == 0 {
		errs.Required(field.NewPath("Ports"), "list them, such as {Number: 443, Protocol: istio.TLS}")
	}
	for i, p := range e.Ports {
		at := field.NewPath("Ports").Index(i)
		valid.RequiredOneOf(&errs, at.Child("Protocol"), p.Protocol, HTTP, HTTP2, GRPC, TLS, TCP)
		if slices.ContainsFunc(e.Ports[:i], func(other Port) bool { return other.Number == p.Number }) {
			errs.Invalid(at.Child("Number"), p.Number, "is listed twice; remove one")
		}
		built := &networkingapi.ServicePort{
			Number: port(&errs, at.Child("Number"), p.Number), Protocol: string(p.Protocol), Name: strings.ToLower(fmt.Sprint(p.Protocol, "-", p.Number)),
		}
		if e.OriginateTLS && p.Protocol == HTTP {
			built.TargetPort = 443
		}
		spec.Ports = append(spec.Ports, built)
	}
	if e.OriginateTLS && (slices.ContainsFunc(e.Hosts, isWildcard) || e.Resolution == AsDialled || !slices.ContainsFunc(e.Ports, func(p Port) bool { return p.Protocol == HTTP })) {
		errs.Invalid(field.NewPath("OriginateTLS"), true, "needs an HTTP port, and hosts that the proxy resolves itself")
	}
	return checked(&errs, object)
}

func (e ServiceEntry) exportTo() []string {
	if e.Shared {
		return nil
	}
	return []string{"."}
}

// Declare waits for the mesh.
func (ServiceEntry) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the ServiceEntry, and with OriginateTLS a DestinationRule for each host.
func (e ServiceEntry) Render(s *corbel.Scope) error {
	if err := add(s, e.Object); err != nil || !e.OriginateTLS {
		return err
	}
	var errs []error
	for _, name := range e.Hosts {
		errs = append(errs, add(s, func() (*networkingv1.DestinationRule, error) { return e.origination(name) }))
		s.Order(corbel.Ref{Group: networkingGroup, Kind: "DestinationRule", Namespace: e.Namespace, Name: name},
			corbel.Ref{Group: networkingGroup, Kind: "ServiceEntry", Namespace: e.Namespace, Name: e.Name}, "without it, port 443 would get plain text")
	}
	return errors.Join(errs...)
}

func (e ServiceEntry) origination(name string) (*networkingv1.DestinationRule, error) {
	rule, err := DestinationRule{Name: name, Namespace: e.Namespace, Host: name}.Object()
	if err != nil {
		return nil, err
	}
	policy := &networkingapi.TrafficPolicy{}
	for _, p := range e.Ports {
		if p.Protocol == HTTP {
			policy.PortLevelSettings = append(policy.PortLevelSettings, &networkingapi.TrafficPolicy_PortTrafficPolicy{
				Port: &networkingapi.PortSelector{Number: port(&valid.Errors{}, nil, p.Number)},
				Tls:  &networkingapi.ClientTLSSettings{Mode: networkingapi.ClientTLSSettings_SIMPLE, Sni: name, SubjectAltNames: []string{name}},
			})
		}
	}
	rule.Spec.TrafficPolicy, rule.Spec.ExportTo = policy, e.exportTo()
	return rule, nil
}
