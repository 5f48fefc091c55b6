package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/fleet/sveltos"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/sveltostest"
)

func TestALabelledClusterGetsCertManagerInItsOwnNamespace(t *testing.T) {
	c, err := cluster()
	require.NoError(t, err)
	assert.Empty(t, ruletest.Broken(t, c))

	profiles := sveltostest.Profiles(t, blocktest.Render(t, c,
		sveltos.Cluster{Name: "edge", Namespace: "clusters", Labels: map[string]string{"cert-manager": "required"}},
		sveltos.Cluster{Name: "bare", Namespace: "clusters"}))
	require.Len(t, profiles, 1)
	assert.Contains(t, profiles[0], `"edge-sveltos-kubeconfig"`)
	made := ruletest.Read(t, profiles...)
	assert.Empty(t, check.Run(made, check.Options{}).Findings)
	require.Len(t, made.Releases, 1)
	assert.Equal(t, "HelmRelease clusters/cert-manager-edge", made.Releases[0].Origin.Carrier.String())
	assert.Equal(t, "Release cert-manager/cert-manager", made.Releases[0].Ref().String())
	assert.Equal(t, corbel.Repository("https://charts.jetstack.io"), made.Releases[0].Source)
}
