package access_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	inventory "sigs.k8s.io/cluster-inventory-api/pkg/access"

	"github.com/corbel-sdk/corbel/fleet/access"
)

func TestTheFileIsReadAsUpstreamReadsItHoweverItIsSaved(t *testing.T) {
	upstream, err := inventory.NewFromFile("testdata/providers.json")
	require.NoError(t, err)
	var want access.Providers
	for _, p := range upstream.Providers {
		want = append(want, access.Provider{
			Name: p.Name, Exec: *p.ExecConfig, ProfileArgs: access.Policy(p.ProfileSourcedCLIArgsPolicy), ProfileEnv: access.Policy(p.ProfileSourcedEnvVarsPolicy),
		})
	}
	want[1].AllowFromProfile = []string{"AZURE_AUTHORITY_HOST"}
	for _, name := range []string{"providers.json", "providers.yaml"} {
		text, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		for _, as := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			for _, end := range []string{"\n", "\r\n"} {
				saved, err := as.NewEncoder().String(strings.ReplaceAll(string(text), "\n", end))
				require.NoError(t, err)
				got, err := access.ReadProviders(write(t, name, saved))
				require.NoError(t, err)
				assert.Equal(t, want, got, "%s as %s with %q", name, as, end)
			}
		}
	}
}

func TestAFaultInTheFileIsPlaced(t *testing.T) {
	const good = "providers:\n- name: a\n  execConfig:\n    apiVersion: " + v1 + "\n    command: plugin\n"
	for text, want := range map[string]string{
		"":                                               "file is empty",
		"providers: []":                                  "file:1: providers: Required value",
		"- name: hush-hush":                              `must be an object that has "providers"`,
		"provider: []":                                   "file:1: provider: unknown key; did you mean providers?",
		"providers: {name: a}":                           "file:1: providers: its type must be array, and is object",
		"providers:\n- name: a":                          "file:2: providers[0].execConfig.command: Required value",
		"providers: [null]":                              "providers[0]: is empty",
		good + "---\n" + good:                            "file:7: a second document",
		good + good[11:]:                                 "file:6: providers[1].name: Invalid value",
		good + "    args: hush-hush":                     "file:6: providers[0].execConfig.args: its type must be array",
		good + "    args: [--port, 1]":                   "file:6: providers[0].execConfig.args[1]: must be a string; put it in quotes",
		good + "    args: [a, null]":                     "file:6: providers[0].execConfig.args[1]: is empty",
		good + "    env: [{name: A=hush-hush}]":          "file:6: providers[0].execConfig.env[0].name",
		good + "    env: {A: hush-hush}":                 "file:6: providers[0].execConfig.env: its type must be array",
		good + "    provideclusterinfo: true":            "did you mean provideClusterInfo?",
		good + "  command: hush-hush":                    "file:6: providers[0].command: unknown key; use allowFromProfile, execConfig",
		good + "  profileSourcedCLIArgsPolicy: Replace":  `file:6: providers[0].profileSourcedCLIArgsPolicy: Unsupported value: "Replace"`,
		good + "  profileSourcedEnvVarsPolicy: Append":   `file:6: providers[0].profileSourcedEnvVarsPolicy: Unsupported value: "Append"`,
		strings.Replace(good, "/v1", "/v1alpha1", 1):     "file:4: providers[0].execConfig.apiVersion: Unsupported value",
		good + "    env: [{name: A, value: \"hush-hush}": "file:6",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := access.ReadProviders(write(t, "file", text))
			refused(t, err, want)
		})
	}
	_, err := access.ReadProviders("testdata/absent.json")
	require.ErrorIs(t, err, fs.ErrNotExist)
}
