package deploy_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
)

func TestInlineOpensManifestsAndLearnsWhatChartsDefine(t *testing.T) {
	files := fstest.MapFS{
		"chart/Chart.yaml": {Data: []byte("{apiVersion: v2, name: operator, version: 1.0.0}")},
		"chart/templates/crd.yaml": {Data: []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.acme.example},
		  spec: {group: acme.example, names: {kind: Widget, plural: widgets}}}`)},
		"published.yaml": {Data: []byte("{apiVersion: acme.example/v1, kind: Widget, metadata: {name: one, namespace: default}}")},
	}
	operator := corbel.Release{Name: "operator", Namespace: "default", Chart: "operator", Version: "1.0.0", Source: corbel.FS{FS: files, Path: "chart"}}
	published := corbel.Manifest{Name: "published", Version: "1.0.0", Source: corbel.FS{FS: files, Path: "published.yaml"}}
	b, err := corbel.Cluster{Name: "a", Blocks: []corbel.Block{operator, published}}.Render()
	require.NoError(t, err)
	b.Retained = []corbel.Retention{{Of: published.Ref(), Why: "it is dear"}}
	vendor := t.TempDir()
	_, err = deploy.Vendor(t.Context(), vendor, b)
	require.NoError(t, err)

	inlined, err := deploy.Inline(t.Context(), b, deploy.Options{Vendor: vendor})
	require.NoError(t, err)
	assert.Empty(t, inlined.Manifests)
	require.Len(t, inlined.Objects, 1)
	widget := inlined.Objects[0]
	assert.Equal(t, []corbel.Edge{{First: operator.Ref(), Then: widget.Ref(), Why: "it defines Widget"}}, inlined.Edges)
	assert.Contains(t, widget.Origin.Blocks, inlined.Retained[0].Of.Name)
	assert.Equal(t, published.Ref(), b.Retained[0].Of, "the bundle is as it was")

	b.Manifests = append(b.Manifests, corbel.Manifest{Name: "remote", Version: "1.0.0", Source: corbel.URL("http://127.0.0.1:1/all.yaml")})
	inlined, err = deploy.Inline(t.Context(), b, deploy.Options{})
	require.NoError(t, err)
	assert.Equal(t, b.Manifests[1:], inlined.Manifests)
}
