package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func render(t *testing.T, kind, runtime string) *corbel.Bundle {
	t.Helper()
	c, err := cluster(kind, runtime)
	require.NoError(t, err)
	return blocktest.Render(t, c)
}

func TestItNeedsItsGateBefore135(t *testing.T) {
	assert.Empty(t, check.Run(render(t, kindConfig, runtimeImage), check.Options{}).Findings)
	const unsupported = "storage/image-volume-unsupported"
	for version, want := range map[string][]string{"1.33.1": {unsupported}, "1.34.0": {unsupported}, "1.35.0": nil} {
		without := strings.NewReplacer("featureGates:\n  ImageVolume: true\n", "", "1.33.1", version).Replace(kindConfig)
		var rules []string
		for _, finding := range check.Run(render(t, without, runtimeImage), check.Options{}).Findings {
			rules = append(rules, finding.Rule)
		}
		assert.Equal(t, want, rules, version)
	}
}

func TestAPatchOfTheRuntimeChangesOneField(t *testing.T) {
	before, after := render(t, kindConfig, runtimeImage).Objects, render(t, kindConfig, "node:22.15.1-slim").Objects
	require.Len(t, after, len(before))
	var changed []string
	for i := range before {
		tree.Walk(after[i].Object, func(steps []string, value any) {
			if was, _ := tree.Get(before[i].Object, steps...); tree.TypeOf(value) != "object" && tree.TypeOf(value) != "array" && was != value {
				changed = append(changed, tree.Join(steps...))
			}
		})
	}
	assert.Equal(t, []string{"spec.containers[0].image"}, changed)
}
