package manifest_test

import (
	"bytes"
	"math"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest"
)

// everyField is what testdata/v1.yaml and v1-more.yaml hold.
func everyField() *corbel.Bundle {
	one := corbel.Origin{Blocks: []string{"one"}}
	object := func(apiVersion, kind string, metadata tree.Map, blocks ...string) corbel.Object {
		content := tree.Map{"apiVersion": apiVersion, "kind": kind, "metadata": metadata}
		return corbel.Object{Unstructured: &unstructured.Unstructured{Object: content}, Origin: corbel.Origin{Blocks: blocks}}
	}
	db := corbel.Release{
		Name: "db", Namespace: "shop", Chart: "postgres", Version: "1.2.3", Source: corbel.Repository("https://charts.example.com"),
		Values:       corbel.Values{"a": tree.Map{"b": false}, "gone": nil, "text": []any{"on", "0644", "", " lead\n"}},
		NeedsRestart: []corbel.Ref{{Group: "apps", Kind: "StatefulSet", Namespace: "shop", Name: "db"}}, Origin: one,
	}
	cache := corbel.Release{
		Name: "cache", Namespace: "shop", Chart: "redis", Source: corbel.OCI("oci://example.com/charts"), Values: corbel.Values{},
		Origin: corbel.Origin{Carrier: corbel.Ref{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "cache"}},
	}
	crds := corbel.Manifest{Name: "crds", Version: "1.0.0", Source: corbel.URL("https://example.com/crds.yaml"), Origin: one}
	file := corbel.NodeFile{Pool: "gpu", Path: "/etc/a.conf", Mode: 0o600, Content: "a = 1\n", Origin: one}
	cause := corbel.Cause{By: "mesh", Why: "needed"}
	return &corbel.Bundle{
		Owner: "team", Namespace: "shop",
		Facts: corbel.Facts{
			Name: "prod", Kubernetes: "1.30", Distribution: corbel.EKS,
			Network: corbel.Network{
				Nodes: corbel.MustPrefixes("10.0.0.0/20"), Pods: corbel.MustPrefixes("10.64.0.0/14", "fd00::/56"),
				Services: corbel.MustPrefixes("10.96.0.0/16"), APIServer: "api:6443", KubeProxy: corbel.NoKubeProxy,
				Peered: corbel.MustPrefixes("172.16.0.0/12"), MTU: 9001, BuiltInCNI: corbel.AmazonVPCCNI,
			},
			NodePools: []corbel.NodePool{{
				Name: "gpu", Labels: map[string]string{"pool": "gpu"}, Zones: []string{"a"}, Kernel: "6.10", CPUs: 8, Memory: resource.MustParse("32Gi"), Max: 3,
				MaxPods: 58, InstanceTypes: []string{"g5.xlarge"},
			}},
		},
		Mirror: corbel.Mirror{Registry: "r.example.com", Server: "https://files.example.com", PullSecrets: []string{"pull"}},
		Objects: []corbel.Object{
			object("helm.toolkit.fluxcd.io/v2", "HelmRelease", tree.Map{"name": "kept", "namespace": "shop"}, "one", "two"),
			object("v1", "Namespace", tree.Map{"name": "shop"}),
		},
		Releases:  []corbel.Release{db},
		Manifests: []corbel.Manifest{crds, {Name: "local", Version: "1.0.0", Source: corbel.Dir("crds")}},
		NodeFiles: []corbel.NodeFile{file},
		Amendments: []corbel.Amendment{
			{Of: corbel.Ref{Kind: "ConfigMap", Namespace: "dns", Name: "a"}, MultiClusterZone: &corbel.MultiClusterZone{Key: "Corefile", Zone: "b.local"}, Origin: one},
			{Of: corbel.Ref{Group: "apps", Kind: "Deployment", Namespace: "dns", Name: "a"}, MinimumImage: &corbel.MinimumImage{Container: "c", Version: "1.2.3", Image: "d:2"}},
		},
		Existing:     corbel.Existing{Releases: []corbel.Release{cache}, Objects: []corbel.Object{object("v1", "Node", tree.Map{"name": "a"}, "one")}},
		Edges:        []corbel.Edge{{First: corbel.BlockRef("gateway.Gateway edge/public"), Then: db.Ref(), Why: "order"}},
		Restrictions: []corbel.Ref{{Kind: "Namespace", Name: "shop"}},
		Retained:     []corbel.Retention{{Of: file.Ref(), Why: "data"}},
		Flows: []corbel.Flow{{
			From: corbel.Workload{Namespace: "shop", Name: "web"}, To: corbel.Workload{Namespace: "shop", Name: "api"},
			Port: 80, Protocol: "TCP", Methods: []string{"GET"}, Paths: []string{"/a"},
		}, {
			From: corbel.Workload{Namespace: "shop", Name: "web"}, To: corbel.Workload{Namespace: "shop", Name: "db"}, Host: "db.example.com",
			Port: 5432, Protocol: "TCP", Methods: []string{"GET"}, Paths: []string{"/a"},
		}},
		Derivations: []corbel.Derivation{
			{FieldRef: corbel.FieldRef{Of: db.Ref(), Path: "a.b"}, Value: false, Cause: cause, WidensAccess: true},
			{FieldRef: corbel.FieldRef{Of: crds.Ref()}, Value: tree.Map{"ports": []any{int64(1<<53 + 1), 0.5}}, Cause: cause},
		},
		Unknown: []corbel.Unknown{{FieldRef: corbel.FieldRef{Of: cache.Ref(), Path: "auth"}, UnlessSet: true, Why: "unseen"}},
		Deferred: []corbel.Deferred{{
			Into:    corbel.FieldRef{Of: db.Ref(), Path: "token"},
			From:    corbel.FieldRef{Of: corbel.Ref{Kind: "Secret", Namespace: "hub", Name: "join"}, Path: "data.token"},
			Cluster: "hub",
		}, {
			Into:    corbel.FieldRef{Of: db.Ref(), Path: "url"},
			From:    corbel.FieldRef{Of: corbel.Ref{Kind: "Secret", Namespace: "hub", Name: "join"}, Path: "data.host"},
			Cluster: "hub", Placeholder: "HOST", Decode: true,
		}},
	}
}

// nodeFields is what testdata/v1-nodes.yaml holds.
func nodeFields() *corbel.Bundle {
	proxy := corbel.Ref{Group: "apps", Kind: "DaemonSet", Namespace: "kube-system", Name: "kube-proxy"}
	return &corbel.Bundle{
		Facts: corbel.Facts{Name: "prod", NodePools: []corbel.NodePool{{Name: "old", OS: corbel.AL2023, Runtime: "containerd://2.1.4", CgroupV1: true, Swap: resource.MustParse("4Gi")}}},
		Amendments: []corbel.Amendment{{
			Of:           corbel.Ref{Kind: "ConfigMap", Namespace: "kube-system", Name: "kube-proxy"},
			ConfigValues: &corbel.ConfigValues{Key: "config.conf", Values: corbel.Values{"mode": "nftables"}, ReadBy: proxy},
		}},
	}
}

// undefined is what testdata/v1-undefined.yaml holds.
var undefined = corbel.Unknown{
	FieldRef: corbel.FieldRef{Of: corbel.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "start"}, Path: "data.command"}, Why: "unset", Undefined: "HOME",
}

// A field added to the bundle fails this until the round trip covers it.
func TestSampleSetsEveryField(t *testing.T) {
	b, nodes := everyField(), nodeFields()
	pool, more := &b.Facts.NodePools[0], nodes.Facts.NodePools[0]
	pool.OS, pool.Runtime, pool.CgroupV1, pool.Swap = more.OS, more.Runtime, more.CgroupV1, more.Swap
	b.Unknown[0].Undefined = undefined.Undefined
	for _, part := range []any{
		*b, b.Facts, b.Facts.Network, b.Facts.NodePools[0], b.Mirror, b.Existing, b.Releases[0], b.Manifests[0], b.NodeFiles[0],
		b.Edges[0], b.Retained[0], b.Flows[1], b.Derivations[0], b.Unknown[0], b.Deferred[1],
		*b.Amendments[0].MultiClusterZone, *b.Amendments[1].MinimumImage, *nodes.Amendments[0].ConfigValues,
	} {
		for f, value := range reflect.ValueOf(part).Fields() {
			assert.False(t, value.IsZero(), "%T.%s", part, f.Name)
		}
	}
}

func TestFormatV1AlwaysOpens(t *testing.T) {
	b := mustRead(t, "testdata/v1.yaml", "testdata/v1-more.yaml")
	assert.Equal(t, "  a: {b: false}", b.Releases[0].Origin.Position("a.b").Text)
	assert.Equal(t, everyField(), withoutPositions(b))
	assert.Equal(t, nodeFields(), withoutPositions(mustRead(t, "testdata/v1-nodes.yaml")))
	assert.Equal(t, []corbel.Unknown{undefined}, mustRead(t, "testdata/v1-undefined.yaml").Unknown)
}

func TestWriteThenReadGivesTheSameBundleAndBytes(t *testing.T) {
	cluster := prod.Cluster()
	platform, err := cluster.Render()
	require.NoError(t, err)
	cluster.Mirror = corbel.Mirror{Registry: "r.example.com", PullSecrets: []string{"pull"}}
	mirrored, err := cluster.Render()
	require.NoError(t, err)
	for name, b := range map[string]*corbel.Bundle{
		"empty": {}, "platform": platform, "mirrored": mirrored, "every field": everyField(), "of nodes": nodeFields(),
		"Flux": mustRead(t, "testdata/flux.yaml"), "Argo CD": mustRead(t, "testdata/argo.yaml"), "RKE2": mustRead(t, "testdata/rke2.yaml"),
	} {
		t.Run(name, func(t *testing.T) {
			text := written(t, b)
			read := mustParse(t, text)
			assert.Equal(t, text, written(t, read))
			assert.Equal(t, withoutPositions(b), withoutPositions(read))
		})
	}
}

func TestWhatCannotBeWrittenWritesNothing(t *testing.T) {
	for want, b := range map[string]*corbel.Bundle{
		"it is nil":             nil,
		"Release a: its source": {Releases: []corbel.Release{{Name: "a", Source: corbel.FS{FS: fstest.MapFS{}}}}},
		"unsupported value":     {Releases: []corbel.Release{{Name: "a", Values: corbel.Values{"a": math.NaN()}}}},
		"not UTF-8":             {NodeFiles: []corbel.NodeFile{{Path: "/a", Content: "\xff"}}},
	} {
		var out bytes.Buffer
		require.ErrorContains(t, manifest.Write(&out, b), want)
		assert.Zero(t, out.Len())
	}
}

func TestStoredDocumentsAreReadStrictly(t *testing.T) {
	const v1 = "apiVersion: corbel.dev/v1\n"
	for text, want := range map[string]string{
		"kind: Bundle\napiVersion: corbel.dev/v2\n":                                            `<stdin>:2: format "corbel.dev/v2" is not corbel.dev/v1, which this release reads; upgrade corbel`,
		v1 + "kind: Fleet\n":                                                                   `<stdin>:2: a bundle has no kind "Fleet"`,
		v1 + "kind: Bundle\nfacts:\n  title: a\n":                                              `<stdin>:4: unknown field "facts.title"`,
		v1 + "kind: Bundle\nfacts: {network: {pods: [nonsense]}}\n":                            `<stdin>:1: not a valid Bundle`,
		v1 + "kind: Release\nname: a\nsource: {dir: a, url: b}\n":                              `<stdin>:4: source names two places`,
		v1 + "kind: ExistingObject\n":                                                          `needs its object`,
		v1 + "kind: Bundle\nfacts: {name: a}\n---\n" + v1 + "kind: Bundle\nfacts: {name: b}\n": `<stdin>:7: facts.name is b, but an earlier bundle says a`,
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestBundlesOfOneClusterJoin(t *testing.T) {
	platform := &corbel.Bundle{Owner: "platform", Facts: corbel.Facts{Name: "prod", Kubernetes: "1.34"}}
	team := &corbel.Bundle{Owner: "shop", Namespace: "shop", Facts: corbel.Facts{Name: "prod"}}
	assert.Equal(t, &corbel.Bundle{Facts: platform.Facts}, mustParse(t, written(t, platform)+"---\n"+written(t, team)), "it belongs to neither owner")
}
