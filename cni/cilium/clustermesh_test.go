package cilium_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/cni/cilium"
)

func TestMoreClustersLeaveEachFewerIdentities(t *testing.T) {
	assert.Equal(t, 65535, cilium.ClusterMesh{}.Identities())
	assert.Equal(t, 32767, cilium.ClusterMesh{Large: true}.Identities())
}
