package order

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/podspec"
)

// afterSources puts an item after those that its deferred values are read from.
func (o *Order) afterSources(b *corbel.Bundle) error {
	for _, value := range b.Deferred {
		readers := o.byRef[value.Into.Of]
		o.waiting = append(o.waiting, readers...)
		if value.Cluster != "" && value.Cluster != b.Facts.Name {
			continue
		}
		for _, source := range slices.Concat(o.byRef[value.From.Of], o.where(func(n Node) bool { return o.items[n].holds(value.From.Of) })) {
			for _, reader := range readers {
				if source == reader {
					return fmt.Errorf("%s reads %s, which it brings itself; take the value from something that can come first", value.Into.Of, value.From)
				}
				if cycle := o.add(source, reader, "a value is read from it"); cycle != nil {
					return fmt.Errorf("%s reads %s, but the order is also %s; set one of these values", value.Into.Of, value.From, o.describe(cycle))
				}
			}
		}
	}
	return nil
}

// namespaceOf allows for a chart that leaves the namespace to Helm.
func (i Item) namespaceOf(object *unstructured.Unstructured) string {
	return cmp.Or(object.GetNamespace(), i.Ref.Namespace, metav1.NamespaceDefault)
}

func (i Item) holds(ref corbel.Ref) bool {
	return slices.ContainsFunc(i.Objects, func(object *unstructured.Unstructured) bool {
		return object.GetName() == ref.Name && object.GroupVersionKind().GroupKind() == ref.GroupKind() &&
			(ref.Namespace == object.GetNamespace() || ref.Namespace == i.namespaceOf(object))
	})
}

// Uses reports whether the item's pods name a Secret, ConfigMap, claim or account.
func (i Item) Uses(ref corbel.Ref) bool {
	return slices.ContainsFunc(i.Objects, func(object *unstructured.Unstructured) bool {
		template, _ := podspec.Template(object)
		account, _, _ := unstructured.NestedString(template, "spec", "serviceAccountName")
		inputs := append(podspec.Inputs(object), podspec.Input{Kind: "ServiceAccount", Name: account})
		return i.namespaceOf(object) == cmp.Or(ref.Namespace, metav1.NamespaceDefault) &&
			slices.ContainsFunc(inputs, func(input podspec.Input) bool { return input.Kind == ref.Kind && input.Name == ref.Name })
	})
}
