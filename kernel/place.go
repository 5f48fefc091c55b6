package kernel

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const (
	allowList     = "allowedUnsafeSysctls"
	reservedCores = "reservedSystemCPUs"
)

// place moves each sysctl to where it takes effect, and adds what that calls for.
func (p *plan) place() {
	p.placeInProxy()
	p.placeOnPods()
	p.allowOnPods()
	p.keepImagesLimits()
	p.reservePorts()
	p.loadModules()
	p.fitAL2023()
	p.fitKarpenter()
	p.spareKindsMachine()
}

func ofEachPod(key sysctl.Key) bool { return key.Scope == sysctl.Pod || sysctl.InIPC(key.Name) }

func (s *setting) leaveOut(why string) { s.Place, s.Why = LeftOut, why }

func (p *plan) placeOnPods() {
	for i := range p.settings {
		s := &p.settings[i]
		switch key := sysctl.Of(s.Name); {
		case s.Place != NodeSysctl:
		case p.tuning.PodNetwork == HostNetwork && !sysctl.InIPC(s.Name):
		// A pod copies these from the node, but only as it starts, and so would every other pod.
		case p.tuning.PodNetwork == OwnNetwork && key.Scope == sysctl.Inherited && key.Safe != "":
			s.Place = PodSysctl
		case ofEachPod(key) && p.tuning.PodNetwork == "":
			s.leaveOut("each pod has its own, and Tuning.PodNetwork does not say whose to set")
		case ofEachPod(key):
			s.Place = PodSysctl
		}
	}
}

func (p *plan) allowOnPods() {
	var added []string
	for _, s := range p.in(PodSysctl) {
		if !sysctl.Of(s.Name).IsSafe(p.facts.Kubernetes) {
			added = append(added, s.Name)
		}
	}
	p.allow(added, "the kubelet refuses a pod that sets an unsafe sysctl which is not listed")
}

// allow adds to the kubelet's list what it does not admit yet.
func (p *plan) allow(names []string, why string) {
	own := p.config(Kubelet)[allowList]
	allowed := slices.Clone(tree.As[[]any](own))
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !sysctl.Admits(tree.Texts(allowed), name) {
			allowed = append(allowed, name)
		}
	}
	if len(allowed) > len(tree.Texts(own)) {
		p.settings = p.where(func(s Setting) bool { return s.Place != Kubelet || s.Name != allowList })
		p.set(Kubelet, allowList, allowed, why)
	}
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

func (p *plan) spareKindsMachine() {
	if p.facts.Distribution != corbel.Kind {
		return
	}
	for i := range p.settings {
		s := &p.settings[i]
		sizesTable := s.Place == KubeProxy && s.Name == conntrackPerCore && s.Value != "0" || s.Place == KubeProxy && s.Name == conntrackFloor
		if scope := sysctl.Of(s.Name).Scope; sizesTable || s.ofKernel() && (s.Place != NodeSysctl || scope == sysctl.Machine || scope == "") {
			s.leaveOut("kind's nodes share the machine's kernel, which this would change")
		}
	}
}
