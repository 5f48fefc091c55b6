//go:build outside

package outside

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	root = "../.."
	path = "github.com/corbel-sdk/corbel"
	// No real release has a version that starts so, and none is mistaken for it in the module cache.
	versionPrefix = "v0.0.1-outside-"
)

func run(tb testing.TB, dir string, env []string, name string, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(tb.Context(), name, args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := command.Output()
	require.NoError(tb, err, "%s %s: %s", name, args, &stderr)
	return string(out)
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(run(t, root, nil, "go", "env", name))
}

func write(t *testing.T, name string, data []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, data, 0o600))
}

// A release is a tag in a Git repository.
type release struct{ repository, version string }

// publish commits what Git does not ignore of the checkout, and tags it. The version
// follows the content, since Go's build cache remembers each version's files and imports.
func publish(t *testing.T) release {
	t.Helper()
	dir := t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(run(t, root, nil, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00"), "\x00") {
		if data, err := os.ReadFile(filepath.Join(root, name)); !os.IsNotExist(err) {
			require.NoError(t, err)
			write(t, filepath.Join(dir, name), data)
		}
	}
	plain := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	git := func(line string) string { return strings.TrimSpace(run(t, dir, plain, "git", strings.Fields(line)...)) }
	git("init -q")
	git("add -A -f")
	git("-c user.name=test -c user.email=test@example.com commit -q -m release")
	version := versionPrefix + git("rev-parse --short=12 HEAD^{tree}")
	git("tag " + version)
	return release{repository: dir, version: version}
}

// fromZip returns the settings with which Go finds the module in a proxy's zip.
func fromZip(t *testing.T, published release) []string {
	t.Helper()
	repository, version := published.repository, published.version
	var archive bytes.Buffer
	require.NoError(t, zip.CreateFromVCS(&archive, module.Version{Path: path, Version: version}, repository, version, ""))
	mod, err := os.ReadFile(filepath.Join(repository, "go.mod"))
	require.NoError(t, err)
	proxy := t.TempDir()
	for name, data := range map[string][]byte{
		"list": []byte(version + "\n"), version + ".info": fmt.Appendf(nil, `{"Version": %q}`, version), version + ".mod": mod, version + ".zip": archive.Bytes(),
	} {
		write(t, filepath.Join(proxy, path, "@v", name), data)
	}
	return []string{"GOPROXY=file://" + proxy + "," + cached(t), "GONOPROXY=none", "GOVCS=*:off"}
}

// fromGit returns the settings with which Go clones it.
func fromGit(t *testing.T, published release) []string {
	t.Helper()
	return []string{
		"GOPROXY=" + cached(t), "GONOPROXY=" + path, "GOVCS=" + path + ":git,*:off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + published.repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + path,
	}
}

// cached serves the other modules from the module cache. To share it, and what was compiled from it, saves many minutes.
func cached(t *testing.T) string {
	t.Helper()
	return "file://" + filepath.Join(goEnv(t, "GOMODCACHE"), "cache", "download")
}

// forget takes the test's versions out of the module cache, and its clone.
func forget(t *testing.T, cache string) {
	t.Helper()
	downloads, errDownloads := filepath.Glob(filepath.Join(cache, "cache", "download", path, "@v", versionPrefix+"*"))
	modules, errModules := filepath.Glob(filepath.Join(cache, path+"@"+versionPrefix+"*"))
	clones, errClones := filepath.Glob(filepath.Join(cache, "cache", "vcs", "*.info"))
	require.NoError(t, cmp.Or(errDownloads, errModules, errClones))
	for _, info := range clones {
		if remote, _ := os.ReadFile(info); strings.HasSuffix(string(remote), "https://"+path) {
			downloads = append(downloads, info, strings.TrimSuffix(info, ".info"), strings.TrimSuffix(info, ".info")+".lock")
		}
	}
	for _, name := range append(downloads, modules...) {
		require.NoError(t, os.RemoveAll(name))
	}
}
