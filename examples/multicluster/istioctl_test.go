//go:build upstream

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/istiotest"
)

func TestIstioctlFindsNothing(t *testing.T) {
	keys := t.TempDir()
	for _, b := range bundles(t, keys, keys) {
		assert.Empty(t, istiotest.Analyze(t, b))
	}
}
