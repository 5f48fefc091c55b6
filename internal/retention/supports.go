package retention

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// IsCSIDriver knows a driver's pods by the sidecars that every driver uses.
func IsCSIDriver(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CSIDriver" || slices.ContainsFunc(podspec.Containers(object), func(c podspec.Container) bool {
		image := tree.As[string](c.Fields, "image")
		return strings.Contains(image, "csi-provisioner") || strings.Contains(image, "node-driver-registrar")
	})
}

// Supports returns what a workload cannot run without: its configuration, its
// account, and those of the objects that give the account its rights.
func Supports(workload *unstructured.Unstructured, objects []*unstructured.Unstructured) []gvk.Name {
	template, _ := podspec.Template(workload)
	if template == nil {
		return nil
	}
	account := gvk.Name{Kind: "ServiceAccount", Namespace: workload.GetNamespace(), Name: tree.As[string](template, "spec", "serviceAccountName")}
	supports := []gvk.Name{account}
	for _, input := range podspec.Inputs(workload) {
		supports = append(supports, gvk.Name{Kind: input.Kind, Namespace: account.Namespace, Name: input.Name})
	}
	for _, object := range objects {
		if !slices.ContainsFunc(tree.As[[]any](object.Object, "subjects"), func(subject any) bool {
			return tree.As[string](subject, "name") == account.Name && cmp.Or(tree.As[string](subject, "namespace"), object.GetNamespace()) == account.Namespace
		}) {
			continue
		}
		binding := gvk.NameOf(object.Object)
		role := gvk.Name{Group: binding.Group, Kind: tree.As[string](object.Object, "roleRef", "kind"), Name: tree.As[string](object.Object, "roleRef", "name")}
		if role.Kind == "Role" {
			role.Namespace = binding.Namespace
		}
		supports = append(supports, binding, role)
	}
	return supports
}
