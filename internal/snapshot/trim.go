package snapshot

import (
	"encoding/base64"
	"encoding/pem"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// mostText bounds a ConfigMap's value. What is longer is a dashboard or a bundle of roots.
const mostText = 64 << 10

// isReplica reports whether a workload's owner has its template, so that it would only repeat
// the owner's findings. What an operator runs is kept, as nothing else shows those pods.
func isReplica(object *unstructured.Unstructured) bool {
	kind, controller := object.GroupVersionKind().GroupKind(), metav1.GetControllerOfNoCopy(object)
	if controller == nil || !slices.Contains(podspec.Kinds, kind) {
		return false
	}
	replicas, _ := tree.Get(object.Object, "spec", "replicas")
	return kind.Kind == "ReplicaSet" && replicas == int64(0) ||
		slices.Contains(podspec.Kinds, schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind())
}

// trimmed takes out of an object what is bulky or secret.
func trimmed(content *unstructured.Unstructured) item {
	it := item{object: corbel.Object{Unstructured: content}}
	ref, metadata := it.object.Ref(), tree.As[tree.Map](content.Object, "metadata")
	hide := func(why string, paths ...string) { it.unknown = append(it.unknown, unknownAt(ref, why, paths...)...) }
	delete(metadata, "managedFields")
	maps.DeleteFunc(tree.As[tree.Map](metadata, "annotations"), func(key string, _ any) bool {
		return isCopy(key) || ref.GroupKind() == gvk.Secret && !isHarmless(key)
	})
	switch ref.GroupKind() {
	case gvk.CRD:
		dropDescriptions(content.Object["spec"])
		return it
	case gvk.Secret:
		data := tree.As[tree.Map](content.Object, "data")
		for key, value := range data {
			if data[key] = publicPart(ref.Name, tree.As[string](value)); data[key] == "" {
				hide("a snapshot holds no Secret's values", tree.Join("data", key))
			}
		}
		return it
	case gvk.ConfigMap:
		for _, field := range []string{"data", "binaryData"} {
			data := tree.As[tree.Map](content.Object, field)
			for key, value := range data {
				if field == "binaryData" || len(tree.As[string](value)) > mostText {
					data[key] = ""
					hide("it is too large for a snapshot, or not text", tree.Join(field, key))
				}
			}
		}
	case gvk.Node:
		delete(tree.As[tree.Map](content.Object, "status"), "images")
	case schema.GroupKind{Kind: "Endpoints"}: // Its mirror is an EndpointSlice.
		delete(content.Object, "subsets")
	}
	hide(masked, redact.Scrub(content.Object, ref.GroupKind() != gvk.ConfigMap && !carriesValues(ref.GroupKind()))...)
	return it
}

const masked = "a snapshot holds no credentials"

func unknownAt(of corbel.Ref, why string, paths ...string) (unknown []corbel.Unknown) {
	for _, path := range paths {
		unknown = append(unknown, corbel.Unknown{FieldRef: corbel.FieldRef{Of: of, Path: corbel.Path(path)}, Why: why})
	}
	return unknown
}

// isCopy spots the annotations in which tools keep the whole object again.
func isCopy(key string) bool {
	return strings.Contains(key, "last-applied") || key == "kapp.k14s.io/original" || key == "objectset.rio.cattle.io/applied"
}

// isHarmless spots the annotations that a Secret keeps. Some controllers put tokens in others.
func isHarmless(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return slices.Contains([]string{format.Group, "cert-manager.io", "meta.helm.sh", "networking.istio.io"}, domain)
}

// publicPart returns the certificates in a value of a mesh's authority, and nothing of any other.
func publicPart(secret, encoded string) string {
	if !slices.Contains([]string{immutable.CASecret, immutable.LinkerdIssuer, "cilium-ca"}, secret) {
		return ""
	}
	text, _ := base64.StdEncoding.DecodeString(encoded) // The server encoded it.
	var public []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			public = append(public, pem.EncodeToMemory(block)...)
		}
	}
	return base64.StdEncoding.EncodeToString(public)
}

// dropDescriptions halves a schema. A property that is called description is a map, and stays.
func dropDescriptions(node any) {
	switch node := node.(type) {
	case tree.Map:
		if _, isText := node["description"].(string); isText {
			delete(node, "description")
		}
		for _, child := range node {
			dropDescriptions(child)
		}
	case []any:
		for _, child := range node {
			dropDescriptions(child)
		}
	}
}
