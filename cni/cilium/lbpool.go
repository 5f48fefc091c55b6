package cilium

import (
	"net/netip"
	"slices"

	"go4.org/netipx"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A LoadBalancerPool is a CiliumLoadBalancerIPPool: addresses for Services of type
// LoadBalancer. An [L2Announcement] or [BGP] makes them reachable.
type LoadBalancerPool struct {
	// Name is required.
	Name string
	// Ranges and Spans are the addresses. At least one is required.
	Ranges []netip.Prefix
	Spans  []Span
	// SkipEnds leaves out the first and the last address of each of Ranges.
	SkipEnds bool
	// Services are those that may have an address. It is required. A choice that
	// names no namespace leaves out each [Tenant] that has addresses of its own.
	Services ServiceSelector
	// Disabled gives out no more addresses, and takes none back.
	Disabled bool
}

// A Span is the addresses from First to Last, inclusive.
type Span struct{ First, Last netip.Addr }

var _ corbel.Declarer = LoadBalancerPool{}

type lbPoolSpec struct {
	Blocks            []lbBlock             `json:"blocks"`
	AllowFirstLastIPs string                `json:"allowFirstLastIPs,omitempty"`
	ServiceSelector   *metav1.LabelSelector `json:"serviceSelector"`
	Disabled          bool                  `json:"disabled,omitempty"`
}

type lbBlock struct {
	CIDR  netip.Prefix `json:"cidr,omitzero"`
	Start netip.Addr   `json:"start,omitzero"`
	Stop  netip.Addr   `json:"stop,omitzero"`
}

var lbPoolKind = custom.Kind[lbPoolSpec]{APIVersion: "cilium.io/v2", Name: "CiliumLoadBalancerIPPool"}

// Object returns the pool as written, with nothing derived.
func (p LoadBalancerPool) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), p.Name)
	spec := lbPoolSpec{ServiceSelector: p.Services.build(&errs, field.NewPath("Services")), Disabled: p.Disabled}
	if p.SkipEnds {
		spec.AllowFirstLastIPs = "No"
	}
	var taken []netipx.IPRange
	take := func(at *field.Path, run netipx.IPRange, block lbBlock) {
		if slices.ContainsFunc(taken, run.Overlaps) {
			errs.Invalid(at, run.String(), "overlaps other addresses of the pool, so Cilium would not use it; remove one of the two")
		}
		taken, spec.Blocks = append(taken, run), append(spec.Blocks, block)
	}
	for i, prefix := range p.Ranges {
		errs.Prefix(field.NewPath("Ranges").Index(i), prefix)
		take(field.NewPath("Ranges").Index(i), netipx.RangeOfPrefix(prefix), lbBlock{CIDR: prefix})
	}
	for i, span := range p.Spans {
		at, run := field.NewPath("Spans").Index(i), netipx.IPRangeFrom(span.First, span.Last)
		errs.Address(at.Child("First"), span.First)
		if errs.Address(at.Child("Last"), span.Last); span.First.IsValid() && span.Last.IsValid() && !run.IsValid() {
			errs.Invalid(at.Child("Last"), span.Last.String(), "must be %s, or a later address of its family", span.First)
		}
		take(at, run, lbBlock{Start: span.First, Stop: span.Last})
	}
	if len(spec.Blocks) == 0 {
		errs.Required(field.NewPath("Ranges"), "give the pool a range or a span")
	}
	return lbPoolKind.New(&errs, "", p.Name, spec)
}

func (p LoadBalancerPool) size() int {
	count := 0
	for _, prefix := range p.Ranges {
		count = cidr.Sum(count, cidr.Size(prefix))
	}
	for _, span := range p.Spans {
		count = cidr.Sum(count, cidr.Between(span.First, span.Last))
	}
	return count
}

// loadBalancerAddresses is how many addresses a pool offers.
type loadBalancerAddresses struct{ count int }

func (loadBalancerAddresses) Need() string { return "addresses for load balancers" }

// Declare offers load balancers.
func (p LoadBalancerPool) Declare(d *corbel.Declaration) {
	if p.declareAddresses(d); !p.Disabled {
		d.Provide(need.LoadBalancer{})
	}
}

func (p LoadBalancerPool) declareAddresses(d *corbel.Declaration) {
	wantAgents(d, switchedOn{"enableLBIPAM", "the operator gives out the pool's addresses"})
	d.Provide(loadBalancerAddresses{p.size()})
}

// Render adds the pool. Cilium takes an address from any pool that matches, so
// a pool for all namespaces is kept from the tenants that have their own.
func (p LoadBalancerPool) Render(s *corbel.Scope) error {
	var tenants []string
	var adaptations []corbel.Adaptation
	for _, offer := range corbel.Offers[ownLoadBalancers](s) {
		if len(p.Services.Namespaces) == 0 {
			tenants = append(tenants, offer.Need.namespace)
			adaptations = append(adaptations, corbel.Computed("spec.serviceSelector", "not in "+offer.Need.namespace, offer.Because("its Services have a pool of their own")))
		}
	}
	if len(tenants) > 0 {
		p.Services.Selector = p.Services.Selector.And(among(serviceNamespace, metav1.LabelSelectorOpNotIn, slices.Sorted(slices.Values(tenants))...))
	}
	return custom.Add(s, p.Object, adaptations...)
}
