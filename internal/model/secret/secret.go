// Package secret says whether something in an input will make a Secret that it lacks.
package secret

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var certificate = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}

// Maker returns an object, or the cert-manager Certificate that will make it.
func Maker(in *rule.Input, ref corbel.Ref) (corbel.Object, bool) {
	if object, found := in.Object(ref); found || ref.GroupKind() != gvk.Secret {
		return object, found
	}
	for _, c := range in.Objects(certificate) {
		if c.GetNamespace() == ref.Namespace && tree.As[string](c.Object, "spec", "secretName") == ref.Name {
			return c, true
		}
	}
	return corbel.Object{}, false
}

// MayBeMade reports whether a chart or an operator in the input could put
// a Secret in a namespace.
func MayBeMade(in *rule.Input, namespace string) bool {
	type namespaces map[string]bool
	found := rule.Shared(in, func(in *rule.Input) namespaces {
		found := namespaces{}
		for _, release := range in.Releases() {
			found[release.Namespace] = found[release.Namespace] || catalog.Identify(release) == ""
			// These copy Secrets between namespaces.
			found[""] = found[""] || slices.Contains([]string{"reflector", "kubernetes-replicator"}, release.Chart)
		}
		for _, object := range in.All() {
			// ExternalSecret, SealedSecret, VaultStaticSecret and their like.
			if ref := object.Ref(); ref.Group != "" && strings.Contains(ref.Kind, "Secret") {
				found[ref.Namespace] = true
			}
		}
		return found
	})
	return (found[namespace] || found[""]) && !cluster.Observed(in)
}
