package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/gateway/knative"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestItIsSoundAndItsFlawIsFound(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster()))
	assert.Equal(t, []string{"gateway/external-name-backend"}, ruletest.Broken(t, cluster(), knative.DomainMapping{Name: "test.com", Namespace: "default", Service: "helloworld-go"}))
}
