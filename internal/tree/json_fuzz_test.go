package tree_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/tree"
)

func FuzzJSON(f *testing.F) {
	f.Add(`{"b":[1,1.5,true,null,{}],"a":"<é\n","\"":[]}`, "\xff")
	f.Add(`[{"a":1}]`, "plain")
	f.Fuzz(func(t *testing.T, text, raw string) {
		parsed, _ := tree.From(json.RawMessage(text))
		for _, value := range []any{parsed, tree.Map{raw: raw}, []any{tree.Map(nil), []any(nil), 1}} {
			want, err := json.Marshal(value)
			require.NoError(t, err)
			got, err := tree.JSON(value)
			require.NoError(t, err)
			require.Equal(t, want, got)

			throughJSON, err := tree.From(json.RawMessage(want))
			require.NoError(t, err)
			copied, err := tree.From(value)
			require.NoError(t, err)
			require.Equal(t, throughJSON, copied)
		}
	})
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"a.b[0].c", `a["b]"].c`, "a[b.c/d]", "..[", `["\x`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		steps := tree.Split(path)
		require.Equal(t, steps, tree.Split(tree.Join(steps...)))
		require.Equal(t, steps, tree.Resolve(tree.Nest(steps, true), path))
	})
}
