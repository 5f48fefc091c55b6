package amend_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/amend"
)

func TestConfigValues(t *testing.T) {
	const original = "# ours\nmode:   iptables\nconntrack:\n    min: null # unset\n    maxPerCore: 32768\nipvs: null\n"
	a := corbel.Amendment{ConfigValues: &corbel.ConfigValues{Key: "config", Values: corbel.Values{
		"mode": "iptables", "conntrack": corbel.Values{"min": float64(2097152), "maxPerCore": 1}, "ipvs": corbel.Values{"scheduler": "no"}, "ranges": []string{"a: b"},
	}}}
	do := func(text string) string {
		done, err := amend.Do(a, text)
		require.NoError(t, err)
		return done
	}
	undo := func(text string) string {
		undone, err := amend.Undo(a, text, original)
		require.NoError(t, err)
		return undone
	}
	done := do(original)
	assert.Equal(t, "# ours\nmode: iptables\nconntrack:\n  min: 2097152 # unset\n  maxPerCore: 1\nipvs:\n  scheduler: \"no\"\nranges:\n  - 'a: b'\n", done)
	assert.Equal(t, done+"\n", do(done+"\n"), "what has the values is not written again")
	assert.Equal(t, original, undo(done))

	theirs := strings.Replace(done, "maxPerCore: 1", "maxPerCore: 7", 1) + "more: true\n"
	assert.Equal(t, "# ours\nmode: iptables\nconntrack:\n  min: null # unset\n  maxPerCore: 7\nipvs: {}\nmore: true\n", undo(theirs))

	for text, want := range map[string]string{"a: [": "config of", "- a": "not one YAML document", "a: 1\n---\nb: 2": "not one YAML document", "a: &x {}\nconntrack: *x": "anchors"} {
		_, err := amend.Do(a, text)
		assert.ErrorContains(t, err, want)
	}
}
