package storage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/storage"
)

func TestLocalClass(t *testing.T) {
	const shared = `"apiVersion":"storage.k8s.io/v1","kind":"StorageClass","provisioner":"kubernetes.io/no-provisioner","volumeBindingMode":"WaitForFirstConsumer"`
	for class, want := range map[*storage.LocalClass]string{
		{Name: "a"}: `"reclaimPolicy":"Retain","metadata":{"name":"a"}`,
		{Name: "a", Default: true, Reclaim: corev1.PersistentVolumeReclaimDelete}: `"reclaimPolicy":"Delete",
			"metadata":{"name":"a","annotations":{"storageclass.kubernetes.io/is-default-class":"true"}}`,
	} {
		alone, err := class.Object()
		require.NoError(t, err)
		assert.JSONEq(t, "{"+shared+","+want+"}", tree.Format(alone))
		assert.JSONEq(t, tree.Format(alone), tree.Format(blocktest.Render(t, corbel.Cluster{}, *class).Objects[0].Object))
	}
}
