package access_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/fleet/access"
)

// withUser writes a kubeconfig whose one context is "spoke".
func withUser(t *testing.T, user string) access.Contexts {
	t.Helper()
	return access.Contexts{Kubeconfig: write(t, "kubeconfig", fmt.Sprintf(`
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]
contexts: [{name: spoke, context: {cluster: c, user: u}}]
users: [{name: u, user: %s}]`, echo(t).Server, user))}
}

func running(script string) string {
	return fmt.Sprintf("{exec: {apiVersion: %s, interactiveMode: Always, command: sh, args: [-c, %q]}}", v1, script)
}

func TestNoOtherContextStandsIn(t *testing.T) {
	source := access.Contexts{Kubeconfig: "testdata/kubeconfig.yaml", Names: map[string]string{"staging": "gone", "blank": ""}}
	for cluster, want := range map[string]string{
		"":           "has no name",
		"blank":      `context "blank": not in testdata/kubeconfig.yaml`,
		"staging":    `context "gone": not in`,
		"stagign":    `the nearest is "staging"`,
		"no-cluster": `its cluster "gone" has no server`,
		"no-user":    `its user "gone" is not in`,
	} {
		_, err := source.Config(t.Context(), cluster)
		refused(t, err, want)
	}
	_, err := access.Contexts{Kubeconfig: "testdata/absent"}.Config(t.Context(), "staging")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestTheFilesOfKUBECONFIGAreMerged(t *testing.T) {
	first := write(t, "first", `clusters: [{name: staging, cluster: {server: "https://first.example.com"}}]`)
	t.Setenv("KUBECONFIG", fmt.Sprintf("%[1]s%[2]cabsent%[2]ctestdata/kubeconfig.yaml", first, filepath.ListSeparator))
	config, err := access.Contexts{}.Config(t.Context(), "staging")
	require.NoError(t, err)
	assert.Equal(t, "https://first.example.com", config.Host)
	assert.Equal(t, "example", config.BearerToken)
}

func TestABrokenKubeconfigIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"users: [{name: a, user: {token: hush-hush}}, {name: a, user: {token: hush-hush}}]": `duplicate name "a"`,
		"users:\n- name: a\n  user: token: hush-hush":                                       "line 3",
		"users: [{name: a, user: {token: *hush-hush}}]":                                     "mend it",
	} {
		source := access.Contexts{Kubeconfig: write(t, "kubeconfig", text)}
		_, err := source.Config(t.Context(), "a")
		refused(t, err, want)
		refused(t, err, source.Kubeconfig)
	}
}

func TestAPluginIsToldThatItCannotPrompt(t *testing.T) {
	script := `case $KUBERNETES_EXEC_INFO in *'"interactive":false'*) read -r line || TOKEN=quiet exec testdata/plugin.sh;; esac`
	config, err := withUser(t, running(script)).Config(t.Context(), "spoke")
	require.NoError(t, err)
	token, err := get(t.Context(), config)
	require.NoError(t, err)
	assert.Equal(t, "quiet", token)
}

func TestAPluginThatFails(t *testing.T) {
	for script, want := range map[string]string{ //nolint:gosec // They are scripts.
		"echo hush-hush":           "printed no ExecCredential",
		"echo 'token: *hush-hush'": "printed no ExecCredential",
		`echo '{"apiVersion": "hush-hush", "kind": "hush-hush"}'`: "printed no ExecCredential",
		"exit 3 # hush-hush": "exit code 3; see what it wrote",
	} {
		_, err := withUser(t, running(script)).Config(t.Context(), "spoke")
		refused(t, err, want)
	}
	_, err := withUser(t, "{exec: {apiVersion: "+v1+", interactiveMode: Never, command: corbel-absent}}").Config(t.Context(), "spoke")
	refused(t, err, "corbel-absent not found")
}

func TestAPluginThatHangsEndsWithTheContext(t *testing.T) {
	hold := write(t, "hold", "")
	source := withUser(t, running(fmt.Sprintf("while [ -e %q ]; do sleep 0.1; done", hold)))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := source.Config(ctx, "spoke")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, os.Remove(hold))
}
