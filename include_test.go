package corbel_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
	"github.com/corbel-sdk/corbel/storage/ebs"
)

type composite struct {
	Name               string
	Parts              []corbel.Block
	Requires, Provides corbel.Need
}

func (composite) Render(*corbel.Scope) error { return nil }

func (c composite) Declare(d *corbel.Declaration) {
	if d.Include(c.Parts...); c.Requires != nil {
		d.Require(c.Requires)
	}
	if c.Provides != nil {
		d.Provide(c.Provides)
	}
}

func failureOf(blocks ...corbel.Block) error {
	_, err := corbel.Cluster{Name: "a", Blocks: blocks}.Render()
	return err
}

func TestGroupedBlocksRenderAsIfListed(t *testing.T) {
	cni, mesh := cilium.Install{Version: "1.20.5"}, istio.Ambient{Version: "1.31.0"}
	want := blocktest.Render(t, corbel.Cluster{}, cni, mesh)
	for name, blocks := range map[string][]corbel.Block{
		"one group":  {corbel.Blocks{mesh, cni}},
		"nested":     {corbel.Blocks{corbel.Blocks{cni}, corbel.Blocks(nil)}, &corbel.Blocks{mesh}},
		"included":   {composite{Parts: []corbel.Block{cni, composite{Parts: []corbel.Block{mesh}}}}},
		"listed too": {cni, composite{Parts: []corbel.Block{cni, mesh}}, corbel.Blocks{mesh}},
	} {
		assert.Equal(t, want, blocktest.Render(t, corbel.Cluster{}, blocks...), name)
	}
	assert.ErrorContains(t, failureOf(composite{Parts: []corbel.Block{ebs.Class{Name: "fast"}}}), "ebs.Class fast: needs the storage driver")
}

func TestWrappersReachWhatIsGrouped(t *testing.T) {
	a, b := corbel.Namespace{Name: "a"}, corbel.Namespace{Name: "b"}
	bundle := blocktest.Render(t, corbel.Cluster{}, corbel.External{Block: corbel.Blocks{a, composite{Parts: []corbel.Block{b}}}})
	assert.Empty(t, bundle.Objects)
	assert.Len(t, bundle.Existing.Objects, 2)
	err := failureOf(corbel.WithNeeds{Block: corbel.Blocks{a, b}, Requires: []corbel.Need{need.LoadBalancer{}}})
	require.ErrorContains(t, err, "corbel.Namespace a: needs a LoadBalancer provider")
	assert.ErrorContains(t, err, "corbel.Namespace b: needs a LoadBalancer provider")
}

func TestIncludedBlocksTakeTheirParentsPlaceInTheOrder(t *testing.T) {
	bundle := blocktest.Render(t, corbel.Cluster{},
		composite{Name: "first", Parts: []corbel.Block{corbel.Namespace{Name: "a"}}, Provides: need.LoadBalancer{}},
		composite{Name: "then", Parts: []corbel.Block{corbel.Namespace{Name: "b"}}, Requires: need.LoadBalancer{}})
	assert.Contains(t, bundle.Edges, corbel.Edge{
		First: corbel.BlockRef("corbel.Namespace a"), Then: corbel.BlockRef("corbel.Namespace b"), Why: "needs a LoadBalancer provider",
	})
}

type endless struct{ Name string }

func (endless) Render(*corbel.Scope) error { return nil }

func (e endless) Declare(d *corbel.Declaration) {
	for i := range 8 {
		d.Include(endless{e.Name + strconv.Itoa(i)})
	}
}

type byPointer struct{}

func (byPointer) Render(*corbel.Scope) error   { return nil }
func (*byPointer) Declare(*corbel.Declaration) {}

type rendersAGroup struct{}

func (rendersAGroup) Render(s *corbel.Scope) error { return corbel.Blocks{}.Render(s) }

func TestMistakesInGrouping(t *testing.T) {
	itself := make(corbel.Blocks, 2)
	itself[0], itself[1] = itself, itself
	for want, block := range map[string]corbel.Block{
		"corbel_test.endless 0000000000000000: has blocks nested more than 16 deep": endless{},
		"Cluster: has blocks nested more than 16 deep":                              itself,
		"Cluster: has a nil block among others":                                     corbel.Blocks{nil},
		"corbel_test.composite: has a nil block among others":                       composite{Parts: []corbel.Block{nil}},
		"list it with &":                 byPointer{},
		"give it to Declaration.Include": rendersAGroup{},
	} {
		require.ErrorContains(t, failureOf(block), want)
	}
	assert.NoError(t, failureOf(&byPointer{}))
}

type database struct{ Size int }

func (database) Need() string { return "a database" }

func TestAnUnmetNeedSaysWhatToDo(t *testing.T) {
	for want, c := range map[string]struct{ needed, offered corbel.Need }{
		"add ebs.Install, or list a need.CSIDriver in Cluster.Provided":    {need.CSIDriver{Name: ebs.Driver}, nil},
		"add a block that provides it, or list a need.CSIDriver":           {need.CSIDriver{Name: "csi.example.com"}, nil},
		"add a block that provides it, inside corbel.External":             {database{}, nil},
		"as {Size:1}, but corbel_test.composite b provides it as {Size:2}": {database{1}, database{2}},
		"provides it as a *corbel_test.database; use values on both sides": {database{}, &database{}},
	} {
		assert.ErrorContains(t, failureOf(composite{Name: "a", Requires: c.needed}, composite{Name: "b", Provides: c.offered}), want)
	}
}
