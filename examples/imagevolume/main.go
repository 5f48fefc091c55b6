// Command imagevolume runs code that ships as an image of its own on a stock
// runtime, so that a patch of the runtime needs no rebuild of the code.
//
// It is the corbel command over that cluster. In this folder, with kind's local registry
// at localhost:5001 set up for a cluster made from kind.yaml:
//
//	docker build -t localhost:5001/hello-app:5f3a9c1e .
//	docker push localhost:5001/hello-app:5f3a9c1e
//	go run . apply --timeout 2m
//	kubectl port-forward pod/node-demo 3000:80
//
// Give each build of the code a new tag. To patch the runtime, raise its version here and apply again.
package main

import (
	_ "embed"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/storage"
)

const (
	runtimeImage = "node:22.15.0-slim"
	codeImage    = "localhost:5001/hello-app:5f3a9c1e"
)

// The checker reads the version and the feature gate from it.
//
//go:embed kind.yaml
var kindConfig string

func cluster(kind, runtime string) (corbel.Cluster, error) {
	const folder = "/usr/src/app"
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "node-demo", Namespace: "default"},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "runtime", Image: runtime, Command: []string{"node", folder + "/index.js"}, WorkingDir: folder,
			Ports: []corev1.ContainerPort{{ContainerPort: 80}},
		}}},
	}
	err := storage.Attach(pod, storage.Mount{Path: folder, Volume: storage.Image{Name: "app-src", Reference: codeImage, Pull: corev1.PullIfNotPresent}})
	return corbel.Cluster{Name: "imagevolume", Blocks: []corbel.Block{corbel.YAML{Name: "kind", Text: kind}, corbel.Objects{pod}}}, err
}

func main() {
	c, err := cluster(kindConfig, runtimeImage)
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(c)
}
