//go:build outside

package outside

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
)

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return data
}

func TestTheModuleReplacesNothing(t *testing.T) {
	mod, err := modfile.Parse("go.mod", read(t, root+"/go.mod"), nil)
	require.NoError(t, err)
	assert.Empty(t, mod.Replace)
	assert.Empty(t, mod.Exclude)
}

// firstScreen is the README's program, a command line, and what that prints.
var firstScreen = regexp.MustCompile("(?s)```go\n(.*?)```.*?```text\n\\$ go run \\. ([^\n]*)\n(.*?)```")

func TestAFreshModuleGetsIt(t *testing.T) {
	readme := firstScreen.FindStringSubmatch(string(read(t, root+"/README.md")))
	require.NotNil(t, readme)
	run(t, root, nil, "go", "mod", "download")
	published, cache := publish(t), goEnv(t, "GOMODCACHE")
	version := published.version

	for name, settings := range map[string]func(*testing.T, release) []string{"from a zip": fromZip, "from Git": fromGit} {
		t.Run(name, func(t *testing.T) {
			forget(t, cache)
			t.Cleanup(func() { forget(t, cache) })
			dir, bin := t.TempDir(), t.TempDir()
			env := append(settings(t, published), "GOSUMDB=off", "GOWORK=off", "GOBIN="+bin, "GOFLAGS=-modcacherw -ldflags=-w "+goEnv(t, "GOFLAGS"))
			goTool := func(args ...string) string { return run(t, dir, env, "go", args...) }

			write(t, filepath.Join(dir, "main.go"), []byte(readme[1]))
			write(t, filepath.Join(dir, "light", "main.go"), read(t, "testdata/gatewayonly/main.go"))
			goTool("mod", "init", "example.com/platform")
			goTool("get", path+"/cli@"+version)
			assert.Equal(t, readme[3], goTool(append([]string{"run", "."}, strings.Fields(readme[2])...)...))
			assert.NotContains(t, string(read(t, filepath.Join(dir, "go.mod"))), "replace")

			goTool("install", "./light")
			assert.Equal(t, "HTTPRoute <nil>\n", run(t, dir, nil, filepath.Join(bin, "light")))
			assert.NotRegexp(t, `helm\.sh/|k8s\.io/client-go`, goTool("version", "-m", filepath.Join(bin, "light")))

			goTool("install", path+"/cmd/corbel@"+version)
			assert.Contains(t, run(t, dir, nil, filepath.Join(bin, "corbel"), "version"), "corbel "+version+" ")
			assert.Contains(t, goTool("version", "-m", filepath.Join(bin, "corbel")), "helm.sh/")
		})
	}
}
