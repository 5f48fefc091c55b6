package order

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// afterInjectors puts a mesh's control plane before the pods that ask it for a
// proxy. One that starts sooner runs without, until it is restarted.
func (o *Order) afterInjectors() {
	o.afterInjector(catalog.LinkerdControlPlane, func(metadata tree.Map) bool {
		return slices.Contains([]string{"enabled", "ingress"}, tree.As[string](metadata, "annotations", "linkerd.io/inject"))
	})
	o.afterInjector(catalog.Istiod, func(metadata tree.Map) bool {
		label := func(key string) string { return tree.As[string](metadata, "labels", key) }
		return label("istio-injection") == "enabled" || label("istio.io/rev") != "" || label("sidecar.istio.io/inject") == "true"
	})
}

func (o *Order) afterInjector(chart catalog.Chart, asks func(metadata tree.Map) bool) {
	isInjector := func(n Node) bool { return o.items[n].Release != nil && catalog.Identify(*o.items[n].Release) == chart }
	enrolled := map[string]bool{}
	o.each(func(_ Node, object *unstructured.Unstructured) {
		if object.GroupVersionKind().GroupKind() == gvk.Namespace && asks(tree.As[tree.Map](object.Object, "metadata")) {
			enrolled[object.GetName()] = true
		}
	})
	o.all(o.where(isInjector), o.where(func(n Node) bool {
		item := o.items[n]
		// A mesh's own charts carry the labels too, and have their own order.
		if item.Release != nil && catalog.Identify(*item.Release).IsIstio() || isInjector(n) {
			return false
		}
		return enrolled[item.Ref.Namespace] && item.RunsPods() || slices.ContainsFunc(item.Objects, func(object *unstructured.Unstructured) bool {
			template, _ := podspec.Template(object)
			return asks(tree.As[tree.Map](template, "metadata"))
		})
	}), "it gives the pods their proxies")
}
