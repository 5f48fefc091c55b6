package cni

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Planner carves a cluster's address ranges out of a supernet, with no overlap.
//
// What it allocates is kept in a file, which you commit. A range in that file
// never moves: a need that outgrows it gets a further range, and the ranges of
// a tenant that is gone stay reserved until it is listed in Released.
type Planner struct {
	// Supernets are where ranges come from. With both address families, every
	// need gets a range of each. One is required.
	Supernets []netip.Prefix
	// LoadBalancerSupernets are where load balancers' ranges come from instead,
	// such as the part of the nodes' segment that is set aside for them. They may
	// lie in the nodes' range. Empty means Supernets.
	LoadBalancerSupernets []netip.Prefix
	// Avoid are ranges that something else uses.
	Avoid []netip.Prefix

	// Nodes is the most nodes that the cluster will have. It is required.
	Nodes int
	// PodsPerNode sizes the block that each node takes of the pod range. It holds
	// twice as many, so that an address is not reused at once. Zero means 110.
	PodsPerNode int
	// Services is the most Services that the cluster will have. Zero means 4,000.
	Services int
	// LoadBalancers is how many addresses to keep for the cluster's own load balancers.
	LoadBalancers int
	// InUse are the ranges that a running cluster has already. They are adopted as they are.
	InUse Ranges

	// Tenants each get ranges of their own.
	Tenants []Tenant
	// Released names former tenants whose ranges may be given out again. List
	// one only when no route, firewall rule or DNS record still speaks of them.
	Released []string
}

// A Tenant is a team or a virtual cluster with addresses of its own.
type Tenant struct {
	// Name is its key in the plan. It is required.
	Name string
	// Pods is the most pods that it will have. Each node takes blocks of 32
	// addresses as it needs them, and the range allows for one on every node.
	Pods int
	// LoadBalancers is how many addresses to keep for its load balancers.
	LoadBalancers int
	// InUse are the pod and load-balancer ranges that it has already.
	InUse Ranges
}

// Ranges are the addresses of a cluster or of a tenant, oldest first. A tenant
// has no Nodes and no Services.
type Ranges struct {
	Nodes, Pods, Services, LoadBalancers []netip.Prefix
	// IPv4Block and IPv6Block are the prefix lengths of the blocks that nodes
	// take of Pods. In InUse, zero means what the planner would choose.
	IPv4Block, IPv6Block int
}

// Allocate returns the plan that keeps what a stored plan holds, and adds what
// it lacks. With nil it makes a first plan. It is pure, and the order of the
// tenants does not matter.
func (p Planner) Allocate(stored []byte) (AddressPlan, error) {
	return p.allocate("address plan", stored)
}

// Load is [Planner.Allocate] for a program that embeds the file: it fails rather
// than hand out a range that the file does not record.
func (p Planner) Load(stored []byte) (AddressPlan, error) {
	plan, err := p.Allocate(stored)
	if err == nil && len(plan.changed) > 0 {
		return AddressPlan{}, fmt.Errorf("the address plan is out of date for %s; run Planner.Update, and commit the file", strings.Join(plan.changed, ", "))
	}
	return plan, err
}

// Update is [Planner.Allocate] on a file, which it makes if there is none. It
// writes only if the plan has changed, and never leaves half a file.
func (p Planner) Update(path string) (AddressPlan, error) {
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return AddressPlan{}, err
	}
	plan, err := p.allocate(path, stored)
	if err != nil || len(plan.changed) == 0 {
		return plan, err
	}
	if err := atomicfile.Write(path, plan.Encode(), 0o644); err != nil {
		return AddressPlan{}, err
	}
	return plan, nil
}

func (p Planner) allocate(name string, stored []byte) (AddressPlan, error) {
	before, err := readLedger(name, stored)
	if err := errors.Join(p.validate(), err); err != nil {
		return AddressPlan{}, err
	}
	after, err := p.carve(before)
	if err != nil {
		return AddressPlan{}, err
	}
	return p.describe(before, after)
}

func (p Planner) validate() error {
	var errs valid.Errors
	if len(p.Supernets) == 0 {
		errs.Required(field.NewPath("Supernets"), "give a range to carve, such as 10.64.0.0/12")
	}
	errs.Prefixes(field.NewPath("Supernets"), p.Supernets)
	errs.Prefixes(field.NewPath("LoadBalancerSupernets"), p.LoadBalancerSupernets)
	errs.Prefixes(field.NewPath("Avoid"), p.Avoid)
	if p.Nodes == 0 {
		errs.Required(field.NewPath("Nodes"), "give the most nodes that the cluster will have")
	}
	validateCount(&errs, field.NewPath("Nodes"), p.Nodes, mostNodes)
	validateCount(&errs, field.NewPath("PodsPerNode"), p.PodsPerNode, 1<<13)
	validateCount(&errs, field.NewPath("Services"), p.Services, mostAddresses)
	validateCount(&errs, field.NewPath("LoadBalancers"), p.LoadBalancers, mostAddresses)
	p.InUse.validate(&errs, field.NewPath("InUse"))

	first := map[string]int{}
	for i, tenant := range p.Tenants {
		at := field.NewPath("Tenants").Index(i)
		errs.Label(at.Child("Name"), tenant.Name)
		if earlier, taken := first[tenant.Name]; taken {
			errs.Invalid(at.Child("Name"), tenant.Name, "Tenants[%d] has this name; give each tenant its own", earlier)
		}
		first[tenant.Name] = i
		validateCount(&errs, at.Child("Pods"), tenant.Pods, mostAddresses)
		validateCount(&errs, at.Child("LoadBalancers"), tenant.LoadBalancers, mostAddresses)
		tenant.InUse.validate(&errs, at.Child("InUse"))
		if shared := slices.Concat(tenant.InUse.Nodes, tenant.InUse.Services); len(shared) > 0 {
			errs.Invalid(at.Child("InUse"), shared[0].String(), "a tenant has only Pods and LoadBalancers; move this to the planner's InUse")
		}
	}
	for i, name := range p.Released {
		errs.Label(field.NewPath("Released").Index(i), name)
		if _, current := first[name]; current {
			errs.Invalid(field.NewPath("Released").Index(i), name, "is still in Tenants; keep it in one of the two")
		}
	}
	return errs.Err()
}

const (
	// mostAddresses fit in a /12, the largest Service range that Kubernetes takes.
	mostAddresses = 1_000_000
	// mostNodes keeps every pod range within the 65,536 blocks that Cilium and
	// kube-controller-manager can split one into.
	mostNodes = 30_000
)

func validateCount(errs *valid.Errors, at *field.Path, count, most int) {
	if count < 0 || count > most {
		errs.Invalid(at, count, "use a number from 0 to %d", most)
	}
}

func (r Ranges) validate(errs *valid.Errors, at *field.Path) {
	errs.Prefixes(at.Child("Nodes"), r.Nodes)
	errs.Prefixes(at.Child("Pods"), r.Pods)
	errs.Prefixes(at.Child("Services"), r.Services)
	errs.Prefixes(at.Child("LoadBalancers"), r.LoadBalancers)
	validateCount(errs, at.Child("IPv4Block"), r.IPv4Block, ipv4.bits()-leastBlockBits)
	validateCount(errs, at.Child("IPv6Block"), r.IPv6Block, ipv6.bits()-leastBlockBits)
}
