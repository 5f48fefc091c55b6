package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/examples/fleet/regions"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/golden"
)

func TestAFleetIsRenderedAndCheckedClusterByCluster(t *testing.T) {
	app := cli.App{Fleet: regions.Fleet("eu", "us")}
	assert.Contains(t, runApp(t, app, "", "check", "-l", "env=prod").stdout, "in 2 clusters (prod-eu, prod-us): 0 errors, 0 warnings")
	for line, want := range map[string]string{
		"render": "add --out", "why": "choose a cluster with --cluster: staging, prod-eu, prod-us", "check -l env=prd": "choose none of", "apply --context one": "add --cluster",
	} {
		got := runApp(t, app, "", strings.Fields(line)...)
		assert.Equal(t, 2, got.status, line)
		assert.Contains(t, got.stderr, want, line)
	}

	for _, format := range []string{"yaml", "flux", "argo"} {
		t.Chdir(t.TempDir())
		require.NoError(t, os.Mkdir(".git", 0o755))
		got := runApp(t, app, "", "render", "--format", format, "--out", "fleet/platform")
		require.Zero(t, got.status, got.stderr)
		assert.Contains(t, run(t, "check").stdout, "in 3 clusters (prod-eu, prod-us, staging): 0 errors", format)
		assert.Contains(t, run(t, "render", ".", "--cluster", "staging").stdout, "version: 1.20.6", format)
		if format == "flux" {
			stages, err := os.ReadFile(filepath.Join("fleet", "platform", "staging", "stages.yaml"))
			require.NoError(t, err)
			assert.Contains(t, string(stages), "path: ./fleet/platform/staging/releases/kube-system.cilium")
			assert.NotContains(t, runApp(t, app, "", "render", "--format", format, "--out", "fleet/platform").stderr, "wrote")
		}
	}
}

func TestAnExportInsideItsInputIsNotReadAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a.yaml", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}"), 0o600))
	assert.Contains(t, run(t, "render", ".", "--format", "flux", "--out", "out").stderr, "wrote")
	assert.Equal(t, outcome{}, run(t, "render", ".", "--format", "flux", "--out", "out"))
}

func TestAnExportOnStandardOutputCanBeRead(t *testing.T) {
	for _, format := range []string{"flux", "argo"} {
		stream := runApp(t, platform, "", "render", "--format", format, "--hub", "--repository", "https://git.example.com/fleet")
		require.Zero(t, stream.status, stream.stderr)
		assert.Contains(t, stream.stdout, "name: prod-eu.kube-system.cilium")
		assert.Contains(t, runApp(t, cli.App{}, stream.stdout, "check", "-").stdout, "and 6 releases in 2 clusters ((hub), prod-eu): 0 errors")
	}
}

func TestAManifestInAFolderIsWrittenOut(t *testing.T) {
	crds := filepath.Join(t.TempDir(), "crds.yaml")
	require.NoError(t, os.WriteFile(crds, []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: default}}"), 0o600))
	app := cli.App{Clusters: []corbel.Cluster{{Name: "a", Blocks: []corbel.Block{corbel.Manifest{Name: "mine", Version: "1.0.0", Source: corbel.Dir(crds)}}}}}
	assert.Contains(t, runApp(t, app, "", "render", "--format", "sveltos").stdout, "name: inside")
}

func TestAFleetIsAppliedInWaves(t *testing.T) {
	app := cli.App{Access: access.Contexts{Kubeconfig: apiserver.New(t).Kubeconfig, Names: map[string]string{"staging": "test"}}, Fleet: fleet.Fleet{
		Groups: []fleet.Group{{Selector: corbel.All(), Blocks: []corbel.Block{corbel.YAML{Text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}"}}}},
		Waves:  []fleet.Wave{{Name: "staging", Selector: fleet.Named("staging")}, {Name: "canary", Selector: fleet.Named("prod-eu")}},
	}}
	for _, name := range []string{"staging", "prod-eu", "prod-us"} {
		app.Fleet.Members = append(app.Fleet.Members, fleet.Member{Cluster: corbel.Cluster{Name: name}})
	}
	got := runApp(t, app, "", "apply")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "error: cluster prod-eu: the cluster cannot be reached")
	golden.Match(t, "testdata/fleet-apply.golden", got.stdout)

	assert.Contains(t, runApp(t, app, "", "status", "--cluster", "staging", "-o", "json").stdout, `"outcome": "succeeded"`)
	assert.Contains(t, runApp(t, app, "", "delete").stderr, "choose a cluster")
	assert.Contains(t, runApp(t, app, "", "delete", "--cluster", "staging").stdout, "1 removed")
}
