package reach

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

const meshTLS = "ISTIO_MUTUAL"

// A front is the Service that a call is taken to be addressed to.
type front struct {
	// ref is zero if the call is to the pod's own address.
	ref corbel.Ref
	// service is nil if it is only supposed, with the workload's name and port.
	service *service.Service
	port    int32
	opaque  bool
}

func frontOf(in *rule.Input, w *workload.Workload, port int32) front {
	var found []front
	for _, s := range service.Of(in).ByBackend[w] {
		for _, p := range s.Spec.Ports {
			if service.Target(p, w) == port && service.Protocol(p) == corev1.ProtocolTCP {
				found = append(found, front{ref: s.Object.Ref(), service: s, port: p.Port, opaque: isOpaque(p)})
			}
		}
	}
	switch i := slices.IndexFunc(found, func(f front) bool { return f.service.Spec.ClusterIP != corev1.ClusterIPNone }); {
	case i >= 0:
		return found[i]
	case len(found) > 0:
		return front{port: port, opaque: found[0].opaque}
	case in.Complete():
		return front{port: port}
	}
	return front{ref: corbel.Ref{Kind: "Service", Namespace: w.Namespace.Name, Name: w.Object.GetName()}, port: port}
}

// isOpaque reports whether a port says that it is not HTTP. Istio detects that of any other.
func isOpaque(p corev1.ServicePort) bool {
	protocol, _, _ := strings.Cut(strings.ToLower(ptr.Deref(p.AppProtocol, p.Name)), "-")
	return slices.Contains([]string{"tcp", "tls", "https", "mongo", "mysql", "redis"}, protocol)
}

// clientTLS is for a caller whose Envoy follows DestinationRules.
func (j *journey) clientTLS() mesh.Setting {
	if j.from.Proxy != mesh.Sidecar && j.from.Proxy != mesh.Gateway || j.front.ref.Name == "" {
		return mesh.Setting{}
	}
	return mesh.ClientTLS(j.in, j.From, j.front.ref, j.front.port)
}

func (j *journey) waypoint() (mesh.Use, bool) {
	namespace := j.To.Namespace.Name
	switch {
	case j.from.Proxy == mesh.Ambient && j.front.ref.Name == "":
		return mesh.PodWaypoint(j.in, j.To)
	case j.to.Proxy == mesh.Waypoint || j.to.Proxy == mesh.Gateway:
	case j.from.Proxy == mesh.Ambient, j.from.Proxy == mesh.Gateway && j.front.ref.Name != "" && mesh.IngressUsesWaypoint(j.in, namespace, j.front.service):
		return mesh.ServiceWaypoint(j.in, namespace, j.front.service)
	}
	return mesh.Use{}, false
}

func (j *journey) istio() {
	caller, from := j.From, j.from.Proxy
	if use, has := j.waypoint(); has && use.Pods == nil {
		j.hop = name(j.From) + " to " + name(j.To)
		j.add(Enrolment, match.Maybe(use.Waypoint.String()), use.At, "the call goes through a waypoint that is not in the input")
		return
	} else if has {
		j.network(j.From, use.Pods, meshkeys.HBONE, false)
		j.atWaypoint(use)
		caller, from = use.Pods, mesh.Waypoint
	}

	mode, told := mesh.MutualTLS(j.in, j.To, j.Port), j.clientTLS()
	// A tunnel is always mutual TLS. A gateway takes its callers as they come.
	tunnelled := from.IsIstio() && j.to.Proxy != mesh.Gateway && (from == mesh.Ambient || from == mesh.Waypoint || j.to.Proxy == mesh.Ambient)
	mutual := tunnelled || from.IsIstio() && j.to.Proxy == mesh.Sidecar && (told.Value == meshTLS || told.Value == "" && mode.Value != mesh.Disabled)
	call := mesh.Call{From: j.endpoint(caller, ""), Port: j.Port, ByZtunnel: j.to.Proxy == mesh.Ambient}
	if mutual {
		call.Account = caller.Account()
	}
	if tunnelled {
		j.network(caller, j.To, meshkeys.HBONE, false)
	} else {
		j.network(caller, j.To, j.Port, !mutual)
	}
	if j.to.Proxy == mesh.Sidecar || j.to.Proxy == mesh.Ambient {
		j.mutualTLS(mode, told, mutual, tunnelled)
	}
	j.authorize(mesh.Covering(j.in, j.To), call)
}

// atWaypoint tries the pods' port too, as a rule that names it is the commonest cause of a denial there.
func (j *journey) atWaypoint(use mesh.Use) {
	policies, call := mesh.AtWaypoint(j.in, use.Waypoint, j.front.ref), mesh.Call{From: netpol.PodOf(j.From), Account: j.From.Account(), Port: j.front.port}
	j.authorize(policies, call)
	call.Port = j.Port
	if step := &j.steps[len(j.steps)-1]; step.Allowed == match.No && j.front.port != j.Port && j.decide(policies, call).Allowed != match.No {
		step.ServicePort = j.front.port
		step.Why = fmt.Sprintf("a waypoint goes by the Service's port, %d, and the policy admits the caller on the pods', %d", j.front.port, j.Port)
	}
}

func (j *journey) mutualTLS(mode, told mesh.Setting, mutual, tunnelled bool) {
	at := locate(mode.Object, mode.Path)
	switch {
	case match.IsVariable(mode.Value):
		j.add(MutualTLS, match.Unreadable(mode.Value), at, "the mode is not known")
	case mutual && !tunnelled && mode.Value == mesh.Disabled:
		j.add(MutualTLS, match.No, told.At(), "the caller is told to use the mesh's TLS, which the port has switched off")
	case mutual:
		j.add(MutualTLS, match.Yes, at, "both ends are in the mesh, and the mode is "+mode.Value)
	case mode.Value != mesh.Strict:
		j.add(MutualTLS, match.Yes, at, "the caller has no certificate, and the mode is "+mode.Value)
	case told.Value != "":
		j.add(MutualTLS, match.No, told.At(), "the port is STRICT, and the caller is told to connect with "+told.Value)
	default:
		j.add(MutualTLS, match.No, at, "the port is STRICT, and the caller is not in the mesh")
	}
}

func (j *journey) authorize(policies []*mesh.Authorization, call mesh.Call) {
	d := j.decide(policies, call)
	j.add(mesh.AuthorizationPolicy.Kind, d.Allowed, locate(d.Object, d.Path), d.Why)
}

func (j *journey) decide(policies []*mesh.Authorization, call mesh.Call) mesh.Decision {
	call.To, call.Request, call.Opaque = netpol.PodOf(j.To), j.Request, j.front.opaque
	return mesh.Authorize(j.in, policies, call)
}
