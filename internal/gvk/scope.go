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
