package corbel_test

import (
	"errors"
	"fmt"
	"log"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/storage"
)

// Adding a mesh changes Cilium's values, each with its reason.
func Example() {
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		cilium.Install{Version: "1.20.5"},
		istio.Ambient{Version: "1.31.0"},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range bundle.Derivations {
		if d.Of.Name == "cilium" {
			fmt.Printf("%s = %v, for %s\n", d.Path, d.Value, d.By)
		}
	}
	// Output:
	// cni.exclusive = false, for istio.Ambient
	// socketLB.hostNamespaceOnly = true, for istio.Ambient
}

func ExampleProblems() {
	_, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{cilium.Install{}, storage.LocalClass{}}}.Render()
	if problems, ok := errors.AsType[corbel.Problems](err); ok {
		for _, p := range problems {
			fmt.Println(p.Block, p.Field)
		}
	}
	// Output:
	// cilium.Install Version
	// storage.LocalClass Name
}

func ExampleEdit() {
	bundle, err := corbel.Cluster{
		Name:    "demo",
		Blocks:  []corbel.Block{storage.LocalClass{Name: "scratch"}},
		Patches: []corbel.Patch{corbel.Edit("scratch", func(c *storagev1.StorageClass) { c.MountOptions = []string{"noatime"} })},
	}.Render()
	if err != nil {
		log.Fatal(err)
	}
	class, err := corbel.Get[*storagev1.StorageClass](bundle, "scratch")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(class.MountOptions)
	// Output: [noatime]
}

// Flux installs Cilium here, so Render says what has to change there.
func ExampleExternal() {
	_, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		corbel.External{ManagedBy: "Flux", Block: cilium.Install{Version: "1.20.5", Values: corbel.Values{"cni": corbel.Values{"exclusive": false}}}},
		istio.Ambient{Version: "1.31.0"},
	}}.Render()
	if problem, ok := errors.AsType[corbel.Problem](err); ok {
		fmt.Println(problem.Block, problem.Field)
	}
	// Output: cilium.Install socketLB.hostNamespaceOnly
}

func ExampleMirror() {
	fmt.Println(corbel.Mirror{Registry: "registry.example.com/mirror"}.Image("quay.io/cilium/cilium:v1.20.5"))
	// Output: registry.example.com/mirror/quay.io/cilium/cilium:v1.20.5
}
