package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
)

func running(name, image string) corbel.Cluster {
	return corbel.Cluster{Name: name, Blocks: []corbel.Block{
		corbel.YAML{Text: `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {containers: [{name: a, image: "` + image + `"}]}}`},
	}}
}

func TestImagesOfSeveralClusters(t *testing.T) {
	mirrored := running("c", "nginx:1.29")
	mirrored.Mirror.Registry = "m.test"
	app := cli.App{Clusters: []corbel.Cluster{running("a", "nginx:1.29"), running("b", "nginx:1.29"), mirrored}}
	assert.Equal(t, outcome{stdout: "docker.io/library/nginx:1.29 m.test/docker.io/library/nginx:1.29\nnginx:1.29\n"}, runApp(t, app, "", "images"))
	assert.JSONEq(t, `{"images": [{"name": "nginx:1.29", "for": ["Pod default/a"]}]}`, runApp(t, app, "", "images", "--cluster", "a", "-o", "json").stdout)
}

func TestCheckTakesAllOfAProgramsClusters(t *testing.T) {
	app := cli.App{Clusters: []corbel.Cluster{running("a", "nginx"), running("b", "nginx")}}
	assert.Contains(t, runApp(t, app, "", "check", "-o", "json").stdout, `"objects": 2`)
	for _, command := range []string{"apply", "delete", "graph", "render"} {
		got := runApp(t, app, "", command)
		assert.Equal(t, 2, got.status, command)
		assert.Contains(t, got.stderr, "--cluster", command)
	}
	app.Clusters[1].Kubernetes = "new"
	got := runApp(t, app, "", "check")
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.stderr, "cluster b: Cluster: Kubernetes")
	app.Clusters[1] = app.Clusters[0]
	assert.Contains(t, runApp(t, app, "", "check").stderr, `two clusters are named "a"`)
}
