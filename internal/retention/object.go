package retention

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Of says why one object is retained, by its kind or by what it holds, or returns "".
func Of(object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind().GroupKind()
	switch {
	case tree.As[string](object.Object, "metadata", "annotations", "helm.sh/resource-policy") == "keep":
		return "it is annotated helm.sh/resource-policy: keep"
	case kind == gvk.Service && tree.As[string](object.Object, "spec", "type") == "LoadBalancer":
		return Reason(gvk.Gateway)
	case kind == gvk.Secret && (object.GetName() == immutable.CASecret || object.GetName() == immutable.LinkerdIssuer):
		return "it is a certificate authority"
	}
	return Reason(kind)
}

// HoldsData reports whether deleting an object can delete stored data. A StatefulSet can be set to take its claims with it.
func HoldsData(object *unstructured.Unstructured) bool {
	return Reason(object.GroupVersionKind().GroupKind()) == losesData ||
		tree.As[string](object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}
