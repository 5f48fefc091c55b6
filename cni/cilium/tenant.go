package cilium

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Tenant is a namespace with addresses of its own. It renders the namespace
// with the annotation that picks its pool, a [PodPool], a [LoadBalancerPool] and,
// unless it is routed, an [L2Announcement], all under its name.
type Tenant struct {
	// Name is required.
	Name string
	// Namespace is empty for Name.
	Namespace string
	// Pods and LoadBalancers are its addresses. At least one is required, and for
	// one left empty it shares the cluster's.
	Pods          Addresses
	LoadBalancers []netip.Prefix
	// Unmasqueraded is as in [PodPool].
	Unmasqueraded bool
	// Routed leaves out the announcement, for a BGP that is no block of the cluster or that
	// chooses by label. It is implied where a [BGP] advertises all of the namespace's load balancers.
	Routed bool
}

var _ corbel.Declarer = Tenant{}

// Tenants returns the tenants to which a plan gives addresses, in order of name.
func Tenants(plan cni.AddressPlan) []Tenant {
	var tenants []Tenant
	for _, name := range tree.Keys(plan.Tenants) {
		if ranges := plan.Tenants[name]; len(ranges.Pods)+len(ranges.LoadBalancers) > 0 {
			tenants = append(tenants, Tenant{Name: name, Pods: Planned(ranges), LoadBalancers: slices.Clone(ranges.LoadBalancers)})
		}
	}
	return tenants
}

func (t Tenant) namespace() string { return cmp.Or(t.Namespace, t.Name) }

// String names the block in messages.
func (t Tenant) String() string { return "cilium.Tenant " + t.Name }

// A part is one of a tenant's blocks, with the tenant's names for its fields.
type part struct {
	corbel.Declarer
	fields map[string]string
}

func (t Tenant) parts() []part {
	var parts []part
	if len(t.Pods.Ranges) > 0 {
		parts = append(parts, part{
			PodPool{Name: PoolName(t.Name), Addresses: t.Pods, Unmasqueraded: t.Unmasqueraded},
			map[string]string{"Ranges": "Pods.Ranges", "IPv4Block": "Pods.IPv4Block", "IPv6Block": "Pods.IPv6Block"},
		})
	}
	if len(t.LoadBalancers) == 0 {
		return parts
	}
	pool := LoadBalancerPool{Name: t.Name, Ranges: t.LoadBalancers, Services: ServicesIn(t.namespace())}
	parts = append(parts, part{pool, map[string]string{"Ranges": "LoadBalancers"}})
	if !t.Routed {
		parts = append(parts, part{Declarer: L2Announcement{Name: t.Name, Services: pool.Services, MaxServices: min(pool.size(), mostGuessed)}})
	}
	return parts
}

// ownLoadBalancers says that a namespace has a pool to itself.
type ownLoadBalancers struct{ namespace string }

func (o ownLoadBalancers) Need() string { return "load balancers for namespace " + o.namespace }

// Declare asks Cilium for what the tenant's parts need.
func (t Tenant) Declare(d *corbel.Declaration) {
	for _, part := range t.parts() {
		if pool, isPool := part.Declarer.(LoadBalancerPool); isPool {
			pool.declareAddresses(d) // They are no load balancers for the other blocks.
			d.Provide(ownLoadBalancers{t.namespace()})
		} else if announcement, isAnnouncement := part.Declarer.(L2Announcement); isAnnouncement {
			d.Want(unlessRouted{t.namespace(), leased{announcement.MaxServices}})
		} else {
			part.Declare(d)
		}
	}
}

// Render adds the namespace and its pools.
func (t Tenant) Render(s *corbel.Scope) error {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), t.Name)
	errs.OptionalLabel(field.NewPath("Namespace"), t.Namespace)
	if t.Name == string(DefaultPool) {
		errs.Invalid(field.NewPath("Name"), t.Name, "is the name of the cluster's own pool; choose another")
	}
	if len(t.parts()) == 0 {
		errs.Required(field.NewPath("Pods", "Ranges"), "give the tenant ranges for pods, or LoadBalancers")
	}
	if err := errs.Err(); err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.namespace()}}
	if len(t.Pods.Ranges) > 0 {
		namespace.Annotations = PodOptions{Pool: PoolName(t.Name)}.Annotations()
	}
	problems := []error{s.Add(namespace)}
	var reasons []corbel.Adaptation
	if cause, routed := routedBy(s, t.namespace()); routed && !t.Routed {
		t.Routed, reasons = true, append(reasons, corbel.Computed("spec.blocks", "not announced at layer 2", cause))
	}
	for _, part := range t.parts() {
		if pool, isPool := part.Declarer.(LoadBalancerPool); isPool {
			problems = append(problems, valid.Rename(custom.Add(s, pool.Object, reasons...), part.fields))
		} else {
			problems = append(problems, valid.Rename(part.Render(s), part.fields))
		}
	}
	return errors.Join(problems...)
}
