package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestItIsSoundAndItsFlawIsFound(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster()))
	assert.Equal(t, []string{"mesh/mcs-export"}, ruletest.Broken(t, cluster(), corbel.YAML{Name: "alias", Text: `
{apiVersion: v1, kind: Service, metadata: {name: my-svc, namespace: my-namespace}, spec: {type: ExternalName, externalName: example.com}}`}))
}
