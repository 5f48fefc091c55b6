package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/golden"
)

func TestTour(t *testing.T) {
	plan, err := planner.Allocate(nil)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, tour(&out, plan), out.String())
	golden.Match(t, "testdata/tour.golden", out.String())
}
