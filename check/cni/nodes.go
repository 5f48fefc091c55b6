package cni

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/awsvpc"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/mtu"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/version"
)

var kernelTooOld = rule.Rule{
	ID:       "cni/kernel-too-old",
	Severity: rule.Error,
	Doc: `A node's kernel is older than the CNI, or one of its features, needs.

Cilium, Calico and the VPC CNI's policy need 5.10. Cilium's BBR needs 5.18, BIG TCP 5.19 for IPv6 and 6.3 for IPv4, and netkit 6.8. Red Hat's kernels are passed over, as they take features from later ones.`,
	Run: func(p *rule.Pass) {
		const base = "5.10"
		machines := cluster.Of(p.Input).Machines
		require := func(on bool, what, least string, at rule.Location) {
			if on && least != base && !slices.ContainsFunc(machines, func(m cluster.Machines) bool { return m.Kernel != "" }) {
				p.Lacks("the nodes' kernels (Node objects, or NodePool.Kernel)")
			}
			old := slices.DeleteFunc(slices.Clone(machines), func(m cluster.Machines) bool {
				return !on || !nodemath.Lacks(m.Kernel, least) || m.IsWindows() || m.ComputeType() == cluster.Fargate
			})
			if len(old) > 0 {
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("%s needs Linux %s, but %s has %s%s", what, least, old[0].Name, old[0].Kernel, andMore(len(old))),
					Why: "the agent fails there", Fix: "upgrade the nodes, or do without it", Related: related(old[0].KernelAt, "the kernel is stated here"),
				})
			}
		}
		for _, c := range cilium.Of(p.Input) {
			bbr, link, big4, big6 := c.OptIn("bandwidthManager.bbr"), c.OptIn("bpf.datapathMode"), c.OptIn("enableIPv4BIGTCP"), c.OptIn("enableIPv6BIGTCP")
			require(c.AtLeast("1.18"), "Cilium", base, rule.AtValue(c.Release, ""))
			require(bbr.On() && c.OptIn("bandwidthManager.enabled").On(), "BBR", "5.18", bbr.At)
			require(big6.On(), "BIG TCP for IPv6", "5.19", big6.At)
			require(big4.On(), "BIG TCP for IPv4", "6.3", big4.At)
			require(strings.HasPrefix(link.Text(), "netkit"), "netkit", "6.8", link.At)
		}
		for _, c := range calico.Of(p.Input) {
			require(c.Chart == nil || version.AtLeast(version.Minor(c.Chart.Version), "3.29"), "Calico", base, c.At)
		}
		for _, v := range awsvpc.Of(p.Input) {
			require(v.NetworkPolicy().On(), "the VPC CNI's network policy", base, v.NetworkPolicy().At)
		}
	},
}

var ipFamilyMismatch = rule.Rule{
	ID:       "cni/ip-family-mismatch",
	Severity: rule.Error,
	Doc: `The cluster has pods or Services of an IP family that the CNI has off.

Pods get no address of that family, so its Services have no backends. The VPC CNI runs one family only.`,
	Run: func(p *rule.Pass) {
		facts := cluster.Of(p.Input)
		ranges := slices.Concat(facts.Pods, facts.Services)
		for _, family := range []cilium.Family{cilium.IPv4, cilium.IPv6} {
			is4 := family == cilium.IPv4
			i := slices.IndexFunc(ranges, func(r cluster.Range) bool { return r.Addr().Is4() == is4 })
			report := func(product network.Product, enabled chart.Value, fix string) {
				if i >= 0 && enabled.Off() {
					p.Report(rule.Finding{
						At: enabled.At, Message: fmt.Sprintf("the cluster has the range %s, but %s gives pods no %s", ranges[i], product, family),
						Why: "nothing can be reached in that family", Fix: fix, Related: related(ranges[i].At, "the range is here"),
					})
				}
			}
			for _, c := range cilium.Of(p.Input) {
				report(network.Cilium, c.Enabled(family), "set "+strings.ToLower(string(family))+".enabled to true")
			}
			for _, c := range calico.Of(p.Input) {
				if pools := calico.Pools(p.Input); c.OwnsAddresses() && len(pools) > 0 {
					has := slices.ContainsFunc(pools, func(pool calico.Pool) bool { return pool.ForPods && pool.Addr().Is4() == is4 })
					listed := c.Spec("calicoNetwork.ipPools")
					listed.Value = has
					report(network.Calico, listed, "add a pool of that family")
				}
			}
			for _, v := range awsvpc.Of(p.Input) {
				enabled := v.Switch(awsvpc.IPv6)
				if is4 {
					enabled = v.UsesIPv4()
				}
				report(network.AmazonVPC, enabled, "give the cluster one family, and switch on the same")
			}
		}
	},
}

var mtuMismatch = rule.Rule{
	ID:       "cni/mtu-mismatch",
	Severity: rule.Warning,
	Doc: `The CNI's MTU does not suit the network between the nodes.

Cilium's MTU is that of this network, from which it takes its own overhead. Calico's is that of the pods, so the overhead must be taken off already.`,
	Run: func(p *rule.Pass) {
		facts := cluster.Of(p.Input)
		check := func(stated chart.Value, overhead int, exact bool) {
			have, _ := strconv.Atoi(stated.Text())
			finding := rule.Finding{At: stated.At, Fix: "remove it, so that it is detected", Related: related(facts.MTUAt, "the network's MTU is here")}
			switch fits := facts.MTU - overhead; {
			case have == 0:
			case facts.MTU == 0:
				p.Lacks("the MTU between the nodes (Cluster.Network.MTU)")
			case have > fits:
				finding.Message, finding.Why = fmt.Sprintf("the MTU is %d, but only %d fits the network", have, fits), "large packets are dropped"
				p.Report(finding)
			case have < fits && exact:
				finding.Message, finding.Why = fmt.Sprintf("the MTU is %d, but the network has %d", have, fits), "Cilium takes its overhead off again, and pods lose that twice"
				p.Report(finding)
			}
		}
		for _, c := range cilium.Of(p.Input) {
			check(c.OptIn("MTU"), 0, true)
		}
		for _, c := range calico.Of(p.Input) {
			check(c.Spec("calicoNetwork.mtu"), calicoOverhead(p.Input, c), false)
		}
	},
}

func calicoOverhead(in *rule.Input, c calico.Install) int {
	overhead := max(
		mtu.Stack{BPF: c.Dataplane().Is("BPF"), WireGuard: c.Felix("wireguardEnabled").On()}.Calico(),
		mtu.Stack{IPv6: true, WireGuard: c.Felix("wireguardEnabledV6").On()}.Calico())
	for _, pool := range calico.Pools(in) {
		overhead = max(overhead, mtu.Stack{UDPTunnel: pool.VXLAN(), IPIP: pool.IPIP(), IPv6: pool.Addr().Is6()}.Calico())
	}
	return overhead
}
