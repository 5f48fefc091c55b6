package cni

import (
	"net/netip"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
)

// A Peer is the other end of a connection. The peers here serve every kind of
// policy. A CNI's package adds those that only its own policy can name, and any
// other policy refuses them.
type Peer interface {
	// Peer says what kind of peer it is, in words that follow "cannot name".
	Peer() string
}

// Pods are pods, chosen by their labels and their namespace's.
type Pods struct {
	// Selector chooses among the pods. It is required.
	Selector corbel.Selector
	// Namespace is the pods' namespace. With Namespaces also unset, it is the
	// policy's own; a cluster-wide policy must set one of the two.
	Namespace string
	// Namespaces chooses namespaces by their labels, in place of Namespace.
	Namespaces corbel.Selector
}

// Labelled returns the pods that have a label, in the policy's own namespace.
func Labelled(key, value string) Pods { return Pods{Selector: corbel.Label(key, value)} }

// Namespace returns every pod of a namespace.
func Namespace(name string) Pods { return Pods{Selector: corbel.All()}.In(name) }

// Namespaces returns every pod of the namespaces that a selector chooses.
func Namespaces(selector corbel.Selector) Pods {
	if selector.IsZero() {
		return Pods{} // It would mean the policy's own namespace.
	}
	return Pods{Selector: corbel.All(), Namespaces: selector}
}

// In returns the pods with the same labels in another namespace.
func (p Pods) In(namespace string) Pods {
	if namespace == "" {
		return Pods{} // It would mean the policy's own namespace.
	}
	return Pods{Selector: p.Selector, Namespace: namespace}
}

// ClusterDNS returns the pods of CoreDNS or kube-dns, where most distributions put them.
func ClusterDNS() Pods { return Labelled("k8s-app", "kube-dns").In("kube-system") }

// GatewayPods returns the proxies of a Gateway, by the label gateway.networking.k8s.io/gateway-name,
// where they run in its namespace as Istio's do. Cilium's are cilium.GatewayProxy.
func GatewayPods(namespace, name string) Pods {
	return Labelled(meshkeys.GatewayName, name).In(namespace)
}

// Peer describes it.
func (Pods) Peer() string { return "pods" }

// CIDR is a range of addresses outside the cluster. Whether it also matches
// pods and nodes depends on the CNI: with Cilium it does not.
type CIDR struct {
	// Range is required.
	Range netip.Prefix
	// Except are parts of Range to leave out.
	Except []netip.Prefix
}

// Peer describes it.
func (CIDR) Peer() string { return "an address range" }

// Nodes are the cluster's nodes, and the pods on their network. A
// [NetworkPolicy] cannot name them.
type Nodes struct {
	// Selector chooses among the nodes. It is required.
	Selector corbel.Selector
}

// Peer describes it.
func (Nodes) Peer() string { return "nodes" }

// Anywhere is every peer, inside the cluster and outside.
type Anywhere struct{}

// Peer describes it.
func (Anywhere) Peer() string { return "every peer" }
