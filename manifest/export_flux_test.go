//go:build upstream

package manifest_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fluxtest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest"
)

func crd(kind, plural, description string) string {
	return `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + plural + `.widgets.example}
spec:
  group: widgets.example
  scope: Namespaced
  names: {kind: ` + kind + `, plural: ` + plural + `}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: ` + description + `}}}]
`
}

// publish serves two charts and a manifest.
func publish(t *testing.T) (address string) {
	t.Helper()
	dir := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	file := func(name, text string) *chart.File { return &chart.File{Name: name, Data: []byte(text)} }
	echo := file("templates/echo.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {values: {{ toJson .Values | quote }}}}")
	for _, c := range []*chart.Chart{
		{Metadata: &chart.Metadata{Name: "widgets", Version: "1.0.0"}, Files: []*chart.File{file("crds/a.yaml", crd("Widget", "widgets", "first"))}},
		{Metadata: &chart.Metadata{Name: "widgets", Version: "2.0.0"}, Files: []*chart.File{file("crds/a.yaml", crd("Widget", "widgets", "second"))}},
		{
			Metadata: &chart.Metadata{Name: "app", Version: "1.0.0"}, Templates: []*chart.File{file("templates/crd.yaml", crd("Sprocket", "sprockets", "templated"))},
			Raw: []*chart.File{file("values.yaml", "dropped: a default")},
		},
	} {
		c.Metadata.APIVersion, c.Templates = chart.APIVersionV2, append(c.Templates, echo)
		_, err := chartutil.Save(c, dir)
		require.NoError(t, err)
	}
	index, err := repo.IndexDirectory(dir, server.URL)
	require.NoError(t, err)
	require.NoError(t, index.WriteFile(filepath.Join(dir, "index.yaml"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gadgets.yaml"), []byte(crd("Gadget", "gadgets", "published")+"---\n"+configMap("gadgets")+"  namespace: default\n"), 0o644))
	return server.URL
}

// The parent turns substitution on in every Kustomization, as many repositories do.
const parent = `
path: ./clusters/prod
patches:
  - target: {kind: Kustomization}
    patch: |
      - {op: add, path: /spec/postBuild, value: {substitute: {HOME: replaced}}}
      - {op: add, path: /spec/retryInterval, value: 2s}
`

func TestFluxReconcilesAnExport(t *testing.T) {
	server, c := serverWith(t, fluxtest.CRDs(t)...)
	flux, address := fluxtest.Start(t, server, parent), publish(t)
	commit := func(b *corbel.Bundle) {
		_, err := export(t, b, manifest.Flux{Path: "clusters/prod"}).Save(filepath.Join(flux.Checkout, "clusters/prod"))
		require.NoError(t, err)
		flux.Commit(t)
	}
	operator := corbel.Release{Name: "operator", Namespace: "operators", Chart: "widgets", Version: "1.0.0", Source: corbel.Repository(address)}
	app := corbel.Release{Name: "app", Namespace: "shop", Chart: "app", Version: "1.0.0", Source: corbel.Repository(address), Values: awkwardValues()}
	first := render(t, operator, app, corbel.YAML{Name: "shop", Text: shop}, corbel.Manifest{Name: "gadgets", Version: "1.0.0", Source: corbel.URL(address + "/gadgets.yaml")})
	first.Edges = append(first.Edges, corbel.Edge{First: operator.Ref(), Then: app.Ref()})
	commit(first)

	// No kubelet runs, so the Deployment is not ready until the test says so.
	for _, name := range []string{"Widget.widgets.example shop/one", "ConfigMap shop/app", "ConfigMap default/gadgets", "Deployment.apps shop/web"} {
		flux.Await(t, name, fluxtest.Exists)
	}
	const deny = "NetworkPolicy.networking.k8s.io shop/deny"
	assert.Never(t, func() bool { return flux.Get(t, deny) != nil }, 5*time.Second, time.Second, "a restriction waits for the rest to be healthy")
	var web appsv1.Deployment
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "web"}, &web))
	web.Status = appsv1.DeploymentStatus{ObservedGeneration: web.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1, Conditions: []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}, {Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
	}}
	require.NoError(t, c.Status().Update(t.Context(), &web))
	flux.Await(t, deny, fluxtest.Exists)

	assert.JSONEq(t, `{"script": "echo ${HOME} $${PATH}", "alert": "{{ $labels.pod }} is down", "on": "no", "large": 1099511627776}`,
		tree.As[string](flux.Get(t, "ConfigMap shop/app"), "data", "values"))
	assert.Equal(t, "exec server --home ${HOME}", tree.As[string](flux.Get(t, "ConfigMap shop/start"), "data", "command"))
	assert.NotNil(t, flux.Get(t, "Secret shop/sh.helm.release.v1.app.v1"), "Helm knows the release as if corbel had installed it")

	operator.Version = "2.0.0"
	commit(render(t, operator))
	const definition = "CustomResourceDefinition.apiextensions.k8s.io "
	flux.Await(t, definition+"widgets.widgets.example", func(object tree.Map) bool {
		return tree.As[string](object, "spec", "versions", "0", "schema", "openAPIV3Schema", "description") == "second"
	})
	for _, name := range []string{
		"ConfigMap shop/app", "ConfigMap shop/start", "ConfigMap default/gadgets", deny, "Secret shop/sh.helm.release.v1.app.v1",
		"Kustomization.kustomize.toolkit.fluxcd.io flux-system/objects.shop.persistentvolumeclaim",
	} {
		flux.Await(t, name, fluxtest.Gone)
	}
	for _, name := range []string{"Namespace shop", "PersistentVolumeClaim shop/data", definition + "gadgets.widgets.example", definition + "sprockets.widgets.example"} {
		object := flux.Get(t, name)
		assert.True(t, object != nil && tree.As[string](object, "metadata", "deletionTimestamp") == "", "%s is retained", name)
	}
}
