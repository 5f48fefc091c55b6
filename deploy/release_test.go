package deploy_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/apiserver"
)

func (f *fixture) inlineChart(name, version string, files map[string]string) corbel.Release {
	chart := fstest.MapFS{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: " + name + ", version: 0.0.0, kubeVersion: '>=1.30.0-0'}")}}
	for path, content := range files {
		chart[path] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, "NS", f.name))}
	}
	return corbel.Release{Name: name, Namespace: f.name, Chart: name, Version: version, Source: corbel.FS{FS: chart}}
}

func TestAChartThatRendersDifferentlyEachTimeIsUnchanged(t *testing.T) {
	f := newFixture(t)
	release := f.chart(corbel.Values{"password": "word", "image": "app:1"})
	f.apply(noWait, release)
	writes := server.WritesDuring(t, func() { assert.False(t, f.apply(noWait, release).Changed()) })
	assert.Empty(t, apiserver.BesidesLeases(writes))
}

func TestAPlanLooksInsideARelease(t *testing.T) {
	f := newFixture(t)
	before, after := configs("settings", "a", "old", "x"), configs("settings", "b", "new", "x")
	before["image"], after["image"] = "app:1", "app:1"
	f.apply(noWait, f.chart(before))

	change := f.change(f.plan(noWait, f.chart(after)), "Release", "app")
	in := func(kind, name string) corbel.Ref { return corbel.Ref{Kind: kind, Namespace: f.name, Name: name} }
	assert.ElementsMatch(t, []deploy.Change{
		{Ref: in("ConfigMap", "new"), Action: deploy.Create},
		{Ref: in("ConfigMap", "old"), Action: deploy.Remove},
		{Ref: in("ConfigMap", "settings"), Action: deploy.Update, Diff: []deploy.FieldChange{{Path: "data.value", From: "a", To: "b"}}},
	}, change.Parts)
	assert.Contains(t, change.Diff, deploy.FieldChange{Path: "configs.settings", From: "a", To: "b"})
	assert.Equal(t, []corbel.Ref{{Group: "apps", Kind: "Deployment", Namespace: f.name, Name: "app"}}, change.PendingRestarts)
}

func TestValuesThatAreEditedIntoABundleMergeAsRenderedOnesDo(t *testing.T) {
	f := newFixture(t)
	release := f.inlineChart("app", "1.0.0", map[string]string{
		"values.yaml":           "parts: {first: a, second: b}",
		"templates/config.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: parts}, data: {value: '{{ .Values.parts.first }}{{ .Values.parts.second }}'}}",
	})
	b := f.bundle(release)
	b.Releases[0].Values = corbel.Values{"parts": corbel.Values{"second": 2}}
	_, err := deploy.Apply(t.Context(), f.config, b, noWait)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"parts": "a2"}, f.configMaps())
}

func TestEmptyValuesDoNotReuseTheOldOnes(t *testing.T) {
	f := newFixture(t)
	f.apply(noWait, f.chart(configs("settings", "a")))
	f.apply(noWait, f.chart(nil))
	assert.Empty(t, f.configMaps())
}

func TestHistoryIsBounded(t *testing.T) {
	f := newFixture(t)
	for value := range strings.SplitSeq("abcdefghijkl", "") {
		f.apply(noWait, f.chart(configs("settings", value)))
	}
	revisions, err := f.kube.CoreV1().Secrets(f.name).List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
	require.NoError(t, err)
	assert.Len(t, revisions.Items, 10)
}

func TestAFailedUpgradeRollsBack(t *testing.T) {
	f := newFixture(t)
	good := f.chart(configs("settings", "good"))
	f.apply(deploy.Options{}, good)

	neverReady := configs("settings", "bad")
	neverReady["image"] = "app:1"
	_, err := f.try(deploy.Options{Timeout: 2 * time.Second}, f.chart(neverReady))
	require.ErrorIs(t, err, deploy.ErrTimeout)
	require.ErrorContains(t, err, "rolled back to revision 1")
	assert.Equal(t, map[string]string{"settings": "good"}, f.configMaps())
	deployments, err := f.kube.AppsV1().Deployments(f.name).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, deployments.Items)
	assert.False(t, f.apply(deploy.Options{}, good).Changed())
}

func TestSkippedHooksAreMadeUpForAndMirrored(t *testing.T) {
	f := newFixture(t)
	bundle := f.bundle(f.chart(corbel.Values{"hook": true, "image": "quay.io/example/app:1"}))
	bundle.Mirror = corbel.Mirror{Registry: "mirror.example.com"}
	_, err := deploy.Apply(t.Context(), f.config, bundle, deploy.Options{NoWait: true, NoHooks: true})
	require.NoError(t, err)
	pods, err := f.kube.CoreV1().Pods(f.name).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Empty(t, pods.Items)

	_, err = deploy.Apply(t.Context(), f.config, bundle, deploy.Options{NoWait: true, Timeout: patience, OnEvent: whenWaiting("Pod "+f.name+"/migrate", func() {
		f.edit("kubelet", "/api/v1/namespaces/NS/pods/migrate/status", `{"status": {"phase": "Succeeded"}}`)
	})})
	require.NoError(t, err)
	hook, err := f.kube.CoreV1().Pods(f.name).Get(t.Context(), "migrate", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "mirror.example.com/quay.io/example/migrate:1", hook.Spec.Containers[0].Image)
	app, err := f.kube.AppsV1().Deployments(f.name).Get(t.Context(), "app", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "mirror.example.com/quay.io/example/app:1", app.Spec.Template.Spec.Containers[0].Image)
}

func TestAChartsCRDsAreUpgradedAndComeFirst(t *testing.T) {
	f := newFixture(t)
	operator := func(version, crd string) corbel.Release {
		return f.inlineChart("operator", version, map[string]string{"crds/widgets.yaml": crd, "templates/widget.yaml": widget})
	}
	user := f.inlineChart("a-user", "1.0.0", map[string]string{"templates/widget.yaml": `
{{- if not (.Capabilities.APIVersions.Has "NS.example.com/v1/Widget") }}{{ fail "install the operator" }}{{ end }}
` + strings.Replace(widget, "one", "two", 1)})
	f.apply(noWait, operator("1.0.0", widgetCRD), user)

	upgraded := f.apply(noWait, operator("1.1.0", strings.Replace(widgetCRD, "plural: widgets", "plural: widgets, shortNames: [NS]", 1)), user)
	assert.Equal(t, []deploy.FieldChange{{Path: "spec.names.shortNames", To: []any{f.name}}},
		f.change(upgraded, "CustomResourceDefinition", "widgets."+f.name+".example.com").Diff)
}

func TestAChartThatCannotRenderStopsEverything(t *testing.T) {
	f := newFixture(t)
	broken := f.inlineChart("broken", "1.0.0", map[string]string{"templates/x.yaml": `{{ required "set a name" .Values.name }}`})
	require.ErrorContains(t, f.refused(noWait, f.yaml(configMap("fine", "")), broken), "set a name")
}

func TestAFailedInstallIsTriedAgainAsAnInstall(t *testing.T) {
	f := newFixture(t)
	chart := func(data, workload string) corbel.Release {
		return f.inlineChart("app", "1.0.0", map[string]string{
			"templates/objects.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {" + data + "}}\n---\n" + workload,
			"templates/hook.yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: seeded, annotations: {helm.sh/hook: post-install}}}",
		})
	}
	_, err := f.try(impatient, chart("a: x, dropped: x", deployment("never-ready", "")))
	require.ErrorIs(t, err, deploy.ErrTimeout)
	require.Empty(t, f.configMaps())

	f.apply(deploy.Options{}, chart("a: x", ""))
	assert.Contains(t, f.configMaps(), "seeded")
	keys, err := f.kube.CoreV1().Secrets(f.name).Get(t.Context(), "keys", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"a": []byte("x")}, keys.Data)
	deployments, err := f.kube.AppsV1().Deployments(f.name).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, deployments.Items)
}

func TestAnImmutableFieldInAReleaseFailsThePlanToo(t *testing.T) {
	f := newFixture(t)
	chart := func(label string) corbel.Release {
		return f.inlineChart("app", "1.0.0", map[string]string{"templates/web.yaml": strings.ReplaceAll(deployment("web", ""), "app: web", "app: "+label)})
	}
	f.apply(noWait, chart("a"))
	_, err := deploy.Plan(t.Context(), f.config, f.bundle(chart("b")), noWait)
	require.ErrorContains(t, err, "--recreate Deployment/"+f.name+"/web")

	f.apply(deploy.Options{NoWait: true, Recreate: f.ref("Deployment", "web")}, chart("b"))
	web, err := f.kube.AppsV1().Deployments(f.name).Get(t.Context(), "web", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "b", web.Spec.Selector.MatchLabels["app"])
}

func TestAChartWithATemplatedCRDAndItsResourceIsRefusedAtOnce(t *testing.T) {
	f := newFixture(t)
	chart := f.inlineChart("app", "1.0.0", map[string]string{"templates/crd.yaml": widgetCRD, "templates/widget.yaml": widget})
	require.ErrorContains(t, f.refused(noWait, chart), "crds folder")
}
