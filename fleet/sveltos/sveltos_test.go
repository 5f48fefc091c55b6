package sveltos_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/sveltos"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/sveltostest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var podinfo = corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0", Source: corbel.Repository("https://charts.example.com")}

func holding(data map[string]string) []corbel.Block {
	return []corbel.Block{corbel.Objects{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "shop"}, Data: data}}}
}

func TestMistakes(t *testing.T) {
	of := func(blocks ...corbel.Block) sveltos.Profile {
		return sveltos.Profile{Name: "a", Clusters: corbel.All(), Blocks: blocks}
	}
	for want, block := range map[string]corbel.Block{
		"Clusters":                     sveltos.Profile{Name: "a", Releases: []corbel.Release{podinfo}},
		"give Releases or Blocks":      of(),
		"under Releases":               of(podinfo),
		"stored in a ConfigMap":        of(corbel.Objects{&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "a"}}}),
		"cannot deliver":               of(corbel.Manifest{Name: "a", Version: "1.0.0", Source: corbel.URL("https://example.com/a")}),
		"only in an EventTrigger":      of(holding(map[string]string{"a": sveltos.ClusterName})...),
		"holds 1 MiB":                  of(holding(map[string]string{"a": strings.Repeat("a", 1<<20)})...),
		"sveltos.Cluster a: Namespace": of(sveltos.Cluster{Name: "a"}),
		"Source.Name":                  sveltos.EventTrigger{Name: "a", Clusters: corbel.All(), Blocks: holding(nil)},
		"Cases[0]":                     sveltos.EventTrigger{Name: "a", Clusters: corbel.All(), Source: sveltos.EventSource{Name: "a"}, Cases: []sveltos.Case{{}}},
	} {
		assert.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, block), want)
	}
}

func named(name string, labels tree.Map) tree.Map {
	metadata := tree.Map{"name": name, "namespace": "clusters"}
	if labels != nil {
		metadata["labels"] = labels
	}
	return tree.Map{"metadata": metadata}
}

func TestOnlyTheEventsNamesAreFilledIn(t *testing.T) {
	texts := func(name, namespace, cluster string) map[string]string {
		return map[string]string{
			"name": name, "both": namespace + "/" + name, cluster: "a key", "json": "{" + name + "}", "twice": "{{" + name + "}}{",
			"alert": "{{ $labels.pod }}", "lines": "a: \"b\"\nc: " + name + "\n", "long": strings.Repeat("word ", 40) + name,
		}
	}
	stated := texts(sveltos.ResourceName, sveltos.ResourceNamespace, sveltos.ClusterName)
	release := podinfo
	release.Name, release.Values = "web-"+sveltos.ResourceName, corbel.Values{"data": stated}
	trigger := sveltos.EventTrigger{Name: "a", Source: sveltos.EventSource{Name: "a"}, Clusters: corbel.All(), Blocks: holding(stated), Releases: []corbel.Release{release}}
	assert.Empty(t, ruletest.Broken(t, corbel.Cluster{}, trigger))
	objects, err := trigger.Objects()
	require.NoError(t, err)
	chart := tree.As[tree.Map](objects[2].Object, "spec", "helmCharts", "0")
	for _, name := range []string{"edge", "no", "007"} {
		assert.Equal(t, "web-"+name, sveltostest.Fill(t, tree.As[string](chart, "releaseName"), named(name, nil)))
		for _, template := range []string{tree.As[string](objects[0].Object, "data", "objects.yaml"), tree.As[string](chart, "values")} {
			var made struct{ Data map[string]string }
			require.NoError(t, yaml.Unmarshal([]byte(sveltostest.Fill(t, template, named(name, nil))), &made))
			assert.Equal(t, texts(name, "clusters", "mgmt"), made.Data)
		}
	}
}

func TestTheFirstCaseThatMatchesCounts(t *testing.T) {
	says := func(text string) []corbel.Block { return holding(map[string]string{"says": text}) }
	objects, err := sveltos.EventTrigger{Name: "a", Source: sveltos.EventSource{Name: "a"}, Clusters: corbel.All(), Blocks: says("other"), Cases: []sveltos.Case{
		{Labels: map[string]string{"env": "prod", "example.com/region": "eu"}, Blocks: says("both")},
		{Labels: map[string]string{"env": "prod"}, Blocks: says("one")},
	}}.Objects()
	require.NoError(t, err)
	for _, c := range []struct {
		labels tree.Map
		want   string
	}{
		{tree.Map{"env": "prod", "example.com/region": "eu"}, "both"}, {tree.Map{"env": "prod"}, "one"}, {tree.Map{"a": "b"}, "other"}, {nil, "other"},
	} {
		made := ruletest.Read(t, sveltostest.Fill(t, tree.As[string](objects[0].Object, "data", "objects.yaml"), named("a", c.labels)))
		require.Len(t, made.Objects, 1, "and no Namespace, which Sveltos would come to own")
		assert.Equal(t, c.want, tree.As[string](made.Objects[0].Object, "data", "says"))
	}
}
