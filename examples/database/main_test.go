package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/storage"
)

func TestItIsSoundWithASnapshotAndItsRestore(t *testing.T) {
	c, err := cluster("m6i.2xlarge")
	require.NoError(t, err)
	b := blocktest.Render(t, c,
		storage.Snapshot{Name: "before-upgrade", Namespace: namespace, Claim: "data-postgres-0"},
		storage.Claim{Name: "rehearsal", Namespace: namespace, Size: resource.MustParse("100Gi"), Class: "database", From: storage.Restore("before-upgrade")})
	assert.Empty(t, check.Run(b, check.Options{Complete: true}).Findings)

	_, cost, err := size("m6i.2xlarge")
	require.NoError(t, err)
	assert.Equal(t, "31.92 USD a month (ap-northeast-2, 2026-09)", cost.String())
}

func TestASmallerInstanceIsFoundOut(t *testing.T) {
	_, err := cluster("m6i.xlarge")
	require.ErrorContains(t, err, "choose a larger instance")

	c, err := cluster("m6i.2xlarge")
	require.NoError(t, err)
	c.NodePools[0].InstanceTypes = []string{"m6i.xlarge"}
	assert.Equal(t, []string{"storage/instance-ceiling"}, ruletest.Broken(t, c))
}
