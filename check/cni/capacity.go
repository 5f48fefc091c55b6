package cni

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/ec2"
	"github.com/corbel-sdk/corbel/internal/model/awsvpc"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/node"
)

var poolOutsidePodRange = rule.Rule{
	ID:       "cni/pool-outside-pod-range",
	Severity: rule.Warning,
	Doc: `A CNI's pool is not within the cluster's pod range, while kube-proxy runs.

kube-proxy takes such a pod for a client from outside, and hides its address from the Services that it calls. On a kubeadm cluster, Calico's operator refuses such a pool in its Installation, which is an error.`,
	Run: func(p *rule.Pass) {
		facts := cluster.Of(p.Input)
		kubeadm := facts.Distribution == corbel.Kubeadm || facts.Distribution == corbel.Kind
		// The operator looks only while there is no IPPool.
		refused := func(pool network.Pool) bool {
			return kubeadm && pool.Of == network.Calico && pool.At.Kind != "IPPool" && (!p.Complete() || len(calico.Objects(p.Input, "IPPool")) == 0)
		}
		for _, pool := range network.Pools(p.Input) {
			own := slices.IndexFunc(facts.Pods, func(r cluster.Range) bool { return r.Addr().Is4() == pool.Addr().Is4() })
			if own < 0 || slices.ContainsFunc(facts.Pods, func(r cluster.Range) bool { return cidr.Covers(r.Prefix, pool.Prefix) }) {
				continue
			}
			finding := rule.Finding{
				At: pool.At, Message: fmt.Sprintf("%s is not within the cluster's pod range %s", pool.Label(), facts.Pods[own]),
				Why: "kube-proxy masquerades these pods' calls to Services, so policy sees a node as the caller",
				Fix: "move the pool into that range, or widen the range", Related: related(facts.Pods[own].At, "the range is here"),
			}
			if refused(pool) {
				finding.Severity, finding.Why = rule.Error, "Calico's operator refuses the pool, so no pod gets an address"
			}
			if refused(pool) || facts.RunsKubeProxy() {
				p.Report(finding)
			}
		}
	},
}

var poolTooSmall = rule.Rule{
	ID:       "cni/pool-too-small",
	Severity: rule.Error,
	Doc: `A pod pool has fewer blocks than the cluster has nodes.

A Cilium node with no block runs no pods. It is a warning for a multi-pool pool other than the default, which need not be on every node, and for Calico, whose nodes borrow single addresses from each other's blocks.`,
	Run: func(p *rule.Pass) {
		facts := cluster.Of(p.Input)
		type group struct {
			of   network.Product
			name string
			is4  bool
		}
		var groups []group
		first, blocks := map[group]network.Pool{}, map[group]int{}
		for _, pool := range network.Pools(p.Input) {
			g, count := group{pool.Of, pool.Name, pool.Addr().Is4()}, cidr.Blocks(pool.Prefix, pool.Block)
			if _, seen := first[g]; !seen {
				groups, first[g] = append(groups, g), pool
			}
			if pool.Block == 0 {
				count = cidr.Many
			}
			blocks[g] = cidr.Sum(blocks[g], count)
		}
		for _, g := range groups {
			pool := first[g]
			if blocks[g] >= facts.NodeCount {
				continue
			}
			finding := rule.Finding{
				At: pool.At, Message: fmt.Sprintf("%s has %d blocks of /%d, for %d nodes", pool.Label(), blocks[g], pool.Block, facts.NodeCount),
				Why: "the nodes that get no block cannot run its pods", Fix: "add a range to the pool", Related: related(facts.NodeCountAt, "the nodes are here"),
			}
			if g.of == network.Calico {
				finding.Why = "the nodes that get no block borrow addresses, each with a route of its own"
			}
			if g.of == network.Calico || g.name != "" && g.name != "default" {
				finding.Severity = rule.Warning
			}
			p.Report(finding)
		}
	},
}

var maxPodsAboveIPs = rule.Rule{
	ID:       "cni/max-pods-above-ips",
	Severity: rule.Error,
	Doc: `The kubelet admits more pods than its node has addresses for.

The scheduler fills the node, and the last pods stay in ContainerCreating. The limit is the instance type's with the VPC CNI, and the node's one block with Cilium. Two pods are taken to be on the node's own network.`,
	Run: func(p *rule.Pass) {
		limits := blockLimits(p)
		reported := map[string]bool{}
		for _, m := range cluster.Of(p.Input).Machines {
			m.MaxPods, m.MaxPodsAt = node.MaxPods(p.Input, m)
			for _, l := range slices.Concat(limits, nodeRangeLimits(p.Input, m), instanceLimits(p.Input, m)) {
				if once := fmt.Sprint(l.source, m.MaxPods); m.MaxPods > l.pods && !reported[once] {
					reported[once] = true
					p.Report(rule.Finding{
						At: m.MaxPodsAt, Message: fmt.Sprintf("%s admits %d pods, but %s has room for %d", m.Name, m.MaxPods, l.source, l.pods),
						Why: "the pods beyond that get no address", Fix: fmt.Sprintf("lower maxPods to %d, or %s", l.pods, l.fix), Related: related(l.at, "the limit comes from here"),
					})
				}
			}
		}
	},
}

// A podLimit is the most pods that something has room for.
type podLimit struct {
	pods        int
	source, fix string
	at          rule.Location
}

func blockLimit(addresses, length int, at rule.Location) podLimit {
	return podLimit{max(addresses-cidr.CiliumReserved, 0) + ec2.HostNetworkPods, fmt.Sprintf("a block of /%d", length), "on a new cluster use larger blocks", at}
}

func blockLimits(p *rule.Pass) (limits []podLimit) {
	const kubeletDefault = 110
	stated := slices.ContainsFunc(cluster.Of(p.Input).Machines, func(m cluster.Machines) bool {
		pods, _ := node.MaxPods(p.Input, m)
		return pods > 0
	})
	for _, pool := range network.Pools(p.Input) {
		if pool.Of != network.Cilium || pool.Name != "" || pool.Block == 0 {
			continue
		}
		limit := blockLimit(cidr.Size(netip.PrefixFrom(pool.Addr(), pool.Block)), pool.Block, pool.BlockAt)
		if limits = append(limits, limit); limit.pods < kubeletDefault && !stated {
			p.Lacks("the kubelet's maxPods (a KubeletConfiguration, Node objects, or NodePool.MaxPods)")
		}
	}
	return limits
}

func nodeRangeLimits(in *rule.Input, m cluster.Machines) (limits []podLimit) {
	for _, c := range cilium.Of(in) {
		if m.Node == nil || !c.IPAMMode().Is("kubernetes") || !c.OwnsAddresses() {
			continue
		}
		if own, err := netip.ParsePrefix(m.Node.Spec.PodCIDR); err == nil {
			limits = append(limits, blockLimit(cidr.Size(own), own.Bits(), c.IPAMMode().At))
		}
	}
	return limits
}

func instanceLimits(in *rule.Input, m cluster.Machines) (limits []podLimit) {
	for _, v := range awsvpc.Of(in) {
		prefixes, custom := v.OptIn(awsvpc.Prefixes), v.OptIn(awsvpc.CustomNetworking)
		// A pod with its own security groups takes none of these addresses.
		if !prefixes.Known || !custom.Known || !v.OptIn(awsvpc.PodENI).Off() {
			continue
		}
		for _, instance := range instancesOf(m) {
			pods := instance.MaxPods(ec2.Mode{Prefixes: prefixes.On(), CustomNetworking: custom.On(), MaxENIs: v.Number("MAX_ENI")})
			limits = append(limits, podLimit{pods, instance.Name, "use prefix delegation or a larger type", prefixes.At})
		}
	}
	return limits
}

// instancesOf returns the known types of machines that the VPC CNI runs on.
func instancesOf(m cluster.Machines) (instances []ec2.Type) {
	for _, name := range m.InstanceTypes {
		if instance, known := ec2.Lookup(name); known && m.ComputeType() == "" && !m.IsWindows() {
			instances = append(instances, instance)
		}
	}
	return instances
}
