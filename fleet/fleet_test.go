package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/need"
)

func members(envs ...string) (all []fleet.Member) {
	for i, env := range envs {
		all = append(all, fleet.Member{Cluster: corbel.Cluster{Name: string(rune('a' + i))}, Labels: map[string]string{"env": env}})
	}
	return all
}

func chart() corbel.Release {
	return corbel.Release{Name: "db", Namespace: "shop", Chart: "db", Version: "1.0.0", Source: corbel.Dir("db"), Values: corbel.Values{"size": map[string]any{"gi": 1}}}
}

func resize(to int) fleet.Override {
	return fleet.Edit(func(r *corbel.Release, _ fleet.Member) { r.Values["size"].(map[string]any)["gi"] = to }) //nolint:forcetypeassert // chart makes it so.
}

func TestGroupsGiveEachMemberItsOwn(t *testing.T) {
	label := func(value string) corbel.Patch {
		return corbel.Edit("shop", func(n *corev1.Namespace) { n.Labels = map[string]string{"by": value} })
	}
	shared := chart()
	f := fleet.Fleet{Members: members("dev", "prod", "prod"), Groups: []fleet.Group{
		{Selector: corbel.Label("env", "prod"), Overrides: []fleet.Override{resize(10)}, Patches: []corbel.Patch{label("group")}},
		{Selector: fleet.Named("c"), Overrides: []fleet.Override{resize(20)}},
		{
			Selector: corbel.All(), Provided: []corbel.Need{need.LoadBalancer{}},
			Blocks: []corbel.Block{corbel.WithNeeds{Block: &shared, Requires: []corbel.Need{need.LoadBalancer{}}}},
			BlocksFor: func(m fleet.Member) []corbel.Block {
				return []corbel.Block{corbel.YAML{Text: "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: " + m.Labels["env"] + "}}"}}
			},
		},
		{Selector: corbel.Label("env", "later"), Optional: true, Overrides: []fleet.Override{resize(30)}},
	}}
	f.Members[2].Cluster.Patches = []corbel.Patch{label("member")}
	bundles, err := f.Render()
	require.NoError(t, err)
	for i, want := range []struct {
		size       int64
		env, label string
	}{{1, "dev", ""}, {10, "prod", "group"}, {20, "prod", "member"}} {
		size, _ := bundles[i].Releases[0].Values.Get("size.gi")
		assert.Equal(t, want.size, size)
		_, err := corbel.Get[*corev1.ConfigMap](bundles[i], "shop/"+want.env)
		require.NoError(t, err)
		namespace, err := corbel.Get[*corev1.Namespace](bundles[i], "shop")
		require.NoError(t, err)
		assert.Equal(t, want.label, namespace.Labels["by"])
	}
	assert.Equal(t, chart(), shared, "the shared block is as it was")
}

func TestAnOverrideReachesAnExternalBlock(t *testing.T) {
	bundles, err := fleet.Fleet{Members: members("dev"), Groups: []fleet.Group{
		{Selector: corbel.All(), Blocks: []corbel.Block{corbel.External{Block: chart()}}, Overrides: []fleet.Override{resize(5)}},
	}}.Render()
	require.NoError(t, err)
	size, _ := bundles[0].Existing.Releases[0].Values.Get("size.gi")
	assert.Equal(t, int64(5), size)
}

func TestMistakesInAFleet(t *testing.T) {
	for want, f := range map[string]fleet.Fleet{
		"Members: Required value":                      {},
		"Members[0] has this name":                     {Members: append(members("dev"), members("dev")...)},
		"Groups[0].Selector: Required value":           {Members: members("dev"), Groups: []fleet.Group{{}}},
		`"env=prd": no member has such labels`:         {Members: members("prod"), Groups: []fleet.Group{{Selector: corbel.Label("env", "prd")}}},
		"Waves[0].Selector: Invalid value":             {Members: members("prod"), Waves: []fleet.Wave{{Name: "first", Selector: fleet.Named("z")}}},
		"an earlier wave has this name":                {Members: members("dev"), Waves: []fleet.Wave{{Name: "w", Selector: corbel.All()}, {Name: "w", Selector: corbel.All()}}},
		"make it with fleet.Edit":                      {Members: members("dev"), Groups: []fleet.Group{{Selector: corbel.All(), Overrides: []fleet.Override{{}}}}},
		`"corbel.Release": no member of the group has`: {Members: members("dev"), Groups: []fleet.Group{{Selector: corbel.All(), Blocks: []corbel.Block{nil}, Overrides: []fleet.Override{resize(1)}}}},
	} {
		_, err := f.Render()
		require.ErrorContains(t, err, want)
	}
}

func TestAMistakeThatManyMakeIsToldOnce(t *testing.T) {
	f := fleet.Fleet{Members: members("x", "x", "x", "x", "x"), Groups: []fleet.Group{{Selector: corbel.All(), Blocks: []corbel.Block{cilium.Install{}}}}}
	f.Members[4].Cluster.Kubernetes = "new"
	_, err := f.Render()
	require.Error(t, err)
	assert.Regexp(t, `^clusters a, b, c and 2 more: cilium.Install: Version: .*\ncluster e: Cluster: Kubernetes: .*$`, err.Error())
	require.ErrorAs(t, err, &corbel.Problem{})
}

func TestEditReachesIntoBlocks(t *testing.T) {
	f := fleet.Fleet{Members: members("prod", "dev"), Groups: []fleet.Group{
		{Selector: corbel.All(), Blocks: []corbel.Block{corbel.Blocks{corbel.Namespace{Name: "shop"}, corbel.Blocks{chart()}}}},
		{Selector: corbel.Label("env", "prod"), Overrides: []fleet.Override{resize(10)}},
	}}
	bundles, err := f.Render()
	require.NoError(t, err)
	for i, want := range []int64{10, 1} {
		size, _ := bundles[i].Releases[0].Values.Get("size.gi")
		assert.Equal(t, want, size)
	}
}
