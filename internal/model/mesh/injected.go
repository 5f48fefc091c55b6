package mesh

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

const canonicalName, canonicalRevision = "service.istio.io/canonical-name", "service.istio.io/canonical-revision"

// PodOf returns a workload's pods as network policy sees them, with the labels that an injector adds.
func PodOf(in *rule.Input, w *workload.Workload) netpol.Endpoint {
	type injected map[*workload.Workload]*workload.Workload
	return netpol.PodOf(cmp.Or(rule.Shared(in, func(in *rule.Input) injected {
		all := injected{}
		for _, w := range workload.All(in) {
			if added := injectedLabels(in, w); added != nil {
				running := *w
				running.Pod.Labels = labels.Merge(added, w.Pod.Labels)
				all[w] = &running
			}
		}
		return all
	})[w], w))
}

func injectedLabels(in *rule.Input, w *workload.Workload) labels.Set {
	switch own := w.Pod.Labels; MemberOf(in, w).Proxy {
	case Sidecar:
		return labels.Set{
			"security.istio.io/tlsMode": "istio",
			canonicalName:               cmp.Or(own["app.kubernetes.io/name"], own["app"], w.Object.GetName()),
			canonicalRevision:           cmp.Or(own["app.kubernetes.io/version"], own["version"], "latest"),
		}
	case Linkerd:
		controlPlane := "linkerd"
		for _, install := range chart.Of(in, catalog.LinkerdControlPlane) {
			controlPlane = cmp.Or(install.Namespace, controlPlane)
		}
		return labels.Set{
			"linkerd.io/control-plane-ns": controlPlane, "linkerd.io/workload-ns": w.Namespace.Name,
			"linkerd.io/proxy-" + strings.ToLower(w.Object.GetKind()): w.Object.GetName(),
		}
	}
	return nil
}

// SkipsInbound reports whether the calls to a port go past a pod's proxy.
func SkipsInbound(in *rule.Input, w *workload.Workload, proxy Proxy, port int32) bool {
	switch proxy {
	case Sidecar:
		included := sidecarSetting(in, w, "traffic.sidecar.istio.io/includeInboundPorts", "global.proxy.includeInboundPorts", "*")
		excluded := sidecarSetting(in, w, meshkeys.ExcludeInbound, "global.proxy.excludeInboundPorts", "")
		if included != "*" {
			return !ListsPort(included, port)
		}
		return ListsPort(excluded+",15020,15021,15090", port) // The proxy's own health and metrics.
	case Linkerd:
		own, _ := Annotation(w, "config.linkerd.io/skip-inbound-ports")
		return ListsPort(cmp.Or(own, linkerdValue(in, "proxyInit.ignoreInboundPorts", "").Text()), port)
	}
	return false
}

// SkipsOutbound reports whether a pod's calls to a port go past its proxy.
func SkipsOutbound(in *rule.Input, w *workload.Workload, proxy Proxy, port int32) bool {
	switch proxy {
	case Sidecar:
		return ListsPort(sidecarSetting(in, w, meshkeys.ExcludeOutbound, "global.proxy.excludeOutboundPorts", ""), port)
	case Linkerd:
		own, _ := Annotation(w, "config.linkerd.io/skip-outbound-ports")
		return ListsPort(cmp.Or(own, linkerdValue(in, "proxyInit.ignoreOutboundPorts", "").Text()), port)
	}
	return false
}

// TakesPlainText reports whether ztunnel leaves alone the calls to an ambient pod that come in no tunnel.
func TakesPlainText(w *workload.Workload) bool {
	return w.Pod.Annotations["ambient.istio.io/bypass-inbound-capture"] == "true"
}

// sidecarSetting returns a pod's annotation, even an empty one, or else istiod's value.
func sidecarSetting(in *rule.Input, w *workload.Workload, annotation string, key corbel.Path, fallback string) string {
	if own, stated := w.Pod.Annotations[annotation]; stated {
		return own
	}
	if c, installed := IstioOf(in); installed {
		if value := c.Istiod.Value(key); value.Set && value.Known {
			return value.Text()
		}
	}
	return fallback
}
