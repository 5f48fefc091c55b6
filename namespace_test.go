package corbel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func TestNamespaceKeepsWhatOtherBlocksGiveIt(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{}, istio.Enrol{Namespace: "shop", Mode: istio.AmbientMode}, corbel.Namespace{
		Name: "shop", Labels: map[string]string{"team": "a"}, PodSecurity: corbel.RestrictedPods,
		Quota: cpu("8"), DefaultRequests: cpu("100m"), DefaultLimits: cpu("1"),
	})
	namespace, err := corbel.Get[*corev1.Namespace](b, "shop")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"team": "a", "pod-security.kubernetes.io/enforce": "restricted", "istio.io/dataplane-mode": "ambient"}, namespace.Labels)
	quota, err := corbel.Get[*corev1.ResourceQuota](b, "shop/quota")
	require.NoError(t, err)
	assert.Equal(t, cpu("8"), quota.Spec.Hard)
	defaults, err := corbel.Get[*corev1.LimitRange](b, "shop/defaults")
	require.NoError(t, err)
	assert.Equal(t, []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: cpu("100m"), Default: cpu("1")}}, defaults.Spec.Limits)
	assert.Len(t, blocktest.Render(t, corbel.Cluster{}, corbel.Namespace{Name: "bare"}).Objects, 1)
}

func TestMistakesInANamespace(t *testing.T) {
	assert.ElementsMatch(t, []string{"Name", "PodSecurity", "Quota[cpu]", "DefaultRequests[cpu]", "Labels[pod-security.kubernetes.io/enforce]"},
		blocktest.Fields(t, corbel.Cluster{}, corbel.Namespace{
			Labels: map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}, PodSecurity: "strict",
			Quota: cpu("-1"), DefaultRequests: cpu("2"), DefaultLimits: cpu("1"),
		}))
}

func TestReleaseByName(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{}, istio.Sidecars{Version: "1.31.0"})
	release, err := b.Release("istio-system/istiod")
	require.NoError(t, err)
	assert.Equal(t, "istiod", release.Chart)
	_, err = b.Release("istiod")
	assert.ErrorIs(t, err, corbel.ErrNotFound)
}
