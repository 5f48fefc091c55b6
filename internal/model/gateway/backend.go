package gateway

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/service"
)

// A Backend is one of a rule's.
type Backend struct {
	To     corbel.Ref
	Path   corbel.Path
	Port   int32
	Weight int32
	// Service is nil if it is of another kind, or is not in the input.
	Service *service.Service
	Filters []gatewayv1.HTTPRouteFilter

	route *Route
}

func (r *Rule) readBackends() {
	for i, ref := range r.BackendRefs {
		at := r.Path + corbel.Path(fmt.Sprintf(".backendRefs[%d]", i))
		r.backends = append(r.backends, Backend{
			To: gatewayref.At(r.Route.Object, gvk.Service, at), Path: at, Port: ptr.Deref(ref.Port, 0), Weight: ptr.Deref(ref.Weight, 1), Filters: ref.Filters, route: r.Route,
		})
	}
}

// Backends returns where the rule sends traffic.
func (r *Rule) Backends(in *rule.Input) []Backend {
	backends := slices.Clone(r.backends)
	for i, b := range backends {
		backends[i].Service = ServiceOf(in, b.To)
	}
	return backends
}

// ServiceOf finds a Service of the input.
func ServiceOf(in *rule.Input, ref corbel.Ref) *service.Service {
	type byRef map[corbel.Ref]*service.Service
	return rule.Shared(in, func(in *rule.Input) byRef {
		index := byRef{}
		for _, s := range service.Of(in).All {
			index[s.Object.Ref()] = s
		}
		return index
	})[ref]
}

// IsExternalName reports whether the backend is a Service of that type.
func (b Backend) IsExternalName() bool {
	return b.Service != nil && b.Service.Spec.Type == corev1.ServiceTypeExternalName
}

// LacksPort reports whether the backend is a Service that has no such port.
func (b Backend) LacksPort() bool {
	if b.Service == nil || b.IsExternalName() {
		return b.Port == 0 && b.To.GroupKind() == gvk.Service
	}
	protocol := corev1.ProtocolTCP
	if b.route.Kind == "UDPRoute" {
		protocol = corev1.ProtocolUDP
	}
	_, found := b.Service.Port(b.Port, protocol)
	return !found
}

// Absent reports whether the backend is a Service that the input neither has nor may make.
func (b Backend) Absent(in *rule.Input) bool {
	_, elsewhere := in.Object(corbel.Ref{Kind: gvk.Service.Kind, Name: b.To.Name})
	return b.Service == nil && b.To.GroupKind() == gvk.Service && b.To.Namespace != "" && !elsewhere && !IsVariable(b.To.Name) && !MayBeMade(in, b.To.Namespace)
}

// Fault says why the backend is sure to get no traffic from a Gateway, or returns "".
func (b Backend) Fault(in *rule.Input, by Implementation) Reason {
	switch {
	case by.Foreign(b.To.Group):
		return Reason(gatewayv1.RouteReasonInvalidKind)
	case Refused(in, b.route.Ref(), b.To):
		return Reason(gatewayv1.RouteReasonRefNotPermitted)
	case b.IsExternalName() && by == Envoy:
		return Reason(gatewayv1.RouteReasonUnsupportedValue)
	case b.LacksPort() && b.Port != 0 && by == Envoy:
		return "PortNotFound"
	case b.LacksPort(), b.IsExternalName() && by == Traefik, in.Complete() && b.Absent(in):
		return Reason(gatewayv1.RouteReasonBackendNotFound)
	}
	return ""
}

// MayBeMade reports whether a chart or an operator in the input could put an object in a namespace.
func MayBeMade(in *rule.Input, namespace string) bool {
	type namespaces map[string]bool
	return !cluster.Observed(in) && rule.Shared(in, func(in *rule.Input) namespaces {
		found := namespaces{}
		for _, release := range in.Releases() {
			found[release.Namespace] = true
		}
		for _, object := range in.All() {
			ref := object.Ref()
			found[ref.Namespace] = found[ref.Namespace] || hasOperator(ref)
		}
		return found
	})[namespace]
}

// hasOperator reports whether an object is a custom resource of which a controller may make workloads.
func hasOperator(ref corbel.Ref) bool {
	passive := []string{"k8s.io", "k8s.aws", "cilium.io", "projectcalico.org", "istio.io", "envoyproxy.io", "traefik.io", "cert-manager.io"}
	return strings.Contains(ref.Group, ".") && !slices.ContainsFunc(passive, func(group string) bool { return strings.HasSuffix(ref.Group, group) })
}
