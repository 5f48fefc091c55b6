package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cli"
)

// A workflow that runs these tests must not move the root of their paths.
var _ = os.Unsetenv("GITHUB_WORKSPACE")

func TestAdoptingWithABaseline(t *testing.T) {
	dir := folderWith(t, map[string]string{"apps/a.yaml": mistyped})
	t.Chdir(dir)
	const file = "baseline.yaml"
	expect := func(status int, says string, args ...string) {
		t.Helper()
		got := run(t, append([]string{"check"}, args...)...)
		assert.Equal(t, status, got.status, got)
		assert.Contains(t, got.stdout+got.stderr, says)
	}
	expect(2, "make it with --write-baseline", "--baseline", file)
	expect(2, "is not a baseline", "-", "--write-baseline", "apps/a.yaml")
	expect(2, "this is not corbel's Baseline", "--baseline", "apps/a.yaml")
	expect(0, "Wrote 1 finding to "+file, "--write-baseline", file)
	expect(0, "0 errors, 0 warnings, 1 silenced", "--baseline", file)

	// It moves, is reformatted, and is checked from elsewhere.
	require.NoError(t, os.Remove("apps/a.yaml"))
	require.NoError(t, os.WriteFile("b.json", []byte(`{"date":{},"metadata":{"namespace":"shop","name":"a"},"kind":"ConfigMap","apiVersion":"v1"}`), 0o644))
	t.Chdir("apps")
	expect(0, "1 silenced", dir, "--baseline", "../"+file)
	t.Chdir(dir)

	require.NoError(t, os.WriteFile("b.json", []byte(`{"metadata":{"namespace":"shop","name":"b"},"kind":"ConfigMap","apiVersion":"v1","date":{}}`), 0o644))
	expect(1, "ConfigMap shop/b", "--baseline", file)
	for _, form := range []string{"text", "github", "sarif"} {
		expect(1, "No longer found: schema/unknown-field at ConfigMap shop/a: date", "--baseline", file, "-o", form)
	}
	expect(1, `"stale": [`, "--baseline", file, "-o", "json")

	require.NoError(t, os.WriteFile("broken.yaml", []byte("apiVersion: v1\nkind: ["), 0o644))
	expect(2, "no baseline was written", "--write-baseline", file)
	expect(2, "::error title=corbel::broken.yaml:2", "-o", "github")
	assert.NotContains(t, run(t, "check", "--baseline", file).stdout, "No longer found")
}

func TestThePreCommitHook(t *testing.T) {
	data, err := os.ReadFile("../.pre-commit-hooks.yaml")
	require.NoError(t, err)
	var hooks []struct {
		ID, Name, Language, Entry, Files string
		PassFilenames                    *bool `json:"pass_filenames"`
	}
	require.NoError(t, yaml.Unmarshal(data, &hooks))
	require.Len(t, hooks, 1)
	hook, command := hooks[0], strings.Fields(hooks[0].Entry)
	assert.NotContains(t, []string{hook.ID, hook.Name}, "")
	assert.Equal(t, "golang", hook.Language)
	assert.DirExists(t, "../cmd/"+command[0], "go install names the program after its folder")
	assert.Equal(t, new(false), hook.PassFilenames)
	for name, triggers := range map[string]bool{"a/b.yaml": true, "b.yml": true, "b.json": true, "a/Kustomization": true, "README.md": false} {
		assert.Equal(t, triggers, regexp.MustCompile(hook.Files).MatchString(name), name)
	}
	for text, status := range map[string]int{mistyped: 1, strings.Replace(mistyped, "date", "data", 1): 0} {
		t.Chdir(folderWith(t, map[string]string{"apps/a.yaml": text, ".pre-commit-config.yaml": "repos: []"}))
		assert.Equal(t, status, run(t, command[1:]...).status)
	}
}

func TestSilencingWhereverAFindingIsWritten(t *testing.T) {
	const (
		reason      = "mesh/cilium-cni-exclusive: Multus runs here"
		annotations = `annotations: {corbel.dev/ignore: "` + reason + `"}`
		comment     = "# corbel.dev/ignore: " + reason
		plugin      = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: istio-cni, namespace: istio-system}, spec: {chart: {spec: {chart: cni, version: 1.31.0}}}}"
		release     = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: cilium, namespace: kube-system}, spec: {chart: {spec: {chart: cilium, version: 1.20.5}}}}"
		entry       = "resources: [plugin.yaml]\nhelmCharts:\n- name: cilium MARK\n  repo: https://helm.cilium.io\n  version: 1.20.5\n  namespace: kube-system\n"
	)
	for name, test := range map[string]struct {
		mark  string
		files map[string]string
	}{
		"a patch in an overlay": {annotations, map[string]string{
			"base/kustomization.yaml": "resources: [cilium.yaml]", "base/cilium.yaml": release,
			"kustomization.yaml": "resources: [base, plugin.yaml]\npatches:\n- patch: '{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: cilium, namespace: kube-system, MARK}}'",
		}},
		"a base under an overlay": {annotations, map[string]string{
			"base/kustomization.yaml": "resources: [cilium.yaml]", "base/cilium.yaml": strings.Replace(release, "kube-system", "kube-system, MARK", 1),
			"kustomization.yaml": "resources: [base, plugin.yaml]\nnamePrefix: prod-",
		}},
		"an Application": {annotations, map[string]string{"cilium.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: cilium, namespace: argocd, MARK},
 spec: {project: default, destination: {server: "https://kubernetes.default.svc", namespace: kube-system}, source: {repoURL: "https://helm.cilium.io", chart: cilium, targetRevision: 1.20.5}}}`}},
		"an entry of helmCharts": {comment, map[string]string{"kustomization.yaml": entry}},
		"its values file": {comment, map[string]string{
			"kustomization.yaml": strings.Replace(entry, " MARK", "", 1) + "  valuesFile: values.yaml", "values.yaml": "cni:\n  exclusive: true MARK",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for mark, want := range map[string]string{"": "error[mesh/cilium-cni-exclusive]", test.mark: "1 silenced"} {
				files := map[string]string{"plugin.yaml": plugin}
				for file, text := range test.files {
					files[file] = strings.Replace(text, "MARK", mark, 1)
				}
				got := run(t, "check", folderWith(t, files))
				assert.Contains(t, got.stdout, want, got.stderr)
			}
		})
	}
}

func TestAUsersRuleThatCannotRun(t *testing.T) {
	quiet := func(*check.Pass) {}
	for want, own := range map[string]check.Rule{
		`"No Ports" could not run: its ID is not "area/kebab-name"`:  {ID: "No Ports", Run: quiet},
		`"schema/cel" could not run: another rule has its ID`:        {ID: "schema/cel", Run: quiet},
		`it has no Run function`:                                     {ID: "acme/idle"},
		`its severity is 9`:                                          {ID: "acme/loud", Severity: 9, Run: quiet},
		`it panicked at check_test.go:\d+: runtime error: index out`: {ID: "acme/rash", Run: func(p *check.Pass) { _ = p.Releases()[7] }},
	} {
		got := runApp(t, cli.App{Rules: []check.Rule{own}}, mistyped, "check", "-")
		assert.Equal(t, 2, got.status, want)
		assert.Regexp(t, want, got.stdout)
		assert.Contains(t, got.stdout, `unknown field "date"`, "the other rules still run")
		assert.Equal(t, "error: 1 rule of this program could not run: "+own.ID+"\n", got.stderr)
	}
}

func TestAUsersRuleIsLikeAnyOther(t *testing.T) {
	app := cli.App{Rules: []check.Rule{{ID: "acme/no-node-ports", Doc: "A port is open.\n\nMore.", Run: func(*check.Pass) {}}}}
	assert.Regexp(t, `acme/no-node-ports +warning +A port is open\.\n`, runApp(t, app, "", "rules").stdout)
	const annotated = `{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {corbel.dev/ignore: "acme/no-nodeports: wanted"}}}`
	assert.Contains(t, runApp(t, app, annotated, "check", "-").stdout, `did you mean "acme/no-node-ports"?`)
	assert.Contains(t, runApp(t, cli.App{}, annotated, "check", "-").stdout, "0 warnings")
}

func TestCompletion(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"config":                                `{apiVersion: v1, kind: Config, contexts: [{name: east}, {name: west}, {name: "e\e[2J"}]}`,
		"repo/base/kustomization.yaml":          "resources: [a.yaml]",
		"repo/base/a.yaml":                      mistyped,
		"repo/overlays/dev/kustomization.yaml":  "resources: [../../base]",
		"repo/overlays/prod/kustomization.yaml": "resources: [../../base]",
	})
	app := cli.App{Rules: []check.Rule{{ID: "acme/own", Doc: "Ours."}}}
	offered := func(app cli.App, args ...string) []string {
		lines := strings.Fields(runApp(t, app, "", append([]string{"__completeNoDesc"}, args...)...).stdout)
		return lines[:len(lines)-1] // The last is cobra's directive.
	}
	assert.Equal(t, []string{"text", "json", "sarif", "github"}, offered(app, "check", "-o", ""))
	assert.Equal(t, []string{"warning"}, offered(app, "check", "--fail-on", "w"))
	assert.Equal(t, []string{"mermaid"}, offered(app, "explain", "reach", "-o", "m"))
	assert.Equal(t, []string{"acme/own"}, offered(app, "rules", "ac"))
	assert.Equal(t, []string{"acme/own="}, offered(app, "apply", "--ignore", "ac"))
	assert.Contains(t, offered(app, "check", "--acknowledge", ""), "change/skipped-minor")
	assert.NotContains(t, offered(app, "check", "--acknowledge", ""), "schema/cel")
	for _, command := range []string{"check", "apply"} {
		assert.Equal(t, []string{"east"}, offered(app, command, "--kubeconfig", filepath.Join(dir, "config"), "--context", "e"))
	}
	assert.Equal(t, []string{"a", "b"}, offered(cli.App{Clusters: []corbel.Cluster{{Name: "a"}, {Name: "b"}}}, "render", "--cluster", ""))
	t.Chdir(filepath.Join(dir, "repo"))
	clusters := offered(app, "check", "--cluster", "")
	require.Len(t, clusters, 2)
	assert.Contains(t, run(t, "check", "--cluster", clusters[0]).stdout, "Checked 1 object")
}
