package kernel

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const allowList = "allowedUnsafeSysctls"

// place moves each sysctl to where it takes effect, and adds what that calls for.
func (p *plan) place() {
	p.placeInProxy()
	p.placeOnPods()
	p.allowOnPods()
	if sysctl.Exposes(p.value(NodeSysctl, sysctl.PortRange), "", sysctl.NodePorts) {
		p.set(NodeSysctl, sysctl.ReservedPorts, sysctl.NodePorts, "the source ports now overlap those of NodePort Services")
	}
	p.loadModules()
	p.fitAL2023()
	p.spareKindsMachine()
}

func ofEachPod(key sysctl.Key) bool { return key.Scope == sysctl.Pod || sysctl.InIPC(key.Name) }

func (s *setting) leaveOut(why string) { s.Place, s.Why = LeftOut, why }

func (p *plan) placeOnPods() {
	for i := range p.settings {
		s := &p.settings[i]
		switch key := sysctl.Of(s.Name); {
		case s.Place != NodeSysctl:
		case p.tuning.Pods == HostNetwork && !sysctl.InIPC(s.Name):
		// A pod copies these from the node, but only as it starts, and so would every other pod.
		case p.tuning.Pods == OwnNetwork && key.Scope == sysctl.Inherited && key.Safe != "":
			s.Place = PodSysctl
		case ofEachPod(key) && p.tuning.Pods == "":
			s.leaveOut("each pod has its own, and Tuning.Pods does not say whose to set")
		case ofEachPod(key):
			s.Place = PodSysctl
		}
	}
}

func (p *plan) allowOnPods() {
	own := p.config(Kubelet)[allowList]
	allowed, added := slices.Clone(tree.As[[]any](own)), []string{}
	for _, s := range p.in(PodSysctl) {
		if !sysctl.Of(s.Name).IsSafe(p.facts.Kubernetes) && !sysctl.Admits(kubelet.Strings(own), s.Name) {
			added = append(added, s.Name)
		}
	}
	if len(added) == 0 {
		return
	}
	for _, name := range slices.Sorted(slices.Values(added)) {
		allowed = append(allowed, name)
	}
	p.settings = p.where(func(s Setting) bool { return s.Place != Kubelet || s.Name != allowList })
	p.set(Kubelet, allowList, allowed, "the kubelet refuses a pod that sets an unsafe sysctl which is not listed")
}

func (p *plan) loadModules() {
	at := field.NewPath("Modules")
	for _, s := range p.in(NodeSysctl) {
		if module := sysctl.Module(s.Name, s.Value); module != "" && p.canLoad() {
			p.load(at, module, corbel.Cause{Why: s.Name + " needs it"})
		}
	}
	if p.facts.Network.KubeProxy == corbel.KubeProxyIPVS && p.canLoad() {
		scheduler := strings.ToLower(p.value(KubeProxy, "ipvs.scheduler"))
		if scheduler == "" {
			scheduler = "rr"
		}
		for _, module := range []string{"ip_vs", "ip_vs_" + scheduler} {
			p.load(field.NewPath("KubeProxy", "IPVS", "Scheduler"), module, corbel.Cause{Why: "kube-proxy runs in IPVS mode"})
		}
	}
}

// fitAL2023 mends what its own settings would make of the tuning's.
func (p *plan) fitAL2023() {
	if p.pool.OS != corbel.AL2023 {
		return
	}
	if p.value(Kubelet, "reservedSystemCPUs") != "" {
		for _, name := range []string{"kubeReservedCgroup", "systemReservedCgroup"} {
			p.set(Kubelet, name, "", "AL2023 sets it, and the kubelet refuses it beside reservedSystemCPUs")
		}
	}
	if pods := sysctl.Number(p.value(Kubelet, "maxPods")); pods > 0 {
		p.set(Kubelet, "kubeReserved.memory", fmt.Sprintf("%dMi", nodemath.EKSReservedMemory(pods)),
			"AL2023 reserves 11 MiB for each pod and 255 more, and would go by its own limit on pods")
	}
}

func (p *plan) spareKindsMachine() {
	if p.facts.Distribution != corbel.Kind {
		return
	}
	for i := range p.settings {
		s := &p.settings[i]
		if scope := sysctl.Of(s.Name).Scope; s.ofKernel() && (s.Place != NodeSysctl || scope == sysctl.Machine || scope == "") {
			s.leaveOut("kind's nodes share the machine's kernel, which this would change")
		}
	}
}
