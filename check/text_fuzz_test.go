package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
)

func FuzzParseSilence(f *testing.F) {
	for _, seed := range []string{"mesh/a: b", " a = b: c ", "a:", ":"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		silence, err := check.ParseSilence(text)
		if err != nil {
			require.Zero(t, silence)
			return
		}
		again, err := check.ParseSilence(silence.Rule + ": " + silence.Reason)
		require.NoError(t, err)
		require.Equal(t, silence, again)
	})
}

func FuzzRef(f *testing.F) {
	for _, seed := range []string{"Deployment.apps shop/web", "Namespace shop", "Block.corbel.dev a/b", "Node", ".", "\t", "Role //a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var ref, again corbel.Ref
		if ref.UnmarshalText([]byte(text)) != nil {
			return
		}
		written, err := ref.MarshalText()
		require.NoError(t, err)
		require.NoError(t, again.UnmarshalText(written))
		require.Equal(t, ref, again)
	})
}
