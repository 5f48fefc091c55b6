package mesh

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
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
	switch class {
	case "istio":
		name += "-istio"
	case meshkeys.WaypointClass, meshkeys.EastWestClass:
	default:
		return nil
	}
	name = cmp.Or(g.Value.Annotations["gateway.istio.io/name-override"], name)
	own := labels.Set(g.Value.Labels)
	if infrastructure := g.Value.Spec.Infrastructure; infrastructure != nil && len(infrastructure.Labels) > 0 {
		own = labels.Set{}
		for key, value := range infrastructure.Labels {
			own[string(key)] = string(value)
		}
	}
	container := corev1.Container{Name: "istio-proxy"}
	for _, listener := range g.Value.Spec.Listeners {
		container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: listener.Port})
	}
	return &workload.Workload{Object: g.Object, Namespace: workload.NamespaceOf(in, g.Value.Namespace), Pod: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(own, labels.Set{
			meshkeys.GatewayName: g.Value.Name, "gateway.networking.k8s.io/gateway-class-name": class, "service.istio.io/canonical-name": name,
		})},
		Spec: corev1.PodSpec{ServiceAccountName: cmp.Or(g.Value.Annotations["gateway.istio.io/service-account"], name), Containers: []corev1.Container{container}},
	}}
}
