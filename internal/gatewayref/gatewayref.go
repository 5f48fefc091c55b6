// Package gatewayref lists what Gateway API's objects refer to. The checker
// judges the references, and deploy orders by them.
package gatewayref

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// ListenerKinds have listeners.
var ListenerKinds = []schema.GroupKind{gvk.Gateway, gvk.ListenerSet}

// RouteKinds attach to listeners.
var RouteKinds = []schema.GroupKind{
	gvk.HTTPRoute,
	{Group: gvk.GatewayGroup, Kind: "GRPCRoute"},
	{Group: gvk.GatewayGroup, Kind: "TLSRoute"},
	{Group: gvk.GatewayGroup, Kind: "TCPRoute"},
	{Group: gvk.GatewayGroup, Kind: "UDPRoute"},
}

// A Reference is a field that names another object, with the defaults filled in.
type Reference struct {
	Path corbel.Path
	To   corbel.Ref
}

// Resolve fills in the defaults of one reference.
func Resolve(ref any, kind schema.GroupKind, namespace string) corbel.Ref {
	if group, set := tree.Get(ref, "group"); set && group != nil {
		kind.Group = Group(tree.As[string](group))
	}
	return corbel.Ref{
		Group:     kind.Group,
		Kind:      cmp.Or(tree.As[string](ref, "kind"), kind.Kind),
		Namespace: cmp.Or(tree.As[string](ref, "namespace"), namespace),
		Name:      tree.As[string](ref, "name"),
	}
}

// Group reads the name of an API group. "core" is often written for the empty one.
func Group[T ~string](written T) string {
	if written == "core" {
		return ""
	}
	return string(written)
}

// At resolves the reference at one field of an object.
func At(from corbel.Object, kind schema.GroupKind, field corbel.Path) corbel.Ref {
	return Resolve(tree.As[tree.Map](from.Object, tree.Split(field)...), kind, from.GetNamespace())
}

func each(from corbel.Object, kind schema.GroupKind, list string) []Reference {
	var found []Reference
	for i, ref := range tree.As[[]any](from.Object, tree.Split(list)...) {
		found = append(found, Reference{corbel.Path(fmt.Sprintf("%s[%d]", list, i)), Resolve(ref, kind, from.GetNamespace())})
	}
	return found
}

// Certificates returns the certificates of the listeners that terminate TLS.
func Certificates(from corbel.Object) []Reference {
	var found []Reference
	for i, listener := range tree.As[[]any](from.Object, "spec", "listeners") {
		if tree.As[string](listener, "tls", "mode") != "Passthrough" {
			found = append(found, each(from, gvk.Secret, fmt.Sprintf("spec.listeners[%d].tls.certificateRefs", i))...)
		}
	}
	return found
}

// Parents returns what a route attaches to.
func Parents(route corbel.Object) []Reference { return each(route, gvk.Gateway, "spec.parentRefs") }

// Backends returns where a route sends requests, those of its filters included.
func Backends(route corbel.Object) []Reference {
	var found []Reference
	for i := range tree.As[[]any](route.Object, "spec", "rules") {
		rule := fmt.Sprintf("spec.rules[%d]", i)
		for _, backend := range each(route, gvk.Service, rule+".backendRefs") {
			found = append(append(found, backend), ofFilters(route, string(backend.Path))...)
		}
		found = append(found, ofFilters(route, rule)...)
	}
	return found
}

// ofFilters reads the filters of a rule, or of one of its backends.
func ofFilters(route corbel.Object, parent string) []Reference {
	var found []Reference
	for i, filter := range tree.As[[]any](route.Object, tree.Split(parent+".filters")...) {
		for _, kind := range []string{"requestMirror", "externalAuth"} {
			if backend := tree.As[tree.Map](filter, kind, "backendRef"); backend != nil {
				path := fmt.Sprintf("%s.filters[%d].%s.backendRef", parent, i, kind)
				found = append(found, Reference{corbel.Path(path), Resolve(backend, gvk.Service, route.GetNamespace())})
			}
		}
	}
	return found
}
