package corbel_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
)

type queue struct{ Name string }

func (q queue) Need() string { return "queue " + q.Name }

// api is met by its own version or a later one.
type api struct{ Version int }

func (a api) Need() string { return fmt.Sprint("API ", a.Version) }

func (a api) MetBy(offer corbel.Need) bool {
	have, ok := offer.(api)
	return ok && have.Version >= a.Version
}

func requiring(name string, n corbel.Need) block {
	return block{name: name, declare: func(d *corbel.Declaration) { d.Require(n) }}
}

func wanting(name string, n corbel.Need) block {
	return block{name: name, declare: func(d *corbel.Declaration) { d.Want(n) }}
}

func providing(name string, n corbel.Need) block {
	return block{name: name, declare: func(d *corbel.Declaration) { d.Provide(n) }}
}

func fallingBack(name string, n corbel.Need, fallback corbel.Block) block {
	return block{name: name, declare: func(d *corbel.Declaration) { d.RequireOr(n, fallback) }}
}

func apiAt(version int) block {
	b := adding(fmt.Sprint("api", version), configMap("default", fmt.Sprint("api", version), nil))
	b.declare = func(d *corbel.Declaration) { d.Provide(api{version}) }
	return b
}

func TestNeedsOrderBlocks(t *testing.T) {
	tests := map[string]struct {
		blocks   []corbel.Block
		provided []corbel.Need
		order    []string
	}{
		"requirement": {blocks: []corbel.Block{requiring("app", queue{"a"}), providing("broker", queue{"a"})}, order: []string{"broker < app"}},
		"want":        {blocks: []corbel.Block{wanting("app", queue{"a"}), providing("broker", queue{"a"})}, order: []string{"broker < app"}},
		"unmet want":  {blocks: []corbel.Block{wanting("app", queue{"a"}), providing("broker", queue{"b"})}},
		"matcher":     {blocks: []corbel.Block{requiring("app", api{1}), apiAt(2)}, order: []string{"api2 < app"}},
		"provided":    {blocks: []corbel.Block{requiring("app", queue{"a"})}, provided: []corbel.Need{queue{"a"}}},
		"own offer":   {blocks: []corbel.Block{corbel.WithNeeds{Block: requiring("app", queue{}), Provides: []corbel.Need{queue{}}}}},
		"two providers": {
			blocks: []corbel.Block{requiring("app", api{1}), apiAt(1), apiAt(2)},
			order:  []string{"api1 < app", "api2 < app"},
		},
		"a plain release with needs": {
			blocks: []corbel.Block{corbel.WithNeeds{Block: release(nil), Requires: []corbel.Need{api{1}}, Provides: []corbel.Need{queue{}}}, apiAt(1), requiring("app", queue{})},
			order:  []string{"corbel.Release default/db < app", "api1 < corbel.Release default/db"},
		},
		"a want gives way in a cycle": {
			blocks: []corbel.Block{
				corbel.WithNeeds{Block: wanting("a", api{1}), Provides: []corbel.Need{queue{}}},
				corbel.WithNeeds{Block: requiring("b", queue{}), Provides: []corbel.Need{api{1}}},
			},
			order: []string{"a < b"},
		},
		"fallback": {blocks: []corbel.Block{fallingBack("app", api{1}, apiAt(1))}, order: []string{"api1 < app"}},
		"fallback not needed": {
			blocks: []corbel.Block{fallingBack("app", api{1}, apiAt(1)), apiAt(3)},
			order:  []string{"api3 < app"},
		},
		"fallback provided": {blocks: []corbel.Block{fallingBack("app", api{1}, apiAt(1))}, provided: []corbel.Need{api{1}}},
		"the one fallback that suits all": {
			blocks: []corbel.Block{fallingBack("a", api{1}, apiAt(1)), fallingBack("b", api{2}, apiAt(2))},
			order:  []string{"api2 < a", "api2 < b"},
		},
		"fallback of a fallback": {
			blocks: []corbel.Block{fallingBack("app", queue{}, corbel.WithNeeds{Block: fallingBack("broker", api{1}, apiAt(1)), Provides: []corbel.Need{queue{}}})},
			order:  []string{"broker < app", "api1 < broker"},
		},
		"fallback named like a listed block": {
			blocks: []corbel.Block{fallingBack("api1", api{1}, apiAt(1))},
			order:  []string{"api1 #2 < api1"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.order, orderOf(render(t, corbel.Cluster{Name: "test", Blocks: test.blocks, Provided: test.provided})))
		})
	}
}

func TestUnmetNeeds(t *testing.T) {
	tests := map[string]struct {
		blocks []corbel.Block
		want   string
	}{
		"no offer":                          {[]corbel.Block{requiring("app", queue{"a"})}, `^app: needs queue a, but nothing provides that; add a block that provides it`},
		"unequal offer":                     {[]corbel.Block{requiring("app", queue{"a"}), providing("broker", queue{"b"})}, `^app: needs queue a, but broker provides queue b`},
		"no fallback beside an older offer": {[]corbel.Block{fallingBack("app", api{2}, apiAt(2)), apiAt(1)}, `^app: needs API 2, but api1 provides API 1`},
		"fallback that does not help":       {[]corbel.Block{fallingBack("app", api{2}, apiAt(1))}, `^app: needs API 2, but nothing`},
		"nil fallback":                      {[]corbel.Block{fallingBack("app", api{2}, nil)}, `^app: needs API 2, but nothing`},
		"cycle": {[]corbel.Block{
			corbel.WithNeeds{Block: requiring("a", api{1}), Provides: []corbel.Need{queue{}}},
			corbel.WithNeeds{Block: requiring("b", queue{}), Provides: []corbel.Need{api{1}}},
		}, `^b: needs queue +from a, which cannot be installed first \(b before a\)`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			problems := problemsOf(t, clusterOf(test.blocks...))
			require.Len(t, problems, 1)
			assert.Regexp(t, test.want, problems[0].Error())
		})
	}
}

func TestFallbackRecordsWhoAskedForIt(t *testing.T) {
	b := render(t, clusterOf(fallingBack("app", api{1}, apiAt(1))))
	require.Len(t, b.Derivations, 1)
	assert.Equal(t, corbel.FieldRef{Of: configMapRef("api1")}, b.Derivations[0].FieldRef)
	assert.Equal(t, "app", b.Derivations[0].By)
}

func TestScopeShowsOnlyOthersDeclarations(t *testing.T) {
	var demands, offers []corbel.Declared[queue]
	reader := block{
		name:    "reader",
		declare: func(d *corbel.Declaration) { d.Want(queue{"own"}); d.Provide(queue{"own"}) },
		render: func(s *corbel.Scope) error {
			demands, offers = corbel.Demands[queue](s), corbel.Offers[queue](s)
			return nil
		},
	}
	c := clusterOf(reader, wanting("b", queue{"x"}), requiring("a", queue{"y"}), apiAt(1))
	c.Provided = []corbel.Need{queue{"y"}}
	render(t, c)
	assert.Equal(t, []corbel.Declared[queue]{{Need: queue{"y"}, By: "a"}, {Need: queue{"x"}, By: "b"}}, demands)
	assert.Equal(t, []corbel.Declared[queue]{{Need: queue{"y"}, By: "Cluster.Provided"}}, offers)
}

func TestOrderOfBlocksDoesNotMatter(t *testing.T) {
	c := prod.Cluster()
	// These have the same names as each other, or render the same object.
	c.Blocks = append(c.Blocks,
		corbel.Objects{configMap("tools", "a", map[string]string{"x": "1"})},
		corbel.Objects{configMap("tools", "a", map[string]string{"y": "2"})},
		corbel.Objects{configMap("tools", "b", nil)},
		&corbel.YAML{Text: "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop}}}"})
	broken := c
	broken.Blocks = append(slices.Clone(c.Blocks), corbel.Release{}, corbel.Objects{configMap("tools", "a", map[string]string{"x": "3"})})
	want, wantErr := render(t, c), problemsOf(t, broken).Error()

	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The seed makes it repeatable.
	for range 20 {
		for _, blocks := range [][]corbel.Block{c.Blocks, broken.Blocks} {
			random.Shuffle(len(blocks), reflect.Swapper(blocks))
		}
		require.Equal(t, want, render(t, c))
		require.Equal(t, wantErr, problemsOf(t, broken).Error())
	}
}

func TestBlockNames(t *testing.T) {
	object := func(name string) corbel.Objects { return corbel.Objects{configMap("default", name, nil)} }
	b := render(t, clusterOf(object("a"), object("a"), object("b"),
		&corbel.YAML{Name: "extra", Text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: default}}"},
		adding("Cluster", configMap("default", "d", nil)), adding("", configMap("default", "e", nil))))
	var names []string
	for _, o := range b.Objects {
		names = append(names, o.Origin.Blocks...)
	}
	assert.Equal(t, []string{"corbel.Objects", "corbel.Objects #2", "corbel.YAML extra", "Cluster #2", "corbel_test.block"}, names)
}
