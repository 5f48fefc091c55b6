// Package podspec finds the pod template inside any built-in workload.
package podspec

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// Kinds are the kinds that run pods.
var Kinds = []schema.GroupKind{
	{Kind: "Pod"},
	{Kind: "ReplicationController"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "batch", Kind: "CronJob"},
	{Group: "batch", Kind: "Job"},
}

// Template returns the map that holds a workload's pod metadata and spec, and
// the steps to it. It returns nil for an object that runs no pods.
func Template(object *unstructured.Unstructured) (template tree.Map, steps []string) {
	kind := object.GroupVersionKind().GroupKind()
	switch {
	case !slices.Contains(Kinds, kind):
		return nil, nil
	case kind.Kind == "CronJob":
		steps = []string{"spec", "jobTemplate", "spec", "template"}
	case kind.Kind != "Pod":
		steps = []string{"spec", "template"}
	}
	return tree.As[tree.Map](object.Object, steps...), steps
}

// A Container is one container of a workload.
type Container struct {
	Fields tree.Map
	// Steps lead to it from the top of the object.
	Steps []string
}

// Containers lists a workload's init containers, then its others.
func Containers(object *unstructured.Unstructured) []Container {
	template, steps := Template(object)
	var containers []Container
	for _, list := range []string{"initContainers", "containers"} {
		for i, item := range tree.As[[]any](template, "spec", list) {
			if fields, ok := item.(tree.Map); ok {
				containers = append(containers, Container{fields, slices.Concat(steps, []string{"spec", list, strconv.Itoa(i)})})
			}
		}
	}
	return containers
}

// An Edit is a value that [Redirect] changed.
type Edit struct {
	Path  string
	Value any
}

// Redirect rewrites a workload's images in place and adds pull secrets to it.
func Redirect(object *unstructured.Unstructured, rewrite func(image string) string, pullSecrets []string) []Edit {
	var edits []Edit
	for _, c := range Containers(object) {
		if image := tree.As[string](c.Fields, "image"); rewrite(image) != image {
			c.Fields["image"] = rewrite(image)
			edits = append(edits, Edit{tree.Join(tree.Child(c.Steps, "image")...), c.Fields["image"]})
		}
	}
	template, steps := Template(object)
	spec := tree.As[tree.Map](template, "spec")
	if spec == nil {
		return edits
	}
	for i, volume := range tree.As[[]any](spec, "volumes") {
		if image := tree.As[string](volume, "image", "reference"); image != "" && rewrite(image) != image {
			tree.As[tree.Map](volume, "image")["reference"] = rewrite(image)
			edits = append(edits, Edit{tree.Join(slices.Concat(steps, []string{"spec", "volumes", strconv.Itoa(i), "image", "reference"})...), rewrite(image)})
		}
	}
	secrets := tree.As[[]any](spec, "imagePullSecrets")
	stated := len(secrets)
	for _, name := range pullSecrets {
		if !slices.ContainsFunc(secrets, func(secret any) bool { return tree.As[string](secret, "name") == name }) {
			secrets = append(secrets, tree.Map{"name": name})
		}
	}
	if len(secrets) > stated {
		spec["imagePullSecrets"] = secrets
		edits = append(edits, Edit{tree.Join(slices.Concat(steps, []string{"spec", "imagePullSecrets"})...), secrets})
	}
	return edits
}

// SecretRefs writes the names of Secrets as a pod's imagePullSecrets.
func SecretRefs(names []string) []tree.Map {
	refs := make([]tree.Map, len(names))
	for i, name := range names {
		refs[i] = tree.Map{"name": name}
	}
	return refs
}
