package kernel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// podSysctlName is what the API server accepts.
var podSysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

var invalidValue = rule.Rule{
	ID:       "kernel/invalid-value",
	Severity: rule.Error,
	Doc: `A sysctl has a value that it does not take, or a pod names one wrongly or twice.

The form, the range and the order are known for the keys of kernel.Catalog.`,
	Run: func(p *rule.Pass) {
		judge := func(name, value string, at rule.Location) {
			if fix := sysctl.Of(name).Fault(value); fix != "" && !node.IsTemplate(value) {
				p.Report(rule.Finding{At: at, Message: fmt.Sprintf("%s cannot be %q", name, value), Why: "the kernel refuses it, or takes only a part", Fix: fix})
			}
		}
		for _, setup := range node.Of(p.Input).Setups {
			for _, written := range setup.Sysctls {
				judge(written.Name, written.Value, written.At)
			}
			for _, pair := range [][2]string{{"1", "2"}, {"2", "3"}} {
				lower, hasLower := setup.Get(sysctl.NeighbourLimit + pair[0])
				if upper, has := setup.Get(sysctl.NeighbourLimit + pair[1]); has && hasLower && sysctl.Number(lower.Value) > sysctl.Number(upper.Value) {
					p.Report(rule.Finding{
						At: upper.At, Severity: rule.Warning, Message: fmt.Sprintf("%s is below gc_thresh%s", upper.Name, pair[0]),
						Why: "the table is cleaned too late, or fills first", Fix: "make the three thresholds rise", Related: []rule.Related{lower.At.Note("the other")},
					})
				}
			}
		}
		seen := map[*workload.Workload][]string{}
		for w, s := range onPods(p.Input) {
			switch {
			case node.IsTemplate(s.Name):
			case len(s.Name) > 253 || !podSysctlName.MatchString(s.Name):
				p.Report(rule.Finding{At: s.at("name"), Message: fmt.Sprintf("%q is no name of a sysctl", s.Name), Why: refusedByAPI, Fix: "write lower-case words with dots between them"})
			case slices.Contains(seen[w], s.Name):
				p.Report(rule.Finding{At: s.at("name"), Message: s.Name + " is set twice", Why: refusedByAPI, Fix: "keep one"})
			default:
				judge(s.Name, s.Value, s.at("value"))
			}
			seen[w] = append(seen[w], s.Name)
		}
	},
}

var sysctlTypo = rule.Rule{
	ID:       "kernel/sysctl-typo",
	Severity: rule.Warning,
	Doc: `A sysctl's name is a slip away from a known one.

Linux has many keys that kernel.Catalog lacks, so no other unknown name is reported.`,
	Run: func(p *rule.Pass) {
		var names []string
		for _, key := range sysctl.All() {
			names = append(names, key.Name)
		}
		judge := func(name string, at rule.Location) {
			// tcp_mem is real, and a letter short of tcp_rmem.
			if _, known := sysctl.Lookup(name); known || name == "net.ipv4.tcp_mem" || strings.Contains(name, "*") {
				return
			}
			if meant, slip := nearest.Slip(name, names); slip {
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("%s is no known sysctl; did you mean %q?", name, meant), Why: "writing it fails, and the key that was meant keeps its value", Fix: "correct the name",
				})
			}
		}
		for _, setup := range node.Of(p.Input).Setups {
			for _, written := range setup.Sysctls {
				judge(written.Name, written.At)
			}
		}
		for _, s := range onPods(p.Input) {
			judge(sysctl.Normal(s.Name), s.at("name"))
		}
	},
}

var removedSysctl = rule.Rule{
	ID:       "kernel/removed-sysctl",
	Severity: rule.Error,
	Doc: `A sysctl is one that Linux has removed, or that no longer does anything.

It is a warning if the key is only idle, if the nodes' kernel is unknown, or if the failure is passed over.`,
	Run: func(p *rule.Pass) {
		judge := func(name string, nodes node.Nodes, at rule.Location, optional bool) {
			key := sysctl.Of(name)
			gone := cmp.Or(key.Removed, key.Idle)
			if gone == "" {
				return
			}
			known := slices.DeleteFunc(nodes.Machines(p.Input), func(m cluster.Machines) bool { return m.Kernel == "" })
			finding := rule.Finding{At: at, Severity: rule.Warning, Message: fmt.Sprintf("Linux %s removed %s", gone, name), Why: "writing it fails", Fix: "remove it"}
			i := slices.IndexFunc(known, func(m cluster.Machines) bool { return nodemath.Has(m.Kernel, gone) })
			switch {
			case i < 0 && len(known) > 0:
				return
			case key.Removed == "":
				finding.Message, finding.Why = fmt.Sprintf("%s does nothing from Linux %s", name, gone), "it suggests a tuning that is not there"
			case i < 0:
				p.Lacks(nodeKernels)
			case !optional:
				finding.Severity, finding.Related = rule.Error, []rule.Related{known[i].KernelAt.Note(known[i].Name + " has " + known[i].Kernel)}
			}
			p.Report(finding)
		}
		for _, setup := range node.Of(p.Input).Setups {
			for _, written := range setup.Sysctls {
				judge(written.Name, setup.Nodes, written.At, written.Optional)
			}
		}
		for w, s := range onPods(p.Input) {
			judge(s.Name, node.Running(w.Pod.Spec), s.at("name"), false)
		}
	},
}

var moduleMissing = rule.Rule{
	ID:       "kernel/module-missing",
	Severity: rule.Warning,
	Doc: `A file in sysctl.d sets a key of a module that nothing loads before it.

net.bridge.* and net.netfilter.* do not exist until br_netfilter and nf_conntrack are loaded.`,
	Run: func(p *rule.Pass) {
		reported := map[*node.Setup][]string{}
		for setup, written := range onNodes(p.Input) {
			module := sysctl.Module(written.Name, "")
			if setup.OS == corbel.AL2023 && brings("iptable_nat", module) { // The image loads that.
				continue
			}
			if written.File == "" || module == "" || slices.Contains(reported[setup], module) || slices.ContainsFunc(node.Of(p.Input).Setups, func(other *node.Setup) bool {
				return (other == setup || other.Tuner == nil && other.Covers(setup.Nodes)) && (other.LoadsMore || slices.ContainsFunc(other.Modules, func(name string) bool { return brings(name, module) }))
			}) {
				continue
			}
			reported[setup] = append(reported[setup], module)
			p.Report(rule.Finding{
				At: written.At, Message: fmt.Sprintf("%s needs the module %s, which nothing here loads", written.Name, module),
				Why: "at boot the key does not exist yet, and may be passed over", Fix: fmt.Sprintf("list %s in a file of /etc/modules-load.d", module),
			})
		}
	},
}

// tracks matches modules that depend on nf_conntrack.
var tracks = regexp.MustCompile(`^(nf_conntrack|nf_nat|ip_vs|ip6?table_nat|xt_conntrack|nft_ct)`)

func brings(loaded, module string) bool {
	loaded = strings.ReplaceAll(loaded, "-", "_")
	return loaded == module || module == "nf_conntrack" && tracks.MatchString(loaded)
}

var notInherited = rule.Rule{
	ID:       "kernel/not-inherited",
	Severity: rule.Warning,
	Doc: `A node sets a sysctl of which each pod has its own.

A pod starts from the kernel's default, whatever the node has. If pods on the host's network are meant, say so with the comment "` + sysctl.HostPodsNote + `"`,
	Run: func(p *rule.Pass) {
		for _, setup := range node.Of(p.Input).Setups {
			own := slices.DeleteFunc(setup.OnNode(), func(written node.Sysctl) bool {
				key := sysctl.Of(written.Name)
				// The reserved ports are there for the node itself.
				return key.Scope != sysctl.Pod || !sysctl.InNetwork(key.Name) || key.Type == "" || key.Name == sysctl.ReservedPorts
			})
			if len(own) == 0 || setup.ForHostPods || servesOnHost(p.Input, setup.Nodes) {
				continue
			}
			finding := rule.Finding{
				At: own[0].At, Message: own[0].Name + " is set on the node, where pods do not see it",
				Why: "they keep the kernel's default", Fix: "set it in the pods' securityContext.sysctls",
			}
			for _, other := range own[1:] {
				finding.Related = append(finding.Related, other.At.Note("so is "+other.Name))
			}
			p.Report(finding)
		}
	},
}

// servesOnHost reports whether an application listens on some nodes' own network.
func servesOnHost(in *rule.Input, nodes node.Nodes) bool {
	return slices.ContainsFunc(workload.All(in), func(w *workload.Workload) bool {
		return w.Pod.Spec.HostNetwork && len(w.Ports()) > 0 && w.Namespace.Name != "kube-system" && !nodes.Apart(node.Running(w.Pod.Spec))
	})
}

var tunerWithoutHostNetwork = rule.Rule{
	ID:       "kernel/tuner-without-host-network",
	Severity: rule.Error,
	Doc: `A DaemonSet that sets sysctls is not privileged, or not on the host's network.

/proc/sys is read-only in a plain container, and net.* there is the pod's own. One that has ports or a program of its own, or that routes packets, is taken to tune itself on purpose.`,
	Run: func(p *rule.Pass) {
		for _, w := range workload.All(p.Input) {
			tuner := tunerOf(p.Input, w)
			routes := slices.ContainsFunc(tuner.Sysctls, func(written node.Sysctl) bool { return written.Name == sysctl.Forwarding })
			for _, written := range tuner.Sysctls {
				scope := sysctl.Of(written.Name).Scope
				forItself := tuner.Serves || len(w.Ports()) > 0 || routes || scope == "" || sysctl.Interface(written.Name) != ""
				if written.Confined {
					p.Report(rule.Finding{
						At: written.At, Message: "this container is not privileged, so it cannot set " + written.Name,
						Why: "/proc/sys is read-only there", Fix: "set securityContext.privileged to true",
					})
					break
				}
				if written.OwnNetwork && sysctl.InNetwork(written.Name) && (scope == sysctl.Machine || !forItself) {
					p.Report(rule.Finding{
						At: written.At, Message: "this pod has its own network, so it cannot set the node's " + written.Name,
						Why: "it tunes only itself, or fails", Fix: "set hostNetwork to true",
					})
					break
				}
			}
		}
	},
}

// tunerOf returns what a workload does to nodes, which may be nothing.
func tunerOf(in *rule.Input, w *workload.Workload) *node.Setup {
	for _, setup := range node.Of(in).Setups {
		if setup.Tuner == &w.Object {
			return setup
		}
	}
	return &node.Setup{}
}

var forwardingOff = rule.Rule{
	ID:       "kernel/forwarding-off",
	Severity: rule.Error,
	Doc: `A node switches off IP forwarding.

Hardening guides for plain servers ask for this, but a node routes its pods' packets.`,
	Run: func(p *rule.Pass) {
		for _, written := range onNodes(p.Input) {
			if (written.Name == sysctl.Forwarding || written.Name == "net.ipv4.conf.all.forwarding") && written.Value == "0" {
				p.Report(rule.Finding{At: written.At, Message: written.Name + " is 0", Why: "pods reach nothing beyond their node", Fix: "set it to 1"})
			}
		}
	},
}

var portRangeNodePorts = rule.Rule{
	ID:       "kernel/port-range-nodeports",
	Severity: rule.Warning,
	Doc: `A node's source ports overlap those of NodePort Services, which are not reserved.

The NodePorts are 30000 to 32767, unless kubeadm's configuration says otherwise.`,
	Run: func(p *rule.Pass) {
		nodePorts := nodePortsOf(p.Input)
		for setup, written := range onNodes(p.Input) {
			if written.Name == sysctl.PortRange && !slices.ContainsFunc(node.Of(p.Input).Setups, func(other *node.Setup) bool {
				reserved, _ := other.Get(sysctl.ReservedPorts)
				return !other.Apart(setup.Nodes) && !sysctl.Exposes(written.Value, reserved.Value, nodePorts)
			}) {
				p.Report(rule.Finding{
					At: written.At, Message: fmt.Sprintf("the source ports %s overlap the NodePorts, %s", strings.ReplaceAll(written.Value, " ", "-"), nodePorts),
					Why: "now and then a connection takes a Service's port, and fails", Fix: fmt.Sprintf("set %s to %s", sysctl.ReservedPorts, nodePorts),
				})
			}
		}
	},
}

func nodePortsOf(in *rule.Input) string {
	const flag = "service-node-port-range"
	for _, config := range in.Objects(gvk.KubeadmCluster) {
		args := tree.As[any](config.Object, "apiServer", "extraArgs")
		for _, arg := range tree.As[[]any](args) {
			if tree.As[string](arg, "name") == flag {
				return tree.As[string](arg, "value")
			}
		}
		if ports := tree.As[string](args, flag); ports != "" {
			return ports
		}
	}
	return sysctl.NodePorts
}
