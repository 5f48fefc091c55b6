// Package reach follows one call through network policy, mutual TLS and a mesh's authorization.
package reach

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

// A Call is from one workload to a port of another's pods.
type Call struct {
	// From is nil for a caller outside the cluster, and To for Host.
	From, To *workload.Workload
	Host     string
	Protocol corev1.Protocol
	Port     int32
	// Request's empty fields are unknown.
	Request netpol.Request
}

// The layers that are no kind of policy.
const (
	Enrolment = "Enrolment"
	MutualTLS = "mTLS"
	Egress    = "Egress"
)

// A Step is what one layer makes of one hop.
type Step struct {
	// Layer is one of the constants, or the kind of policy that decides.
	Layer string
	// Hop is the connection, as "shop/web to shop/api on TCP 8080".
	Hop     string
	Allowed match.Truth
	// Passes says that it leaves the decision to a later step.
	Passes bool
	// At is what decides. It is zero for a default.
	At  rule.Location
	Why string
	// ServicePort is set if a waypoint denies the call only for being to that port, and not to the pods' own.
	ServicePort int32
}

// A Result is the steps of a call, which all must allow.
type Result struct {
	Allowed match.Truth
	Steps   []Step
}

// Denial returns the first step that denies.
func (r Result) Denial() (Step, bool) {
	for _, step := range r.Steps {
		if step.Allowed == match.No {
			return step, true
		}
	}
	return Step{}, false
}

// A journey is a call being followed.
type journey struct {
	in *rule.Input
	Call
	from, to mesh.Member
	front    front
	hop      string
	steps    []Step
}

// Follow judges a call by every layer.
func Follow(in *rule.Input, call Call) Result {
	call.Protocol = cmp.Or(call.Protocol, corev1.ProtocolTCP)
	j := &journey{in: in, Call: call}
	if call.Protocol == corev1.ProtocolTCP { // No mesh takes any other.
		j.from, j.to = mesh.MemberOf(in, call.From), mesh.MemberOf(in, call.To)
	}
	if lacks := cmp.Or(j.from.Lacks, j.to.Lacks); lacks != "" {
		j.unenrolled(lacks)
	} else {
		j.follow()
	}
	return j.result()
}

func (j *journey) result() Result {
	return Result{Steps: j.steps, Allowed: match.Every(j.steps, func(s Step) match.Truth { return s.Allowed })}
}

func (j *journey) add(layer string, allowed match.Truth, at rule.Location, why string) {
	j.steps = append(j.steps, Step{Layer: layer, Hop: j.hop, Allowed: allowed, At: at, Why: why})
}

// unenrolled can deny only what the network denies with a tunnel and without.
func (j *journey) unenrolled(lacks string) {
	j.network(j.From, j.To, meshkeys.HBONE, false)
	_, tunnelDenied := Result{Steps: j.steps}.Denial()
	j.steps = nil
	j.network(j.From, j.To, j.Port, true)
	if _, denied := (Result{Steps: j.steps}).Denial(); denied && !tunnelDenied {
		j.steps = nil
	}
	j.add(Enrolment, match.Maybe(lacks), rule.Location{}, "the input has a mesh, and does not say whether both ends are in it")
}

func (j *journey) follow() {
	j.bypass()
	if j.To == nil {
		j.network(j.From, nil, j.Port, true)
		j.egress()
		return
	}
	j.front = frontOf(j.in, j.To, j.Port)
	switch {
	case j.to.Proxy.IsIstio():
		j.istio()
	case j.to.Proxy == mesh.Linkerd:
		j.linkerd()
	default:
		j.network(j.From, j.To, j.Port, true)
		if told := j.clientTLS(); told.Value == meshTLS {
			j.add(MutualTLS, match.No, told.At(), "the caller is told to use the mesh's TLS, and "+name(j.To)+" is in no mesh")
		}
	}
}

// bypass takes an end out of the mesh if its proxy is told to leave the port alone.
func (j *journey) bypass() {
	if mesh.SkipsOutbound(j.in, j.From, j.from.Proxy, j.Port) {
		j.from = mesh.Member{}
	}
	if mesh.SkipsInbound(j.in, j.To, j.to.Proxy, j.Port) || j.to.Proxy == mesh.Ambient && !j.from.Proxy.IsIstio() && mesh.TakesPlainText(j.To) {
		j.to = mesh.Member{}
	}
}

func (j *journey) egress() {
	if j.from.Proxy != mesh.Sidecar || IsAPIServer(j.Host) {
		return
	}
	at, closed := mesh.ClosedEgress(j.in, j.From)
	switch entry, known := mesh.EntryFor(j.in, j.From.Namespace.Name, j.Host, j.Port); {
	case !closed:
	case known:
		j.add(Egress, match.Yes, rule.At(entry, ""), "the entry tells the sidecar of the host")
	default:
		j.add(Egress, match.No, at, fmt.Sprintf("the sidecar refuses unknown hosts, and no ServiceEntry that it sees has %s on port %d", j.Host, j.Port))
	}
}

func (j *journey) linkerd() {
	call := mesh.Call{From: j.endpoint(j.From, ""), To: netpol.PodOf(j.To), Port: j.Port, Request: j.Request}
	port := j.Port
	if j.from.Proxy == mesh.Linkerd {
		if call.Account = j.From.Account(); mesh.LinkerdOpaque(j.in, j.To, j.Port) {
			port = meshkeys.LinkerdInbound
		}
	}
	j.network(j.From, j.To, port, call.Account.Name == "")
	d := mesh.AuthorizeLinkerd(j.in, j.To, call)
	layer := mesh.AuthorizationPolicy.Kind
	if d.ForWantOfTLS {
		layer = MutualTLS
	}
	j.add(layer, d.Allowed, cmp.Or(locate(d.Object, d.Path), d.At), d.Why)
}

func locate(object corbel.Object, path corbel.Path) rule.Location {
	if object.Unstructured == nil {
		return rule.Location{}
	}
	return rule.At(object, path)
}

func (j *journey) endpoint(w *workload.Workload, host string) netpol.Endpoint {
	switch {
	case w != nil:
		return mesh.PodOf(j.in, w)
	case IsAPIServer(host):
		return netpol.Endpoint{Role: netpol.APIServer}
	}
	return netpol.Endpoint{Role: netpol.Outside, Name: host}
}

// IsAPIServer reports whether a host is one of the names of the cluster's own API server.
func IsAPIServer(host string) bool {
	return host == "kubernetes.default" || host == "kubernetes.default.svc" || host == "kubernetes.default.svc.cluster.local"
}

func name(w *workload.Workload) string {
	if w == nil {
		return "outside"
	}
	return mesh.NameOf(w).String()
}
