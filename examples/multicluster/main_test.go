package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/mesh"
)

func bundles(t *testing.T, keys ...string) (all []*corbel.Bundle) {
	t.Helper()
	for i, folder := range keys {
		both, err := clusters(mesh.KeyFolder(folder))
		require.NoError(t, err)
		b, err := both[i].Render()
		require.NoError(t, err)
		all = append(all, b)
	}
	return all
}

func TestItIsSoundAndItsFlawIsFound(t *testing.T) {
	keys := t.TempDir()
	both := bundles(t, keys, keys)
	for _, b := range both {
		report := check.Run(b, check.Options{Peers: both, Complete: true})
		assert.Empty(t, report.AtLeast(check.Warning))
	}

	apart := bundles(t, keys, t.TempDir())
	findings := check.Run(apart[0], check.Options{Peers: apart}).AtLeast(check.Warning)
	require.Len(t, findings, 1)
	assert.Equal(t, "mesh/trust-root", findings[0].Rule)
}
