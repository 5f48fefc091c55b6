package mesh

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Proxy is how a pod is in a mesh, in words that follow "is". Zero is not at all.
type Proxy string

// The proxies.
const (
	Sidecar  Proxy = "behind Istio's sidecar"
	Ambient  Proxy = "in Istio's ambient mode"
	Gateway  Proxy = "one of Istio's gateways"
	Waypoint Proxy = "a waypoint"
	Linkerd  Proxy = "behind Linkerd's proxy"
)

// IsIstio reports whether it has one of Istio's identities.
func (p Proxy) IsIstio() bool { return p != "" && p != Linkerd }

// A Member is a workload's place in a mesh.
type Member struct {
	Proxy Proxy
	// At is the label or the annotation that enrols it.
	At rule.Location
	// Lacks names the fact without which it may be in one after all.
	Lacks string
}

// LinkerdInject is the annotation that enrols pods in Linkerd.
const LinkerdInject = "linkerd.io/inject"

var neverInjected = []string{"kube-system", "kube-public", "kube-node-lease", "local-path-storage"}

// MemberOf says how a workload's pods are in a mesh. Nil, a caller outside the cluster, is in none.
func MemberOf(in *rule.Input, w *workload.Workload) Member {
	if w == nil {
		return Member{}
	}
	member := cmp.Or(InIstio(in, w), InLinkerd(w))
	if member.Proxy == "" && !w.Namespace.Defined && !in.Complete() && hinted(in) && !w.Pod.Spec.HostNetwork &&
		!slices.Contains(neverInjected, w.Namespace.Name) && w.Pod.Labels[meshkeys.DataplaneMode] != "none" {
		member.Lacks = "the labels of namespace " + w.Namespace.Name
	}
	return member
}

// NamespaceProxy says how a pod with no labels of its own would be in a mesh.
func NamespaceProxy(in *rule.Input, name string) Member {
	return MemberOf(in, &workload.Workload{Namespace: workload.NamespaceOf(in, name)})
}

// InIstio follows the injector's selectors, and then the CNI plugin's. A sidecar wins over ambient mode.
func InIstio(in *rule.Input, w *workload.Workload) Member {
	type members map[*workload.Workload]Member
	known := rule.Shared(in, func(in *rule.Input) members {
		all := members{}
		for _, w := range workload.All(in) {
			all[w] = inIstio(in, w)
		}
		return all
	})
	if member, found := known[w]; found {
		return member
	}
	return inIstio(in, w)
}

func inIstio(in *rule.Input, w *workload.Workload) Member {
	switch {
	case w.Object.Unstructured != nil && w.Object.Ref().GroupKind() == gvk.Gateway:
		if tree.As[string](w.Object.Object, "spec", "gatewayClassName") == meshkeys.WaypointClass {
			return Member{Proxy: Waypoint, At: rule.At(w.Object, "")}
		}
		return Member{Proxy: Gateway, At: rule.At(w.Object, "")}
	case w.Pod.Spec.HostNetwork:
		return Member{}
	case isGatewayPod(w):
		return Member{Proxy: Gateway, At: rule.At(w.Object, "")}
	case hasContainer(w, "istio-proxy") && w.Pod.Annotations["sidecar.istio.io/status"] != "":
		return Member{Proxy: Sidecar, At: rule.At(w.Object, "")}
	}
	if at, injected := injectedBy(in, w); injected {
		return Member{Proxy: Sidecar, At: at}
	}
	switch pod := w.Pod.Labels[meshkeys.DataplaneMode]; {
	case slices.Contains(enrolmentOf(in).neverAmbient, w.Namespace.Name):
	case pod == "ambient":
		return Member{Proxy: Ambient, At: AtPod(w, "labels", meshkeys.DataplaneMode)}
	case pod != "none" && w.Namespace.Labels[meshkeys.DataplaneMode] == "ambient":
		return Member{Proxy: Ambient, At: AtLabel(w.Namespace.Object, meshkeys.DataplaneMode)}
	}
	return Member{}
}

func isGatewayPod(w *workload.Workload) bool {
	return strings.Contains(w.Pod.Annotations["inject.istio.io/templates"], "gateway") || slices.ContainsFunc(w.Pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == "istio-proxy" && len(c.Args) > 1 && (c.Args[1] == "router" || c.Args[1] == "waypoint")
	})
}

func hasContainer(w *workload.Workload, name string) bool {
	named := func(c corev1.Container) bool { return c.Name == name }
	return slices.ContainsFunc(w.Pod.Spec.Containers, named) || slices.ContainsFunc(w.Pod.Spec.InitContainers, named)
}

func injectedBy(in *rule.Input, w *workload.Workload) (rule.Location, bool) {
	own := cmp.Or(w.Pod.Labels[meshkeys.Inject], w.Pod.Annotations[meshkeys.Inject])
	injection, hasInjection := w.Namespace.Labels[meshkeys.Injection]
	settings := enrolmentOf(in)
	switch {
	case own == "false" || slices.Contains(neverInjected, w.Namespace.Name) || own != "true" && settings.spares(w):
		return rule.Location{}, false
	case hasInjection:
		return AtLabel(w.Namespace.Object, meshkeys.Injection), injection == "enabled"
	case w.Namespace.Labels[meshkeys.Revision] != "":
		return AtLabel(w.Namespace.Object, meshkeys.Revision), true
	case w.Pod.Labels[meshkeys.Revision] != "":
		return AtPod(w, "labels", meshkeys.Revision), true
	case w.Pod.Labels[meshkeys.Inject] == "true":
		return AtPod(w, "labels", meshkeys.Inject), true
	}
	return settings.everywhere.At, settings.everywhere.On() && w.Namespace.Defined
}

// enrolment is what Istio's charts say of pods that do not speak for themselves.
type enrolment struct {
	everywhere    chart.Value
	optIn         bool
	never, always []any
	neverAmbient  []string
}

func (e *enrolment) spares(w *workload.Workload) bool {
	matches := func(selector any) bool {
		return len(tree.As[tree.Map](selector)) > 0 && selects(selector, w.Pod.Labels)
	}
	return slices.ContainsFunc(e.never, matches) || e.optIn && !slices.ContainsFunc(e.always, matches)
}

func enrolmentOf(in *rule.Input) *enrolment {
	return rule.Shared(in, func(in *rule.Input) *enrolment {
		e := &enrolment{neverAmbient: []string{"kube-system"}}
		for _, istiod := range Istio(in, catalog.Istiod) {
			if value := istiod.Value("sidecarInjectorWebhook.enableNamespacesByDefault"); value.On() {
				e.everywhere = value
			}
		}
		if c, installed := IstioOf(in); installed {
			e.optIn = c.Istiod.Value("global.proxy.autoInject").Is("disabled")
			e.never = tree.As[[]any](c.Istiod.Value("sidecarInjectorWebhook.neverInjectSelector").Value)
			e.always = tree.As[[]any](c.Istiod.Value("sidecarInjectorWebhook.alwaysInjectSelector").Value)
		}
		for _, plugin := range Istio(in, catalog.IstioCNI) {
			if excluded := plugin.Value("excludeNamespaces"); excluded.Set {
				e.neverAmbient = tree.Texts(excluded.Value)
			}
		}
		return e
	})
}

// InLinkerd follows Linkerd's injector, for which the pod's annotation wins over its namespace's.
func InLinkerd(w *workload.Workload) Member {
	value, at := Annotation(w, LinkerdInject)
	unseen := w.Namespace.Name == "kube-system" || w.Namespace.Name == "cert-manager" || w.Namespace.Labels["config.linkerd.io/admission-webhooks"] == "disabled"
	if (value == "enabled" || value == "ingress") && !w.Pod.Spec.HostNetwork && !unseen {
		return Member{Proxy: Linkerd, At: at}
	}
	return Member{}
}

// Annotation returns one of the pod's, or else its namespace's.
func Annotation(w *workload.Workload, key string) (string, rule.Location) {
	if value, own := w.Pod.Annotations[key]; own {
		return value, AtPod(w, "annotations", key)
	}
	if value := NamespaceAnnotation(w.Namespace, key); value != "" {
		return value, rule.At(w.Namespace.Object, corbel.Path(tree.Join("metadata", "annotations", key)))
	}
	return "", rule.Location{}
}

// NamespaceAnnotation is empty for a namespace that is not in the input.
func NamespaceAnnotation(n workload.Namespace, key string) string {
	if !n.Defined {
		return ""
	}
	return tree.As[string](n.Object.Object, "metadata", "annotations", key)
}

// IsAmbient reports whether a workload's pods are enrolled in ambient mode.
func IsAmbient(in *rule.Input, w *workload.Workload) bool { return InIstio(in, w).Proxy == Ambient }

// AtLabel returns the place of an object's label.
func AtLabel(object corbel.Object, key string) rule.Location {
	return rule.At(object, corbel.Path(tree.Join("metadata", "labels", key)))
}

// AtPod returns the place of one of the "labels" or "annotations" of a workload's pods.
func AtPod(w *workload.Workload, section, key string) rule.Location {
	_, steps := podspec.Template(w.Object.Unstructured)
	return rule.At(w.Object, corbel.Path(tree.Join(slices.Concat(steps, []string{"metadata", section, key})...)))
}

// ListsPort reports whether a list such as "25,8000-8010" has a port.
func ListsPort(list string, port int32) bool {
	for item := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(strings.TrimSpace(item), "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(cmp.Or(to, from))
		if 0 < first && first <= int(port) && int(port) <= last {
			return true
		}
	}
	return false
}
