package deploy_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/upstream"
)

func TestThePlatformsImagesWithItsRealCharts(t *testing.T) {
	cluster := prod.Cluster()
	cluster.Mirror.Registry = "registry.example.com/mirror"
	bundle, vendor := blocktest.Render(t, cluster), t.TempDir()
	_, err := artifact.Vendor(t.Context(), upstream.Store{}, vendor, bundle)
	require.NoError(t, err)
	images, err := deploy.Images(t.Context(), bundle, deploy.Options{Vendor: vendor})
	require.NoError(t, err)
	var upstreams string
	for _, image := range images {
		assert.Equal(t, "registry.example.com/mirror/"+image.Upstream, image.Name)
		upstreams += image.Upstream + "\n"
	}
	t.Log(upstreams)
	for _, want := range []string{
		"quay.io/cilium/cilium:v1.20.5", "quay.io/cilium/operator-generic:v1.20.5", "docker.io/library/busybox:",
		"docker.io/istio/pilot:1.31.0", "docker.io/istio/install-cni:1.31.0", "docker.io/istio/ztunnel:1.31.0", "docker.io/istio/proxyv2:1.31.0",
		"docker.io/envoyproxy/gateway:v1.9.1", "docker.io/envoyproxy/envoy:",
	} {
		assert.Contains(t, upstreams, want)
	}
}

func TestImagesWhereverTheyAreNamed(t *testing.T) {
	pod := func(name, hook string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `, annotations: {helm.sh/hook: ` + hook + `}},
			spec: {containers: [{name: a, image: ` + name + `}]}}`)}
	}
	release := corbel.Release{Name: "app", Namespace: "default", Chart: "app", Version: "1.0.0", Source: corbel.FS{FS: fstest.MapFS{
		"Chart.yaml":          {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")},
		"templates/hook.yaml": pod("migrate", "pre-install"), "templates/test.yaml": pod("smoke", "test"),
	}}}
	objects := corbel.YAML{Text: `
{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {volumes: [{name: v, image: {reference: "example.com/model:1"}}],
  containers: [{name: a, image: auto, env: [{name: RELATED_IMAGE, value: "example.com/agent:2"}, {name: IMAGE_POLICY, value: Always}, {name: HOST, value: "a/b:1"}]}]}}
---
{apiVersion: example.com/v1, kind: Database, metadata: {name: a}, spec: {image: "example.com/db:3", logo: {image: "https://example.com/a.png"}}}`}
	names := func(cluster corbel.Cluster) (all []string) {
		images, err := deploy.Images(t.Context(), blocktest.Render(t, cluster, release, objects), deploy.Options{})
		require.NoError(t, err)
		for _, image := range images {
			all = append(all, image.Upstream+">"+image.Name+" "+image.For[0].String())
		}
		return all
	}
	assert.Equal(t, []string{
		">example.com/agent:2 Pod default/a", ">example.com/db:3 Database a", ">example.com/model:1 Pod default/a", ">migrate Release default/app",
	}, names(corbel.Cluster{}))
	assert.Equal(t, []string{
		">example.com/agent:2 Pod default/a", ">example.com/db:3 Database a", // No mirror reaches these.
		"docker.io/library/migrate>m.test/docker.io/library/migrate Release default/app", "example.com/model:1>m.test/example.com/model:1 Pod default/a",
	}, names(corbel.Cluster{Mirror: corbel.Mirror{Registry: "m.test"}}))
}
