package mesh

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A ShadowService gives servers outside the cluster a name and a cluster IP: a
// Service with no selector, and EndpointSlices of its own. It needs no mesh.
// Nothing checks the servers' health, and not every Gateway takes it as a backend.
type ShadowService struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Addresses are the servers'. One is required.
	Addresses []netip.Addr
	// Ports are required.
	Ports []ShadowPort
}

// A ShadowPort is one of a [ShadowService].
type ShadowPort struct {
	// Name is required if there are several. A mesh takes one that starts with "http" for HTTP.
	Name string
	// Number is the Service's. It is required.
	Number int32
	// Target is the servers'. Zero means Number.
	Target int32
	// Protocol is TCP if empty.
	Protocol corev1.Protocol
}

// Backend returns the reference by which a route sends traffic to a port of it.
func (s ShadowService) Backend(port int32) gateway.Backend {
	return gateway.Service(s.Name, port).In(s.Namespace)
}

// Objects returns the Service, and a slice for each family of addresses.
func (s ShadowService) Objects() (*corev1.Service, []*discoveryv1.EndpointSlice, error) {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), s.Name)
	errs.Label(field.NewPath("Namespace"), s.Namespace)
	service := &corev1.Service{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
	var ports []discoveryv1.EndpointPort
	service.Spec.Ports, ports = s.ports(&errs)

	var all []*discoveryv1.EndpointSlice
	byFamily := s.endpoints(&errs)
	for _, family := range []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol} {
		if len(byFamily[family]) == 0 {
			continue
		}
		service.Spec.IPFamilies = append(service.Spec.IPFamilies, family)
		all = append(all, &discoveryv1.EndpointSlice{
			TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"},
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name + "-" + strings.ToLower(string(family)), Labels: map[string]string{
				discoveryv1.LabelServiceName: s.Name, discoveryv1.LabelManagedBy: "corbel.dev",
			}},
			AddressType: discoveryv1.AddressType(family), Endpoints: byFamily[family], Ports: ports,
		})
	}
	if len(all) > 1 { // With both, the cluster takes those that it has.
		service.Spec.IPFamilies, service.Spec.IPFamilyPolicy = nil, new(corev1.IPFamilyPolicyPreferDualStack)
	} else {
		service.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicySingleStack)
	}
	if err := errs.Err(); err != nil {
		return nil, nil, err
	}
	return service, all, nil
}

func (s ShadowService) ports(errs *valid.Errors) (front []corev1.ServicePort, back []discoveryv1.EndpointPort) {
	if len(s.Ports) == 0 {
		errs.Required(field.NewPath("Ports"), "list the servers' ports")
	}
	for i, p := range s.Ports {
		at, protocol, target := field.NewPath("Ports").Index(i), cmp.Or(p.Protocol, corev1.ProtocolTCP), cmp.Or(p.Target, p.Number)
		if p.Name != "" || len(s.Ports) > 1 {
			errs.Label(at.Child("Name"), p.Name)
		}
		if errs.Port(at.Child("Number"), p.Number); p.Target != 0 {
			errs.Port(at.Child("Target"), p.Target)
		}
		valid.OneOf(errs, at.Child("Protocol"), protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if slices.ContainsFunc(front, func(o corev1.ServicePort) bool {
			return o.Name == p.Name || o.Port == p.Number && o.Protocol == protocol
		}) {
			errs.Invalid(at, p.Number, "an earlier port has its name or its number; give each its own")
		}
		front = append(front, corev1.ServicePort{Name: p.Name, Port: p.Number, TargetPort: intstr.FromInt32(target), Protocol: protocol})
		back = append(back, discoveryv1.EndpointPort{Name: &p.Name, Port: &target, Protocol: &protocol})
	}
	return front, back
}

func (s ShadowService) endpoints(errs *valid.Errors) map[corev1.IPFamily][]discoveryv1.Endpoint {
	at, byFamily := field.NewPath("Addresses"), map[corev1.IPFamily][]discoveryv1.Endpoint{}
	if errs.AtMost(at, len(s.Addresses), 1000); len(s.Addresses) == 0 {
		errs.Required(at, "list the servers' addresses")
	}
	for i, address := range s.Addresses {
		if errs.Address(at.Index(i), address); address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsMulticast() {
			errs.Invalid(at.Index(i), address.String(), "an endpoint cannot be loopback, link-local or multicast; give an address that pods reach")
		}
		family := corev1.IPv6Protocol
		if address.Is4() {
			family = corev1.IPv4Protocol
		}
		byFamily[family] = append(byFamily[family], discoveryv1.Endpoint{Addresses: []string{address.String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}})
	}
	return byFamily
}

// Render adds the Service and its slices.
func (s ShadowService) Render(scope *corbel.Scope) error {
	service, all, err := s.Objects()
	if err != nil {
		return err
	}
	errs := []error{scope.Add(service)}
	for _, slice := range all {
		errs = append(errs, scope.Add(slice))
	}
	return errors.Join(errs...)
}
