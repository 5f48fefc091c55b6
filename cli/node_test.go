package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/kernel"
)

func tuned(tunings ...corbel.Block) cli.App {
	return cli.App{Clusters: []corbel.Cluster{{
		Name: "a", Network: corbel.Network{KubeProxy: corbel.KubeProxyNFTables}, Blocks: tunings,
		NodePools: []corbel.NodePool{{Name: "edge", Labels: map[string]string{"pool": "edge"}}, {Name: "db", Labels: map[string]string{"pool": "db"}}},
	}}}
}

func TestInspectTwoCopies(t *testing.T) {
	app := tuned(
		kernel.Tuning{Pool: "edge", Profile: kernel.ManyConnections{Connections: 500_000}, PodNetwork: kernel.HostNetwork, Modules: []string{"wireguard"}},
		kernel.Tuning{Pool: "db", Profile: kernel.Database{}},
	)
	const copies = "../kernel/testdata/"
	got := runApp(t, app, "", "node", "inspect", "--root", copies+"busy", "--earlier", copies+"earlier", "--pool", "edge")
	require.Zero(t, got.status, got.stderr)
	golden.Match(t, "testdata/inspect.golden", got.stdout)

	assert.Contains(t, run(t, "node", "inspect", "--root", copies+"busy", "-o", "json").stdout, `"sinceBoot": true`)
	assert.Contains(t, runApp(t, app, "", "node", "inspect", "--root", copies+"busy").stderr, `pools are ["edge" "db"]`)
	assert.Contains(t, run(t, "node", "inspect", "--pool", "edge").stderr, "name those with -f")
	empty := run(t, "node", "inspect", "--root", t.TempDir())
	assert.Equal(t, 2, empty.status)
	assert.Contains(t, empty.stderr, "no counters are there")
}

func TestRenderWritesTheNodesFiles(t *testing.T) {
	dir := t.TempDir()
	file := func(name string) string { return filepath.Join(dir, "nodes", name) }
	byPool := func(pool string) kernel.Tuning {
		return kernel.Tuning{Pool: pool, Profile: kernel.ManyPods{}, Via: []kernel.Delivery{kernel.Files{}, kernel.Kubeadm{}}}
	}
	require.Zero(t, runApp(t, tuned(byPool("edge"), byPool("db")), "", "render", "--out", dir).status)
	content, err := os.ReadFile(file("edge/etc/sysctl.d/99-z-corbel_edge.conf"))
	require.NoError(t, err)
	assert.Contains(t, string(content), "\nkernel.pid_max = 4194304\n")
	assert.Equal(t, runApp(t, tuned(byPool("edge"), byPool("db")), "", "render").stdout, run(t, "render", dir).stdout, "the folder reads as its bundle alone")

	edited, mine := file("db/etc/kubernetes/kubelet.conf.d/90-corbel_db.conf"), file("db/notes.txt")
	require.NoError(t, os.WriteFile(edited, []byte("mine"), 0o600))
	require.NoError(t, os.WriteFile(mine, nil, 0o600))
	require.Zero(t, runApp(t, tuned(byPool("edge")), "", "render", "--out", dir).status)
	assert.NoFileExists(t, file("db/etc/sysctl.d/99-z-corbel_db.conf"))
	assert.FileExists(t, file("edge/etc/sysctl.d/99-z-corbel_edge.conf"))
	assert.FileExists(t, edited)
	assert.FileExists(t, mine)
}

func TestAStoredFileCannotLeaveItsFolder(t *testing.T) {
	for _, fields := range []string{"path: /../../x", "path: x", "path: /x, pool: ../.."} {
		dir := t.TempDir()
		stored := "{apiVersion: corbel.dev/v1, kind: Bundle, facts: {name: a}}\n---\n{apiVersion: corbel.dev/v1, kind: NodeFile, content: x, " + fields + "}"
		got := runApp(t, cli.App{}, stored, "render", "-", "--out", filepath.Join(dir, "a", "b"))
		assert.Equal(t, 2, got.status)
		assert.Regexp(t, "Path|Pool", got.stderr)
		assert.NoDirExists(t, filepath.Join(dir, "a"))
	}
}
