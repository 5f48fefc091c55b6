package clone_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/clone"
)

type common struct{ Tags []string }

type block struct {
	common
	Values map[string]any
	Ranges [1][]netip.Prefix
	Next   *block
	Choice any
}

func TestACopySharesNothing(t *testing.T) {
	build := func() block {
		return block{
			common: common{Tags: []string{"a"}}, Values: map[string]any{"list": []any{map[string]any{"a": 1}}, "none": nil},
			Ranges: [1][]netip.Prefix{{netip.MustParsePrefix("10.0.0.0/8")}}, Next: &block{}, Choice: common{Tags: []string{"b"}},
		}
	}
	original := build()
	copied := clone.Of(original)
	assert.Equal(t, build(), copied)

	copied.Tags[0], copied.Ranges[0][0], copied.Next.Choice = "x", netip.Prefix{}, 1
	copied.Values["list"].([]any)[0].(map[string]any)["a"] = 2 //nolint:forcetypeassert // It is built above.
	copied.Choice.(common).Tags[0] = "x"                       //nolint:forcetypeassert // So is this.
	assert.Equal(t, build(), original)
}

func TestACycleStaysOne(t *testing.T) {
	ring := &block{}
	ring.Next = ring
	copied := clone.Of(ring)
	assert.NotSame(t, ring, copied)
	assert.Same(t, copied, copied.Next)
}
