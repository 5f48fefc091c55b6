//go:build upstream

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/istiotest"
)

func TestIstioctlFindsNothing(t *testing.T) {
	assert.Empty(t, istiotest.Analyze(t, blocktest.Render(t, cluster(true))))
}
