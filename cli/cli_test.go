package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/golden"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func runApp(t *testing.T, app cli.App, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	app.Stdin, app.Stdout, app.Stderr = strings.NewReader(stdin), &stdout, &stderr
	return outcome{app.Run(t.Context(), args...), stdout.String(), stderr.String()}
}

func run(t *testing.T, args ...string) outcome {
	t.Helper()
	return runApp(t, cli.App{}, "", args...)
}

var platform = cli.App{Clusters: []corbel.Cluster{prod.Cluster()}}

const (
	clash       = "testdata/clash"
	onlyWarning = "../check/storage/testdata/immediate-binding/bad"
)

func TestExitStatus(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for line, want := range map[string]outcome{
		"check " + clash:                              {status: 1},
		"check " + onlyWarning:                        {},
		"check " + onlyWarning + " --fail-on warning": {status: 1},
		"check " + clash + " --ignore mesh/cilium-cni-exclusive=multus": {},
		"check " + clash + " --ignore mesh/cilium-cni-exclusive":        {status: 2, stderr: `is not "rule-id: reason"`},
		"check " + clash + " --ignore mesh/cilium-cni-exclusiv=x":       {status: 2, stderr: `did you mean "mesh/cilium-cni-exclusive"`},
		"check " + clash + " --crds " + clash:                           {status: 2, stderr: "no CustomResourceDefinition"},
		"check " + clash + " -o xml":                                    {status: 2, stderr: "use one of text, json"},
		"check testdata/absent":                                         {status: 2, stderr: "testdata/absent: no such file"},
		"check -":                                                       {status: 2, stderr: "no Kubernetes objects"},
		"render":                                                        {status: 2, stderr: "name a file"},
		"apply " + clash:                                                {status: 2, stderr: "no cluster is configured"},
		"delete " + clash + " --remove shop":                            {status: 2, stderr: "like Namespace/shop"},
		"chek":                                                          {status: 2, stderr: "check"},
		"rules":                                                         {stdout: "mesh/cilium-cni-exclusive"},
		"rules schema/cel":                                              {stdout: "cost limits"},
		"rules nothing/like-it":                                         {status: 2, stderr: "no rule"},
		"version":                                                       {stdout: "formats corbel.dev/v1"},
		"completion bash":                                               {stdout: "bash completion"},

		"check ../check/change/testdata/skipped-minor/bad --previous ../check/change/testdata/skipped-minor/previous":                                    {status: 1},
		"check ../check/change/testdata/skipped-minor/bad --previous ../check/change/testdata/skipped-minor/previous --acknowledge change/skipped-minor": {},
	} {
		t.Run(line, func(t *testing.T) {
			got := run(t, strings.Fields(line)...)
			assert.Equal(t, want.status, got.status, got.stderr)
			assert.Contains(t, got.stdout, want.stdout)
			assert.Contains(t, got.stderr, want.stderr)
		})
	}
}

func TestOutputs(t *testing.T) {
	for name, got := range map[string]outcome{
		"check.txt":     run(t, "check", clash),
		"check.github":  run(t, "check", clash, "-o", "github"),
		"why.txt":       runApp(t, platform, "", "why"),
		"graph.txt":     runApp(t, platform, "", "graph"),
		"graph.mermaid": run(t, "graph", clash, "-o", "mermaid"),
		"graph.dot":     run(t, "graph", clash, "-o", "dot"),
	} {
		assert.Empty(t, got.stderr, name)
		golden.Match(t, filepath.Join("testdata", name+".golden"), got.stdout)
	}
}

func TestJSONHasTheStableFields(t *testing.T) {
	var report struct {
		Objects  int
		Findings []struct {
			Rule, Severity, Message, Fix string
			At                           map[string]any
			Related                      []map[string]any
		}
	}
	require.NoError(t, json.Unmarshal([]byte(run(t, "check", clash, "-o", "json").stdout), &report))
	assert.Equal(t, 2, report.Objects)
	require.Len(t, report.Findings, 1)
	finding := report.Findings[0]
	assert.Equal(t, []string{"mesh/cilium-cni-exclusive", "error"}, []string{finding.Rule, finding.Severity})
	assert.Subset(t, finding.At, map[string]any{
		"file": clash + "/cilium.yaml", "line": 9.0, "kind": "HelmRelease", "namespace": "kube-system", "name": "cilium", "field": "cni.exclusive",
	})
	assert.Subset(t, finding.Related[0], map[string]any{"file": clash + "/istio.yaml", "line": 1.0, "kind": "HelmRelease", "name": "istio-cni"})
}

func TestSARIFPointsAtTheLine(t *testing.T) {
	var log map[string]any
	require.NoError(t, json.Unmarshal([]byte(run(t, "check", clash, "-o", "sarif").stdout), &log))
	for path, want := range map[string]any{
		"version":                   "2.1.0",
		"runs[0].tool.driver.name":  "corbel",
		"runs[0].results[0].ruleId": "mesh/cilium-cni-exclusive",
		"runs[0].results[0].level":  "error",
		"runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri": clash + "/cilium.yaml",
		"runs[0].results[0].locations[0].physicalLocation.region.startLine":     int64(9),
	} {
		got, _ := corbel.Values(log).Get(corbel.Path(path))
		assert.Equal(t, want, got, path)
	}
}

func TestABrokenFileHidesNoFindings(t *testing.T) {
	got := runApp(t, cli.App{}, "apiVersion: v1\nkind: [", "check", clash, "-")
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.stdout, "mesh/cilium-cni-exclusive")
	assert.Contains(t, got.stderr, "<stdin>:2: not valid YAML")
}

func TestControlCharactersAndSecretsStayOutOfTheOutput(t *testing.T) {
	input := `{apiVersion: v1, kind: ConfigMap, metadata: {name: "a\e[2J\n::error::b"}, "x\e]0;y\a": 1}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData: {pin: 31337}`
	for _, form := range []string{"text", "github", "json", "sarif"} {
		got := runApp(t, cli.App{}, input, "check", "-", "-o", form)
		assert.Equal(t, 1, got.status)
		for _, raw := range []string{"\x1b", "\a", "\n::error::b", "31337"} {
			assert.NotContains(t, got.stdout, raw, form)
		}
	}
}

func TestRenderedYAMLServesEveryCommand(t *testing.T) {
	rendered := runApp(t, platform, "", "render").stdout
	for _, command := range []string{"render", "why", "graph"} {
		assert.Equal(t, runApp(t, platform, "", command), runApp(t, cli.App{}, rendered, command, "-"), command)
	}
	dir := t.TempDir()
	require.Zero(t, runApp(t, platform, "", "render", "--out", dir).status)
	written, err := os.ReadFile(filepath.Join(dir, "bundle.yaml"))
	require.NoError(t, err)
	assert.Equal(t, rendered, string(written))

	one := run(t, "why", dir, "cni.exclusive").stdout
	assert.Contains(t, one, "istio.Ambient")
	assert.NotContains(t, one, "kubeProxyReplacement")
}

func TestAProgramsOwnClustersAndRules(t *testing.T) {
	app := cli.App{
		Clusters: []corbel.Cluster{prod.Cluster(), {Name: "broken", Blocks: []corbel.Block{cilium.Install{Namespace: "Kube"}}}},
		Rules: []check.Rule{{ID: "acme/no-releases", Severity: check.Error, Run: func(p *check.Pass) {
			p.Report(check.Finding{At: rule.AtValue(p.Releases()[0], ""), Message: "no Helm here"})
		}}},
	}
	assert.Equal(t, outcome{2, "", "error: choose a cluster with --cluster: prod-eu, broken\n"}, runApp(t, app, "", "check", "--cluster", "other"))
	all := runApp(t, app, "", "check")
	assert.Equal(t, 2, all.status)
	assert.Contains(t, all.stdout, "no Helm here", "one that does not render holds no other up")
	assert.Contains(t, all.stderr, "cluster broken: cilium.Install: Namespace")
	for _, command := range []string{"render", "apply", "delete"} {
		several := runApp(t, cli.App{Clusters: []corbel.Cluster{{Name: "a"}, {Name: "b"}}}, "", command)
		assert.Equal(t, 2, several.status, command)
		assert.Contains(t, several.stderr, "--cluster", command)
	}
	assert.Contains(t, runApp(t, app, "", "check", "--cluster", "prod-eu").stdout, "error[acme/no-releases]: no Helm here")
	assert.Contains(t, runApp(t, app, "", "check", "--cluster", "prod-eu", clash).stderr, "takes no path")

	broken := runApp(t, app, "", "render", "--cluster", "broken")
	assert.Equal(t, 2, broken.status)
	assert.Empty(t, broken.stdout)
	assert.Regexp(t, `(?s)^error: cilium.Install: Namespace: .*\nerror: cilium.Install: Version: `, broken.stderr)
}
