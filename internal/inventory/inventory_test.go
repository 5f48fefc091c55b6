package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cni/cilium"
)

func secretOf(t *testing.T, text []byte) *corev1.Secret {
	t.Helper()
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(text)
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	return &corev1.Secret{Data: map[string][]byte{"inventory.json.gz": zipped.Bytes()}}
}

// TestTheFirstFormatOpens must pass in every release.
func TestTheFirstFormatOpens(t *testing.T) {
	var inventory Inventory
	for _, name := range []string{"testdata/v1-amended.json", "testdata/v1.json"} {
		sample, err := os.ReadFile(name)
		require.NoError(t, err)
		inventory, _, err = decode(secretOf(t, sample))
		require.NoError(t, err)
		again, err := json.Marshal(inventory)
		require.NoError(t, err)
		assert.JSONEq(t, string(sample), string(again))
	}

	previous, err := inventory.Recall()
	require.NoError(t, err)
	assert.Equal(t, corbel.MustPrefixes("10.64.0.0/14"), previous.Facts.Network.Pods)
}

func TestALaterOrDamagedInventoryIsRefused(t *testing.T) {
	_, _, err := decode(secretOf(t, []byte(`{"apiVersion": "corbel.dev/v2", "kind": "Inventory"}`)))
	require.ErrorContains(t, err, "upgrade corbel")
	_, _, err = decode(&corev1.Secret{})
	assert.ErrorContains(t, err, "restore it")
}

func TestOnlyWhatJudgesAChangeIsRemembered(t *testing.T) {
	bundle, err := corbel.Cluster{Name: "a", Blocks: []corbel.Block{corbel.YAML{Text: `
{apiVersion: v1, kind: Secret, metadata: {name: cacerts, namespace: default}, stringData: {root-cert.pem: public, ca-key.pem: private}}`}}}.Render()
	require.NoError(t, err)
	var inventory Inventory
	require.NoError(t, inventory.Remember(bundle))
	assert.Contains(t, inventory.Previous, "public")
	assert.NotContains(t, inventory.Previous, "private")
}

func TestPoolsAreRemembered(t *testing.T) {
	pool := func(cidr string) *corbel.Bundle {
		bundle, err := corbel.Cluster{Name: "a", Blocks: []corbel.Block{
			cilium.LoadBalancerPool{Name: "a", Ranges: corbel.MustPrefixes(cidr), Services: cilium.AllServices()},
		}}.Render()
		require.NoError(t, err)
		return bundle
	}
	var inventory Inventory
	require.NoError(t, inventory.Remember(pool("192.0.2.0/24")))
	previous, err := inventory.Recall()
	require.NoError(t, err)
	findings := check.Run(pool("192.0.2.0/25"), check.Options{Previous: previous}).Findings
	require.Len(t, findings, 1)
	assert.Equal(t, "change/range-in-use", findings[0].Rule)
}
