package manifest_test

import (
	"fmt"
	"log"
	"os"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/manifest"
	"github.com/corbel-sdk/corbel/storage"
)

// A Flux HelmRelease becomes a release, and each value keeps its line.
func ExampleRead() {
	bundle, err := manifest.Read("testdata/flux.yaml")
	if err != nil {
		log.Fatal(err)
	}
	release := bundle.Releases[0]
	fmt.Println(release.Chart, release.Values, release.Origin.Position("primary.replicas"))
	// Output: postgres map[primary:map[replicas:2]] testdata/flux.yaml:18
}

func ExampleWrite() {
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{storage.LocalClass{Name: "scratch"}}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	if err := manifest.Write(os.Stdout, bundle); err != nil {
		log.Fatal(err)
	}
	// Output:
	// apiVersion: corbel.dev/v1
	// kind: Bundle
	// owner: platform
	// facts:
	//   name: demo
	// objects:
	//   StorageClass.storage.k8s.io scratch:
	//     - storage.LocalClass scratch
	// ---
	// apiVersion: storage.k8s.io/v1
	// kind: StorageClass
	// metadata:
	//   name: scratch
	// provisioner: kubernetes.io/no-provisioner
	// reclaimPolicy: Retain
	// volumeBindingMode: WaitForFirstConsumer
}

func ExampleExport() {
	bundle, err := corbel.Cluster{Name: "prod", Blocks: []corbel.Block{
		corbel.Release{Name: "db", Namespace: "shop", Chart: "postgres", Version: "1.2.3", Source: corbel.Repository("https://charts.example.com")},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	folder, err := manifest.Export(bundle, manifest.Flux{Path: "clusters/prod/platform"})
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range folder.Files { // folder.Save("clusters/prod/platform") writes them.
		fmt.Println(file.Path)
	}
	// Output:
	// kustomization.yaml
	// objects/namespace/objects.yaml
	// releases/shop.db/objects.yaml
	// stages.yaml
}
