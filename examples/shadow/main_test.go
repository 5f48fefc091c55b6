package main

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/mesh"
)

func TestItIsSoundAndItsFlawIsFound(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster()))
	assert.Equal(t, []string{"mesh/shadow-slice"}, ruletest.Broken(t, cluster(), mesh.ShadowService{
		Name: "alias", Namespace: "default", Addresses: []netip.Addr{netip.MustParseAddr("10.96.0.10")}, Ports: []mesh.ShadowPort{{Number: 53}},
	}))
}
