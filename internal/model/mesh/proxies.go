package mesh

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

// Workloads are the input's own, and the proxies that istiod runs for its Gateways and waypoints.
type Workloads struct {
	All []*workload.Workload
	// ByName has a proxy under its Deployment's name.
	ByName      map[corbel.Workload]*workload.Workload
	ByNamespace map[string][]*workload.Workload
	ByGateway   map[corbel.Ref]*workload.Workload
}

// WorkloadsOf returns them.
func WorkloadsOf(in *rule.Input) *Workloads {
	return rule.Shared(in, func(in *rule.Input) *Workloads {
		all := &Workloads{
			ByName: map[corbel.Workload]*workload.Workload{}, ByNamespace: map[string][]*workload.Workload{}, ByGateway: map[corbel.Ref]*workload.Workload{},
		}
		add := func(w *workload.Workload) {
			all.All, all.ByNamespace[w.Namespace.Name] = append(all.All, w), append(all.ByNamespace[w.Namespace.Name], w)
			all.ByName[NameOf(w)] = cmp.Or(all.ByName[NameOf(w)], w)
		}
		for _, w := range workload.All(in) {
			add(w)
		}
		for _, g := range rule.Decoded[gatewayv1.Gateway](in, gvk.Gateway) {
			if w := proxyOf(in, g); w != nil {
				add(w)
				all.ByGateway[g.Object.Ref()] = w
			}
		}
		return all
	})
}

// NameOf returns what a flow calls a workload.
func NameOf(w *workload.Workload) corbel.Workload {
	if w.Object.Ref().GroupKind() == gvk.Gateway {
		return corbel.Workload{Namespace: w.Namespace.Name, Name: w.Pod.Name}
	}
	return corbel.Workload{Namespace: w.Namespace.Name, Name: w.Object.GetName()}
}

func proxyOf(in *rule.Input, g rule.Typed[gatewayv1.Gateway]) *workload.Workload {
	name, class := g.Value.Name, string(g.Value.Spec.GatewayClassName)
	controller, managed := map[string]string{"istio": "gateway", meshkeys.WaypointClass: "mesh", meshkeys.EastWestClass: "eastwest"}[class]
	if !managed {
		return nil
	}
	if class == "istio" {
		name += "-istio"
	}
	name = cmp.Or(g.Value.Annotations["gateway.istio.io/name-override"], name)
	own := labels.Set(g.Value.Labels)
	if infrastructure := g.Value.Spec.Infrastructure; infrastructure != nil && len(infrastructure.Labels) > 0 {
		own = labels.Set{}
		for key, value := range infrastructure.Labels {
			own[string(key)] = string(value)
		}
	}
	own = labels.Merge(labels.Set{meshkeys.Inject: "false", meshkeys.DataplaneMode: "none", canonicalName: name, canonicalRevision: "latest"}, own)
	container := corev1.Container{Name: "istio-proxy"}
	for _, listener := range g.Value.Spec.Listeners {
		container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: listener.Port})
	}
	return &workload.Workload{Object: g.Object, Namespace: workload.NamespaceOf(in, g.Value.Namespace), Pod: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(own, labels.Set{
			meshkeys.GatewayName: g.Value.Name, "gateway.networking.k8s.io/gateway-class-name": class,
			"gateway.istio.io/managed": "istio.io-" + controller + "-controller",
		})},
		Spec: corev1.PodSpec{ServiceAccountName: cmp.Or(g.Value.Annotations["gateway.istio.io/service-account"], name), Containers: []corev1.Container{container}},
	}}
}

// HasGatewayChart reports whether Istio's gateway chart puts pods in a namespace, which are no workload of the input.
func HasGatewayChart(in *rule.Input, namespace string) bool {
	return slices.ContainsFunc(Istio(in, catalog.IstioGateway), func(r Release) bool { return r.Namespace == namespace })
}

// OnlyGateways reports whether a namespace has Istio's gateways and no other pods. Its
// label then says nothing of sidecars or ztunnel, as a gateway has neither.
func OnlyGateways(in *rule.Input, namespace string) bool {
	workloads := WorkloadsOf(in).ByNamespace[namespace]
	return (len(workloads) > 0 || HasGatewayChart(in, namespace)) && !HasOtherChart(in, namespace) &&
		!slices.ContainsFunc(workloads, func(w *workload.Workload) bool { return InIstio(in, w).Proxy != Gateway })
}

// HasOtherChart reports whether a chart that is not Istio's is installed in a namespace.
func HasOtherChart(in *rule.Input, namespace string) bool {
	type namespaces map[string]bool
	return rule.Shared(in, func(in *rule.Input) namespaces {
		found := namespaces{}
		for _, release := range in.Releases() {
			found[release.Namespace] = found[release.Namespace] || !catalog.Identify(release).IsIstio()
		}
		return found
	})[namespace]
}
