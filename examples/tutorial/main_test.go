package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/golden"
)

func TestWhatTheTutorialShows(t *testing.T) {
	mistaken := cluster()
	mistaken.Blocks = slices.Clone(mistaken.Blocks)
	for i, block := range mistaken.Blocks {
		if route, isRoute := block.(gateway.HTTPRoute); isRoute {
			route.Rules = []gateway.Rule{gateway.Prefix("/").To(gateway.Service("hello", 8080))}
			mistaken.Blocks[i] = route
		}
	}
	var transcript strings.Builder
	run := func(c corbel.Cluster, line string) int {
		transcript.WriteString("$ go run . " + line + "\n")
		return cli.App{Clusters: []corbel.Cluster{c}, Stdout: &transcript, Stderr: &transcript}.Run(t.Context(), strings.Fields(line)...)
	}
	for _, line := range []string{"why", "check --fail-on warning", "explain request http://hello.example.com/"} {
		assert.Zero(t, run(cluster(), line), line)
	}
	assert.Equal(t, 1, run(mistaken, "check"))
	golden.Match(t, "testdata/transcript.golden", transcript.String())
}
