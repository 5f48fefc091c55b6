package cilium

import (
	"net"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Services is how Cilium balances connections in kube-proxy's place.
type Services struct {
	// Forwarding is how a node passes on a connection from outside. Empty means SNAT.
	Forwarding Forwarding
	// Dispatch is how DSR tells the backend's node whom to answer as. Empty means
	// InOption, or InGeneve with a tunnel.
	Dispatch Dispatch
	// Maglev hashes connections from outside consistently, instead of at random.
	Maglev bool
	// SparePodSockets leaves a Service's address in a pod's packets. Nil means only
	// if a mesh needs that.
	SparePodSockets *bool
}

// Forwarding is a way to reach a backend on another node.
type Forwarding string

// The ways of forwarding.
const (
	// SNAT hides the client's address, and answers come back the same way.
	SNAT Forwarding = "snat"
	// DSR keeps the client's address, and the backend answers directly.
	DSR Forwarding = "dsr"
	// Hybrid is DSR for TCP, and SNAT for UDP.
	Hybrid Forwarding = "hybrid"
)

// Dispatch is where DSR carries the Service's address.
type Dispatch string

// The ways of dispatching.
const (
	InOption Dispatch = "opt"
	InGeneve Dispatch = "geneve"
	InIPIP   Dispatch = "ipip"
)

func (s Services) set(v fit.Values, errs *valid.Errors) {
	valid.OneOf(errs, field.NewPath("Services", "Forwarding"), s.Forwarding, SNAT, DSR, Hybrid)
	valid.OneOf(errs, field.NewPath("Services", "Dispatch"), s.Dispatch, InOption, InGeneve, InIPIP)
	v.Optional("loadBalancer.mode", s.Forwarding)
	v.Optional("loadBalancer.dsrDispatch", s.Dispatch)
	if s.Maglev {
		v.Set("loadBalancer.algorithm", "maglev")
	}
	v.Optional("socketLB.hostNamespaceOnly", s.SparePodSockets)
}

const hostKey, portKey corbel.Path = "k8sServiceHost", "k8sServicePort"

func apiServerAt(address string) []setting {
	const why = "the agents must reach the API server before any Service works"
	host, portText, _ := net.SplitHostPort(address) // The field's own check reports a bad address.
	port, _ := strconv.Atoi(portText)
	return []setting{{hostKey, host, why}, {portKey, port, why}}
}

func runsKubeProxy(network corbel.Network) bool {
	return network.KubeProxy != "" && network.KubeProxy != corbel.NoKubeProxy
}

func (fitting) knowsAPIServer(has func(corbel.Path) bool) bool {
	return slices.ContainsFunc([]corbel.Path{hostKey, "k8sServiceHostRef", "k8s.apiServerURLs"}, has)
}

func (f fitting) toServices() {
	network := f.facts.Network
	if network.KubeProxy == corbel.NoKubeProxy {
		f.Derive("kubeProxyReplacement", true, corbel.Cause{By: "Cluster.Network.KubeProxy", Why: "with no kube-proxy, Cilium must implement Services"})
	}
	if f.Text("loadBalancer.algorithm") == "maglev" {
		f.Derive("kubeProxyReplacement", true, corbel.Cause{Why: "Maglev is a part of it"})
	}
	if f.On("bpf.masquerade") && !f.install.atLeast("1.20") {
		f.Default("kubeProxyReplacement", true, corbel.Cause{Why: "in this version, BPF masquerading builds on it"})
	}
	f.toDirectReturn()
	switch {
	case !f.On("kubeProxyReplacement") || runsKubeProxy(network) || f.knowsAPIServer(f.Has):
	case network.APIServer != "":
		for _, s := range apiServerAt(network.APIServer) {
			f.Default(s.key, s.value, corbel.Cause{By: "Cluster.Network.APIServer", Why: s.why})
		}
	case network.KubeProxy == corbel.NoKubeProxy:
		f.Refuse("APIServer", "cannot reach the API server through a Service, as the cluster has no kube-proxy; set Cluster.Network.APIServer")
	}
}

func (f fitting) toDirectReturn() {
	if mode := Forwarding(f.Text("loadBalancer.mode")); mode != DSR && mode != Hybrid {
		return
	}
	f.Derive("kubeProxyReplacement", true, corbel.Cause{Why: "DSR is a part of it"})
	if !f.native() {
		f.Derive("loadBalancer.dsrDispatch", InGeneve, corbel.Cause{Why: "with a tunnel, DSR works only in Geneve"})
	}
	if f.Text("loadBalancer.dsrDispatch") == string(InGeneve) {
		f.Derive("tunnelProtocol", cni.Geneve, corbel.Cause{Why: "DSR dispatches in Geneve"})
	}
}
