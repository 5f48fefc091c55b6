package corbel_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func patched(b corbel.Block, patches ...corbel.Patch) corbel.Cluster {
	return corbel.Cluster{Name: "test", Blocks: []corbel.Block{b}, Patches: patches}
}

func setData(name, value string) corbel.Patch {
	return corbel.Edit(name, func(c *corev1.ConfigMap) { c.Data = map[string]string{"k": c.Data["k"] + value} })
}

func TestPatchesRunInOrderOnWhatTheyName(t *testing.T) {
	b := render(t, patched(corbel.Objects{configMap("tools", "a", nil), configMap("tools", "b", nil)},
		setData("", "1"), setData("tools/b", "2"),
		corbel.Edit("tools", func(n *corev1.Namespace) { n.Labels = map[string]string{"derived": "too"} }),
		corbel.Edit("tools/a", func(u *unstructured.Unstructured) { u.Object["immutable"] = true })))
	require.Len(t, b.Objects, 3)
	assert.Equal(t, map[string]string{"derived": "too"}, b.Objects[0].GetLabels())
	assert.JSONEq(t, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"tools"},"data":{"k":"1"},"immutable":true}`,
		tree.Format(b.Objects[1].Object))
	assert.Equal(t, map[string]any{"k": "12"}, b.Objects[2].Object["data"])
}

func TestPatchKeepsFieldsThatItsTypeLacks(t *testing.T) {
	b := render(t, patched(corbel.YAML{Text: `
apiVersion: v1
kind: Pod
metadata: {name: p, namespace: default}
spec:
  future: true
  hostname: old
  containers:
    - name: app
      future: 1
      resources: {limits: {cpu: 0.5}}
      volumeMounts: [{name: data, mountPath: /a, future: a}, {name: data, mountPath: /b, future: b}]
`}, corbel.Edit("default/p", func(p *corev1.Pod) {
		p.Spec.Hostname = ""
		p.Spec.Containers[0].VolumeMounts[1].ReadOnly = true
		p.Spec.Containers = slices.Insert(p.Spec.Containers, 0, corev1.Container{Name: "proxy"})
	})))
	assert.JSONEq(t, `{"future":true,"containers":[{"name":"proxy"},{"name":"app","future":1,"resources":{"limits":{"cpu":0.5}},
		"volumeMounts":[{"name":"data","mountPath":"/a","future":"a"},{"name":"data","mountPath":"/b","future":"b","readOnly":true}]}]}`,
		tree.Format(b.Objects[0].Object["spec"]))
}

func TestPatchOfADefaultMakesItTheUsers(t *testing.T) {
	b := render(t, patched(adding("a", configMap("default", "c", nil), corbel.Default("data.k", "x", meshCause)), setData("", "y")))
	assert.Equal(t, map[string]any{"k": "xy"}, b.Objects[0].Object["data"])
	assert.Empty(t, b.Derivations)
}

func TestPatchesThatFail(t *testing.T) {
	plain := adding("a", configMap("default", "c", nil))
	derive := corbel.Derive("data.k", "x", meshCause)
	tests := map[string]struct {
		cluster corbel.Cluster
		want    string
	}{
		"no such name": {patched(plain, setData("c", "")), `Cluster: Patches[0]: matches no ConfigMap named "c"; the bundle has default/c`},
		"no such kind": {patched(plain, corbel.Edit("", func(*corev1.Pod) {})), "the bundle has no Pod of its own"},
		"external":     {patched(corbel.External{Block: plain}, setData("", "")), "matches nothing"},
		"no function":  {patched(plain, corbel.Edit[*corev1.Pod]("", nil)), "does nothing"},
		"rename":       {patched(plain, corbel.Edit("", func(c *corev1.ConfigMap) { c.Name = "d" })), "renames ConfigMap default/c"},
		"undoes a need": {
			patched(adding("a", configMap("default", "c", nil), derive), setData("", "y")),
			"ConfigMap default/c: data.k: the patch sets xy, but mesh needs x",
		},
		"undoes a need that the user had met": {
			patched(adding("a", configMap("default", "c", map[string]string{"k": "x"}), derive), setData("", "y")), "but mesh needs x",
		},
		"does not decode": {
			patched(corbel.YAML{Text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: 1}"}, setData("", "")), "is not a valid *v1.ConfigMap",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { assert.ErrorContains(t, problemsOf(t, test.cluster), test.want) })
	}
}

func TestPatchIsNotBlamedForABrokenBlock(t *testing.T) {
	assert.Equal(t, []string{"a|"}, placesOf(t, patched(adding("a", configMap("default", "", nil)), setData("", ""))))
}
