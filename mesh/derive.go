package mesh

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A derivation turns flows into policies. Its steps are in a file for each kind of enforcer.
type derivation struct {
	scope  *corbel.Scope
	meshes policy.Meshes
	name   string
	closed []string
	flows  []Flow
	errs   []error
}

func newDerivation(s *corbel.Scope, name string, closed []string, flows []Flow) *derivation {
	return &derivation{scope: s, meshes: policy.MeshesIn(s), name: name, closed: slices.Compact(slices.Sorted(slices.Values(closed))), flows: flows}
}

func (d *derivation) closes(w Workload) bool { return slices.Contains(d.closed, w.Namespace) }

func (d *derivation) proxy(w Workload) need.Proxy {
	return cmp.Or(w.Proxy, d.meshes.Proxy(w.Namespace))
}

func isIstio(proxy need.Proxy) bool { return proxy == need.IstioSidecar || proxy == need.IstioAmbient }

// authenticated reports whether the callee's mesh knows the caller by a certificate.
func (d *derivation) authenticated(f Flow) bool {
	from, to := d.proxy(f.From), d.proxy(f.To)
	return f.protocol() == corev1.ProtocolTCP && (isIstio(from) && isIstio(to) || from == need.LinkerdProxy && to == from)
}

// waypoint returns the proxy that a flow goes through, if there is one.
func (d *derivation) waypoint(f Flow) (Workload, bool) {
	w, found := d.meshes.Waypoint(f.To.Namespace)
	_, isGateway := f.From.labels()[meshkeys.GatewayName]
	uses := d.proxy(f.From) == need.IstioAmbient || isGateway && w.Ingress
	return waypointPods(w), found && uses && d.authenticated(f)
}

func waypointPods(w need.Waypoint) Workload {
	return Workload{Namespace: w.Namespace, Name: w.Name, Pods: corbel.Label(meshkeys.GatewayName, w.Name), Proxy: need.IstioSidecar}
}

func (d *derivation) ciliumReads() bool {
	return slices.ContainsFunc(corbel.Offers[need.CiliumPolicy](d.scope), func(o corbel.Declared[need.CiliumPolicy]) bool { return o.Need.Requests })
}

// enforceable refuses what would otherwise be left wider than the user wrote it.
func (d *derivation) enforceable() error {
	var errs valid.Errors
	for _, namespace := range d.closed {
		if namespace == "kube-system" || d.meshes.RunIn(namespace) {
			errs.Invalid(field.NewPath("Namespaces"), namespace, "closing it would cut every pod off from DNS or from the mesh; remove it")
		}
	}
	for i, f := range d.flows {
		_, viaWaypoint := d.waypoint(f)
		switch at, to := field.NewPath("Flows").Index(i), d.proxy(f.To); {
		case !f.narrowed() || !d.closes(f.To) || viaWaypoint:
		case to == need.IstioAmbient && d.proxy(f.From) == need.IstioAmbient:
			errs.Invalid(at, f.To.Ref().String(), "in ambient mode only a waypoint reads HTTP; add an istio.Waypoint for %s, or remove Methods and Paths", f.To.Namespace)
		case to == need.IstioAmbient:
			errs.Invalid(at, f.To.Ref().String(), "in ambient mode only a waypoint reads HTTP, and this caller passes it by; enrol the caller, or remove Methods and Paths")
		case to == need.NoProxy && !d.ciliumReads():
			errs.Invalid(at, f.To.Ref().String(), "nothing here reads HTTP; enrol %s in a mesh or use Cilium, or remove Methods and Paths", f.To.Namespace)
		}
	}
	return errs.Err()
}

// callees groups the TCP flows into closed namespaces by the workload that they call, if a mesh has it.
func (d *derivation) callees(inMesh func(need.Proxy) bool) (workloads []Workload, into map[corbel.Workload][]Flow) {
	into = map[corbel.Workload][]Flow{}
	for _, f := range d.flows {
		if d.closes(f.To) && inMesh(d.proxy(f.To)) && f.protocol() == corev1.ProtocolTCP {
			if into[f.To.Ref()] == nil {
				workloads = append(workloads, f.To)
			}
			into[f.To.Ref()] = append(into[f.To.Ref()], f)
		}
	}
	return workloads, into
}

func (d *derivation) add(apiVersion, kind, namespace, name string, spec fit.Values, notes ...corbel.Adaptation) corbel.Ref {
	object, err := custom.Kind[fit.Values]{APIVersion: apiVersion, Name: kind}.New(&valid.Errors{}, namespace, name, spec)
	if err != nil {
		d.errs = append(d.errs, err)
		return corbel.Ref{}
	}
	d.errs = append(d.errs, d.scope.Add(object, notes...))
	return custom.Ref(object)
}

func because(why string) corbel.Adaptation { return corbel.Computed("", nil, corbel.Cause{Why: why}) }

func selecting(w Workload) fit.Values { return fit.Values{"matchLabels": w.labels()} }

// addNew appends an item unless the list has it.
func addNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
