package cni

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// bgpPeers returns the routers' addresses, in a list for each of Cilium's instances.
func bgpPeers(in *rule.Input) (instances [][]cluster.Range) {
	for _, config := range in.Objects(cilium.BGPClusterConfig) {
		for i, instance := range tree.As[[]any](config.Object, "spec", "bgpInstances") {
			var peers []cluster.Range
			for j, peer := range tree.As[[]any](instance, "peers") {
				if address, err := netip.ParseAddr(tree.As[string](peer, "peerAddress")); err == nil {
					peers = append(peers, single(address, rule.At(config, corbel.Path(fmt.Sprintf("spec.bgpInstances[%d].peers[%d].peerAddress", i, j)))))
				}
			}
			instances = append(instances, peers)
		}
	}
	for _, peer := range calico.Objects(in, "BGPPeer") {
		if address, err := netip.ParseAddr(tree.As[string](peer.Object, "spec", "peerIP")); err == nil {
			instances = append(instances, []cluster.Range{single(address, rule.At(peer, "spec.peerIP"))})
		}
	}
	return instances
}

func single(address netip.Addr, at rule.Location) cluster.Range {
	return cluster.Range{Prefix: netip.PrefixFrom(address, address.BitLen()), At: at}
}

var bgpDuplicatePeer = rule.Rule{
	ID:       "cni/bgp-duplicate-peer",
	Severity: rule.Warning,
	Doc: `Two peers of one of Cilium's BGP instances have one address.

A router is known by its address, so there is one session where two were meant.`,
	Run: func(p *rule.Pass) {
		for _, peers := range bgpPeers(p.Input) {
			for i, peer := range peers {
				// One link-local address may be on several interfaces.
				if first, found := cluster.Overlapping(peers[:i], peer.Prefix); found && !peer.Addr().IsLinkLocalUnicast() {
					p.Report(rule.Finding{
						At: peer.At, Message: fmt.Sprintf("two peers have the address %s", peer), Why: "only one session is opened, so there is no second router to fall back on",
						Fix: "give each peer its own address, or remove one", Related: related(first.At, "the other is here"),
					})
				}
			}
		}
	},
}

// reportNoPodPool looks for an advertisement whose selector matches none of the pod pools.
func reportNoPodPool(p *rule.Pass, c cilium.Install) {
	names, known := c.AutoCreated()
	pools := map[string]labels.Set{}
	for _, name := range names {
		pools[name] = nil
	}
	for _, pool := range p.Objects(cilium.PodIPPool) {
		pools[pool.GetName()] = pool.GetLabels()
	}
	for _, object := range p.Objects(cilium.BGPAdvertisement) {
		for i, entry := range tree.As[[]any](object.Object, "spec", "advertisements") {
			selector := cilium.Selector(entry, "selector")
			if entry := tree.As[tree.Map](entry); entry["advertisementType"] != "CiliumPodIPPool" || len(tree.As[tree.Map](entry, "selector")) == 0 ||
				slices.ContainsFunc(tree.Keys(pools), func(name string) bool {
					own := labels.Merge(pools[name], labels.Set{"io.cilium.podippool.name": name, "io.cilium.podippool.namespace": ""})
					return selector.Matches(match.Set{Own: own}) != match.No
				}) {
				continue
			}
			if !known {
				p.Lacks(c.Missing())
				return
			}
			finding := rule.Finding{
				At: rule.At(object, corbel.Path(fmt.Sprintf("spec.advertisements[%d].selector", i))), Message: "the advertisement selects no pod pool",
				Why: "the peers learn no route to those pods", Fix: "add the CiliumPodIPPool, or without multi-pool IPAM advertise PodCIDR",
			}
			if len(pools) > 0 {
				finding.Fix = "select one of " + strings.Join(tree.Keys(pools), ", ")
			}
			if !p.Complete() {
				finding.Severity = rule.Warning
			}
			p.Report(finding)
		}
	}
}
