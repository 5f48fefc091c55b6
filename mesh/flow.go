package mesh

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Workload is the pods of a Deployment or the like, as policies know them. The
// checker holds what it says to the workload itself, where that is in the bundle.
//
// A [corbel.Workload] is only the name, which [Workload.Ref] returns. This adds what it takes to write a policy.
type Workload struct {
	// Namespace and Name are required.
	Namespace, Name string
	// Pods selects them by Labels. Unset means the label "app", with Name.
	Pods corbel.Selector
	// ServiceAccount is their ServiceAccount, and Service the one in front of them. Empty means Name.
	ServiceAccount, Service string
	// Proxy is how they are in a mesh. Empty means as their namespace is enrolled.
	Proxy need.Proxy
	// Probes are the paths that the kubelet asks for on a port that others call.
	// Linkerd needs them once a flow to that port has Methods or Paths.
	Probes []string
}

// App returns a workload whose label "app", ServiceAccount and Service all have its name.
func App(namespace, name string) Workload { return Workload{Namespace: namespace, Name: name} }

// Calls returns the flow to a port of another workload's pods.
func (w Workload) Calls(to Workload, port int32) Flow { return Flow{From: w, To: to, Port: port} }

// CallsHost returns the flow to a host outside the cluster.
func (w Workload) CallsHost(host string, port int32) Flow {
	return Flow{From: w, Host: host, Port: port}
}

// Serves returns the flow from any caller in no mesh, as through a load balancer, to a port of its pods.
// A caller in the mesh, as a Gateway of Istio is, needs a flow of its own.
func (w Workload) Serves(port int32) Flow { return Flow{To: w, Port: port} }

// Ref returns its name alone, as package explain and a bundle's flows take it.
func (w Workload) Ref() corbel.Workload {
	return corbel.Workload{Namespace: w.Namespace, Name: w.Name}
}

func (w Workload) isZero() bool { return w.Ref() == corbel.Workload{} }

func (w Workload) account() string { return cmp.Or(w.ServiceAccount, w.Name) }

func (w Workload) labels() map[string]string {
	if w.Pods.IsZero() {
		return map[string]string{"app": w.Name}
	}
	return w.Pods.Labels
}

func (w Workload) validate(errs *valid.Errors, at *field.Path) {
	errs.Label(at.Child("Namespace"), w.Namespace)
	errs.Label(at.Child("Name"), w.Name)
	errs.OptionalName(at.Child("ServiceAccount"), w.ServiceAccount)
	errs.OptionalLabel(at.Child("Service"), w.Service)
	valid.OneOf(errs, at.Child("Proxy"), w.Proxy, need.IstioSidecar, need.IstioAmbient, need.LinkerdProxy, need.NoProxy)
	if errs.Labels(at.Child("Pods", "Labels"), w.Pods.Labels); len(w.Pods.Expressions) > 0 || len(w.labels()) == 0 {
		errs.Invalid(at.Child("Pods"), field.OmitValueType{}, "a mesh knows a workload by its Labels; give some, and no Expressions")
	}
	for i, path := range w.Probes {
		errs.Path(at.Child("Probes").Index(i), path)
	}
}

// A Flow is one caller's calls to one port. The methods of [Workload] make one.
//
// [Flows] writes policies from it, and puts it in the bundle as a [corbel.Flow], which
// holds only what the checker needs to prove that the calls get through.
type Flow struct {
	// From is zero for any caller that is in no mesh.
	From Workload
	// Set exactly one of To and Host. Host is a DNS name outside the cluster.
	To   Workload
	Host string
	// Port is the pods' own, or the host's. It is required.
	Port int32
	// ServicePort is that of the Service in front, which a waypoint goes by. Zero means Port.
	ServicePort int32
	// Protocol is TCP if empty. A mesh sees no other.
	Protocol corev1.Protocol
	// Methods and Paths narrow it to some HTTP requests. A path that ends in "/*" is all below it.
	Methods, Paths []string
}

// Only returns the flow narrowed to a method, and to some paths if any are given.
func (f Flow) Only(method string, paths ...string) Flow {
	f.Methods, f.Paths = slices.Concat(f.Methods, []string{method}), slices.Concat(f.Paths, paths)
	return f
}

// Via returns the flow with ServicePort set, for a Service whose port is not the pods'.
func (f Flow) Via(servicePort int32) Flow {
	f.ServicePort = servicePort
	return f
}

func (f Flow) protocol() corev1.Protocol { return cmp.Or(f.Protocol, corev1.ProtocolTCP) }

func (f Flow) narrowed() bool { return len(f.Methods)+len(f.Paths) > 0 }

func (f Flow) declared() corbel.Flow {
	return corbel.Flow{From: f.From.Ref(), To: f.To.Ref(), Host: f.Host, Port: f.Port, Protocol: f.Protocol, Methods: f.Methods, Paths: f.Paths}
}

func (f Flow) validate(errs *valid.Errors, at *field.Path) {
	if !f.From.isZero() || f.Host != "" {
		f.From.validate(errs, at.Child("From"))
	}
	switch {
	case f.Host == "":
		f.To.validate(errs, at.Child("To"))
	case !f.To.isZero():
		errs.Invalid(at.Child("Host"), f.Host, "set it or To, not both")
	default:
		errs.OneHost(at.Child("Host"), f.Host)
	}
	if errs.Port(at.Child("Port"), f.Port); f.ServicePort != 0 {
		errs.Port(at.Child("ServicePort"), f.ServicePort)
	}
	valid.OneOf(errs, at.Child("Protocol"), f.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
	errs.Methods(at.Child("Methods"), f.Methods)
	for i, path := range f.Paths {
		if errs.Path(at.Child("Paths").Index(i), path); strings.Contains(strings.TrimSuffix(path, "/*"), "*") {
			errs.Invalid(at.Child("Paths").Index(i), path, `the only wildcard is a final "/*"`)
		}
	}
	if f.narrowed() && (f.Host != "" || f.protocol() != corev1.ProtocolTCP) {
		errs.Invalid(at, field.OmitValueType{}, "only TCP to a workload can have Methods and Paths; remove them")
	}
}

// isPartOf reports whether another flow opens the whole port to the same caller.
func (f Flow) isPartOf(other Flow) bool {
	return !other.narrowed() && other.To.Ref() == f.To.Ref() && other.Port == f.Port && other.protocol() == f.protocol() &&
		(other.From.isZero() || other.From.Ref() == f.From.Ref())
}
