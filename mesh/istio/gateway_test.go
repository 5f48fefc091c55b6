package istio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestGatewayOptions(t *testing.T) {
	patches, err := istio.GatewayOptions{
		Name: "a", Namespace: "edge", ServiceType: "ClusterIP", Replicas: 2, MaxReplicas: 5, MinAvailable: 1, ServiceAccountAnnotations: map[string]string{"a": "b"},
	}.Object()
	require.NoError(t, err)
	require.Len(t, patches.Data, 4)
	assert.YAMLEq(t, "spec: {type: ClusterIP}", patches.Data["service"])
	assert.YAMLEq(t, "spec: {minReplicas: 2, maxReplicas: 5}", patches.Data["horizontalPodAutoscaler"])
	assert.YAMLEq(t, "spec: {minAvailable: 1}", patches.Data["podDisruptionBudget"])
	assert.YAMLEq(t, "metadata: {annotations: {a: b}}", patches.Data["serviceAccount"])

	assert.Equal(t, []string{"MaxReplicas"}, blocktest.Fields(t, corbel.Cluster{}, istio.GatewayOptions{Name: "a", Namespace: "edge", Replicas: 3, MaxReplicas: 2}))
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, istio.GatewayClass{}), "needs Istio's control plane")
}
