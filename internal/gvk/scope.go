package gvk

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsBuiltIn reports whether every cluster is taken to serve a kind.
func IsBuiltIn(kind schema.GroupKind) bool {
	return !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io") && !slices.Contains(addOnGroups, kind.Group)
}

var addOnGroups = []string{
	GatewayGroup, "snapshot.storage.k8s.io", "groupsnapshot.storage.k8s.io", "policy.networking.k8s.io", "autoscaling.k8s.io",
}

// clusterScoped has the exceptions in the groups whose kinds are mostly in a namespace.
var clusterScoped = map[string][]string{
	"":                          {"Namespace", "Node", "PersistentVolume", "ComponentStatus"},
	"apps":                      nil,
	"autoscaling":               nil,
	"batch":                     nil,
	"discovery.k8s.io":          nil,
	"policy":                    {"PodSecurityPolicy"},
	"networking.k8s.io":         {"IngressClass", "IPAddress", "ServiceCIDR"},
	"rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding"},
	"networking.istio.io":       nil,
	"security.istio.io":         nil,
	GatewayGroup:                {"GatewayClass"},
}

// IsNamespaced reports whether a kind is known to be in a namespace.
func IsNamespaced(kind schema.GroupKind) bool {
	exceptions, known := clusterScoped[kind.Group]
	return known && !slices.Contains(exceptions, kind.Kind)
}

// IsClusterScoped reports whether a kind is known to have no namespace. Kustomize
// gives one to every kind that it does not know, and the API server ignores it.
func IsClusterScoped(kind schema.GroupKind) bool {
	switch kind.Group {
	case "cilium.io":
		return !slices.Contains([]string{
			"CiliumNetworkPolicy", "CiliumEnvoyConfig", "CiliumEndpoint", "CiliumLocalRedirectPolicy", "CiliumNodeConfig", "CiliumGatewayClassConfig",
		}, kind.Kind)
	case "projectcalico.org", "crd.projectcalico.org":
		return !slices.Contains([]string{"NetworkPolicy", "NetworkSet", "StagedNetworkPolicy", "StagedKubernetesNetworkPolicy", "WorkloadEndpoint"}, kind.Kind)
	case "storage.k8s.io":
		return kind.Kind != "CSIStorageCapacity"
	case "snapshot.storage.k8s.io", "groupsnapshot.storage.k8s.io":
		return !strings.HasSuffix(kind.Kind, "Snapshot")
	case "crd.k8s.amazonaws.com", "karpenter.sh", "karpenter.k8s.aws", "policy.networking.k8s.io", "node.k8s.io", "scheduling.k8s.io":
		return true
	case "operator.tigera.io":
		return kind.Kind == "Installation"
	case "cert-manager.io":
		return kind.Kind == "ClusterIssuer"
	case "config.projectsveltos.io", "lib.projectsveltos.io":
		return slices.Contains([]string{"ClusterProfile", "EventSource", "EventTrigger"}, kind.Kind)
	}
	return slices.Contains(clusterScoped[kind.Group], kind.Kind)
}
