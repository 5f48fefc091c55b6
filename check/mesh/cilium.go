package mesh

import (
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var cniExclusive = rule.Rule{
	ID:       "mesh/cilium-cni-exclusive",
	Severity: rule.Error,
	Doc: `In exclusive mode, Cilium removes the mesh's CNI plugin.

Istio and Linkerd add their plugin to the node's CNI configuration. With cni.exclusive, which is the default, Cilium keeps rewriting that file without it.`,
	Run: func(p *rule.Pass) {
		plugin, chained := model.ChainedPlugin(p.Input)
		if !chained {
			return
		}
		for _, install := range cilium.Of(p.Input) {
			exclusive := install.Exclusive()
			if !exclusive.Known {
				p.Lacks(install.Missing())
			}
			if !exclusive.On() {
				continue
			}
			state := "is true"
			if !exclusive.Set {
				state = "defaults to true"
			}
			p.Report(rule.Finding{
				At:      exclusive.At,
				Message: fmt.Sprintf("cni.exclusive %s, so Cilium removes %s's CNI plugin", state, plugin.Mesh),
				Why:     "the plugin never becomes ready, and pods start outside the mesh or not at all",
				Fix:     "set cni.exclusive to false",
				Related: []rule.Related{plugin.At.Note("this release installs the plugin")},
			})
		}
	},
}

var socketLB = rule.Rule{
	ID:       "mesh/cilium-socket-lb",
	Severity: rule.Error,
	Doc: `Cilium resolves Services at the pod's socket, before the mesh's proxy sees them.

That is part of kube-proxy replacement. The proxy then sees a pod's address, and skips everything that is configured for the Service.`,
	Run: func(p *rule.Pass) {
		controlPlane, meshed := model.ControlPlane(p.Input)
		if !meshed {
			return
		}
		for _, install := range cilium.Of(p.Input) {
			enabled, sparesPods := install.SocketLB(), install.SocketLBSparesPods()
			switch {
			case enabled.On() && sparesPods.Off():
				at := enabled.At
				if sparesPods.Set {
					at = sparesPods.At
				}
				p.Report(rule.Finding{
					At:      at,
					Message: fmt.Sprintf("%s without socketLB.hostNamespaceOnly hides Service addresses from %s's proxies", enabled.At.Field, controlPlane.Mesh),
					Why:     "Cilium swaps in a pod's address at the socket, so the mesh's routing and mTLS for the Service are skipped",
					Fix:     "set socketLB.hostNamespaceOnly to true",
					Related: []rule.Related{controlPlane.At.Note("this release installs the mesh")},
				})
			case !enabled.Off() && !sparesPods.On() && (!enabled.Known || !sparesPods.Known):
				p.Lacks(install.Missing())
			}
		}
	},
}

var bpfMasquerade = rule.Rule{
	ID:       "mesh/cilium-bpf-masquerade",
	Severity: rule.Error,
	Doc: `Cilium's BPF host routing skips the iptables rule by which ambient mode knows the kubelet's probes.

Masquerading in BPF, with kube-proxy replaced, switches that routing on unless bpf.hostLegacyRouting is set.`,
	Run: func(p *rule.Pass) {
		for _, plugin := range model.Istio(p.Input, catalog.IstioCNI) {
			for _, install := range cilium.Of(p.Input) {
				if masquerade := install.OptIn("bpf.masquerade"); plugin.Ambient().On() && masquerade.On() && install.HostRouting().On() {
					p.Report(rule.Finding{
						At: masquerade.At, Message: "bpf.masquerade turns on BPF host routing, which breaks the probes of ambient pods",
						Why: "the pods never become ready", Fix: "set bpf.hostLegacyRouting to true, or bpf.masquerade to false",
						Related: see(plugin.Ambient().At, "ambient mode is on here"),
					})
				}
			}
		}
	},
}

var l7OnMutualTLS = rule.Rule{
	ID:       "mesh/cilium-l7-on-mtls",
	Severity: rule.Error,
	Doc: `A Cilium policy has rules on HTTP for a port whose traffic Istio encrypts.

Cilium's proxy sees ciphertext or a tunnel, so the rule admits none of the mesh's requests. A rule that is only for callers outside the mesh is left alone.`,
	Run: func(p *rule.Pass) {
		policies := netpol.Of(p.Input)
		for _, r := range policies.Rules() {
			i := slices.IndexFunc(r.Ports, func(port netpol.Port) bool { return len(port.Requests) > 0 })
			if i < 0 || r.Direction != netpol.Ingress || r.Policy.Dialect != netpol.Cilium {
				continue
			}
			for _, subject := range policies.Workloads(r.Policy) {
				w, member := subject.Workload, model.InIstio(p.Input, subject.Workload)
				encrypted := member.Proxy == model.Ambient || member.Proxy == model.Sidecar && model.MutualTLS(p.Input, w, r.Ports[i].First).Value != model.Disabled
				if encrypted && namesMeshed(p.Input, r, w) {
					p.Report(rule.Finding{
						At: rule.At(r.Policy.Object, r.Ports[i].List()), Message: fmt.Sprintf("this rule reads HTTP, and %s is %s", w.Object.Ref(), member.Proxy),
						Why: "Cilium sees only ciphertext, so the mesh's requests are refused", Fix: "move the rules on HTTP to an AuthorizationPolicy",
						Related: see(member.At, "this enrols the pods"),
					})
					break
				}
			}
		}
	},
}

// namesMeshed reports whether a rule is for callers in Istio's mesh: known ones, or any of the subject's own namespace.
func namesMeshed(in *rule.Input, r *netpol.Rule, subject *workload.Workload) bool {
	policies, namespace := netpol.Of(in), subject.Namespace.Name
	if model.NamespaceProxy(in, namespace).Proxy.IsIstio() && policies.Names(r, netpol.Anonymous(in, namespace, nil)) != match.No {
		return true
	}
	return slices.ContainsFunc(workload.All(in), func(w *workload.Workload) bool {
		return policies.Names(r, netpol.PodOf(w)) == match.Yes && model.InIstio(in, w).Proxy.IsIstio()
	})
}

var ciliumAuth = rule.Rule{
	ID:       "mesh/cilium-auth",
	Severity: rule.Error,
	Doc: `Cilium's mutual authentication or its ztunnel is used where it does not work.

Neither works across a ClusterMesh. A rule that requires authentication drops all its traffic unless SPIRE is switched on.`,
	Run: func(p *rule.Pass) {
		for _, install := range cilium.Of(p.Input) {
			spire, encryption := install.OptIn("authentication.mutual.spire.enabled"), install.Encryption()
			for _, used := range []chart.Value{spire, encryption} {
				if install.InClusterMesh() && (used.On() || used.Is("ztunnel")) {
					p.Report(rule.Finding{
						At: used.At, Message: fmt.Sprintf("%s does not work with ClusterMesh", used.At.Field),
						Why: "connections between the clusters fail", Fix: "encrypt with WireGuard instead",
					})
				}
			}
			if !spire.Off() && !install.Get("authentication.enabled").Off() {
				continue
			}
			for _, r := range netpol.Of(p.Input).Rules() {
				if mode := r.Path + ".authentication.mode"; tree.As[string](r.Policy.Object.Object, tree.Split(mode)...) == "required" {
					p.Report(rule.Finding{
						At: rule.At(r.Policy.Object, mode), Message: "this rule requires authentication, which Cilium has switched off",
						Why: "all that it allows is dropped", Fix: "set authentication.enabled and authentication.mutual.spire.enabled, or drop the requirement and encrypt",
						Related: see(spire.At, "this is the switch"),
					})
				}
			}
		}
	},
}
