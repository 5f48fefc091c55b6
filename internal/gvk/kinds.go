package gvk

import "k8s.io/apimachinery/pkg/runtime/schema"

// GatewayGroup is Gateway API's group.
const GatewayGroup = "gateway.networking.k8s.io"

// The kinds that more than one package looks for.
var (
	Namespace  = schema.GroupKind{Kind: "Namespace"}
	ConfigMap  = schema.GroupKind{Kind: "ConfigMap"}
	Node       = schema.GroupKind{Kind: "Node"}
	Secret     = schema.GroupKind{Kind: "Secret"}
	Service    = schema.GroupKind{Kind: "Service"}
	DaemonSet  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	CRD        = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

	GatewayClass   = schema.GroupKind{Group: GatewayGroup, Kind: "GatewayClass"}
	Gateway        = schema.GroupKind{Group: GatewayGroup, Kind: "Gateway"}
	ListenerSet    = schema.GroupKind{Group: GatewayGroup, Kind: "ListenerSet"}
	HTTPRoute      = schema.GroupKind{Group: GatewayGroup, Kind: "HTTPRoute"}
	ReferenceGrant = schema.GroupKind{Group: GatewayGroup, Kind: "ReferenceGrant"}

	KindCluster     = schema.GroupKind{Group: "kind.x-k8s.io", Kind: "Cluster"}
	KubeadmCluster  = schema.GroupKind{Group: "kubeadm.k8s.io", Kind: "ClusterConfiguration"}
	KubeletConfig   = schema.GroupKind{Group: "kubelet.config.k8s.io", Kind: "KubeletConfiguration"}
	KubeProxyConfig = schema.GroupKind{Group: "kubeproxy.config.k8s.io", Kind: "KubeProxyConfiguration"}
	NodeConfig      = schema.GroupKind{Group: "node.eks.aws", Kind: "NodeConfig"}
)

// IsConfigFile reports whether a kind is read from disk by a program, and
// never served by an API server.
func IsConfigFile(kind schema.GroupKind) bool {
	switch kind.Group {
	case KindCluster.Group, KubeadmCluster.Group, KubeletConfig.Group, KubeProxyConfig.Group, NodeConfig.Group:
		return true
	}
	return false
}
