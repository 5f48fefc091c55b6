package cilium

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Routes are [PodRoutes] or [ServiceRoutes].
type Routes interface {
	advertisements(*valid.Errors, *field.Path) []advertisement
	declare(*corbel.Declaration)
}

// PodRoutes are each node's blocks of pod addresses.
type PodRoutes struct {
	// Pools are those to advertise. Empty means all pods, whatever the IPAM.
	Pools []PoolName
	Attributes
}

func (r PodRoutes) advertisements(errs *valid.Errors, at *field.Path) []advertisement {
	pools := advertisement{Type: "CiliumPodIPPool", Selector: &metav1.LabelSelector{}, Attributes: r.spec(errs, at)}
	if len(r.Pools) == 0 { // The agent heeds the one that suits its IPAM.
		return []advertisement{{Type: "PodCIDR", Attributes: pools.Attributes}, pools}
	}
	var names []string
	for i, pool := range r.Pools {
		errs.Name(at.Child("Pools").Index(i), string(pool))
		names = append(names, string(pool))
	}
	pools.Selector = among("io.cilium.podippool.name", metav1.LabelSelectorOpIn, names...).LabelSelector()
	return []advertisement{pools}
}

// ServiceRoutes are the addresses of some Services.
type ServiceRoutes struct {
	// Services is required.
	Services ServiceSelector
	// Addresses is empty for LoadBalancerIP alone.
	Addresses []ServiceAddress
	Attributes
}

// A ServiceAddress is one of a Service's addresses.
type ServiceAddress string

// The addresses of a Service.
const (
	LoadBalancerIP ServiceAddress = "LoadBalancerIP"
	ClusterIP      ServiceAddress = "ClusterIP"
	ExternalIP     ServiceAddress = "ExternalIP"
)

func (r ServiceRoutes) advertisements(errs *valid.Errors, at *field.Path) []advertisement {
	for i, address := range r.Addresses {
		valid.RequiredOneOf(errs, at.Child("Addresses").Index(i), address, LoadBalancerIP, ClusterIP, ExternalIP)
	}
	services := advertisement{Type: "Service", Selector: r.Services.build(errs, at.Child("Services")), Attributes: r.spec(errs, at)}
	if services.Service.Addresses = r.Addresses; len(r.Addresses) == 0 {
		services.Service.Addresses = []ServiceAddress{LoadBalancerIP}
	}
	return []advertisement{services}
}

// Attributes go with routes, for the routers' policies.
type Attributes struct {
	Communities []Community
	// LocalPreference counts only within one AS. Zero means 100.
	LocalPreference uint32
}

// A Community is a standard one, such as "65000:100", or a large one, with three numbers.
type Community string

func (a Attributes) spec(errs *valid.Errors, at *field.Path) attributesSpec {
	spec := attributesSpec{LocalPreference: a.LocalPreference}
	for i, community := range a.Communities {
		switch {
		case community.has(2, 16):
			spec.Communities.Standard = append(spec.Communities.Standard, community)
		case community.has(3, 32):
			spec.Communities.Large = append(spec.Communities.Large, community)
		default:
			errs.Invalid(at.Child("Communities").Index(i), community, `write two 16-bit numbers or three 32-bit ones, such as "65000:100"`)
		}
	}
	return spec
}

func (c Community) has(numbers, bits int) bool {
	parts := strings.Split(string(c), ":")
	for _, part := range parts {
		if number, err := strconv.ParseUint(part, 10, bits); err != nil || strconv.FormatUint(number, 10) != part {
			return false
		}
	}
	return len(parts) == numbers
}

func advertise(errs *valid.Errors, routes []Routes) advertisementSpec {
	at := field.NewPath("Advertise")
	if len(routes) == 0 {
		errs.Required(at, "list cilium.PodRoutes or ServiceRoutes")
	}
	var spec advertisementSpec
	for i, r := range routes {
		if valid.IsNil(r) {
			errs.Required(at.Index(i), "remove the nil routes")
			continue
		}
		spec.Advertisements = append(spec.Advertisements, r.advertisements(errs, at.Index(i))...)
	}
	return spec
}
