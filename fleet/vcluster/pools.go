package vcluster

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Addresses are a tenant's pools. They need Cilium, and are as in a [cilium.Tenant].
type Addresses struct {
	// Pods and LoadBalancers are its ranges. For one left empty it shares the cluster's.
	Pods          cilium.Addresses
	LoadBalancers []netip.Prefix
	// Unmasqueraded lets the pods' addresses out of the cluster, for a firewall to see.
	Unmasqueraded bool
	// Routed leaves out the announcement at layer 2, for a BGP that is no block of the
	// cluster. It is implied where a [cilium.BGP] advertises the namespace's load balancers.
	Routed bool

	// unplanned is what was wrong with the name given to Planned.
	unplanned string
}

// Planned returns the addresses of one of a plan's tenants. If the plan has none
// of that name, the [Tenant] fails to render.
func Planned(plan cni.AddressPlan, name string) Addresses {
	ranges, found := plan.Tenants[name]
	if !found {
		return Addresses{unplanned: fmt.Sprintf("the plan has no tenant %q; add it to the Planner, or name one of %q", name, tree.Keys(plan.Tenants))}
	}
	return Addresses{Pods: cilium.Planned(ranges), LoadBalancers: slices.Clone(ranges.LoadBalancers)}
}

func hasCilium(s *corbel.Scope) bool { return len(corbel.Offers[need.CiliumPolicy](s)) > 0 }

func (t Tenant) hasPools() bool {
	return len(t.Addresses.Pods.Ranges)+len(t.Addresses.LoadBalancers) > 0
}

// pools are named for the namespace, since they have none and two releases may share a name.
func (t Tenant) pools() cilium.Tenant {
	a := t.Addresses
	return cilium.Tenant{Name: t.namespace(), Pods: a.Pods, LoadBalancers: a.LoadBalancers, Unmasqueraded: a.Unmasqueraded, Routed: a.Routed}
}

func (t Tenant) validatePools(errs *valid.Errors, s *corbel.Scope) {
	switch at := field.NewPath("Addresses"); {
	case t.Addresses.unplanned != "":
		errs.Required(at, t.Addresses.unplanned)
	case t.hasPools() && !hasCilium(s):
		errs.Invalid(at, field.OmitValueType{}, "the pools are Cilium's; add a cilium.Install, or list need.CiliumPolicy in Cluster.Provided if the cluster has Cilium already")
	}
}

func (t Tenant) addPools(s *corbel.Scope, release corbel.Ref) error {
	if !t.hasPools() {
		return nil
	}
	if len(t.Addresses.Pods.Ranges) > 0 && !s.External() {
		pool := corbel.Ref{Group: ciliumGroup, Kind: "CiliumPodIPPool", Name: t.namespace()}
		s.Order(pool, release, "its pods take their addresses from the pool")
	}
	if len(t.Addresses.LoadBalancers) > 0 && !s.External() {
		pool := corbel.Ref{Group: ciliumGroup, Kind: "CiliumLoadBalancerIPPool", Name: t.namespace()}
		s.Order(pool, release, "its Services take their addresses from the pool")
	}
	return renamed(t.pools().Render(s), map[string]string{"Name": "Namespace", "Pods": "Addresses.Pods", "LoadBalancers": "Addresses.LoadBalancers"})
}

// renamed is valid.Rename for errors that may be joined.
func renamed(err error, names map[string]string) error {
	joined, is := err.(interface{ Unwrap() []error })
	if !is {
		return valid.Rename(err, names)
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, renamed(part, names))
	}
	return errors.Join(all...)
}
