package istio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestACanaryUpgradePassesTheCheckerAtEachStep(t *testing.T) {
	const next = "1.31.1"
	var previous *corbel.Bundle
	for _, step := range []struct {
		install  istio.Sidecars
		releases map[string]string
		// shop and test are the revisions of two namespaces.
		shop, test string
	}{
		{istio.Sidecars{Version: version, Namespaces: []string{"shop", "test"}}, map[string]string{"istio-base": version, "istiod": version}, "", ""},
		{
			istio.Sidecars{Version: version, Namespaces: []string{"shop"}, Others: []istio.Revision{{Version: next, Namespaces: []string{"test"}}}},
			map[string]string{"istio-base": next, "istiod": version, "istiod-1-31-1": next}, "", "1-31-1",
		},
		{
			istio.Sidecars{Version: next, Revision: "1-31-1", Namespaces: []string{"shop", "test"}, Others: []istio.Revision{{Version: version, Name: "default"}}},
			map[string]string{"istio-base": next, "istiod": version, "istiod-1-31-1": next}, "1-31-1", "1-31-1",
		},
		{istio.Sidecars{Version: next, Revision: "1-31-1", Namespaces: []string{"shop", "test"}}, map[string]string{"istio-base": next, "istiod-1-31-1": next}, "1-31-1", "1-31-1"},
	} {
		b := blocktest.Render(t, corbel.Cluster{}, step.install)
		assert.Empty(t, check.Run(b, check.Options{Previous: previous, Complete: true}).AtLeast(check.Warning))
		releases := map[string]string{}
		for _, release := range b.Releases {
			releases[release.Name] = release.Version
		}
		assert.Equal(t, step.releases, releases)
		for name, revision := range map[string]string{"shop": step.shop, "test": step.test} {
			namespace, err := corbel.Get[*corev1.Namespace](b, name)
			require.NoError(t, err)
			assert.Equal(t, revision, namespace.Labels["istio.io/rev"], name)
		}
		previous = b
	}
}
