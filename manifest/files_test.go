package manifest_test

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/yamldoc"
	"github.com/corbel-sdk/corbel/manifest"
)

func TestFoldersAreWalkedInOrder(t *testing.T) {
	inFolder(t, map[string]string{
		"b.yml": configMap("b"), "a/deep/a.YAML": configMap("a"), "c.json": `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"}}`,
		"notes.txt": configMap("text"), ".git/x.yaml": configMap("hidden"),
		"values.yaml": "replicas: 1", "other-tool.yaml": "a: [", "template.yaml": "apiVersion: v1\n{{ if .a }}\nkind: A",
		"chart/Chart.yaml": "{apiVersion: v2, name: a}", "chart/templates/a.yaml": "apiVersion: {{ .Values.a }}",
		"vendor/corbel.lock": "", "vendor/crds.yaml": configMap("vendored"),
	})
	var passed []string
	b, err := manifest.Reader{PassedOver: func(path string) { passed = append(passed, path) }}.Read(".")
	require.NoError(t, err)
	assert.Equal(t, []string{"ConfigMap a", "ConfigMap b", "ConfigMap c"}, namesOf(b.Objects))
	assert.ElementsMatch(t, []string{"values.yaml", "other-tool.yaml", "template.yaml", "chart/Chart.yaml", "chart/templates", "vendor"}, passed)

	assert.Equal(t, []string{"ConfigMap text", "ConfigMap vendored"}, namesOf(mustRead(t, "notes.txt", "vendor").Objects), "what is named is read")
	for _, paths := range [][]string{{"other-tool.yaml", "."}, {".", "other-tool.yaml"}} {
		_, err = manifest.Read(paths...)
		require.ErrorContains(t, err, "other-tool.yaml:1: not valid YAML")
	}
}

func TestEachFileIsReadOnce(t *testing.T) {
	inFolder(t, map[string]string{"dir/a.yaml": configMap("a")})
	require.NoError(t, os.Symlink("..", "dir/up"))
	require.NoError(t, os.Symlink("a.yaml", "dir/same.yaml"))
	require.NoError(t, os.Symlink("loop", "dir/loop"))
	b, err := manifest.Reader{Stdin: strings.NewReader(configMap("piped"))}.Read("dir", "-", "./dir/a.yaml", ".", "-")
	require.NoError(t, err)
	assert.Equal(t, []string{"ConfigMap a", "ConfigMap piped"}, namesOf(b.Objects))
}

func TestOneBrokenFileHidesNothing(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml":    configMap("before") + "---\na: b: c\n",
		"b.yaml":    configMap("x") + "kind: Secret\n---\n" + configMap("after"),
		"c.yaml":    "kind: Pod\nmetadata: {name: a}\n---\nkind: Pod\napiVersion: a/b/c\n",
		"d.yaml":    "apiVersion: \xff",
		"huge.yaml": "",
		"z.yaml":    configMap("last"),
	})
	require.NoError(t, os.Symlink("loop.yaml", "loop.yaml"))
	require.NoError(t, os.Truncate("huge.yaml", yamldoc.MaxBytes+1))
	b, err := manifest.Reader{Stdin: iotest.ErrReader(io.ErrClosedPipe)}.Read(".", "absent", "-")
	assert.Equal(t, []string{"ConfigMap before", "ConfigMap after", "ConfigMap last"}, namesOf(b.Objects))
	for _, want := range []string{
		"a.yaml:6: not valid YAML", `b.yaml:5: key "kind" is also on line 2`, "c.yaml:1: an object needs both", `c.yaml:5: apiVersion "a/b/c"`,
		"d.yaml: not UTF-8", "huge.yaml: larger than 32 MiB", "loop.yaml: too many levels", "absent: no such file", "<stdin>: io: read/write on closed pipe",
	} {
		require.ErrorContains(t, err, want)
	}
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
