package corbel_test

import (
	"errors"
	"io/fs"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestNamespacesAreCreatedWhereNothingDefinesThem(t *testing.T) {
	namespace := func(name string) corbel.Objects {
		return corbel.Objects{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}}
	}
	chart := release(nil)
	chart.Namespace = "data"
	b := render(t, clusterOf(chart, namespace("own"), corbel.External{Block: namespace("theirs")},
		corbel.Objects{configMap("own", "a", nil), configMap("theirs", "a", nil), configMap("kube-system", "a", nil), configMap("new", "a", nil)}))
	var derived, retained []string
	for _, d := range b.Derivations {
		derived = append(derived, d.Of.String())
	}
	for _, r := range b.Retained {
		retained = append(retained, r.Of.String())
	}
	assert.Equal(t, []string{"Namespace data", "Namespace new"}, derived)
	assert.Equal(t, []string{"Namespace data", "Namespace new", "Namespace own"}, retained)
}

func TestConfinedBundle(t *testing.T) {
	c := clusterOf(adding("inside", configMap("shop", "a", nil)), corbel.External{Block: release(nil)}, crds("manifest", "1.0.0"))
	c.Namespace = "shop"
	b := render(t, c)
	assert.Equal(t, "shop", b.Owner)
	assert.Equal(t, "shop", b.Namespace)
	assert.Len(t, b.Objects, 1, "a team cannot create its Namespace")

	c.Blocks = []corbel.Block{
		adding("elsewhere", configMap("other", "a", nil)), installing("chart", nil), nodeFile("file", 0, ""),
		adding("global", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}),
		corbel.YAML{Text: "{apiVersion: example.com/v1, kind: Manifest, metadata: {name: a, namespace: other}}"},
	}
	assert.Equal(t, []string{"chart|", "corbel.YAML|", "elsewhere|", "file|", "global|"}, placesOf(t, c))
}

func TestScopeRecordsDayTwoData(t *testing.T) {
	allow, deny := configMapRef("allow"), configMapRef("deny")
	flow := func(port int32) corbel.Flow {
		return corbel.Flow{From: corbel.Workload{Namespace: "a", Name: "web"}, To: corbel.Workload{Namespace: "b", Name: "api"}, Port: port}
	}
	deferred := corbel.Deferred{Into: corbel.FieldRef{Of: allow, Path: "data.ip"}, From: corbel.FieldRef{Of: configMapRef("live"), Path: "data.ip"}, Cluster: "hub"}
	file := corbel.NodeFile{Pool: "gpu", Path: "/etc/a.conf", Mode: 0o600, Content: "a"}
	b := render(t, clusterOf(rendering("policy", func(s *corbel.Scope) error {
		for range 2 {
			s.Order(allow, deny, "allows first")
			s.Restrict(deny)
			s.Retain(deny, "it protects")
		}
		s.Defer(deferred)
		return errors.Join(s.Add(configMap("default", "allow", nil)), s.Add(configMap("default", "deny", nil)),
			s.AddFlow(flow(80)), s.AddFlow(flow(81)), s.AddFlow(flow(80)), s.AddNodeFile(file))
	})))
	file.Origin.Blocks = []string{"policy"}
	assert.Equal(t, []corbel.Edge{{First: allow, Then: deny, Why: "allows first"}}, b.Edges)
	assert.Equal(t, []corbel.Ref{deny}, b.Restrictions)
	assert.Equal(t, []corbel.Retention{{Of: deny, Why: "it protects"}}, b.Retained)
	assert.Equal(t, []corbel.Deferred{deferred}, b.Deferred)
	assert.Equal(t, []corbel.Flow{flow(80), flow(81)}, b.Flows)
	assert.Equal(t, []corbel.NodeFile{file}, b.NodeFiles)
}

func TestScopeRefusesBadFlowsAndFiles(t *testing.T) {
	assert.Equal(t, []string{
		"a|To.Namespace", "a|To.Name", "a|Port", "a|Protocol", "a|Path", "a|Mode", "a|Pool",
	}, placesOf(t, clusterOf(rendering("a", func(s *corbel.Scope) error {
		return errors.Join(s.AddFlow(corbel.Flow{Protocol: "http"}), s.AddNodeFile(corbel.NodeFile{Path: "/etc/../a", Mode: fs.ModeSetuid, Pool: "A"}))
	}))))
}

func TestRefToNothingNamesItsBlock(t *testing.T) {
	missing := configMapRef("missing")
	for want, use := range map[string]func(*corbel.Scope){
		"orders ConfigMap default/missing":            func(s *corbel.Scope) { s.Order(corbel.BlockRef("mine"), missing, "") },
		"orders Block mien":                           func(s *corbel.Scope) { s.Order(corbel.BlockRef("mien"), corbel.BlockRef("mine"), "") },
		"retains ConfigMap default/missing":           func(s *corbel.Scope) { s.Retain(missing, "") },
		"restricts with ConfigMap default/missing":    func(s *corbel.Scope) { s.Restrict(missing) },
		"defers a field of ConfigMap default/missing": func(s *corbel.Scope) { s.Defer(corbel.Deferred{Into: corbel.FieldRef{Of: missing}}) },
	} {
		c := clusterOf(rendering("mine", func(s *corbel.Scope) error { use(s); return nil }))
		assert.EqualError(t, problemsOf(t, c), "mine: "+want+", which no block renders; correct the Ref")
	}
}

func TestBundleSharesNothingWithTheCluster(t *testing.T) {
	build := func() corbel.Cluster {
		scribble := func(f corbel.Facts) { f.NodePools[0].Labels["pool"], f.Network.Pods[0] = "scribbled", netip.Prefix{} }
		chart := release(corbel.Values{"a": map[string]any{"b": []any{1}}})
		chart.NeedsRestart = []corbel.Ref{configMapRef("c")}
		return corbel.Cluster{
			Name:      "test",
			Network:   corbel.Network{Pods: corbel.MustPrefixes("10.0.0.0/16")},
			NodePools: []corbel.NodePool{{Name: "a", Labels: map[string]string{"pool": "a"}, Zones: []string{"z"}}},
			Mirror:    corbel.Mirror{PullSecrets: []string{"pull"}},
			Patches:   []corbel.Patch{setData("", "!")},
			Blocks: []corbel.Block{
				chart,
				corbel.Objects{&unstructured.Unstructured{Object: map[string]any{
					"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "c"}, "data": map[string]any{"k": "v"},
				}}},
				block{"scribbler", func(d *corbel.Declaration) { scribble(d.Facts()) }, func(s *corbel.Scope) error { scribble(s.Facts()); return nil }},
			},
		}
	}
	c, want := build(), build()
	b := render(t, c)
	assert.Equal(t, want.NodePools, b.Facts.NodePools)

	b.Facts.NodePools[0].Labels["pool"], b.Facts.NodePools[0].Zones[0], b.Mirror.PullSecrets[0] = "x", "x", "x"
	b.Facts.Network.Pods[0], b.Releases[0].NeedsRestart[0] = netip.Prefix{}, corbel.Ref{}
	tree.As[[]any](tree.Map(b.Releases[0].Values), "a", "b")[0] = "x"
	tree.As[tree.Map](b.Objects[0].Object, "metadata")["name"] = "x"
	assert.Equal(t, want.Blocks[:2], c.Blocks[:2])
	assert.Equal(t, []any{want.Network, want.NodePools, want.Mirror}, []any{c.Network, c.NodePools, c.Mirror})
}
