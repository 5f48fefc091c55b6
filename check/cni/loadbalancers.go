package cni

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An lbPool is a CiliumLoadBalancerIPPool that gives out addresses.
type lbPool struct {
	corbel.Object
	selector match.Expr
	blocks   []cilium.LBBlock
	size     int
}

func lbPoolsOf(in *rule.Input) (pools []lbPool) {
	blocks := map[string][]cilium.LBBlock{}
	for _, block := range cilium.LBPools(in) {
		blocks[block.Pool.GetName()] = append(blocks[block.Pool.GetName()], block)
	}
	for _, object := range in.Objects(cilium.LBIPPool) {
		pool := lbPool{Object: object, selector: cilium.Selector(object.Object, "spec", "serviceSelector"), blocks: blocks[object.GetName()]}
		for _, block := range pool.blocks {
			size := cidr.Between(block.First, block.Last)
			if block.IsCIDR && size > 2 && tree.As[string](object.Object, "spec", "allowFirstLastIPs") == "No" {
				size -= 2
			}
			pool.size = cidr.Sum(pool.size, size)
		}
		if len(pool.blocks) == 0 || len(pool.blocks) < len(tree.As[[]any](object.Object, "spec", "blocks")) {
			pool.blocks, pool.size = nil, cidr.Many // Some are unknown.
		}
		if !tree.As[bool](object.Object, "spec", "disabled") {
			pools = append(pools, pool)
		}
	}
	return pools
}

func (p lbPool) mayHold(address netip.Addr) bool {
	return p.blocks == nil || slices.ContainsFunc(p.blocks, func(b cilium.LBBlock) bool { return b.Contains(address) })
}

const (
	addOrWiden = "add a CiliumLoadBalancerIPPool for it, or widen one's serviceSelector"
	askWithin  = "ask for an address of a pool that selects it"
)

var lbNoAddress = rule.Rule{
	ID:       "cni/lb-no-address",
	Severity: rule.Error,
	Doc: `A Service of type LoadBalancer, or a Gateway's, gets no address from Cilium's pools.

No pool selects it, none has the address that it asks for, or they run out. A Service with no class is passed over where something else may serve it, and so is an input with no pools, unless it is --complete.`,
	Run: func(p *rule.Pass) {
		installs := cilium.Of(p.Input)
		if len(p.Objects(cilium.LBIPPool)) == 0 && (!p.Complete() || len(installs) == 0) {
			return
		}
		others := network.OtherBalancers(p.Input) || network.OnCloud(p.Input) || cluster.Of(p.Input).Distribution == corbel.K3s ||
			slices.ContainsFunc(installs, func(c cilium.Install) bool { return !c.OptIn("defaultLBServiceIPAM").Or("lbipam").Is("lbipam") })
		pools := lbPoolsOf(p.Input)
		if !others {
			reportGateways(p, pools)
		}
		selectors := make([]match.Expr, len(pools))
		for i, pool := range pools {
			selectors[i] = pool.selector
		}
		index, takers := match.NewIndex(selectors), map[string]int{}
		for _, s := range cilium.Services(p.Input) {
			if !s.IsBalanced() || others && s.Class() == "" || len(s.Value.Status.LoadBalancer.Ingress) > 0 {
				continue
			}
			var own []lbPool
			size, names := 0, ""
			for _, i := range index.Candidates(s.Labels) {
				if pools[i].selector.Matches(s.Labels) != match.No {
					own, size, names = append(own, pools[i]), cidr.Sum(size, pools[i].size), names+", "+pools[i].GetName()
				}
			}
			finding := rule.Finding{At: rule.At(s.Object, "spec.type"), Why: "its external address stays pending"}
			if cmp.Or(s.Value.Annotations["lbipam.cilium.io/sharing-key"], s.Value.Annotations["io.cilium/lb-ipam-sharing-key"]) == "" {
				takers[names]++
			}
			switch outside, isOutside := outsideOf(requestedBy(s), own); {
			case len(own) == 0:
				finding.Message, finding.Fix = fmt.Sprintf("no pool selects %s", s.Object.Ref()), addOrWiden
			case isOutside:
				finding.Message, finding.Fix = fmt.Sprintf("%s asks for %s, which is in none of its pools", s.Object.Ref(), outside), askWithin
			case takers[names] > size:
				finding.Message, finding.Fix = fmt.Sprintf("%s is one too many for the %d addresses of %s", s.Object.Ref(), size, names[2:]), "add addresses to the pool"
			default:
				continue
			}
			if len(own) > 0 {
				finding.Related = related(rule.At(own[0].Object, "spec.blocks"), "its pool is here")
			}
			p.Report(finding)
		}
	},
}

var addressAnnotations = [2]string{"lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips"}

func requestedBy(s cilium.Service) []netip.Addr {
	return addressesIn(cmp.Or(s.Value.Annotations[addressAnnotations[0]], s.Value.Annotations[addressAnnotations[1]], s.Value.Spec.LoadBalancerIP))
}

func addressesIn(list string) (addresses []netip.Addr) {
	for text := range strings.SplitSeq(list, ",") {
		if address, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func outsideOf(requested []netip.Addr, pools []lbPool) (netip.Addr, bool) {
	for _, address := range requested {
		if !slices.ContainsFunc(pools, func(p lbPool) bool { return p.mayHold(address) }) {
			return address, true
		}
	}
	return netip.Addr{}, false
}

var lbNotAnnounced = rule.Rule{
	ID:       "cni/lb-not-announced",
	Severity: rule.Warning,
	Doc: `Nothing announces the addresses of a CiliumLoadBalancerIPPool.

A pool only hands them out. They take an L2 policy with loadBalancerIPs, which is false by default, or a BGP advertisement. If your network has static routes, silence this.`,
	Run: func(p *rule.Pass) {
		if len(cilium.Of(p.Input)) == 0 || network.OtherBalancers(p.Input) || len(p.Objects(cilium.BGPPeeringPolicy)) > 0 {
			return
		}
		var announced []match.Expr
		for _, policy := range p.Objects(cilium.L2Policy) {
			if tree.As[bool](policy.Object, "spec", "loadBalancerIPs") {
				announced = append(announced, cilium.Selector(policy.Object, "spec", "serviceSelector"))
			}
		}
		for _, object := range p.Objects(cilium.BGPAdvertisement) {
			for _, entry := range tree.As[[]any](object.Object, "spec", "advertisements") {
				if slices.Contains(tree.As[[]any](entry, "service", "addresses"), "LoadBalancerIP") && tree.As[tree.Map](entry, "selector") != nil {
					announced = append(announced, cilium.Selector(entry, "selector"))
				}
			}
		}
		index := match.NewIndex(announced)
		for _, pool := range lbPoolsOf(p.Input) {
			services := pool.selector.Sample()
			if !slices.ContainsFunc(index.Candidates(services), func(i int) bool { return announced[i].Matches(services) != match.No }) {
				p.Report(rule.Finding{
					At: rule.At(pool.Object, ""), Message: fmt.Sprintf("nothing announces the addresses of the pool %s", pool.GetName()),
					Why: "its Services get addresses that nobody outside can reach",
					Fix: "add a CiliumL2AnnouncementPolicy with loadBalancerIPs: true, or a BGP advertisement that selects them",
				})
			}
		}
	},
}
