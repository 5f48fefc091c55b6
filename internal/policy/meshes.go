package policy

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/need"
)

// Meshes are what the other blocks say of the cluster's meshes.
type Meshes struct {
	installed []corbel.Declared[need.Mesh]
	enrolled  map[string]need.Proxy
	waypoints []need.Waypoint
}

// MeshesIn reads the other blocks' offers.
func MeshesIn(s *corbel.Scope) Meshes {
	m := Meshes{installed: corbel.Offers[need.Mesh](s), enrolled: map[string]need.Proxy{}}
	for _, offer := range corbel.Offers[need.Enrolment](s) {
		m.enrolled[offer.Need.Namespace] = offer.Need.Proxy
	}
	for _, offer := range corbel.Offers[need.Waypoint](s) {
		m.waypoints = append(m.waypoints, offer.Need)
	}
	return m
}

func (m Meshes) offer(product need.MeshProduct) corbel.Declared[need.Mesh] {
	for _, offer := range m.installed {
		if offer.Need.Product == product {
			return offer
		}
	}
	return corbel.Declared[need.Mesh]{}
}

// Of returns a mesh, or zero if it is not there.
func (m Meshes) Of(product need.MeshProduct) need.Mesh { return m.offer(product).Need }

// RunIn reports whether a control plane is in a namespace.
func (m Meshes) RunIn(namespace string) bool {
	return slices.ContainsFunc(m.installed, func(offer corbel.Declared[need.Mesh]) bool { return offer.Need.Namespace == namespace })
}

// Proxy returns how a namespace is enrolled.
func (m Meshes) Proxy(namespace string) need.Proxy {
	if proxy := m.enrolled[namespace]; proxy != "" {
		return proxy
	}
	return need.NoProxy
}

// Waypoints returns one for each namespace that has one.
func (m Meshes) Waypoints() []need.Waypoint { return m.waypoints }

// Waypoint returns the one of a namespace's Services.
func (m Meshes) Waypoint(namespace string) (need.Waypoint, bool) {
	if i := slices.IndexFunc(m.waypoints, func(w need.Waypoint) bool { return w.For == namespace }); i >= 0 {
		return m.waypoints[i], true
	}
	return need.Waypoint{}, false
}

// A ControlPlane is what a proxy in a pod must reach before it is ready.
type ControlPlane struct {
	Namespace string
	Pods      corbel.Selector
	Ports     []int32
	Cause     corbel.Cause
}

func (c ControlPlane) String() string { return fmt.Sprintf("TCP %v in %s", c.Ports, c.Namespace) }

// ControlPlane returns that of a kind of proxy. An ambient pod needs none, as its proxy is the node's.
func (m Meshes) ControlPlane(proxy need.Proxy) (ControlPlane, bool) {
	var plane ControlPlane
	var offer corbel.Declared[need.Mesh]
	switch proxy {
	case need.IstioSidecar:
		offer = m.offer(need.Istio)
		plane = ControlPlane{Namespace: meshkeys.IstioNamespace, Pods: corbel.Label("app", "istiod"), Ports: []int32{meshkeys.XDS}}
	case need.LinkerdProxy:
		offer = m.offer(need.Linkerd)
		plane = ControlPlane{Namespace: "linkerd", Ports: meshkeys.LinkerdControl, Pods: corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{
			{Key: meshkeys.LinkerdComponent, Operator: metav1.LabelSelectorOpIn, Values: []string{"destination", "identity"}},
		}}}
	default:
		return plane, false
	}
	if offer.Need.Namespace != "" {
		plane.Namespace = offer.Need.Namespace
	}
	plane.Cause = offer.Because("a proxy gets its certificate and its configuration there")
	return plane, true
}

// ControlPlanes returns those of the proxies that some pods are sure to include. A
// namespace's other labels are not known here.
func (m Meshes) ControlPlanes(pods Pods) (planes []ControlPlane) {
	everywhere := !pods.Namespaces.IsZero() && pods.Namespaces.LabelSelector().Size() == 0
	for _, proxy := range []need.Proxy{need.IstioSidecar, need.LinkerdProxy} {
		if m.enrolled[pods.Namespace] == proxy || everywhere && slices.Contains(slices.Collect(maps.Values(m.enrolled)), proxy) {
			plane, _ := m.ControlPlane(proxy)
			planes = append(planes, plane)
		}
	}
	return planes
}

// TCPPorts returns numbers as the ports of a builder.
func TCPPorts[P port](numbers []int32) (ports []P) {
	for _, number := range numbers {
		ports = append(ports, P{Protocol: corev1.ProtocolTCP, Number: number})
	}
	return ports
}

// NetworkPeer returns some pods of a namespace, as a NetworkPolicy names them.
func NetworkPeer(namespace string, pods corbel.Selector) []networkingv1.NetworkPolicyPeer {
	return []networkingv1.NetworkPolicyPeer{{NamespaceSelector: corbel.Label(corev1.LabelMetadataName, namespace).LabelSelector(), PodSelector: pods.LabelSelector()}}
}

// NetworkPorts returns ports as a NetworkPolicy names them.
func NetworkPorts(protocol corev1.Protocol, numbers ...int32) (ports []networkingv1.NetworkPolicyPort) {
	for _, number := range numbers {
		ports = append(ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))})
	}
	return ports
}
