package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestKafkaFollowsItsClassAndBothCharts(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster()))
	var before []string
	for _, edge := range blocktest.Render(t, cluster()).Edges {
		if edge.Then.Name == "corbel.YAML kafka" {
			before = append(before, edge.First.Name)
		}
	}
	assert.ElementsMatch(t, []string{"ebs.Class data", "corbel.Release monitoring/prometheus", "corbel.Release kafka/strimzi"}, before)
}
