package manifest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
)

func TestEveryFieldHasItsLine(t *testing.T) {
	b := mustParse(t, "# first\n"+configMap("a")+`---
apiVersion: v1
kind: Pod
metadata:
  labels:
    app.kubernetes.io/name: web
spec:
  containers:
    - name: a
    - name: b
      args:
        - |
          one
          two
`)
	for path, line := range map[corbel.Path]int{
		"": 7, "metadata.labels[app.kubernetes.io/name]": 11, "spec.containers[1].name": 15, "spec.containers[1].args[0][1]": 19,
		"spec.containers[0].absent": 14, "spec.containers[2]": 13,
	} {
		assert.Equal(t, fmt.Sprint("<stdin>:", line), b.Objects[1].Origin.Position(path).String(), path)
	}
}

func TestListsAreExpanded(t *testing.T) {
	const item = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`
	for _, text := range []string{
		"{apiVersion: v1, kind: List, items: [\n" + item + "]}",
		"{apiVersion: v1, kind: ConfigMapList, items: [\n{metadata: {name: a}}]}",
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: List, items: [\n" + item + "]}]}",
		"[\n" + item + "]",
	} {
		b := mustParse(t, text)
		require.Equal(t, []string{"ConfigMap a"}, namesOf(b.Objects), text)
		assert.Equal(t, 2, b.Objects[0].Origin.Position("metadata.name").Line)
	}
	assert.Empty(t, mustParse(t, "{apiVersion: v1, kind: List, items: null}").Objects)
	assert.Len(t, mustParse(t, "{apiVersion: example.com/v1, kind: AccessList, spec: {}}").Objects, 1)
	assert.Equal(t, []string{"AccessList a"}, namesOf(mustParse(t, "{apiVersion: example.com/v1, kind: AccessList, metadata: {name: a}, items: [x]}").Objects),
		"a list has no name")
}

func TestFactsAreNeverApplied(t *testing.T) {
	b := mustParse(t, `
{apiVersion: v1, kind: Node, metadata: {name: seen}, status: {}}
---
{apiVersion: v1, kind: Node, metadata: {name: labelled}}
---
{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster}
---
{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration}
---
{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration}
---
{apiVersion: kubeproxy.config.k8s.io/v1alpha1, kind: KubeProxyConfiguration}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
`)
	assert.Equal(t, []string{"Node labelled", "PersistentVolumeClaim data"}, namesOf(b.Objects))
	assert.Equal(t, []string{"Node seen", "Cluster", "ClusterConfiguration", "KubeletConfiguration", "KubeProxyConfiguration"}, namesOf(b.Existing.Objects))
	require.Len(t, b.Retained, 1)
	assert.Equal(t, "data", b.Retained[0].Of.Name)
}

func TestOddObjectsCauseNoPanic(t *testing.T) {
	for _, kind := range []string{
		"helm.toolkit.fluxcd.io/v2, kind: HelmRelease", "argoproj.io/v1alpha1, kind: Application",
		"helm.cattle.io/v1, kind: HelmChart", "helm.cattle.io/v1, kind: HelmChartConfig",
	} {
		for _, odd := range []string{"null", "1", "x", "[1, null]", "{'': x}", "[{name: '', value: {}}]"} {
			spec := strings.ReplaceAll("{values: X, valuesFrom: X, dependsOn: X, set: X, chart: X, source: {chart: a, helm: {parameters: X, fileParameters: X}}}", "X", odd)
			for _, rest := range []string{"metadata: " + odd + ", spec: " + odd, "spec: " + spec} {
				b, _ := parse("{apiVersion: " + kind + ", " + rest + "}")
				assert.Len(t, slices.Concat(b.Objects, b.Existing.Objects), 1)
				assert.NotEmpty(t, written(t, b))
			}
		}
	}
}

func TestCorbelsOtherFilesArePassedOver(t *testing.T) {
	b := mustParse(t, "{apiVersion: corbel.dev/v1, kind: Baseline}\n---\n{apiVersion: corbel.dev/v1, kind: AddressPlan}\n---\n"+configMap("a"))
	assert.Equal(t, []string{"ConfigMap a"}, namesOf(b.Objects))
}
