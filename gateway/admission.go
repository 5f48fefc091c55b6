package gateway

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Admission says whose routes may attach to a listener, or whose sets to a Gateway: [SameNamespace],
// [Namespaces], [NamespaceSelector] or [AllNamespaces].
type Admission interface {
	namespaces(*valid.Errors, *field.Path) *gatewayv1.RouteNamespaces
	// refuses reports whether routes in a namespace are sure to be kept out.
	refuses(namespace, gatewayNamespace string) bool
}

// SameNamespace admits only the Gateway's own namespace.
type SameNamespace struct{}

// Namespaces admits only those named.
type Namespaces []string

// NamespaceSelector admits the namespaces that a selector chooses: NamespaceSelector(corbel.Label("team", "shop")).
type NamespaceSelector corbel.Selector

// AllNamespaces admits every namespace.
type AllNamespaces struct{}

func (SameNamespace) refuses(namespace, own string) bool { return namespace != own }
func (n Namespaces) refuses(namespace, _ string) bool    { return !slices.Contains(n, namespace) }
func (NamespaceSelector) refuses(_, _ string) bool       { return false }
func (AllNamespaces) refuses(_, _ string) bool           { return false }

func (SameNamespace) namespaces(*valid.Errors, *field.Path) *gatewayv1.RouteNamespaces {
	return &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromSame)}
}

func (AllNamespaces) namespaces(*valid.Errors, *field.Path) *gatewayv1.RouteNamespaces {
	return &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}
}

func (n Namespaces) namespaces(errs *valid.Errors, at *field.Path) *gatewayv1.RouteNamespaces {
	if len(n) == 0 {
		errs.Required(at, "name at least one namespace")
	}
	for i, name := range n {
		errs.Label(at.Index(i), name)
	}
	return n.selector()
}

func (n Namespaces) selector() *gatewayv1.RouteNamespaces {
	return &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromSelector), Selector: &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: slices.Compact(slices.Sorted(slices.Values(n))),
		}},
	}}
}

func (n NamespaceSelector) namespaces(errs *valid.Errors, at *field.Path) *gatewayv1.RouteNamespaces {
	selector := corbel.Selector(n).LabelSelector()
	errs.RequiredSelector(at, selector)
	return &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromSelector), Selector: selector}
}
