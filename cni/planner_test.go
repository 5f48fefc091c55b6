package cni_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
)

var ranges = corbel.MustPrefixes

func small(tenants ...cni.Tenant) cni.Planner {
	return cni.Planner{Supernets: ranges("10.0.0.0/16"), Nodes: 4, Services: 200, Tenants: tenants}
}

func allocate(t *testing.T, p cni.Planner, stored []byte) cni.AddressPlan {
	t.Helper()
	plan, err := p.Allocate(stored)
	require.NoError(t, err)
	return plan
}

func TestCapacity(t *testing.T) {
	for _, test := range []struct {
		pods                         string
		block, perNode, blocks, each int
	}{
		{"10.0.0.0/8", 24, 252, 65_536, 252},
		{"10.10.0.0/16", 27, 28, 2048, 28},
		{"10.20.0.0/20", 24, 110, 16, 110},
		{"10.30.0.0/16", 26, 60, 1024, 60},
	} {
		p := cni.Planner{Supernets: ranges("172.16.0.0/12"), Nodes: 3, PodsPerNode: test.perNode, InUse: cni.Ranges{Pods: ranges(test.pods), IPv4Block: test.block}}
		want := cni.Capacity{Name: "pods", Ranges: ranges(test.pods), Wanted: 3 * test.perNode, Holds: test.blocks * test.each, Blocks: test.blocks}
		assert.Contains(t, allocate(t, p, nil).Capacity, want)
	}
	_, err := cni.Planner{Supernets: ranges("172.16.0.0/12"), Nodes: 3, PodsPerNode: 253, InUse: cni.Ranges{Pods: ranges("10.0.0.0/8"), IPv4Block: 24}}.Allocate(nil)
	require.ErrorContains(t, err, "a /24, which holds 252 pods")
}

func TestAFreedRangeStaysReservedUntilReleased(t *testing.T) {
	a, b := cni.Tenant{Name: "a", LoadBalancers: 8}, cni.Tenant{Name: "b", LoadBalancers: 8}
	first := allocate(t, small(a), nil)
	gone := allocate(t, small(), first.Encode())
	assert.Empty(t, gone.Tenants)
	assert.Contains(t, gone.String(), "freed, and still reserved")

	assert.NotEqual(t, first.Tenants["a"], allocate(t, small(b), gone.Encode()).Tenants["b"])
	assert.Equal(t, first.Tenants["a"], allocate(t, small(a), gone.Encode()).Tenants["a"], "a tenant that returns has its range back")
	released := small(b)
	released.Released = []string{"a"}
	assert.Equal(t, first.Tenants["a"], allocate(t, released, gone.Encode()).Tenants["b"])
}

func TestUpdateAndLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "addresses.yaml")
	plan, err := small().Update(path)
	require.NoError(t, err)
	commented := append([]byte("# Ask the network team.\n"), plan.Encode()...)
	require.NoError(t, os.WriteFile(path, commented, 0o644))
	stored := func() []byte {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return text
	}

	_, err = small().Update(path)
	require.NoError(t, err)
	_, err = small(cni.Tenant{Name: "huge", Pods: 900_000}).Update(path)
	require.ErrorContains(t, err, "huge/pods: no free IPv4 /12 is left in Supernets")
	assert.Equal(t, commented, stored(), "neither run writes")

	grown := small(cni.Tenant{Name: "a", Pods: 10})
	_, err = grown.Load(stored())
	require.ErrorContains(t, err, "out of date for a/pods; run Planner.Update")
	_, err = grown.Update(path)
	require.NoError(t, err)
	_, err = grown.Load(stored())
	require.NoError(t, err)
}

func TestFormatV1AlwaysOpens(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(t, err)
	plan, err := cni.Planner{
		Supernets: ranges("10.0.0.0/12", "fd00::/48"), Nodes: 4, Tenants: []cni.Tenant{{Name: "a", Pods: 100}},
	}.Load(stored)
	require.NoError(t, err)
	assert.Equal(t, cni.Ranges{
		Nodes: ranges("10.1.0.0/24", "fd00:0:0:ff::/64"), Pods: ranges("10.2.0.0/23", "fd00::/60", "10.0.0.0/23"),
		Services: ranges("10.3.0.0/20", "fd00:0:0:fe::/108"), IPv4Block: 24, IPv6Block: 64,
	}, plan.Ranges)
	assert.Equal(t, map[string]cni.Ranges{"a": {Pods: ranges("10.4.0.0/22", "fd00:0:0:fd::/112"), IPv4Block: 27, IPv6Block: 123}}, plan.Tenants)
	assert.Contains(t, plan.Capacity, cni.Capacity{Name: "gone/load-balancers", Ranges: ranges("10.5.0.0/28"), Freed: true})
}

func TestBadFiles(t *testing.T) {
	good := string(allocate(t, small(cni.Tenant{Name: "a", LoadBalancers: 8}), nil).Encode())
	const header = "apiVersion: corbel.dev/v1\nkind: AddressPlan\n"
	for name, test := range map[string]struct{ text, want string }{
		"empty":            {"", "holds 0 documents"},
		"only a header":    {header, "holds no allocations"},
		"twice":            {good + "---\n" + good, "holds 2 documents"},
		"another kind":     {"apiVersion: v1\nkind: ConfigMap\n", "this is not corbel's AddressPlan"},
		"a later version":  {strings.Replace(good, "/v1", "/v2", 1), "corbel.dev/v2"},
		"a mistyped field": {header + "allocations:\n  nodes: {range: [10.0.0.0/24]}\n", "address plan:4"},
		"a mistyped key":   {header + "allocations:\n  node: {ranges: [10.0.0.0/24]}\n", `"node" is not an allocation`},
		"host bits":        {header + "allocations:\n  nodes: {ranges: [10.0.0.1/24]}\n", "address plan:4"},
		"a merge conflict": {good + "<<<<<<< HEAD\n", "address plan:"},
		"a merge that gave one range twice": {
			header + "allocations:\n  a/load-balancers: {ranges: [10.0.9.0/28]}\n  b/load-balancers: {ranges: [10.0.9.0/28]}\n", "if two branches were merged",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := small().Allocate([]byte(test.text))
			require.ErrorContains(t, err, test.want)
		})
	}
}

func TestBadPlanners(t *testing.T) {
	stored := allocate(t, small(), nil).Encode()
	with := func(change func(*cni.Planner)) cni.Planner {
		p := small()
		change(&p)
		return p
	}
	for want, p := range map[string]cni.Planner{
		"Supernets: Required":      {},
		"Tenants[0] has this name": small(cni.Tenant{Name: "a"}, cni.Tenant{Name: "a"}),
		"is still in Tenants":      with(func(p *cni.Planner) { p.Tenants, p.Released = []cni.Tenant{{Name: "a"}}, []string{"a"} }),
		"which the plan gives to":  with(func(p *cni.Planner) { p.Avoid = ranges("10.0.0.0/24") }),
		"blocks cannot change":     with(func(p *cni.Planner) { p.PodsPerNode = 300 }),
		"correct InUse":            small(cni.Tenant{Name: "a", InUse: cni.Ranges{LoadBalancers: ranges("10.0.0.0/28")}}),
	} {
		_, err := p.Allocate(stored)
		assert.ErrorContains(t, err, want)
	}
}
