package kernel

import (
	"fmt"
	"path"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/sysctl"
)

var protectKernelDefaults = rule.Rule{
	ID:       "kernel/protect-kernel-defaults",
	Severity: rule.Error,
	Doc: `A node changes one of the six sysctls that the kubelet insists on.

With protectKernelDefaults, as on AL2023, Bottlerocket and Talos, the kubelet refuses to start. Without it, the kubelet sets the value back, which is a warning.`,
	Run: func(p *rule.Pass) {
		for setup, written := range onNodes(p.Input) {
			want, guarded := sysctl.OfKubelet[written.Name]
			if !guarded || written.Value == want {
				continue
			}
			finding := rule.Finding{
				At:       written.At,
				Severity: rule.Warning,
				Message:  fmt.Sprintf("%s is set to %s, but the kubelet wants %s", written.Name, written.Value, want),
				Why:      "at its next start the kubelet sets it back, or with protectKernelDefaults exits",
				Fix:      "remove this setting",
			}
			if reason, protects := protector(p, setup); protects {
				finding.Severity, finding.Why, finding.Related = rule.Error, "with protectKernelDefaults, the kubelet refuses its next start", []rule.Related{reason}
			}
			p.Report(finding)
		}
	},
}

// protector finds why a kubelet of some nodes has protectKernelDefaults.
func protector(p *rule.Pass, setup *node.Setup) (rule.Related, bool) {
	const field = "protectKernelDefaults"
	kubelets := slices.DeleteFunc(slices.Clone(node.Of(p.Input).Kubelets), func(c node.Config) bool { return c.Setup != setup && !c.Meets(setup.Nodes) })
	for _, c := range kubelets {
		if protects := c.Get(field); protects.On() && protects.Set {
			return protects.At.Note("the kubelet is told to protect it"), true
		}
	}
	if slices.ContainsFunc(kubelets, func(c node.Config) bool { return c.Get(field).Off() }) {
		return rule.Related{}, false
	}
	if facts := cluster.Of(p.Input); facts.Distribution == corbel.Talos {
		return facts.DistributionAt.Note("Talos's kubelet protects it"), true
	}
	if setup.OS != "" {
		return setup.At.Note(fmt.Sprintf("the kubelet of %s protects it", setup.OS)), true
	}
	for _, c := range kubelets {
		if c.Get(field).On() {
			return c.At("").Note(fmt.Sprintf("the kubelet of %s protects it", c.OS)), true
		}
	}
	for _, m := range setup.Machines(p.Input) {
		if m.OS != "" {
			return m.At.Note(fmt.Sprintf("the kubelet of %s protects it", m.OS)), true
		}
	}
	p.Lacks(kubeletSettings)
	return rule.Related{}, false
}

var rpFilterCilium = rule.Rule{
	ID:       "kernel/rp-filter-cilium",
	Severity: rule.Error,
	Doc: `A node filters by reverse path on interfaces that Cilium uses.

Even the loose mode drops some of its packets. It is a warning in a file of sysctl.d that Cilium's own overrides.`,
	Run: func(p *rule.Pass) {
		const ciliumsFile = "99-zzz-override_cilium.conf"
		for _, c := range cilium.Of(p.Input) {
			for _, written := range onNodes(p.Input) {
				device := sysctl.Interface(written.Name)
				if written.Name != "net.ipv4.conf."+device+".rp_filter" || written.Value == "0" || !isCiliums(device) {
					continue
				}
				finding := rule.Finding{
					At: written.At, Message: fmt.Sprintf("%s is %s, but Cilium needs 0", written.Name, written.Value), Why: "pods' packets are dropped",
					Fix: "set it to 0, or name only the node's own interface", Related: []rule.Related{rule.AtValue(c.Release, "").Note("Cilium runs")},
				}
				if written.File != "" && written.File < ciliumsFile && !c.Get("sysctlfix.enabled").Off() {
					finding.Severity, finding.Why = rule.Warning, "Cilium's own file overrides it, so it does nothing once an agent has run"
				}
				p.Report(finding)
			}
		}
	},
}

func isCiliums(device string) bool {
	return device == "all" || slices.ContainsFunc([]string{"lxc0", "lxc_health", "cilium_host", "cilium_net", "cilium_vxlan"}, func(own string) bool {
		matches, _ := path.Match(device, own) // A malformed pattern matches nothing.
		return matches
	})
}

var ciliumOverwrites = rule.Rule{
	ID:       "kernel/cilium-overwrites",
	Severity: rule.Warning,
	Doc: `A node sets a sysctl that Cilium's agent sets otherwise.

Its bandwidth manager also chooses the queue discipline and the congestion control, and raises three backlogs.`,
	Run: func(p *rule.Pass) {
		for _, c := range cilium.Of(p.Input) {
			for _, written := range onNodes(p.Input) {
				want, fix := forcedBy(c, written)
				if want != "" && want != written.Value {
					p.Report(rule.Finding{
						At: written.At, Message: fmt.Sprintf("%s is set to %s, but Cilium sets %s", written.Name, written.Value, want),
						Why: "whichever started last wins", Fix: fix, Related: []rule.Related{rule.AtValue(c.Release, "").Note("Cilium runs")},
					})
				}
			}
		}
	},
}

func forcedBy(c cilium.Install, written node.Sysctl) (value, fix string) {
	const remove = "remove this setting"
	bbr := c.OptIn("bandwidthManager.bbr")
	floor := map[string]int64{sysctl.Backlog: 1000, sysctl.AcceptQueue: 4096, sysctl.SYNQueue: 4096}[written.Name]
	switch {
	case !c.OptIn("bandwidthManager.enabled").On():
	case written.Name == sysctl.Qdisc:
		return "fq", remove
	case written.Name == sysctl.Congestion && bbr.On():
		return "bbr", remove
	case written.Name == sysctl.Congestion && bbr.Off():
		return "cubic", remove + "; for BBR set bandwidthManager.bbr"
	case written.Name == "net.ipv4.tcp_slow_start_after_idle" && bbr.On():
		return "0", remove
	case sysctl.Number(written.Value) < floor:
		return fmt.Sprint(floor), remove
	}
	return sysctl.OfCilium[written.Name], remove
}
