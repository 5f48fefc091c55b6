package istio

import (
	"slices"

	networkingapi "istio.io/api/networking/v1alpha3"
	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A VirtualService steers the mesh's requests for some hosts. It can split by subset
// and inject faults, which a mesh.ProducerRoute cannot; use one or the other for a host.
type VirtualService struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Hosts are required. A name with no dot is a Service of Namespace.
	Hosts []string
	// Routes are tried in order, and a request that none matches gets 404. One is required.
	Routes []Route
}

var _ corbel.Declarer = VirtualService{}

// Object returns the VirtualService.
func (v VirtualService) Object() (*networkingv1.VirtualService, error) {
	var errs valid.Errors
	object := &networkingv1.VirtualService{TypeMeta: typeMeta(networkingGroup, "VirtualService"), ObjectMeta: objectMeta(&errs, v.Namespace, v.Name)}
	object.Spec.Hosts = hosts(&errs, v.Hosts)
	at := field.NewPath("Routes")
	if len(v.Routes) == 0 {
		errs.Required(at, "add one")
	}
	for i, route := range v.Routes {
		if object.Spec.Http = append(object.Spec.Http, route.build(&errs, at.Index(i))); i > 0 && len(v.Routes[i-1].Matches) == 0 {
			errs.Invalid(at.Index(i), field.OmitValueType{}, "the route before it takes every request; put that one last")
		}
	}
	return checked(&errs, object)
}

func hosts(errs *valid.Errors, names []string) []string {
	at := field.NewPath("Hosts")
	if len(names) == 0 {
		errs.Required(at, "name a host")
	}
	for i, name := range names {
		if host(errs, at.Index(i), name); slices.Contains(names[:i], name) {
			errs.Invalid(at.Index(i), name, "is listed twice; remove one")
		}
	}
	return slices.Clone(names)
}

// Declare waits for the subsets, as a route to one that is not there yet answers 503.
func (VirtualService) Declare(d *corbel.Declaration) {
	d.Want(istiod)
	d.Want(subsets{})
}

type subsets struct{}

func (subsets) Need() string { return "the subsets that it may route to" }

// Render adds the VirtualService.
func (v VirtualService) Render(s *corbel.Scope) error { return add(s, v.Object) }

// A Destination is a host, or a subset of its pods.
type Destination struct {
	// Host is required. A name with no dot is a Service of the object's namespace.
	Host string
	// Subset is one that the host's [DestinationRule] has. Empty means all its pods.
	Subset string
	// Port may be zero for a host that has only one.
	Port int32
	// Weight is its share against a route's other destinations. Zero among several sends it nothing.
	Weight int32
}

func (d Destination) build(errs *valid.Errors, at *field.Path) *networkingapi.Destination {
	errs.OptionalLabel(at.Child("Subset"), d.Subset)
	errs.NotNegative(at.Child("Weight"), int(d.Weight))
	built := &networkingapi.Destination{Host: host(errs, at.Child("Host"), d.Host), Subset: d.Subset}
	if d.Port != 0 {
		built.Port = &networkingapi.PortSelector{Number: port(errs, at.Child("Port"), d.Port)}
	}
	return built
}
