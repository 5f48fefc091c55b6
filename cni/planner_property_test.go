package cni_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/cni"
)

// A history is one planner's life, with what it has ever been given and not released.
type history struct {
	*rand.Rand
	planner cni.Planner
	stored  []byte
	given   map[string][]netip.Prefix
}

func newHistory(seed uint64) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), given: map[string][]netip.Prefix{}} //nolint:gosec // The runs must repeat.
	h.planner = cni.Planner{
		Supernets: []netip.Prefix{netip.PrefixFrom(netip.MustParseAddr("10.0.0.0"), 11+h.IntN(6))},
		Nodes:     1 + h.IntN(120), PodsPerNode: h.IntN(250), Services: h.IntN(3000), LoadBalancers: h.IntN(3) * h.IntN(50),
	}
	if h.IntN(2) == 0 {
		h.planner.Supernets = append(h.planner.Supernets, netip.MustParsePrefix("fd00::/48"))
	}
	if h.IntN(2) == 0 {
		h.planner.LoadBalancerSupernets = ranges("192.168.0.0/22")
	}
	for range h.IntN(4) {
		address := netip.AddrFrom4([4]byte{10, 0, uint8(h.IntN(256)), 0}) //nolint:gosec // It is below 256.
		h.planner.Avoid = append(h.planner.Avoid, netip.PrefixFrom(address, 21+h.IntN(8)).Masked())
	}
	return h
}

// change returns the planner with a tenant added, grown, removed or released, or with more nodes.
func (h *history) change() cni.Planner {
	p, name := h.planner, fmt.Sprint("t", h.IntN(8))
	p.Tenants, p.Released = slices.DeleteFunc(slices.Clone(p.Tenants), func(t cni.Tenant) bool { return t.Name == name }), nil
	switch h.IntN(6) {
	case 0:
	case 1:
		p.Released = []string{name}
	case 2:
		p.Nodes += h.IntN(40)
	default:
		p.Tenants = append(p.Tenants, cni.Tenant{Name: name, Pods: h.IntN(1500), LoadBalancers: h.IntN(60)})
	}
	return p
}

func byName(plan cni.AddressPlan) map[string][]netip.Prefix {
	all := map[string][]netip.Prefix{}
	for _, c := range plan.Capacity {
		all[c.Name] = append(all[c.Name], c.Ranges...)
	}
	return all
}

func TestPlannerProperties(t *testing.T) {
	planned, full := 0, 0
	for seed := range uint64(150) {
		h := newHistory(seed)
		for step := range 15 {
			where := fmt.Sprintf("seed %d, step %d", seed, step)
			p := h.change()
			plan, err := p.Allocate(h.stored)
			if err != nil {
				require.ErrorContains(t, err, "no free", where)
				full++
				continue
			}
			planned++
			requireSound(t, p, plan, where)
			for _, tenant := range p.Released {
				delete(h.given, tenant+"/pods")
				delete(h.given, tenant+"/load-balancers")
			}
			now := byName(plan)
			for name, before := range h.given {
				require.Subset(t, now[name], before, "%s: %s is renumbered, or no longer reserved", where, name)
			}

			shuffled := p
			shuffled.Tenants = slices.Clone(p.Tenants)
			h.Shuffle(len(p.Tenants), func(i, j int) { shuffled.Tenants[i], shuffled.Tenants[j] = shuffled.Tenants[j], shuffled.Tenants[i] })
			same, err := shuffled.Allocate(h.stored)
			require.NoError(t, err, where)
			require.Equal(t, plan.Encode(), same.Encode(), "%s: the order of tenants matters", where)
			same, err = p.Load(plan.Encode())
			require.NoError(t, err, where)
			require.Equal(t, plan.Encode(), same.Encode(), "%s: a second run differs", where)

			h.planner, h.stored, h.given = p, plan.Encode(), now
		}
	}
	assert.Greater(t, planned, 1000)
	assert.Greater(t, full, 100, "some supernets run out")
}

func requireSound(t *testing.T, p cni.Planner, plan cni.AddressPlan, where string) {
	t.Helper()
	taken := slices.Clone(p.Avoid)
	for _, c := range plan.Capacity {
		require.GreaterOrEqual(t, c.Holds, c.Wanted, "%s: %s", where, c.Name)
		for _, prefix := range c.Ranges {
			require.False(t, slices.ContainsFunc(taken, prefix.Overlaps), "%s: %s of %s overlaps", where, prefix, c.Name)
			inside := func(supernet netip.Prefix) bool {
				return supernet.Contains(prefix.Addr()) && supernet.Bits() <= prefix.Bits()
			}
			require.True(t, slices.ContainsFunc(slices.Concat(p.Supernets, p.LoadBalancerSupernets), inside), "%s: %s is outside", where, prefix)
			taken = append(taken, prefix)
		}
	}
	for _, free := range plan.Free {
		require.False(t, slices.ContainsFunc(taken, free.Overlaps), "%s: %s is not free", where, free)
	}
}
