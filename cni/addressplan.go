package cni

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/cidr"
)

// An AddressPlan is what a [Planner] has allocated.
type AddressPlan struct {
	// Ranges are the cluster's own.
	Ranges
	// Tenants holds the ranges of each current tenant, by name.
	Tenants map[string]Ranges
	// Capacity has a line for each allocation and address family.
	Capacity []Capacity
	// Free is what is left of the supernets.
	Free []netip.Prefix

	stored  []byte
	changed []string
}

// Capacity is how much one allocation holds. Counts stop at 2^30.
type Capacity struct {
	// Name is the allocation's key in the file, such as "pods" or "team-a/load-balancers".
	Name string
	// Ranges are of one address family.
	Ranges []netip.Prefix
	// Wanted and Holds count nodes, pods, Services or load balancers' addresses.
	Wanted, Holds int
	// Blocks is how many blocks a pod range has for nodes to take.
	Blocks int
	// Freed ranges are a former tenant's. They hold nothing, and stay reserved.
	Freed bool
}

// Network returns a cluster's network with its ranges filled in. Its pod ranges
// leave out the tenants', which are pools of their own.
func (p AddressPlan) Network() corbel.Network {
	return corbel.Network{Nodes: slices.Clone(p.Nodes), Pods: slices.Clone(p.Pods), Services: slices.Clone(p.Services)}
}

// Encode returns the text of the file to commit.
func (p AddressPlan) Encode() []byte { return slices.Clone(p.stored) }

// String returns the capacity as a table.
func (p AddressPlan) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tRANGES\tWANTED\tHOLDS")
	for _, c := range p.Capacity {
		holds := count(c.Holds)
		switch {
		case c.Freed:
			holds = "freed, and still reserved"
		case c.Blocks > 0:
			holds += fmt.Sprintf(" in %s blocks", count(c.Blocks))
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", c.Name, strings.Trim(fmt.Sprint(c.Ranges), "[]"), c.Wanted, holds)
	}
	_ = table.Flush() // A strings.Builder takes everything.
	for _, f := range []family{ipv4, ipv6} {
		if free := f.among(p.Free); len(free) > 0 {
			fmt.Fprintf(&text, "Free %s: %s addresses; %s\n", f, count(demand{}.unitsIn(free, 0)), largest(free))
		}
	}
	return text.String()
}

func count(n int) string {
	if n >= cidr.Many {
		return "2^30 or more"
	}
	return strconv.Itoa(n)
}

func (p Planner) describe(before, after ledger) (AddressPlan, error) {
	general, loadBalancers := p.free(after)
	plan := AddressPlan{
		Ranges:  after.rangesOf(""),
		Tenants: map[string]Ranges{},
		Free:    append(general.prefixes(), loadBalancers.prefixes()...),
		changed: after.changesFrom(before),
	}
	for _, tenant := range p.Tenants {
		plan.Tenants[tenant.Name] = after.rangesOf(tenant.Name)
	}
	demands := map[key]demand{}
	for _, d := range p.demands() {
		demands[d.key] = d
	}
	for _, key := range slices.SortedFunc(maps.Keys(after), key.compare) {
		for _, f := range []family{ipv4, ipv6} {
			if c := demands[key].capacity(key, after[key], f); len(c.Ranges) > 0 {
				plan.Capacity = append(plan.Capacity, c)
			}
		}
	}
	var err error
	plan.stored, err = after.write()
	return plan, err
}

func (d demand) capacity(k key, e entry, f family) Capacity {
	c := Capacity{Name: k.String(), Ranges: f.among(e.Ranges), Freed: e.Freed}
	if e.Freed || len(c.Ranges) == 0 {
		return c
	}
	units := d.unitsIn(c.Ranges, *e.block(f))
	c.Wanted, c.Holds = d.wanted, d.holds(f, *e.block(f), units)
	if k.use == forPods {
		c.Blocks = units
	}
	return c
}

func (l ledger) rangesOf(tenant string) Ranges {
	of := func(u use) []netip.Prefix { return slices.Clone(l[key{tenant, u}].Ranges) }
	pods := l[key{tenant, forPods}]
	return Ranges{
		Nodes: of(forNodes), Pods: of(forPods), Services: of(forServices), LoadBalancers: of(forLoadBalancers),
		IPv4Block: pods.IPv4Block, IPv6Block: pods.IPv6Block,
	}
}
