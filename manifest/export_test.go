package manifest_test

import (
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
	"github.com/corbel-sdk/corbel/manifest"
)

var (
	readable = map[string]manifest.Layout{
		"flux":        manifest.Flux{Path: "clusters/prod/platform"},
		"flux on hub": manifest.Flux{KubeconfigSecret: "prod-kubeconfig"}, //nolint:gosec // It is the name of a Secret.
		"argo":        manifest.Argo{HasHealthCheck: true},
		"argo in git": manifest.Argo{Repository: "https://git.example.com/fleet", Path: "prod", HasHealthCheck: true},
		"argo on hub": manifest.Argo{Repository: "https://git.example.com/fleet", Path: "prod", Destination: "prod", HasHealthCheck: true},
	}
	engines = map[string]manifest.Layout{"flux": manifest.Flux{}, "argo": manifest.Argo{}, "sveltos": manifest.Sveltos{}}
)

const shop = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: start, namespace: shop}, data: {command: 'exec server --home ${HOME}'}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: example.com/web:1}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny, namespace: shop}, spec: {podSelector: {}, policyTypes: [Ingress]}}
---
{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one, namespace: shop}}
`

func awkwardValues() corbel.Values {
	return corbel.Values{"script": "echo ${HOME} $${PATH}", "alert": "{{ $labels.pod }} is down", "dropped": nil, "on": "no", "large": int64(1 << 40)}
}

func render(t *testing.T, blocks ...corbel.Block) *corbel.Bundle {
	t.Helper()
	b, err := corbel.Cluster{Name: "prod", Blocks: blocks}.Render()
	require.NoError(t, err)
	return b
}

func small(t *testing.T) *corbel.Bundle {
	t.Helper()
	return render(t,
		corbel.YAML{Name: "shop", Text: shop},
		corbel.Manifest{Name: "gadgets", Version: "1.0.0", Source: corbel.URL("https://files.example.com/gadgets.yaml")},
		corbel.Release{Name: "operator", Namespace: "operators", Chart: "widgets", Version: "1.0.0", Source: corbel.OCI("oci://registry.example.com/charts"), Values: awkwardValues()},
	)
}

func platform(t *testing.T, more ...corbel.Block) *corbel.Bundle {
	t.Helper()
	cluster := prod.Cluster()
	cluster.Blocks = append(cluster.Blocks, more...)
	b, err := cluster.Render()
	require.NoError(t, err)
	return b
}

func export(t *testing.T, b *corbel.Bundle, layout manifest.Layout) *manifest.Folder {
	t.Helper()
	folder, err := manifest.Export(b, layout)
	require.NoError(t, err)
	return folder
}

func saved(t *testing.T, folder *manifest.Folder) string {
	t.Helper()
	dir := t.TempDir()
	_, err := folder.Save(dir)
	require.NoError(t, err)
	return dir
}

func joined(folder *manifest.Folder) string {
	var text strings.Builder
	for _, file := range folder.Files {
		fmt.Fprintf(&text, "==> %s\n%s", file.Path, file.Content)
	}
	return text.String()
}

func documents(t *testing.T, folder *manifest.Folder, kind string) map[string]yamldoc.Document {
	t.Helper()
	byName := map[string]yamldoc.Document{}
	for _, file := range folder.Files {
		docs, err := yamldoc.Parse(file.Path, file.Content)
		if !strings.HasSuffix(file.Path, ".yaml") {
			continue
		}
		require.NoError(t, err)
		for _, doc := range docs {
			if doc.Text("kind") == kind {
				byName[doc.Text("metadata.name")] = doc
			}
		}
	}
	return byName
}

// precedence has, for each step of an install, all those that come before it.
func precedence(t *testing.T, b *corbel.Bundle) map[corbel.Ref][]corbel.Ref {
	t.Helper()
	steps, err := deploy.Order(t.Context(), b, deploy.Options{})
	require.NoError(t, err)
	before := map[corbel.Ref][]corbel.Ref{}
	for _, step := range steps {
		var firsts []corbel.Ref
		for _, edge := range step.After {
			firsts = append(append(firsts, edge.First), before[edge.First]...)
		}
		slices.SortFunc(firsts, corbel.Ref.Compare)
		before[step.Ref] = slices.Compact(firsts)
	}
	return before
}

func TestExportLayouts(t *testing.T) {
	for name, layout := range engines {
		golden.Match(t, "testdata/export-"+name+".golden", joined(export(t, small(t), layout)))
	}
}

func TestAnExportReadsBackAsTheSameReleasesValuesAndOrder(t *testing.T) {
	chart := corbel.Release{Name: "widgets", Namespace: "shop", Chart: "widgets", Version: "1.0.0", Source: corbel.Repository("https://charts.example.com"), Values: awkwardValues()}
	want := platform(t, chart, corbel.YAML{Name: "shop", Text: shop})
	// Order is given by edges alone here, so that reading back cannot infer it afresh.
	want.Edges = append(want.Edges, corbel.Edge{First: corbel.Ref{Group: "storage.k8s.io", Kind: "StorageClass", Name: "scratch"}, Then: want.Releases[0].Ref()})
	for name, layout := range readable {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, saved(t, export(t, want, layout)))
			assert.Empty(t, got.Unknown)
			assert.ElementsMatch(t, namesOf(want.Objects), namesOf(got.Objects))
			assert.ElementsMatch(t, essence(want), essence(got))
			for _, retained := range want.Retained {
				assert.True(t, slices.ContainsFunc(got.Retained, func(r corbel.Retention) bool { return r.Of == retained.Of }), "%s is retained", retained.Of)
			}
			have := precedence(t, got)
			for then, firsts := range precedence(t, want) {
				assert.Subset(t, have[then], firsts, "before %s", then)
			}
		})
	}
}

func essence(b *corbel.Bundle) (parts []corbel.Block) {
	for _, r := range b.Releases {
		parts = append(parts, corbel.Release{Name: r.Name, Namespace: r.Namespace, Chart: r.Chart, Version: r.Version, Source: r.Source, Values: r.Values})
	}
	for _, m := range b.Manifests {
		parts = append(parts, corbel.Manifest{Name: m.Name, Version: m.Version, Source: m.Source})
	}
	return parts
}

func TestOneChangedValueIsOneChangedLine(t *testing.T) {
	changes := map[string]func(*corbel.Bundle){
		"a value":   func(b *corbel.Bundle) { b.Releases[0].Values["on"] = "yes" },
		"a version": func(b *corbel.Bundle) { b.Releases[0].Version = "1.0.1" },
		"a field": func(b *corbel.Bundle) {
			i := slices.IndexFunc(b.Objects, func(o corbel.Object) bool { return o.GetKind() == "Deployment" })
			tree.As[tree.Map](b.Objects[i].Object, "spec", "template", "spec", "containers", "0")["image"] = "example.com/web:2"
		},
	}
	for engine, layout := range engines {
		for name, change := range changes {
			b := small(t)
			before := strings.Split(joined(export(t, b, layout)), "\n")
			change(b)
			edits := slices.DeleteFunc(difflib.NewMatcher(before, strings.Split(joined(export(t, b, layout)), "\n")).GetOpCodes(), func(e difflib.OpCode) bool { return e.Tag == 'e' })
			require.Len(t, edits, 1, "%s, %s", engine, name)
			assert.Equal(t, [2]int{1, 1}, [2]int{edits[0].I2 - edits[0].I1, edits[0].J2 - edits[0].J1}, "%s, %s", engine, name)
		}
	}
}

// An engine deletes an object that moves from one Kustomization to another.
func TestAnotherBlockMovesNoObject(t *testing.T) {
	paths := func(b *corbel.Bundle) (paths []string) {
		for _, file := range export(t, b, manifest.Flux{}).Files {
			paths = append(paths, file.Path)
		}
		return paths
	}
	assert.Subset(t, paths(platform(t, corbel.YAML{Name: "renamed", Text: shop})), paths(render(t, corbel.YAML{Name: "shop", Text: shop})))
}

func TestObjectsOfOneKindKeepAnEdgeBetweenThem(t *testing.T) {
	b := mustParse(t, configMap("a")+"---\n"+configMap("b")+"---\n"+configMap(strings.Repeat("long", 30)))
	b.Edges = []corbel.Edge{{First: b.Objects[1].Ref(), Then: b.Objects[0].Ref()}}
	kustomizations := documents(t, export(t, b, manifest.Flux{}), "Kustomization")
	assert.Equal(t, "objects.default.configmap.b", kustomizations["objects.default.configmap.a"].Text("spec.dependsOn[0].name"))
	for name := range kustomizations {
		assert.LessOrEqual(t, len(name), 63, "Flux puts the name in a label")
	}
}

func TestTheCNIIsGuardedThoughNothingListsIt(t *testing.T) {
	b := render(t, corbel.Release{Name: "net", Namespace: "kube-system", Chart: "flannel", Version: "1.0.0", Source: corbel.Repository("https://charts.example.com")})
	require.Empty(t, b.Retained)
	flux := documents(t, export(t, b, manifest.Flux{}), "HelmRelease")["kube-system.net"]
	assert.Equal(t, "disabled", flux.Text("metadata.annotations[kustomize.toolkit.fluxcd.io/prune]"))
	argo := documents(t, export(t, b, manifest.Argo{}), "Application")["kube-system.net"]
	assert.Contains(t, argo.Text("metadata.annotations[argocd.argoproj.io/sync-options]"), "Prune=false,Delete=false")
	assert.Nil(t, argo.At("metadata.finalizers").Value)
	assert.Equal(t, "LeavePolicies", documents(t, export(t, b, manifest.Sveltos{}), "ClusterProfile")["prod.releases.kube-system.net"].Text("spec.stopMatchingBehavior"))
}

const sealed = `
{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: token, namespace: shop}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}, spec: {template: {spec: {volumes: [{name: a, secret: {secretName: token}}]}}}}
`

func TestPodsWaitForWhatMakesTheirSecret(t *testing.T) {
	stages := documents(t, export(t, mustParse(t, sealed), manifest.Flux{SOPSKeys: "age"}), "Kustomization")
	assert.Equal(t, "objects.shop.sealedsecret", stages["objects.shop.statefulset"].Text("spec.dependsOn[0].name"))
	assert.Nil(t, stages["objects.shop.sealedsecret"].At("spec.dependsOn").Value)
	assert.Equal(t, "age", stages["objects.shop.sealedsecret"].Text("spec.decryption.secretRef.name"))
}

// Argo CD waits for each of these to be healthy, so each would hold up what it is waiting for.
func TestNoWaveWaitsForALaterOne(t *testing.T) {
	folder := export(t, platform(t, corbel.YAML{Name: "shop", Text: shop + `---
{apiVersion: v1, kind: Service, metadata: {name: front, namespace: other}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: cilium.io/v2, kind: CiliumLoadBalancerIPPool, metadata: {name: pool}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: wildcard, namespace: edge}, spec: {secretName: wildcard}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: shop}, spec: {scaleTargetRef: {kind: Deployment, name: web}}}
---` + sealed}), manifest.Argo{})
	wave := func(kind, name string) (number int) {
		_, err := fmt.Sscan(documents(t, folder, kind)[name].Text("metadata.annotations[argocd.argoproj.io/sync-wave]"), &number)
		require.NoError(t, err)
		return number
	}
	assert.Equal(t, wave("Deployment", "web"), wave("PersistentVolumeClaim", "data"))
	assert.GreaterOrEqual(t, wave("CiliumLoadBalancerIPPool", "pool"), wave("Application", "kube-system.cilium"))
	assert.Greater(t, wave("Service", "front"), wave("CiliumLoadBalancerIPPool", "pool"))
	assert.Equal(t, wave("Gateway", "public"), wave("Certificate", "wildcard"), "its challenge is served there")
	assert.LessOrEqual(t, wave("SealedSecret", "token"), wave("StatefulSet", "db"))
	assert.Greater(t, wave("HorizontalPodAutoscaler", "web"), wave("Deployment", "web"))
	assert.Empty(t, documents(t, folder, "ConfigMap")["argocd-cm"], "a sync would drop its other keys")
}

func TestExportRefusesByName(t *testing.T) {
	release := small(t).Releases[0].Ref()
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("hunter2")}))
	for want, change := range map[string]func(*corbel.Bundle){
		"Release operators/operator: token is read from Secret hub/join: data.token at apply time": func(b *corbel.Bundle) {
			b.Deferred = []corbel.Deferred{{
				Into: corbel.FieldRef{Of: release, Path: "token"},
				From: corbel.FieldRef{Of: corbel.Ref{Kind: "Secret", Namespace: "hub", Name: "join"}, Path: "data.token"},
			}}
		},
		"Release operators/operator is not known, as it is elsewhere": func(b *corbel.Bundle) {
			b.Unknown = []corbel.Unknown{{FieldRef: corbel.FieldRef{Of: release}, Why: "it is elsewhere"}}
		},
		"edits ConfigMap kube-system/kube-proxy in place":         func(b *corbel.Bundle) { b.Amendments = nodeFields().Amendments },
		"Release operators/operator: its chart is at charts/mine": func(b *corbel.Bundle) { b.Releases[0].Source = corbel.Dir("charts/mine") },
		"Manifest gadgets is at crds":                             func(b *corbel.Bundle) { b.Manifests[0].Source = corbel.Dir("crds") },
		"Release operators/operator holds a private key":          func(b *corbel.Bundle) { b.Releases[0].Values["key"] = key },
		"Release operators/operator is stated twice":              func(b *corbel.Bundle) { b.Releases = append(b.Releases, b.Releases[0]) },
	} {
		for engine, layout := range engines {
			b := small(t)
			change(b)
			_, err := manifest.Export(b, layout)
			require.ErrorContains(t, err, want, engine)
		}
	}
	for want, layout := range map[string]manifest.Layout{
		"from the repository's root":    manifest.Flux{Path: "../elsewhere"},
		"give the Git repository's URL": manifest.Argo{Destination: "prod"},
		"holds credentials":             manifest.Argo{Repository: "https://me:" + "hunter2@git.example.com/fleet"},
		"choose nothing":                manifest.Sveltos{Clusters: corbel.All()},
		"a layout such as":              nil,
	} {
		_, err := manifest.Export(small(t), layout)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}

	b := small(t)
	b.Releases[0].Values["key"] = key
	for engine, layout := range engines {
		folder, err := manifest.Exporter{WithKeys: true}.Export(b, layout)
		require.NoError(t, err)
		i := slices.IndexFunc(folder.Files, func(f manifest.File) bool { return strings.Contains(string(f.Content), "PRIVATE KEY") })
		assert.EqualValues(t, 0o600, folder.Files[i].Mode, engine)
	}
}
