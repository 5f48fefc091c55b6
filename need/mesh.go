package need

import (
	"cmp"

	"github.com/corbel-sdk/corbel"
)

// A MeshProduct is a service mesh.
type MeshProduct string

// The meshes.
const (
	Istio   MeshProduct = "Istio"
	Linkerd MeshProduct = "Linkerd"
	Cilium  MeshProduct = "Cilium"
)

// Mesh is a service mesh's control plane.
type Mesh struct {
	// Product is which mesh. A demand with none takes any.
	Product MeshProduct
	// Namespace is where the control plane runs, and TrustDomain is in every
	// identity that it gives out. Only an offer has them.
	Namespace, TrustDomain string
	// ClosedEgress says that its proxies refuse a host that it has not been told of.
	ClosedEgress bool
}

// Need describes it.
func (n Mesh) Need() string { return string(cmp.Or(n.Product, "a mesh")) + "'s control plane" }

// MetBy accepts the named product, or any if none is named.
func (n Mesh) MetBy(offer corbel.Need) bool {
	have, ok := offer.(Mesh)
	return ok && (n.Product == "" || n.Product == have.Product)
}

// A Proxy is how a mesh takes a pod's traffic.
type Proxy string

// The proxies.
const (
	IstioSidecar Proxy = "Istio's sidecar"
	IstioAmbient Proxy = "Istio's ambient mode"
	LinkerdProxy Proxy = "Linkerd's proxy"
	NoProxy      Proxy = "no mesh"
)

// Enrolment is a namespace's pods being in a mesh.
type Enrolment struct {
	Namespace string
	// Proxy is how. A demand with none takes any.
	Proxy Proxy
}

// Need describes it.
func (n Enrolment) Need() string {
	return "namespace " + n.Namespace + " enrolled in " + string(cmp.Or(n.Proxy, "a mesh"))
}

// MetBy accepts the same namespace, with the named proxy if there is one.
func (n Enrolment) MetBy(offer corbel.Need) bool {
	have, ok := offer.(Enrolment)
	return ok && n.Namespace == have.Namespace && (n.Proxy == "" || n.Proxy == have.Proxy)
}

// Waypoint is a proxy of Istio's ambient mesh that takes the calls to every Service of a namespace.
type Waypoint struct {
	// For is the Services' namespace.
	For string
	// Namespace and Name are the waypoint's. Only an offer has them.
	Namespace, Name string
	// Ingress says that it takes the requests of Istio's Gateways too.
	Ingress bool
}

// Need describes it.
func (n Waypoint) Need() string { return "a waypoint for namespace " + n.For }

// MetBy accepts any waypoint for the same namespace.
func (n Waypoint) MetBy(offer corbel.Need) bool {
	have, ok := offer.(Waypoint)
	return ok && n.For == have.For
}

// CiliumPolicy is a CNI that enforces CiliumNetworkPolicy.
type CiliumPolicy struct {
	// Requests includes the rules on HTTP and DNS, which go through a proxy.
	Requests bool
}

// Need describes it.
func (n CiliumPolicy) Need() string {
	if n.Requests {
		return "Cilium's policy on requests to be enforced"
	}
	return "Cilium's policy to be enforced"
}

// MetBy accepts an offer that is wide enough.
func (n CiliumPolicy) MetBy(offer corbel.Need) bool { return offer == n || !n.Requests }

// NodeNetfilter is the node's iptables seeing the traffic between it and its pods.
// An ambient mesh tells the kubelet's probes from other callers there.
type NodeNetfilter struct{}

// Need describes it.
func (NodeNetfilter) Need() string { return "the node's iptables to see its traffic to pods" }
