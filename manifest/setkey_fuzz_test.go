package manifest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// FuzzSetKey holds the reading of a key to Helm's own.
func FuzzSetKey(f *testing.F) {
	for _, seed := range []string{"a.b", `a.b\.io/c`, "a[0].b", `a\\.b`, `a\[0]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		steps, whole := setKeySteps(key)
		if !whole {
			return
		}
		if want, err := strvals.Parse(key + "=value"); err == nil {
			require.Equal(t, want, tree.Nest(steps, "value"), "%q", key)
		}
	})
}
