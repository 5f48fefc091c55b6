package corbel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestAdaptations(t *testing.T) {
	other := corbel.Cause{By: "other", Why: "it also has to"}
	type list = []corbel.Adaptation
	tests := map[string]struct {
		stated      corbel.Values
		adaptations list
		values      string
		causes      []string
	}{
		"derive":                  {nil, list{corbel.Derive("a.b", false, meshCause)}, `{"a":{"b":false}}`, []string{"mesh"}},
		"derive beside a sibling": {corbel.Values{"a": corbel.Values{"c": 1}}, list{corbel.Derive("a.b", 2, meshCause)}, `{"a":{"b":2,"c":1}}`, []string{"mesh"}},
		"key with a dot":          {nil, list{corbel.Derive("labels[a.io/b]", "c", meshCause)}, `{"labels":{"a.io/b":"c"}}`, []string{"mesh"}},
		"two causes":              {nil, list{corbel.Derive("a", 1, other), corbel.Derive("a", 1, meshCause)}, `{"a":1}`, []string{"mesh", "other"}},
		"already as needed":       {corbel.Values{"a": "true"}, list{corbel.Derive("a", true, meshCause)}, `{"a":"true"}`, nil},
		"default":                 {nil, list{corbel.Default("a", 1, meshCause)}, `{"a":1}`, []string{"mesh"}},
		"default yields":          {corbel.Values{"a": 0}, list{corbel.Default("a", 1, meshCause)}, `{"a":0}`, nil},
		"default yields to empty": {corbel.Values{"a": ""}, list{corbel.Default("a", "x", meshCause)}, `{"a":""}`, nil},
		"default yields to null":  {corbel.Values{"a": nil}, list{corbel.Default("a.b", 1, meshCause)}, `{"a":null}`, nil},
		"default yields to need":  {nil, list{corbel.Default("a", 1, other), corbel.Derive("a", 2, meshCause)}, `{"a":2}`, []string{"mesh"}},
		"computed sets nothing":   {nil, list{corbel.Computed("a", 1, corbel.Cause{Why: "sums"})}, `{}`, []string{"db"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			b := render(t, clusterOf(installing("db", test.stated, test.adaptations...)))
			assert.JSONEq(t, test.values, tree.Format(b.Releases[0].Values))
			var causes []string
			for _, d := range b.Derivations {
				causes = append(causes, d.By)
			}
			assert.Equal(t, test.causes, causes)
		})
	}
}

func TestDerivationSaysWhereWhatAndWhy(t *testing.T) {
	b := render(t, clusterOf(adding("a", configMap("default", "c", map[string]string{"open": ""}), corbel.Derive("data.open", "yes", meshCause).Widening())))
	assert.Equal(t, []corbel.Derivation{{
		FieldRef: corbel.FieldRef{Of: configMapRef("c"), Path: "data.open"}, Value: "yes", Cause: meshCause, WidensAccess: true,
	}}, b.Derivations)
	assert.Equal(t, map[string]any{"open": "yes"}, b.Objects[0].Object["data"])
}

func TestClashNamesBothBlocks(t *testing.T) {
	tests := map[string]struct {
		block corbel.Block
		want  string
	}{
		"value": {
			installing("db", corbel.Values{"a": true}, corbel.Derive("a", false, meshCause)),
			"db: a: db sets true, but mesh needs false (it has to)",
		},
		"field of an object": {
			adding("db", configMap("default", "c", map[string]string{"a": "x"}), corbel.Derive("data.a", "y", meshCause)),
			"db: data.a: db sets x, but mesh needs y",
		},
		"two needs": {
			installing("db", nil, corbel.Derive("a", 1, corbel.Cause{By: "backup"}), corbel.Derive("a", 2, meshCause)),
			"db: a: backup needs 1, but mesh needs 2",
		},
		"null": {installing("db", corbel.Values{"a": nil}, corbel.Derive("a", 1, meshCause)), "db sets null, but mesh needs 1"},
		"parent": {
			installing("db", corbel.Values{"a": false}, corbel.Derive("a.b", 1, meshCause)),
			"mesh needs 1 here (it has to), but db sets a parent",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { assert.ErrorContains(t, problemsOf(t, clusterOf(test.block)), test.want) })
	}
}

func TestWithValuesMergesAsHelmDoes(t *testing.T) {
	base := release(corbel.Values{"map": map[string]int{"a": 1, "b": 2}, "list": []int{1, 2}, "gone": "x"})
	merged, err := base.WithValues(corbel.Values{"map": corbel.Values{"b": 3}, "list": []int{3}, "gone": nil})
	require.NoError(t, err)
	assert.JSONEq(t, `{"map":{"a":1,"b":3},"list":[3],"gone":null}`, tree.Format(merged.Values))
	value, found := merged.Values.Get("list[0]")
	assert.True(t, found)
	assert.Equal(t, int64(3), value)
	assert.Equal(t, map[string]int{"a": 1, "b": 2}, base.Values["map"])
}

func TestGetReadsValuesAsTheyWereWritten(t *testing.T) {
	value, found := corbel.Values{"ports": corbel.Values{"web": []int{80}}}.Get("ports.web[0]")
	assert.True(t, found)
	assert.Equal(t, int64(80), value)
}
