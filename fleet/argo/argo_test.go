package argo_test

import (
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/argo"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var (
	folder  = []argo.Source{argo.Git{URL: "https://example.com/a"}}
	podinfo = corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0", Source: corbel.Repository("https://charts.example.com")}
	one     = argo.List{{"name": "a"}}
)

func TestMistakes(t *testing.T) {
	each := argo.Application{Name: argo.Param("name"), Sources: folder}
	for _, c := range []struct {
		block corbel.Block
		want  []string
	}{
		{argo.Application{Destination: argo.Destination{Cluster: "a", Server: "https://a"}}, []string{"Name", "Sources", "Destination.Cluster"}},
		{argo.Application{Name: "a", Sources: []argo.Source{nil, argo.Git{URL: "https://token@example.com"}}}, []string{"Sources[0]", "Sources[1].URL"}},
		{argo.Application{Name: "a", Sources: []argo.Source{&argo.Chart{Release: podinfo}}, Destination: argo.Destination{Namespace: "b"}}, []string{"Sources[0].Release.Namespace"}},
		{argo.Application{Name: "a", Sources: folder, Project: argo.Param("team")}, []string{"Sources"}},
		{argo.Application{Name: "a", Sources: folder, Ignore: []argo.Fields{{Pointers: []string{"spec.replicas"}}}}, []string{"Ignore[0].Kind", "Ignore[0].Pointers[0]"}},
		{argo.ApplicationSet{Name: "a", Template: argo.Application{Name: "a", Wave: 1}}, []string{"Generators", "Template.Name", "Template.Wave", "Template.Sources"}},
		{
			argo.ApplicationSet{Name: "a", Template: each, Generators: []argo.Generator{argo.Matrix{one}, argo.Clusters{}}, Steps: argo.Steps{Label: "env"}},
			[]string{"Generators[0]", "Generators[1].Selector", "Steps.Label", "Steps.Values"},
		},
		{argo.ApplicationSet{Name: "a", Template: each, Generators: []argo.Generator{argo.Matrix{one, argo.Matrix{one, argo.Matrix{one, one}}}}}, []string{"Generators[0][1][1]"}},
	} {
		assert.ElementsMatch(t, c.want, blocktest.Fields(t, corbel.Cluster{}, c.block))
	}
}

// Argo CD runs each string of the template through Go's templates.
func TestOnlyParametersAreFilledIn(t *testing.T) {
	release := podinfo
	release.Version = argo.Param("metadata", "labels", "example.com/version")
	release.Values = corbel.Values{"alert": "{{ $labels.pod }} on {" + argo.Param("path", "segments", "1") + "}", "braces": "{{{"}
	set, err := argo.ApplicationSet{Name: "web", Generators: []argo.Generator{one}, Template: argo.Application{
		Name: "web-" + argo.Param("name"), Sources: []argo.Source{argo.Chart{Release: release}},
	}}.Object()
	require.NoError(t, err)
	parameters := tree.Map{"name": "eu", "path": tree.Map{"segments": []string{"a", "b"}}, "metadata": tree.Map{"labels": map[string]string{"example.com/version": "6.1.0"}}}
	made := gitops.Rewrite(tree.As[tree.Map](set.Object, "spec", "template"), func(text string) string {
		parsed, err := template.New("").Option("missingkey=error").Parse(text)
		require.NoError(t, err)
		var filled strings.Builder
		require.NoError(t, parsed.Execute(&filled, parameters))
		return filled.String()
	})
	assert.Equal(t, "web-eu", tree.As[string](made, "metadata", "name"))
	assert.Equal(t, "6.1.0", tree.As[string](made, "spec", "source", "targetRevision"))
	assert.Equal(t, tree.Map{"alert": "{{ $labels.pod }} on {b}", "braces": "{{{"}, tree.As[tree.Map](made, "spec", "source", "helm", "valuesObject"))
}

func TestWavesWaitUnlessTheCheckIsRemoved(t *testing.T) {
	waves := []corbel.Block{argo.Application{Name: "a", Sources: folder}, argo.Application{Name: "b", Sources: folder, Wave: 1}}
	install := argo.Install{Version: "10.1.1"}
	assert.Empty(t, ruletest.Broken(t, corbel.Cluster{Blocks: waves}, install))
	assert.Empty(t, ruletest.Broken(t, corbel.Cluster{Blocks: waves}, corbel.External{Block: install}))
	install.Values = corbel.Values{"configs": tree.Map{"cm": tree.Map{gitops.ApplicationHealthKey: ""}}}
	assert.Equal(t, []string{"fleet/argo-app-waves"}, ruletest.Broken(t, corbel.Cluster{Blocks: waves}, install))
}

func TestOnlyAReleaseOfThisClusterIsShown(t *testing.T) {
	for cluster, want := range map[string]int{"": 1, "in-cluster": 1, "edge": 0} {
		application := argo.Application{Name: "a", Sources: []argo.Source{argo.Chart{Release: podinfo}}, Destination: argo.Destination{Cluster: cluster}}
		assert.Len(t, blocktest.Render(t, corbel.Cluster{}, application).Existing.Releases, want, cluster)
	}
}
