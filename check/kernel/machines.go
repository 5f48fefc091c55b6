package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

var noAllocatable = rule.Rule{
	ID:       "kernel/no-allocatable",
	Severity: rule.Error,
	Doc: `A node's reservations leave no CPU or no memory for pods.

Allocatable is the capacity, less kubeReserved, systemReserved, the hard eviction threshold and the huge pages.`,
	Run: func(p *rule.Pass) {
		reported := map[rule.Location]bool{}
		for _, m := range (node.Nodes{}).Machines(p.Input) {
			config, at := tree.Map{}, m.At
			for _, c := range node.Of(p.Input).Kubelets {
				if c.Covers(node.Among(m)) && kubelet.Summable(c.Fields) {
					config, at = tree.Overlay(config, c.Fields), c.At("")
				}
			}
			memory, _ := kubelet.ReservedMemory(config, m.Memory)
			finding := rule.Finding{At: at, Why: "the kubelet exits, or no pod fits", Fix: "reserve less, or use larger nodes", Related: []rule.Related{m.At.Note("its size is stated here")}}
			if cpu := kubelet.ReservedCPU(config); m.CPUs > 0 && cpu >= 1000*int64(m.CPUs) {
				finding.Message = fmt.Sprintf("%dm of CPU is reserved, and %s has %d cores", cpu, m.Name, m.CPUs)
			} else if memory += hugePagesOn(p.Input, m); m.Memory > 0 && memory >= m.Memory {
				finding.Message = fmt.Sprintf("%d MiB is reserved or in huge pages, and %s has %d", memory>>20, m.Name, m.Memory>>20)
			}
			if finding.Message != "" && !reported[at] {
				reported[at] = true
				p.Report(finding)
			}
		}
	},
}

// hugePagesOn is the memory that they take, in bytes.
func hugePagesOn(in *rule.Input, m cluster.Machines) int64 {
	const most = 1 << 30
	var small, giant int64
	for _, setup := range node.Of(in).Setups {
		if written, _ := setup.Get(sysctl.HugePages); setup.Covers(node.Among(m)) {
			small = max(small, sysctl.Number(written.Value))
			giant = max(giant, sysctl.Number(setup.Sysfs[sysctl.GiantPagesFile]))
		}
	}
	return min(small, most)<<21 + min(giant, most)<<30
}

var swapOn = rule.Rule{
	ID:       "kernel/swap-on",
	Severity: rule.Error,
	Doc: `A node has swap that its kubelet does not expect, or the kubelet is told of UnlimitedSwap.

failSwapOn is true unless it is set. The behaviours are NoSwap and LimitedSwap.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		if behaviour := c.Get("memorySwap.swapBehavior"); behaviour.Is("UnlimitedSwap") {
			p.Report(rule.Finding{At: behaviour.At, Message: "UnlimitedSwap has been removed", Why: kubeletExits, Fix: "use LimitedSwap"})
		}
		machines := c.Machines(p.Input)
		swapping := slices.IndexFunc(machines, func(m cluster.Machines) bool { return m.Swap > 0 })
		if fails := c.Get("failSwapOn"); swapping >= 0 && fails.Known && fails.Value != false {
			m := machines[swapping]
			p.Report(rule.Finding{
				At: fails.At, Message: m.Name + " has swap, and failSwapOn is not false", Why: kubeletExits,
				Fix: "set failSwapOn to false, and for pods to use swap set memorySwap.swapBehavior to LimitedSwap", Related: []rule.Related{m.At.Note("its swap is stated here")},
			})
		}
	}),
}

var cgroupV1 = rule.Rule{
	ID:       "kernel/cgroup-v1",
	Severity: rule.Error,
	Doc: `A pool boots with cgroup v1, on which the kubelet does not start from 1.35.

On RKE2 this shows as "Kubelet exited" and a refused connection to etcd. It is a warning if the kubelet's settings are unknown.`,
	Run: func(p *rule.Pass) {
		for _, m := range (node.Nodes{}).Machines(p.Input) {
			kubelets, _ := kubeletsOf(p.Input, node.Among(m))
			if !m.CgroupV1 || !version.AtLeast(cluster.Of(p.Input).Kubernetes, "1.35") || slices.ContainsFunc(kubelets, func(c node.Config) bool { return c.Get("failCgroupV1").Value == false }) {
				continue
			}
			finding := rule.Finding{
				At: m.At, Message: m.Name + " has cgroup v1", Why: kubeletExits,
				Fix: "boot with systemd.unified_cgroup_hierarchy=1, or for now set the kubelet's failCgroupV1 to false",
			}
			if !slices.ContainsFunc(kubelets, func(c node.Config) bool { return c.Whole }) {
				finding.Severity = rule.Warning
				p.Lacks(kubeletSettings)
			}
			p.Report(finding)
		}
	},
}

var featureNeedsKernel = rule.Rule{
	ID:       "kernel/feature-needs-kernel",
	Severity: rule.Error,
	Doc: `A node's kernel is older than something in the input needs.

kube-proxy's nftables mode needs 5.13, user namespaces 6.3, recursive read-only mounts 5.12 and WireGuard 5.6, which is a warning as older kernels can have it added. Red Hat's kernels are passed over. For the CNIs see cni/kernel-too-old.`,
	Run: func(p *rule.Pass) {
		const wireGuard = "WireGuard"
		require := func(nodes node.Nodes, what, least string, at rule.Location) {
			severity := rule.Error
			if what == wireGuard {
				severity = rule.Warning
			}
			for _, m := range nodes.Machines(p.Input) {
				if nodemath.Lacks(m.Kernel, least) {
					p.Report(rule.Finding{
						At: at, Severity: severity, Message: fmt.Sprintf("%s needs Linux %s, but %s has %s", what, least, m.Name, m.Kernel), Why: "it fails there",
						Fix: "use a newer image, or do without it", Related: []rule.Related{m.KernelAt.Note("the kernel is stated here")},
					})
					return
				}
			}
		}
		if mode, at := modeOf(p.Input); mode == corbel.KubeProxyNFTables {
			require(node.Nodes{}, "the nftables mode", "5.13", at)
		}
		for _, setup := range node.Of(p.Input).Setups {
			if slices.Contains(setup.Modules, "wireguard") {
				require(setup.Nodes, wireGuard, "5.6", setup.At)
			}
			for _, written := range setup.Sysctls {
				require(setup.Nodes, written.Name, sysctl.Of(written.Name).Since, written.At)
			}
		}
		for _, w := range workload.All(p.Input) {
			pod := w.Pod.Spec
			if pod.HostUsers != nil && !*pod.HostUsers {
				require(node.Running(pod), "a user namespace", "6.3", inPod(w, "hostUsers"))
			}
			for i, c := range pod.Containers {
				if j := slices.IndexFunc(c.VolumeMounts, isRecursive); j >= 0 {
					require(node.Running(pod), "a recursive read-only mount", "5.12", inPod(w, "containers", strconv.Itoa(i), "volumeMounts", strconv.Itoa(j), "recursiveReadOnly"))
				}
			}
		}
	},
}

func isRecursive(mount corev1.VolumeMount) bool {
	return mount.RecursiveReadOnly != nil && *mount.RecursiveReadOnly == corev1.RecursiveReadOnlyEnabled
}

var userDataFormat = rule.Rule{
	ID:       "kernel/user-data-format",
	Severity: rule.Error,
	Doc: `An EC2NodeClass has user data that its operating system cannot read.

Bottlerocket takes only TOML. AL2023 takes MIME, a script or a NodeConfig, and its bootstrap.sh only fails.`,
	Run: func(p *rule.Pass) {
		for _, class := range p.Objects(node.NodeClass) {
			data := tree.As[string](class.Object, "spec", "userData")
			os, at := node.FamilyOf(class)
			finding := rule.Finding{
				At: rule.At(class, "spec.userData"), Message: fmt.Sprintf("%s cannot read user data that is %s", os, node.FormatOf(data)),
				Why: "its settings are lost, or the node never joins", Related: []rule.Related{at.Note("the operating system is chosen here")},
			}
			switch format := node.FormatOf(data); {
			case os == corbel.Bottlerocket && (format == node.MIME || format == node.Script) && node.ParseTOML(data) == nil:
				finding.Fix = "write it as TOML, under [settings]"
			case os == corbel.AL2023 && format == node.TOML:
				finding.Fix = "write it as a NodeConfig, or as MIME with a script"
			case os == corbel.AL2023 && format == node.YAML && strings.HasPrefix(data, "#cloud-config"):
				finding.Message, finding.Fix = "Karpenter takes this cloud-config for a NodeConfig", "make it a part of MIME, of the type text/cloud-config"
			case os == corbel.AL2023 && runsBootstrap(data):
				finding.Message, finding.Fix = "on al2023, /etc/eks/bootstrap.sh only fails", "remove it, and put its options in a NodeConfig"
			default:
				continue
			}
			p.Report(finding)
		}
	},
}

func runsBootstrap(script string) bool {
	for line := range strings.Lines(script) {
		if strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(line), "sudo "), "/etc/eks/bootstrap.sh") {
			return true
		}
	}
	return false
}
