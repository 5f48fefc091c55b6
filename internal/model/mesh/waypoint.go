package mesh

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// What a waypoint can be for.
const (
	ForServices = "service"
	ForPods     = "workload"
)

// A Use is a label that names a waypoint.
type Use struct {
	Waypoint corbel.Ref
	// At is the label.
	At rule.Location
	// Pods is nil if the waypoint is not in the input.
	Pods *workload.Workload
	// traffic is what it is for, by its own label or its class's.
	traffic string
}

// UseIn reads the labels of a Service, a pod or a namespace. A label that opts out gives a zero Use.
func UseIn(in *rule.Input, set map[string]string, namespace string, at rule.Location) (use Use, labelled bool) {
	name, labelled := set[meshkeys.UseWaypoint]
	if !labelled || name == "none" {
		return Use{}, labelled
	}
	ref := corbel.Ref{Group: gvk.GatewayGroup, Kind: gvk.Gateway.Kind, Namespace: cmp.Or(set[meshkeys.WaypointNamespace], namespace), Name: name}
	use = Use{Waypoint: ref, At: at, Pods: WorkloadsOf(in).ByGateway[ref]}
	if use.Pods != nil {
		use.traffic = use.Pods.Object.GetLabels()[meshkeys.WaypointFor]
	}
	if class, found := in.Object(corbel.Ref{Group: gvk.GatewayGroup, Kind: gvk.GatewayClass.Kind, Name: meshkeys.WaypointClass}); found {
		use.traffic = cmp.Or(use.traffic, class.GetLabels()[meshkeys.WaypointFor])
	}
	return use, true
}

// Takes reports whether the waypoint, which is in the input, is for a kind of traffic.
func (u Use) Takes(traffic string) bool {
	return cmp.Or(u.traffic, ForServices) == traffic || u.traffic == "all" || match.IsVariable(u.traffic)
}

// Admits reports whether the waypoint, which is in the input, may serve a namespace.
func (u Use) Admits(n workload.Namespace) bool {
	for _, listener := range tree.As[[]any](u.Pods.Object.Object, "spec", "listeners") {
		var selector metav1.LabelSelector
		switch allowed := tree.As[tree.Map](listener, "allowedRoutes", "namespaces"); {
		case tree.As[string](listener, "protocol") != "HBONE":
		case allowed["from"] == "All":
			return true
		case allowed["from"] != "Selector":
			return n.Name == u.Waypoint.Namespace
		case !n.Defined || tree.Decode(allowed["selector"], &selector) != nil:
			return true
		default:
			parsed, err := metav1.LabelSelectorAsSelector(&selector)
			return err != nil || parsed.Matches(n.Labels)
		}
	}
	return n.Name == u.Waypoint.Namespace
}

// waypointFor takes the namespace's label for want of one's own, and drops a waypoint that will not serve.
func waypointFor(in *rule.Input, own Use, labelled bool, n workload.Namespace, traffic string) (Use, bool) {
	if !labelled && n.Defined {
		own, _ = UseIn(in, n.Labels, n.Name, AtLabel(n.Object, meshkeys.UseWaypoint))
	}
	if own.Pods == nil {
		return own, own.Waypoint.Name != "" && !in.Complete()
	}
	return own, own.Takes(traffic) && own.Admits(n)
}

// ServiceWaypoint returns the one that takes the calls to a Service. For one that is
// not in the input, s is nil, and only its namespace's label is known.
func ServiceWaypoint(in *rule.Input, namespace string, s *service.Service) (Use, bool) {
	var own Use
	labelled := false
	if s != nil {
		own, labelled = UseIn(in, s.Object.GetLabels(), namespace, AtLabel(s.Object, meshkeys.UseWaypoint))
	}
	return waypointFor(in, own, labelled, workload.NamespaceOf(in, namespace), ForServices)
}

// PodWaypoint returns the one that takes the calls to a pod's own address.
func PodWaypoint(in *rule.Input, w *workload.Workload) (Use, bool) {
	own, labelled := UseIn(in, w.Pod.Labels, w.Namespace.Name, AtPod(w, "labels", meshkeys.UseWaypoint))
	return waypointFor(in, own, labelled, w.Namespace, ForPods)
}

// IngressUsesWaypoint reports whether Istio's gateways are told to call a Service, which may be nil, through its waypoint.
func IngressUsesWaypoint(in *rule.Input, namespace string, s *service.Service) bool {
	own := ""
	if s != nil {
		own = s.Object.GetLabels()[meshkeys.IngressWaypoint]
	}
	return cmp.Or(own, workload.NamespaceOf(in, namespace).Labels[meshkeys.IngressWaypoint]) == "true"
}
