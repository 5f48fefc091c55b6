package kernel

import (
	"fmt"
	"slices"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A proxy is kube-proxy's settings for connection tracking.
type proxy struct {
	node.Config
	kubernetes string
}

// proxyOf returns them if it is known to run.
func proxyOf(in *rule.Input) (proxy, bool) {
	config, runs := node.KubeProxy(in)
	return proxy{config, cluster.Of(in).Kubernetes}, runs
}

func (p proxy) number(field string, usual int64) int64 {
	if number, isSet := p.Get("conntrack." + field).Value.(int64); isSet {
		return number
	}
	return usual
}

func (p proxy) perCore() int64 { return p.number("maxPerCore", nodemath.DefaultPerCore) }

func (p proxy) floor() int64 { return p.number("min", nodemath.DefaultFloor) }

func (p proxy) limit(cores int) int64 {
	return nodemath.ConntrackLimit(p.perCore(), p.floor(), int64(max(cores, 1)), p.kubernetes)
}

// writes returns what it may leave in a key on some machines. None means that it leaves the key alone.
func (p proxy) writes(name string, machines []cluster.Machines) (values []int64) {
	switch {
	case name != sysctl.Conntrack:
		timeout := map[string]time.Duration{sysctl.Established: 24 * time.Hour, sysctl.CloseWait: time.Hour}[name]
		if own, err := time.ParseDuration(p.Get("conntrack." + sysctl.OfKubeProxy[name]).Text()); err == nil {
			timeout = own
		}
		values = []int64{int64(timeout.Seconds())}
	case len(machines) == 0:
		values = []int64{p.limit(1)}
	default:
		for _, m := range machines {
			values = append(values, p.limit(m.CPUs))
		}
	}
	return slices.DeleteFunc(values, func(value int64) bool { return value == 0 })
}

var conntrackOverwritten = rule.Rule{
	ID:       "kernel/conntrack-overwritten",
	Severity: rule.Warning,
	Doc: `A node sets the size or a TCP timeout of connection tracking, and kube-proxy sets another.

Each time that it starts, kube-proxy writes its own, unless that setting of its own is 0. kind, Talos and AKS tell it to leave the size alone. k3s and RKE2 write all three themselves, by their kube-proxy-arg, which the checker does not see.`,
	Run: func(p *rule.Pass) {
		kubeProxy, runs := proxyOf(p.Input)
		for setup, written := range onNodes(p.Input) {
			field, want := sysctl.OfKubeProxy[written.Name], sysctl.Number(written.Value)
			if field == "" || !runs {
				if field != "" && cluster.Of(p.Input).KubeProxy == "" {
					p.Lacks("whether kube-proxy runs (a KubeProxyConfiguration, or Cluster.Network.KubeProxy)")
				}
				continue
			}
			onlyRaises := written.Name == sysctl.Conntrack && version.AtLeast(kubeProxy.kubernetes, "1.37")
			values := slices.DeleteFunc(kubeProxy.writes(written.Name, setup.Machines(p.Input)), func(value int64) bool { return value == want || onlyRaises && value < want })
			if len(values) == 0 {
				continue
			}
			finding := rule.Finding{
				At: written.At, Message: "kube-proxy overwrites " + written.Name,
				Why:     fmt.Sprintf("each time that it starts it writes %d", values[0]),
				Fix:     fmt.Sprintf("in kube-proxy's configuration, set conntrack.%s to %ss, or to 0s", field, written.Value),
				Related: []rule.Related{kubeProxy.At("").Note("kube-proxy runs")},
			}
			if written.Name == sysctl.Conntrack {
				finding.Why = fmt.Sprintf("each time that it starts it writes its own limit: %d for each core, and at least %d", kubeProxy.perCore(), kubeProxy.floor())
				finding.Fix = fmt.Sprintf("in kube-proxy's configuration, set conntrack.min to %s, or conntrack.maxPerCore to 0", written.Value)
			}
			p.Report(finding)
		}
	},
}

var conntrackCapped = rule.Rule{
	ID:       "kernel/conntrack-capped",
	Severity: rule.Warning,
	Doc: `kube-proxy is asked for a larger table than it will make.

From 1.36, once maxPerCore times the cores is over 1,048,576, that is the limit, whatever min says.`,
	Run: func(p *rule.Pass) {
		kubeProxy, runs := proxyOf(p.Input)
		if !runs || !version.AtLeast(kubeProxy.kubernetes, "1.36") {
			return
		}
		field := "conntrack.maxPerCore"
		if kubeProxy.floor() > nodemath.ConntrackCap {
			field = "conntrack.min"
		} else if kubeProxy.perCore() <= nodemath.DefaultPerCore {
			return
		}
		for _, m := range (node.Nodes{}).Machines(p.Input) {
			if scaled := kubeProxy.perCore() * int64(m.CPUs); scaled > nodemath.ConntrackCap {
				want := max(scaled, kubeProxy.floor())
				p.Report(rule.Finding{
					At: kubeProxy.At(field), Message: fmt.Sprintf("%s gets %d entries, not %d", m.Name, nodemath.ConntrackCap, want),
					Why: "kube-proxy caps what it works out by the cores, and then ignores the minimum", Fix: fmt.Sprintf("set conntrack.maxPerCore to 1, and conntrack.min to %d", want),
					Related: []rule.Related{m.At.Note(fmt.Sprintf("it has %d cores", m.CPUs))},
				})
				return
			}
		}
	},
}

var conntrackMemory = rule.Rule{
	ID:       "kernel/conntrack-memory",
	Severity: rule.Warning,
	Doc: `A full table of connections would take over a tenth of a node's memory.

An entry takes about 320 bytes, which no pod is charged for and the scheduler does not see.`,
	Run: func(p *rule.Pass) {
		judge := func(nodes node.Nodes, at rule.Location, entriesOn func(cluster.Machines) int64) {
			for _, m := range nodes.Machines(p.Input) {
				entries := min(entriesOn(m), 1<<40)
				if bytes := nodemath.ConntrackMemory(entries, nodemath.Buckets(nodemath.KernelConntrack(m.Memory), entries)); m.Memory > 0 && bytes > m.Memory/10 {
					p.Report(rule.Finding{
						At: at, Message: fmt.Sprintf("%d entries take about %d MiB, and %s has %d", entries, bytes>>20, m.Name, m.Memory>>20),
						Why: "under a flood of connections the node runs short of memory", Fix: "lower the limit, or use larger nodes",
						Related: []rule.Related{m.At.Note("its memory is stated here")},
					})
					return
				}
			}
		}
		for setup, written := range onNodes(p.Input) {
			if written.Name == sysctl.Conntrack {
				judge(setup.Nodes, written.At, func(cluster.Machines) int64 { return sysctl.Number(written.Value) })
			}
		}
		if kubeProxy, runs := proxyOf(p.Input); runs && (kubeProxy.floor() > nodemath.DefaultFloor || kubeProxy.perCore() > nodemath.DefaultPerCore) {
			judge(node.Nodes{}, kubeProxy.At("conntrack"), func(m cluster.Machines) int64 { return kubeProxy.limit(m.CPUs) })
		}
	},
}

// modeOf returns kube-proxy's mode, and where that is said.
func modeOf(in *rule.Input) (corbel.KubeProxy, rule.Location) {
	if kubeProxy, runs := proxyOf(in); runs && kubeProxy.Get("mode").Text() != "" {
		return corbel.KubeProxy(kubeProxy.Get("mode").Text()), kubeProxy.At("mode")
	}
	return cluster.Of(in).KubeProxy, cluster.Of(in).KubeProxyAt
}

var ipvsDeprecated = rule.Rule{
	ID:       "kernel/ipvs-deprecated",
	Severity: rule.Warning,
	Doc: `kube-proxy runs in IPVS mode, which Kubernetes 1.35 deprecated.

Its successor is nftables, which needs Linux 5.13 and serves NodePorts only on a node's main address unless told otherwise.`,
	Run: func(p *rule.Pass) {
		switch mode, at := modeOf(p.Input); {
		case mode != corbel.KubeProxyIPVS:
		case cluster.Of(p.Input).Kubernetes == "":
			p.Lacks(kubernetes)
		case version.AtLeast(cluster.Of(p.Input).Kubernetes, "1.35"):
			p.Report(rule.Finding{At: at, Message: "IPVS mode is deprecated", Why: "a later Kubernetes will remove it", Fix: "change to nftables"})
		}
	},
}
