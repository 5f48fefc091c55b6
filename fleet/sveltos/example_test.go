package sveltos_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/sveltos"
)

// Each team's namespace, on every cluster, gets a ServiceAccount.
func ExampleEventTrigger() {
	objects, err := sveltos.EventTrigger{
		Name:     "deployer",
		Source:   sveltos.EventSource{Name: "teams", Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Labels: map[string]string{"type": "team"}},
		Clusters: corbel.All(),
		Blocks:   []corbel.Block{corbel.Objects{&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "deployer", Namespace: sveltos.ResourceName}}}},
	}.Objects()
	if err != nil {
		log.Fatal(err)
	}
	template, _, _ := unstructured.NestedString(objects[0].Object, "data", "objects.yaml")
	fmt.Print(template)
	// Output:
	// apiVersion: v1
	// kind: ServiceAccount
	// metadata:
	//   name: deployer
	//   namespace: "{{ .Resource.metadata.name }}"
}
