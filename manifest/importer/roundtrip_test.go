package importer_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/manifest"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

// goodFixtures returns every cluster of the checker's fixtures that have no fault.
func goodFixtures(t *testing.T) map[string]*corbel.Bundle {
	t.Helper()
	folders, err := filepath.Glob("../../check/*/testdata/*/good")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	bundles := map[string]*corbel.Bundle{}
	for _, folder := range folders {
		clusters, err := manifest.Reader{}.ReadClusters(folder)
		require.NoError(t, err)
		for _, cluster := range clusters {
			bundles[strings.TrimPrefix(folder, "../../")+cluster.Name] = cluster.Bundle
		}
	}
	return bundles
}

func stored(t *testing.T, b *corbel.Bundle) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, manifest.Write(&text, b))
	return text.String()
}

func TestTheCheckersFixturesComeBack(t *testing.T) {
	typed, raw := 0, 0
	for name, in := range goodFixtures(t) {
		t.Run(name, func(t *testing.T) {
			program, out := imported(t, in, importer.Options{WithSecrets: true})
			assertSame(t, in, out, program)
			typed, raw = typed+program.Typed, raw+program.Raw
		})
	}
	t.Logf("%d typed, %d raw", typed, raw)
	assert.Positive(t, typed)
}

func TestARenderedPlatformComesBackWithItsBlocks(t *testing.T) {
	original, err := prod.Cluster().Render()
	require.NoError(t, err)
	in := parse(t, stored(t, original))
	program, out := imported(t, in, importer.Options{})
	assertSame(t, in, out, program)
	assert.Equal(t, stored(t, &corbel.Bundle{Facts: original.Facts}), stored(t, &corbel.Bundle{Facts: out.Facts}))
	for _, block := range []string{"cilium.Install{", "istio.Ambient{", "envoy.Install{", "gateway.CRDs{", "gateway.Gateway{", "gateway.HTTPRoute{", "storage.LocalClass{"} {
		assert.Contains(t, string(program.Source), block, notesOf(program))
	}
	for _, retention := range original.Retained {
		assert.Contains(t, out.Retained, retention)
	}
}

// everything is a bundle with each of the parts that only a block can add.
func everything(t *testing.T) *corbel.Bundle {
	t.Helper()
	b := parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {token: later}}")
	settings := b.Objects[0].Ref()
	b.Facts = corbel.Facts{
		Name: "edge", Kubernetes: "1.34", Distribution: corbel.Talos, Network: corbel.Network{Pods: corbel.MustPrefixes("10.64.0.0/14"), KubeProxy: corbel.NoKubeProxy},
		NodePools: []corbel.NodePool{{Name: "general", Memory: resource.MustParse("16Gi")}},
	}
	b.Owner, b.Mirror = "shop", corbel.Mirror{Registry: "registry.example.com/mirror"}
	b.Retained, b.Restrictions = []corbel.Retention{{Of: settings, Why: "it is precious"}}, []corbel.Ref{settings}
	b.Deferred = []corbel.Deferred{{
		Into: corbel.FieldRef{Of: settings, Path: "data.token"}, From: corbel.FieldRef{Of: corbel.Ref{Kind: "Secret", Namespace: "shop", Name: "token"}, Path: "data.token"},
	}}
	b.Flows = []corbel.Flow{{To: corbel.Workload{Namespace: "shop", Name: "web"}, Port: 80}}
	b.NodeFiles = []corbel.NodeFile{{Path: "/etc/sysctl.d/net.conf", Mode: 0o600, Content: "net.core.somaxconn = 4096\n"}}
	b.Amendments = []corbel.Amendment{{
		Of: corbel.Ref{Group: "apps", Kind: "Deployment", Namespace: "kube-system", Name: "coredns"}, MinimumImage: &corbel.MinimumImage{Container: "coredns", Version: "1.12.2"},
	}}
	return b
}

func TestWhatIsBesideTheObjectsIsCarriedOver(t *testing.T) {
	in := everything(t)
	_, out := imported(t, in, importer.Options{})
	assert.Equal(t, in.Facts.Network, out.Facts.Network)
	assert.Equal(t, []any{in.Owner, in.Mirror, in.Restrictions, in.Deferred, in.Flows}, []any{out.Owner, out.Mirror, out.Restrictions, out.Deferred, out.Flows})
	assert.Subset(t, out.Retained, in.Retained)
	require.Len(t, out.NodeFiles, 1)
	assert.Equal(t, in.NodeFiles[0].Content, out.NodeFiles[0].Content)
	require.Len(t, out.Amendments, 1)
	assert.Equal(t, in.Amendments[0].MinimumImage, out.Amendments[0].MinimumImage)
}
