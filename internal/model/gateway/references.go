package gateway

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

type grantsByNamespace map[string][]gatewayv1.ReferenceGrantSpec

// Permitted reports whether a reference stays in its namespace or has a grant.
// An object with no namespace gets one later, so it has the benefit of the doubt.
func Permitted(in *rule.Input, from, to corbel.Ref) bool {
	if from.Namespace == to.Namespace || from.Namespace == "" {
		return true
	}
	grants := rule.Shared(in, func(in *rule.Input) grantsByNamespace {
		grants := grantsByNamespace{}
		for _, grant := range rule.Decoded[gatewayv1.ReferenceGrant](in, gvk.ReferenceGrant) {
			grants[grant.Value.Namespace] = append(grants[grant.Value.Namespace], grant.Value.Spec)
		}
		return grants
	})
	return slices.ContainsFunc(slices.Concat(grants[to.Namespace], grants[""]), func(grant gatewayv1.ReferenceGrantSpec) bool {
		return slices.Contains(grant.From, gatewayv1.ReferenceGrantFrom{
			Group: gatewayv1.Group(from.Group), Kind: gatewayv1.Kind(from.Kind), Namespace: gatewayv1.Namespace(from.Namespace),
		}) && slices.ContainsFunc(grant.To, func(t gatewayv1.ReferenceGrantTo) bool {
			return gatewayref.Group(t.Group) == to.Group && string(t.Kind) == to.Kind && (t.Name == nil || string(*t.Name) == to.Name)
		})
	})
}

// Describes reports whether the input covers a namespace, so that a grant
// there would be in it: it defines the Namespace, or has an object in it.
func Describes(in *rule.Input, namespace string) bool {
	type namespaces map[string]bool
	return in.Complete() || rule.Shared(in, func(in *rule.Input) namespaces {
		found := namespaces{}
		for _, object := range in.All() {
			if ref := object.Ref(); ref.GroupKind() == gvk.Namespace {
				found[ref.Name] = true
			} else {
				found[ref.Namespace] = true
			}
		}
		return found
	})[namespace]
}

// Refused reports whether a reference is known to lack the grant that it needs.
func Refused(in *rule.Input, from, to corbel.Ref) bool {
	return !Permitted(in, from, to) && Describes(in, to.Namespace)
}
