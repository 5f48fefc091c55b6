package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/cli"
)

const importFixtures = "../manifest/importer/testdata/"

func TestImportWritesTheProgramAndItsNotesApart(t *testing.T) {
	got := run(t, "import", importFixtures+"ingress", "--name", "prod", "--ingress-to-gateway", "--gateway-class", "envoy")
	require.Zero(t, got.status, got.stderr)
	assert.Contains(t, got.stdout, "cli.Main(cluster())")
	assert.Regexp(t, `Name: +"prod"`, got.stdout)
	assert.Regexp(t, `Class: +"envoy"`, got.stdout)
	assert.Regexp(t, `to do: .*shop.yaml:\d+: Ingress shop/shop: the annotation \S+auth-url`, got.stderr)
}

func TestImportReplacesNoFileUnlessForced(t *testing.T) {
	file := filepath.Join(t.TempDir(), "main.go")
	content := func() string {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		return string(text)
	}
	require.Zero(t, run(t, "import", importFixtures+"flux", "--out", file).status)
	assert.NotContains(t, content(), "hunter")

	refused := run(t, "import", importFixtures+"flux", "--out", file, "--with-secrets")
	assert.Equal(t, 2, refused.status)
	assert.Contains(t, refused.stderr, "--force")
	assert.NotContains(t, content(), "hunter")

	require.Zero(t, run(t, "import", importFixtures+"flux", "--out", file, "--with-secrets", "--force").status)
	assert.Contains(t, content(), "hunter")
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestImportWritesNothingOfInputThatIsPartlyBroken(t *testing.T) {
	file := filepath.Join(t.TempDir(), "main.go")
	got := runApp(t, cli.App{}, "kind: [", "import", importFixtures+"flux", "-", "--out", file)
	assert.Equal(t, 2, got.status)
	assert.NoFileExists(t, file)
}

func TestImportRefusesAFlagThatWouldDoNothing(t *testing.T) {
	for flag, missing := range map[string]string{"--force": "--out", "--gateway-class=envoy": "--ingress-to-gateway"} {
		got := run(t, "import", importFixtures+"flux", flag)
		assert.Equal(t, 2, got.status)
		assert.Contains(t, got.stderr, "add "+missing)
	}
}
