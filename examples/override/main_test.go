package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestItIsSoundAndItsFlawIsFound(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster(true)))
	assert.Equal(t, []string{"gateway/mesh-route-ineffective"}, ruletest.Broken(t, cluster(false)))
}
