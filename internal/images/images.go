// Package images finds the container images that objects name.
package images

import (
	"cmp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// InPods returns those of a workload's containers and image volumes.
func InPods(object *unstructured.Unstructured) (names []string) {
	for _, container := range podspec.Containers(object) {
		names = append(names, tree.As[string](container.Fields, "image"))
	}
	template, _ := podspec.Template(object)
	for _, volume := range tree.As[[]any](template, "spec", "volumes") {
		names = append(names, tree.As[string](volume, "image", "reference"))
	}
	// "auto" asks Istio's injector to fill in the image.
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "auto" })
}

// InSettings returns those that a controller is told to run: in a field "image" of a custom
// resource or of a ConfigMap's YAML, in a variable named for an image, and Istio's proxy.
func InSettings(object *unstructured.Unstructured) (names []string) {
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind.Group == "" && kind.Kind == "ConfigMap":
		for _, text := range tree.As[tree.Map](object.Object, "data") {
			var settings tree.Map
			if text := tree.As[string](text); strings.Contains(text, "image") && yaml.Unmarshal([]byte(text), &settings) == nil {
				names = append(append(names, inFields(settings)...), istioProxy(settings))
			}
		}
	case !gvk.IsBuiltIn(kind):
		names = inFields(object.Object)
	}
	for _, container := range podspec.Containers(object) {
		for _, variable := range tree.As[[]any](container.Fields, "env") {
			if strings.Contains(tree.As[string](variable, "name"), "IMAGE") {
				names = append(names, tree.As[string](variable, "value"))
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isPinned(name) })
}

func inFields(settings tree.Map) (names []string) {
	tree.Walk(settings, func(steps []string, value any) {
		if len(steps) > 0 && steps[len(steps)-1] == "image" {
			names = append(names, tree.As[string](value))
		}
	})
	return names
}

// istioProxy reads the values of istiod's injector, which puts the name together from parts.
func istioProxy(values tree.Map) string {
	global := tree.As[tree.Map](values, "global")
	image, hub := tree.As[string](global, "proxy", "image"), tree.As[string](global, "hub")
	if image == "" || hub == "" || global["tag"] == nil || strings.Contains(image, "/") {
		return ""
	}
	variant := cmp.Or(tree.As[string](global, "variant"), "default")
	return hub + "/" + image + ":" + strings.TrimSuffix(tree.Format(global["tag"])+"-"+variant, "-default")
}

// isPinned tells an image from other text by its path, and its tag or digest.
func isPinned(text string) bool {
	named, err := reference.ParseNormalizedNamed(text)
	return err == nil && !reference.IsNameOnly(named) && strings.Contains(text, "/")
}
