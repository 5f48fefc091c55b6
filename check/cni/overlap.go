package cni

import (
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/network"
)

var defaultPoolOverlap = rule.Rule{
	ID:       "cni/default-pool-overlap",
	Severity: rule.Error,
	Doc: `Cilium's default pod pool, 10.0.0.0/8, holds the nodes' or the Services' addresses.

Cilium hands out ranges of its pool from the bottom, with no regard to what else is there. With only Services or a peered network in the pool it is a warning, as a small cluster may never reach them.`,
	Run: func(p *rule.Pass) {
		for _, c := range cilium.Of(p.Input) {
			if _, list := c.ClusterPool(); !list.Set && !list.Known {
				p.Lacks(c.Missing())
			}
		}
		for _, pool := range network.Pools(p.Input) {
			if isCiliumDefault(pool) {
				reportPoolOverlap(p, pool)
			}
		}
	},
}

func isCiliumDefault(pool network.Pool) bool { return pool.Of == network.Cilium && pool.Default }

var cidrOverlap = rule.Rule{
	ID:       "cni/cidr-overlap",
	Severity: rule.Error,
	Doc: `Two of the pod pools, the Service range, the nodes' subnets and the peered networks overlap.

Whatever gets such an address shadows the other that has it. Pods that take their addresses from a cloud's network may share the nodes' subnets.`,
	Run: func(p *rule.Pass) {
		pools, facts := network.Pools(p.Input), cluster.Of(p.Input)
		for _, pool := range pools {
			if !isCiliumDefault(pool) {
				reportPoolOverlap(p, pool)
			}
		}
		runs := make([]netipx.IPRange, len(pools))
		for i, pool := range pools {
			runs[i] = netipx.RangeOfPrefix(pool.Prefix)
		}
		eachOverlap(runs, func(earlier, later int) {
			if a, b := pools[earlier], pools[later]; a.Of == b.Of {
				p.Report(rule.Finding{
					At: b.At, Message: fmt.Sprintf("%s overlaps %s", b.Label(), a.Label()), Related: related(a.At, "the other is here"),
					Why: "two pods can get one address", Fix: "give each pool a range of its own",
				})
			}
		})
		report := func(name string, r cluster.Range, others []neighbour) {
			for _, n := range others {
				if other, found := cluster.Overlapping(n.ranges, r.Prefix); found {
					p.Report(rule.Finding{
						At: r.At, Message: fmt.Sprintf("%s %s overlaps %s %s", name, r, n.name, other), Related: related(other.At, n.here),
						Why: "traffic for one goes to the other", Fix: "move one of the two",
					})
				}
			}
		}
		nodes, _, peered := neighbours(facts)
		for _, services := range facts.Services {
			report("the Service range", services, []neighbour{nodes, peered})
		}
		for _, other := range facts.Peered {
			report("the peered network", other, []neighbour{nodes})
		}
	},
}

// A neighbour is addresses that a pool must keep out of.
type neighbour struct {
	ranges             []cluster.Range
	name, here, effect string
}

func neighbours(facts *cluster.Facts) (nodes, services, peered neighbour) {
	return neighbour{facts.Nodes, "the nodes at", "the nodes are here", "the nodes lose each other"},
		neighbour{facts.Services, "the Service range", "the Services are here", "pods and Services share addresses"},
		neighbour{facts.Peered, "the peered network", "that network is here", "pods cannot reach that network"}
}

func reportPoolOverlap(p *rule.Pass, pool network.Pool) {
	nodes, services, peered := neighbours(cluster.Of(p.Input))
	if pool.Of != "" && len(nodes.ranges) == 0 {
		p.Lacks("the nodes' addresses (Node objects, or Cluster.Network.Nodes)")
	}
	if pool.Of == "" && network.MayShareNodeSubnets(p.Input) {
		nodes.ranges = nil
	}
	for i, n := range []neighbour{nodes, services, peered} {
		other, found := cluster.Overlapping(n.ranges, pool.Prefix)
		if !found {
			continue
		}
		finding := rule.Finding{
			At: pool.At, Message: fmt.Sprintf("%s overlaps %s %s", pool.Label(), n.name, other), Related: related(other.At, n.here),
			Why: "once that range is handed to pods, " + n.effect, Fix: "set " + string(pool.At.Field) + " to a range that nothing else uses",
		}
		if isCiliumDefault(pool) && i > 0 {
			finding.Severity = rule.Warning
		}
		p.Report(finding)
		return
	}
}

// eachOverlap visits, by position, each run that overlaps one which starts no later.
func eachOverlap(runs []netipx.IPRange, visit func(earlier, later int)) {
	order := make([]int, len(runs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return runs[a].From().Compare(runs[b].From()) })
	furthest := -1
	for _, i := range order {
		if furthest >= 0 && runs[furthest].Overlaps(runs[i]) {
			visit(min(furthest, i), max(furthest, i))
		}
		if furthest < 0 || runs[furthest].To().Less(runs[i].To()) {
			furthest = i
		}
	}
}

var lbPoolOverlap = rule.Rule{
	ID:       "cni/lb-pool-overlap",
	Severity: rule.Error,
	Doc: `A load balancers' range overlaps a pod pool, the Service range, the address of a node, a BGP peer or the API server, or another such range.

It may lie in the nodes' subnet. Inside Cilium's default pod pool it is a warning, as a small cluster may never reach it. So it is over a peer, as all its Services may ask for other addresses.`,
	Run: func(p *rule.Pass) {
		var runs []netipx.IPRange
		var places []rule.Location
		for _, block := range cilium.LBPools(p.Input) {
			runs, places = append(runs, netipx.IPRangeFrom(block.First, block.Last)), append(places, block.At)
		}
		for _, pool := range calico.Pools(p.Input) {
			if pool.ForLoadBalancers && !pool.ForPods {
				runs, places = append(runs, netipx.RangeOfPrefix(pool.Prefix)), append(places, pool.At)
			}
		}
		peers := slices.Concat(bgpPeers(p.Input)...)
		for i, run := range runs {
			other, name, found := takenBy(p.Input, run)
			mild := other.Default && other.Bits() == 8
			if peer := slices.IndexFunc(peers, func(r cluster.Range) bool { return run.Contains(r.Addr()) }); !found && peer >= 0 {
				other, name, found, mild = peers[peer], "the BGP peer at "+peers[peer].String(), true, true
			}
			if found {
				finding := rule.Finding{
					At: places[i], Message: fmt.Sprintf("the load balancers' range %s overlaps %s", run, name), Related: related(other.At, "that is here"),
					Why: "sooner or later two things have one address", Fix: "move it to addresses that nothing else uses",
				}
				if mild {
					finding.Severity = rule.Warning
				}
				p.Report(finding)
			}
		}
		eachOverlap(runs, func(earlier, later int) {
			p.Report(rule.Finding{
				At: places[later], Message: fmt.Sprintf("the load balancers' range %s overlaps another, %s", runs[later], runs[earlier]),
				Why: "the newer pool is not used", Fix: "give each pool addresses of its own", Related: related(places[earlier], "the other is here"),
			})
		})
	},
}

// takenBy finds what else has an address of a run.
func takenBy(in *rule.Input, run netipx.IPRange) (other cluster.Range, name string, found bool) {
	overlaps := func(r cluster.Range) bool { return run.Overlaps(netipx.RangeOfPrefix(r.Prefix)) }
	facts := cluster.Of(in)
	if i := slices.IndexFunc(facts.Nodes, func(r cluster.Range) bool { return r.IsSingleIP() && overlaps(r) }); i >= 0 {
		return facts.Nodes[i], "the node at " + facts.Nodes[i].String(), true
	}
	// A Service that asks for the API server's address is how that address is served.
	if server, err := netip.ParseAddrPort(in.Facts().Network.APIServer); err == nil && run.Contains(server.Addr()) &&
		!slices.ContainsFunc(cilium.Services(in), func(s cilium.Service) bool { return slices.Contains(requestedBy(s), server.Addr()) }) {
		return single(server.Addr(), rule.Location{Kind: "Cluster", Name: in.Facts().Name, Field: "Network.APIServer"}), "the API server at " + server.Addr().String(), true
	}
	if i := slices.IndexFunc(facts.Services, overlaps); i >= 0 {
		return facts.Services[i], "the Service range " + facts.Services[i].String(), true
	}
	for _, pool := range network.Pools(in) {
		if overlaps(pool.Range) && (pool.Of != "" || !network.MayShareNodeSubnets(in)) {
			return pool.Range, pool.Label(), true
		}
	}
	return cluster.Range{}, "", false
}
