package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestItIsSoundWhileTheProxyKeepsToItsPool(t *testing.T) {
	prod := cluster()
	assert.Empty(t, ruletest.Broken(t, prod))

	prod.Patches = append(prod.Patches, corbel.Edit("edge/proxy", func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector = nil }))
	assert.Equal(t, []string{"kernel/unsafe-sysctl-not-allowed", "kernel/unsafe-sysctl-not-allowed"}, ruletest.Broken(t, prod))
}

func TestWhy(t *testing.T) {
	prod := cluster()
	var out strings.Builder
	require.Zero(t, cli.App{Clusters: []corbel.Cluster{prod}, Stdout: &out, Stderr: &out}.Run(t.Context(), "why"), out.String())
	golden.Match(t, "testdata/why.golden", out.String())
}
