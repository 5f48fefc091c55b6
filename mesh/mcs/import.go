package mcs

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// An Import is a Service of other clusters, for a cluster with no controller to
// write it: the ServiceImport, its EndpointSlices, and a Service that gives it
// an address. Nothing checks the endpoints' health or follows them as they move.
type Import struct {
	// Name and Namespace are the exported Service's. They are required.
	Name, Namespace string
	// Ports are required. Where there are several, each needs a name.
	Ports []Port
	// Clusters are where it runs. They are required, unless IPs lead to it by other means.
	Clusters []Cluster
	// Headless has the name resolve to the endpoints themselves.
	Headless bool
	// IPs are its addresses, one for each family. With Clusters they must be free
	// cluster IPs, and none means that apply fills in those that the cluster chooses.
	IPs []netip.Addr
	// StickyClients sends each client to the same endpoint.
	StickyClients bool
}

// A Port is one of an [Import].
type Port struct {
	Name string
	// Number is required.
	Number int32
	// Target is the endpoints' port. Zero means Number.
	Target int32
	// Protocol is TCP if empty.
	Protocol corev1.Protocol
	// AppProtocol is a hint to proxies, such as "kubernetes.io/h2c".
	AppProtocol string
}

func (p Port) protocol() corev1.Protocol { return cmp.Or(p.Protocol, corev1.ProtocolTCP) }

var _ corbel.Declarer = Import{}

// Object returns the ServiceImport. [Import.EndpointSlices] returns the rest that DNS reads.
func (i Import) Object() (*mcsv1beta1.ServiceImport, error) {
	if err := i.validate(); err != nil {
		return nil, err
	}
	spec := mcsv1beta1.ServiceImportSpec{Type: mcsv1beta1.ClusterSetIP, IPFamilies: i.families()}
	if i.Headless {
		spec.Type = mcsv1beta1.Headless
	}
	if i.StickyClients {
		spec.SessionAffinity = corev1.ServiceAffinityClientIP
	}
	for _, ip := range i.IPs {
		spec.IPs = append(spec.IPs, ip.String())
	}
	for _, p := range i.Ports {
		spec.Ports = append(spec.Ports, mcsv1beta1.ServicePort{Name: p.Name, Port: p.Number, Protocol: p.protocol(), AppProtocol: optional(p.AppProtocol)})
	}
	return &mcsv1beta1.ServiceImport{
		TypeMeta: typeOf(mcsv1beta1.ServiceImportKindName), ObjectMeta: metav1.ObjectMeta{Name: i.Name, Namespace: i.Namespace}, Spec: spec,
	}, nil
}

func (i Import) validate() error {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), i.Name)
	errs.Label(field.NewPath("Namespace"), i.Namespace)
	if len(i.Ports) == 0 {
		errs.Required(field.NewPath("Ports"), "list the Service's ports; DNS has no answer for an import with none")
	}
	for n, p := range i.Ports {
		at := field.NewPath("Ports").Index(n)
		if p.Name != "" || len(i.Ports) > 1 {
			errs.Label(at.Child("Name"), p.Name)
		}
		if errs.Port(at.Child("Number"), p.Number); p.Target != 0 {
			errs.Port(at.Child("Target"), p.Target)
		}
		if i.Headless && p.Target != 0 && p.Target != p.Number {
			errs.Invalid(at.Child("Target"), p.Target, "nothing translates the ports of a headless import; put the endpoints' port in Number")
		}
		valid.OneOf(&errs, at.Child("Protocol"), p.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if slices.ContainsFunc(i.Ports[:n], func(q Port) bool {
			return q.Name == p.Name && p.Name != "" || q.Number == p.Number && q.protocol() == p.protocol()
		}) {
			errs.Invalid(at, p.Name, "an earlier port has this name or number; keep one")
		}
	}
	for n, ip := range i.IPs {
		at := field.NewPath("IPs").Index(n)
		if errs.Address(at, ip); i.Headless {
			errs.Invalid(at, ip.String(), "a headless import has no address of its own; leave IPs out")
		} else if slices.ContainsFunc(i.IPs[:n], func(other netip.Addr) bool { return familyOf(other) == familyOf(ip) }) {
			errs.Invalid(at, ip.String(), "an earlier address is of this family; keep one")
		}
	}
	if len(i.Clusters)+len(i.IPs) == 0 {
		errs.Required(field.NewPath("Clusters"), "say where the Service runs")
	}
	i.validateClusters(&errs)
	return errs.Err()
}

func familyOf(address netip.Addr) corev1.IPFamily {
	if address.Is4() {
		return corev1.IPv4Protocol
	}
	return corev1.IPv6Protocol
}

// families are those of its addresses, or else of its endpoints.
func (i Import) families() []corev1.IPFamily {
	var families []corev1.IPFamily
	for _, ip := range i.IPs {
		families = append(families, familyOf(ip))
	}
	if families != nil {
		return families
	}
	for _, cluster := range i.Clusters {
		for _, endpoint := range cluster.Endpoints {
			families = append(families, familyOf(endpoint.Address))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(families)))
}

// derived names the Service behind the import, as controllers do. It is "" if there is none.
func (i Import) derived() string {
	if i.Headless || len(i.Clusters) == 0 {
		return ""
	}
	hash := sha256.Sum256([]byte(i.Namespace + "/" + i.Name))
	return "derived-" + strings.ToLower(base32.HexEncoding.EncodeToString(hash[:]))[:10]
}

func (i Import) service(spec mcsv1beta1.ServiceImportSpec) *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: i.derived(), Namespace: i.Namespace, Labels: map[string]string{mcsv1beta1.LabelServiceName: i.Name}},
		Spec:       corev1.ServiceSpec{IPFamilies: spec.IPFamilies, SessionAffinity: spec.SessionAffinity, ClusterIPs: spec.IPs},
	}
	if len(spec.IPs) > 0 {
		service.Spec.ClusterIP = spec.IPs[0]
	}
	if len(spec.IPFamilies) > 1 {
		service.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack)
	}
	for _, p := range i.Ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name: p.Name, Port: p.Number, TargetPort: intstr.FromInt32(cmp.Or(p.Target, p.Number)), Protocol: p.protocol(), AppProtocol: optional(p.AppProtocol),
		})
	}
	return service
}

// Declare only wants the API, as a team's import finds it in the platform's bundle.
func (Import) Declare(d *corbel.Declaration) { d.Want(need.MCSAPI{}) }

// Render adds the objects.
func (i Import) Render(s *corbel.Scope) error {
	imported, err := i.Object()
	if err != nil {
		return err
	}
	if controllers := corbel.Offers[need.MCSController](s); len(controllers) > 0 && !s.External() {
		return errors.New(controllers[0].By + " writes the imports, and may delete one that has no export; use an Export in the other clusters instead")
	}
	errs := []error{s.Add(imported)}
	for _, slice := range i.endpointSlices() {
		errs = append(errs, s.Add(slice))
	}
	if i.derived() == "" {
		return errors.Join(errs...)
	}
	if len(i.IPs) == 0 {
		s.Defer(corbel.Deferred{
			Into: corbel.FieldRef{Of: corbel.Ref{Group: mcsv1beta1.GroupName, Kind: imported.Kind, Namespace: i.Namespace, Name: i.Name}, Path: "spec.ips"},
			From: corbel.FieldRef{Of: corbel.Ref{Kind: "Service", Namespace: i.Namespace, Name: i.derived()}, Path: "spec.clusterIPs"},
		})
	}
	return errors.Join(append(errs, s.Add(i.service(imported.Spec)))...)
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
