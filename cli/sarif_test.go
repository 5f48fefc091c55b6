package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/cli"
)

// sarifSchema takes OASIS's schema out of go-sarif's source. That library's own Validate
// sees a log only after decoding it, when a field that the schema forbids is gone.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	require.NoError(t, err)
	parts := strings.Split(string(source), "`")
	require.Len(t, parts, 3)
	const id = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	require.Contains(t, parts[1], id)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(parts[1]))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource(id, document))
	schema, err := compiler.Compile(id)
	require.NoError(t, err)
	return schema
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

const mistyped = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\ndate: {}\n"

func TestSARIF(t *testing.T) {
	schema := sarifSchema(t)
	// The schema lets a log leave out what GitHub requires.
	valid := func(t *testing.T, got outcome) *sarif.Run {
		t.Helper()
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(got.stdout))
		require.NoError(t, err, got.stderr)
		require.NoError(t, schema.Validate(document))
		var log sarif.Report
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &log))
		run := log.Runs[0]
		for _, r := range run.Tool.Driver.Rules {
			for _, text := range []*sarif.MultiformatMessageString{r.ShortDescription, r.FullDescription} {
				assert.NotEmpty(t, *text.Text, *r.ID)
				assert.LessOrEqual(t, len([]rune(*text.Text)), 1024, *r.ID)
			}
			assert.NotEmpty(t, *r.Help.Text, *r.ID)
		}
		fingerprints := map[string]bool{"": true}
		for _, result := range run.Results {
			assert.Equal(t, result.RuleID, run.Tool.Driver.Rules[result.RuleIndex].ID)
			assert.NotEmpty(t, *result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
			assert.Positive(t, *result.Locations[0].PhysicalLocation.Region.StartLine)
			assert.NotContains(t, fingerprints, result.PartialFingerprints["primaryLocationLineHash"])
			fingerprints[result.PartialFingerprints["primaryLocationLineHash"]] = true
		}
		return run
	}
	uriOf := func(run *sarif.Run) string { return *run.Results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI }

	t.Run("the schema refuses what it should", func(t *testing.T) {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Replace(run(t, "check", clash, "-o", "sarif").stdout, `"ruleIndex"`, `"index"`, 1)))
		require.NoError(t, err)
		assert.ErrorContains(t, schema.Validate(document), "index")
	})
	t.Run("no findings", func(t *testing.T) {
		assert.Empty(t, valid(t, runApp(t, cli.App{}, "{apiVersion: v1, kind: Namespace, metadata: {name: a}}", "check", "-", "-o", "sarif")).Results)
	})
	t.Run("related places", func(t *testing.T) {
		assert.NotEmpty(t, valid(t, run(t, "check", clash, "-o", "sarif")).Results[0].RelatedLocations)
	})
	t.Run("paths are the workspace's, and a fingerprint outlives an edit", func(t *testing.T) {
		dir := folderWith(t, map[string]string{"my apps/a#1.yaml": mistyped})
		t.Setenv("GITHUB_WORKSPACE", dir)
		before := valid(t, run(t, "check", dir, "-o", "sarif"))
		assert.Equal(t, "my%20apps/a%231.yaml", uriOf(before))
		t.Chdir(filepath.Join(dir, "my apps"))
		require.NoError(t, os.WriteFile("a#1.yaml", []byte("# A comment.\n"+mistyped), 0o644))
		after := valid(t, run(t, "check", "-o", "sarif"))
		assert.Equal(t, uriOf(before), uriOf(after))
		assert.Equal(t, before.Results[0].PartialFingerprints, after.Results[0].PartialFingerprints)
		assert.Contains(t, run(t, "check", "-o", "github").stdout, "::error file=my apps/a#1.yaml,line=5,")

		t.Setenv("GITHUB_WORKSPACE", t.TempDir())
		assert.Regexp(t, `^file:///.*/my%20apps/`, uriOf(valid(t, run(t, "check", "-o", "sarif"))))
	})
	t.Run("findings in no file", func(t *testing.T) {
		assert.Equal(t, "cluster/shop/ConfigMap/a", uriOf(valid(t, runApp(t, cli.App{}, mistyped, "check", "-", "-o", "sarif"))))
		app := platform
		app.Rules = []check.Rule{{ID: "acme/twice", Run: func(p *check.Pass) {
			same := rule.AtValue(p.Releases()[0], "").Note("here")
			for range 2 {
				p.Report(check.Finding{Message: "nowhere", Related: []rule.Related{same, same}})
			}
		}}}
		assert.Equal(t, "cluster", uriOf(valid(t, runApp(t, app, "", "check", "-o", "sarif"))))
	})
	t.Run("silenced findings are suppressed", func(t *testing.T) {
		commented := strings.Replace(mistyped, "date: {}", "date: {} # corbel.dev/ignore: schema/unknown-field: wanted", 1)
		for kind, got := range map[string]outcome{
			"inSource": runApp(t, cli.App{}, commented, "check", "-", "-o", "sarif"),
			"external": runApp(t, cli.App{}, mistyped, "check", "-", "-o", "sarif", "--ignore", "schema/unknown-field=wanted"),
		} {
			suppression := valid(t, got).Results[0].Suppressions[0]
			assert.Equal(t, []string{kind, "wanted"}, []string{*suppression.Kind, *suppression.Justification})
		}
		assert.Empty(t, valid(t, runApp(t, cli.App{}, commented, "check", "-", "-o", "sarif", "--omit-silenced")).Results)
	})
	t.Run("a broken file fails the run", func(t *testing.T) {
		invocation := valid(t, runApp(t, cli.App{}, "apiVersion: v1\nkind: [", "check", clash, "-", "-o", "sarif")).Invocations[0]
		assert.False(t, *invocation.ExecutionSuccessful)
		assert.Contains(t, *invocation.ToolExecutionNotifications[0].Message.Text, "<stdin>:2")
	})
}
