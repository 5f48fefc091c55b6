package deploy_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/apiserver"
)

// deferring is a block of deferred values.
type deferring []corbel.Deferred

func (d deferring) Render(s *corbel.Scope) error {
	for _, value := range d {
		s.Defer(value)
	}
	return nil
}

func (f *fixture) field(kind, name string, path corbel.Path) corbel.FieldRef {
	return corbel.FieldRef{Of: f.ref(kind, name)[0], Path: path}
}

// copying has one ConfigMap take its value from another.
func (f *fixture) copying(into, from string) deferring {
	return deferring{{Into: f.field("ConfigMap", into, "data.value"), From: f.field("ConfigMap", from, "data.value")}}
}

func shown(t *testing.T, values ...any) string {
	t.Helper()
	text, err := json.Marshal(values)
	require.NoError(t, err)
	return string(text)
}

func TestALocalSourceComesFirstAndIsFollowed(t *testing.T) {
	f := newFixture(t)
	blocks := func(value string) []corbel.Block {
		return []corbel.Block{f.yaml(configMap("a-copy", ""), configMap("source", "value: "+value)), f.copying("a-copy", "source")}
	}
	planned := f.change(f.plan(deploy.Options{}, blocks("one")...), "ConfigMap", "a-copy")
	assert.Equal(t, deploy.Create, planned.Action)
	assert.Equal(t, deploy.Pending, planned.State)
	assert.Equal(t, "it waits for data.value of ConfigMap "+f.name+"/source in this cluster, but the object does not exist", planned.Reason)

	f.apply(deploy.Options{NoWait: true}, blocks("one")...)
	assert.Equal(t, "one", f.configMaps()["a-copy"])
	assert.Empty(t, apiserver.BesidesLeases(server.WritesDuring(t, func() { f.apply(deploy.Options{}, blocks("one")...) })))

	assert.Contains(t, f.change(f.plan(deploy.Options{}, blocks("two")...), "ConfigMap", "a-copy").Reason, "may follow the change to ConfigMap")
	masked := []deploy.FieldChange{{Path: "data.value", From: "(hidden)", To: "(hidden)"}}
	assert.Equal(t, masked, f.change(f.apply(deploy.Options{}, blocks("two")...), "ConfigMap", "a-copy").Diff)
	assert.Equal(t, "two", f.configMaps()["a-copy"])

	stated := f.plan(deploy.Options{}, f.yaml(configMap("a-copy", "value: plain")))
	assert.Equal(t, masked, f.change(stated, "ConfigMap", "a-copy").Diff, "the old value was deferred")
}

func TestAWaitForAValueHoldsUpOnlyWhatUsesIt(t *testing.T) {
	f := newFixture(t)
	blocks := []corbel.Block{f.copying("copy", "late"), f.yaml(configMap("copy", ""), deployment("unrelated", ""),
		deployment("user", "{containers: [{name: main, image: main, envFrom: [{configMapRef: {name: copy}}]}]}"))}
	result, err := f.try(deploy.Options{NoWait: true}, blocks...)
	require.ErrorIs(t, err, deploy.ErrDeferred)
	require.ErrorContains(t, err, "it waits for data.value of ConfigMap "+f.name+"/late in this cluster, but the object does not exist")
	assert.True(t, deploy.Retryable(err))
	assert.Equal(t, deploy.Create, f.change(result, "Deployment", "unrelated").Action)
	assert.Equal(t, deploy.Skip, f.change(result, "Deployment", "user").Action)
	assert.Empty(t, f.configMaps(), "no stand-in is written")

	blocks = []corbel.Block{blocks[0], f.yaml(configMap("copy", ""))}
	f.create("other", configMapsPath, configMap("late", `value: ""`))
	_, err = f.try(deploy.Options{Timeout: 2 * time.Second}, blocks...)
	require.ErrorIs(t, err, deploy.ErrTimeout)
	require.ErrorContains(t, err, "/late in this cluster, but the field is empty")

	f.apply(deploy.Options{OnEvent: whenWaiting("the field is empty", func() { f.edit("other", configMapsPath+"/late", `{"data": {"value": "here"}}`) })}, blocks...)
	assert.Equal(t, "here", f.configMaps()["copy"])
}

func TestStatusOfADeferredValue(t *testing.T) {
	f := newFixture(t)
	f.makeNamespace()
	f.create("other", configMapsPath, configMap("source", "value: one"))
	blocks := []corbel.Block{f.yaml(configMap("copy", "")), f.copying("copy", "source")}
	f.apply(deploy.Options{}, blocks...)
	status := func() deploy.Change {
		result, err := deploy.Status(t.Context(), f.config, f.bundle(blocks...), deploy.Options{})
		require.NoError(t, err)
		return f.change(result, "ConfigMap", "copy")
	}
	ref := f.ref("ConfigMap", "copy")[0]
	assert.Equal(t, deploy.Change{Ref: ref, Action: deploy.Unchanged, State: deploy.Ready}, status())

	f.edit("other", configMapsPath+"/source", `{"data": {"value": "two"}}`)
	assert.Equal(t, []deploy.FieldChange{{Path: "data.value", From: "(hidden)", To: "(hidden)"}}, status().Diff)

	require.NoError(t, f.kube.CoreV1().ConfigMaps(f.name).Delete(t.Context(), "source", metav1.DeleteOptions{}))
	gone := status()
	assert.Equal(t, deploy.Unchanged, gone.Action)
	assert.Equal(t, deploy.Pending, gone.State)

	_, err := deploy.Delete(t.Context(), f.config, f.bundle(blocks...), deploy.Options{})
	require.NoError(t, err, "a delete needs no value")
	assert.Empty(t, f.configMaps())
}

func TestADeferredValueOfAReleaseIsShownNowhere(t *testing.T) {
	f := newFixture(t)
	f.makeNamespace()
	release := f.chart(configs("url", "https://HOST:PORT/HOSTPATH", "plain", "x"))
	into := corbel.FieldRef{Of: release.Ref(), Path: "configs.url"}
	bundle := f.bundle(release, deferring{
		{Into: into, From: f.field("ConfigMap", "source", "data.host"), Placeholder: "HOST"},
		{Into: into, From: f.field("ConfigMap", "source", "data.port"), Placeholder: "PORT"},
		{Into: into, From: f.field("ConfigMap", "source", "data.path"), Placeholder: "HOSTPATH", Decode: true},
	})
	before := shown(t, bundle.Releases)
	var output bytes.Buffer
	client := deploy.Client{Config: f.config, Logger: slog.New(slog.NewTextHandler(&output, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	var said []any
	arrive := whenWaiting("does not exist", func() {
		f.create("other", configMapsPath, configMap("source", "host: first.example, port: 'p81', path: "+base64.StdEncoding.EncodeToString([]byte("PORTAL"))))
	})
	options := deploy.Options{Timeout: patience, OnEvent: func(event deploy.Event) { said = append(said, event); arrive(event) }}
	run := func(result *deploy.Result, err error) *deploy.Result {
		require.NoError(t, err)
		said = append(said, result)
		return result
	}
	run(client.Apply(t.Context(), bundle, options))
	assert.Equal(t, "https://first.example:p81/PORTAL", f.configMaps()["url"], "a value is not searched for placeholders")
	assert.Empty(t, apiserver.BesidesLeases(server.WritesDuring(t, func() { run(client.Apply(t.Context(), bundle, options)) })))

	f.edit("other", configMapsPath+"/source", `{"data": {"host": "second.example", "port": "p82"}}`)
	assert.True(t, run(client.Plan(t.Context(), bundle, options)).Changed())
	run(client.Apply(t.Context(), bundle, options))
	assert.Equal(t, "https://second.example:p82/PORTAL", f.configMaps()["url"])

	stored, err := f.kube.CoreV1().Secrets("kube-system").Get(t.Context(), "corbel-"+f.name, metav1.GetOptions{})
	require.NoError(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(stored.Data["inventory.json.gz"]))
	require.NoError(t, err)
	_, err = io.Copy(&output, io.LimitReader(unzipped, 1<<24))
	require.NoError(t, err)
	assert.NotRegexp(t, `first\.example|second\.example|p81|p82|PORTAL`, output.String()+shown(t, said...))
	assert.Equal(t, before, shown(t, bundle.Releases))
}

func TestAChartMayInsistOnADeferredValue(t *testing.T) {
	f := newFixture(t)
	release := f.chart(nil)
	release.Source = corbel.Dir("testdata/insistent")
	release.Chart = "insistent"
	blocks := []corbel.Block{release, f.yaml(`{apiVersion: v1, kind: Service, metadata: {name: db, namespace: NS}, spec: {ports: [{port: 5432}]}}`), deferring{
		{Into: corbel.FieldRef{Of: release.Ref(), Path: "database.port"}, From: f.field("Service", "db", "spec.ports[0].port")},
	}}
	assert.Equal(t, deploy.Pending, f.change(f.plan(deploy.Options{}, blocks...), "Release", "app").State)
	f.apply(deploy.Options{}, blocks...)
	assert.Equal(t, "5432", f.configMaps()["database"])
}

func TestAValueCannotBreakOutOfItsPlace(t *testing.T) {
	f := newFixture(t)
	f.makeNamespace()
	f.create("other", configMapsPath, configMap("source", ""))
	value := f.copying("file", "source")
	value[0].Placeholder = "TOKEN"
	for _, odd := range []string{"abc\nserver: x", `abc"`, "abc'", "abc #", "abc,d", "abc}", "abc:", `abc\`, "*abc", "---", "abc\n", "abc\u2028", "$(abc)"} {
		f.edit("other", configMapsPath+"/source", `{"data": {"value": `+strings.Trim(shown(t, odd), "[]")+"}}")
		_, err := f.try(deploy.Options{}, f.yaml(configMap("file", `value: "token: TOKEN"`)), value)
		require.ErrorContains(t, err, "could change the text around it", "%q", odd)
		assert.NotContains(t, err.Error(), "abc")
		assert.False(t, deploy.Retryable(err))
	}
	assert.NotContains(t, f.configMaps(), "file")
}

func TestTheServerDoesNotEchoADeferredValue(t *testing.T) {
	for _, value := range []string{"not/a/label", "x/y"} {
		f := newFixture(t)
		f.makeNamespace()
		f.create("other", configMapsPath, configMap("source", "value: "+value))
		labelled := f.copying("copy", "source")
		labelled[0].Into.Path = "metadata.labels.from"
		bundle := f.bundle(f.yaml(configMap("copy", "")), labelled)
		planned, errPlan := deploy.Plan(t.Context(), f.config, bundle, deploy.Options{})
		applied, errApply := deploy.Apply(t.Context(), f.config, bundle, deploy.Options{})
		require.ErrorContains(t, errPlan, "metadata.labels")
		require.ErrorContains(t, errApply, "metadata.labels")
		assert.NotContains(t, fmt.Sprint(errPlan, errApply, shown(t, planned, applied)), value)
	}
}

func TestMistakesInDeferredValuesAreRefused(t *testing.T) {
	f := newFixture(t)
	into, from := f.field("ConfigMap", "a", "data.value"), f.field("ConfigMap", "b", "data.value")
	for want, values := range map[string]deferring{
		"use --peer-context east=CONTEXT":  {{Into: into, From: from, Cluster: "east"}},
		`lacks the placeholder "X"`:        {{Into: into, From: from, Placeholder: "X"}},
		"a placeholder of its own":         {{Into: into, From: from}, {Into: into, From: f.field("ConfigMap", "c", "data.value")}},
		"are both deferred, and overlap":   {{Into: into, From: from}, {Into: f.field("ConfigMap", "a", "data"), From: from}},
		"set Into.Path":                    {{Into: f.field("ConfigMap", "a", ""), From: from}},
		"says which object it is":          {{Into: f.field("ConfigMap", "a", "metadata.name"), From: from}},
		"has no place for data.value.deep": {{Into: f.field("ConfigMap", "a", "data.value.deep"), From: from}},
		"give From a kind":                 {{Into: into}},
		"which it brings itself":           {{Into: into, From: into}},
		"set one of these values":          {{Into: into, From: from}, {Into: from, From: into}},
	} {
		err := f.refused(deploy.Options{}, f.yaml(configMap("a", "value: a"), configMap("b", "value: b")), values)
		require.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, deploy.ErrInput)
	}
}
