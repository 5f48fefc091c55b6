package snapshot

import (
	"cmp"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// addFacts states what the checker would not find in the objects by itself.
func addFacts(b *corbel.Bundle, complete bool) {
	var kubeadm, proxyConfig tree.Map
	var proxySeen, proxyRuns bool
	for _, o := range b.Existing.Objects {
		ref := o.Ref()
		switch system := ref.Namespace == "kube-system"; {
		case ref.GroupKind() == gvk.ConfigMap && system && ref.Name == "kubeadm-config":
			kubeadm = embedded(o, "ClusterConfiguration")
		case ref.GroupKind() == gvk.ConfigMap && system && ref.Name == "kube-proxy":
			proxyConfig = embedded(o, "config.conf")
		case ref.GroupKind() == gvk.ConfigMap && system && ref.Name == "kube-proxy-config":
			proxyConfig = embedded(o, "config")
		case (ref.GroupKind() == gvk.DaemonSet || ref.Kind == "Pod") && strings.Contains(ref.Name, "kube-proxy"):
			proxySeen, proxyRuns = true, proxyRuns || tree.As[int64](o.Object, "status", "desiredNumberScheduled") > 0
		case ref.GroupKind() == gvk.Node && strings.HasPrefix(tree.As[string](o.Object, "spec", "providerID"), "kind://"):
			b.Facts.Distribution = corbel.Kind // Its kubeadm-config would say otherwise.
		case ref.GroupKind() == schema.GroupKind{Group: "networking.k8s.io", Kind: "ServiceCIDR"}:
			for _, text := range tree.Texts(o.Object, "spec", "cidrs") {
				if prefix, err := netip.ParsePrefix(text); err == nil && ref.Name == "kubernetes" { // The others may overlap it.
					b.Facts.Network.Services = append(b.Facts.Network.Services, prefix)
				}
			}
		}
	}
	switch {
	case proxyRuns && proxyConfig != nil:
		b.Facts.Network.KubeProxy = cmp.Or(corbel.KubeProxy(tree.As[string](proxyConfig, "mode")), corbel.KubeProxyIPTables)
	case !proxySeen && complete && kubeadm != nil: // Other distributions run it out of sight.
		b.Facts.Network.KubeProxy = corbel.NoKubeProxy
	}
	if config := (&unstructured.Unstructured{Object: kubeadm}); config.GroupVersionKind().GroupKind() == gvk.KubeadmCluster {
		b.Existing.Objects = append(b.Existing.Objects, corbel.Object{Unstructured: config})
	}
}

// embedded returns the document under a ConfigMap's key, or nil.
func embedded(configMap corbel.Object, key string) tree.Map {
	documents, err := yamldoc.Parse(key, []byte(tree.As[string](configMap.Object, "data", key)))
	if err != nil || len(documents) == 0 {
		return nil
	}
	return tree.As[tree.Map](documents[0].Value)
}
