package mesh

import (
	"fmt"
	"net/netip"

	"github.com/Masterminds/semver/v3"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
)

// withClusterMesh adapts a rule's function to run for each peer of a ClusterMesh.
func withClusterMesh(run func(p *rule.Pass, ours, theirs model.CiliumCluster)) func(*rule.Pass) {
	return func(p *rule.Pass) {
		if c, meshed := model.ClusterMeshOf(p.Input); meshed {
			for _, peer := range c.Peers() {
				run(p, c, peer)
			}
		}
	}
}

var clusterMeshIdentity = rule.Rule{
	ID:       "mesh/clustermesh-identity",
	Severity: rule.Error,
	Doc: `Two clusters of a Cilium ClusterMesh have one name, or one ID.

cni/clustermesh-identity judges a name or an ID by itself.`,
	Run: withClusterMesh(func(p *rule.Pass, c, peer model.CiliumCluster) {
		for _, of := range []func(cilium.Install) chart.Value{cilium.Install.ClusterName, cilium.Install.ClusterID} {
			if ours, theirs := of(c.Cilium), of(peer.Cilium); same(ours, theirs) {
				p.Report(rule.Finding{
					At: ours.At, Message: fmt.Sprintf("two clusters have the %s %s", ours.At.Field, ours.Text()),
					Why: "the clusters do not join", Fix: "give each its own", Related: inPeer(theirs.At, peer.Input),
				})
			}
		}
	}),
}

var clusterMeshNetwork = rule.Rule{
	ID:       "mesh/clustermesh-network",
	Severity: rule.Error,
	Doc: `Two clusters of a Cilium ClusterMesh cannot carry each other's traffic.

They need pod ranges that do not overlap, one routing mode, one maxConnectedClusters, and versions at most one minor apart. With native routing, the range that is not masqueraded must hold the other's pods.`,
	Run: withClusterMesh(func(p *rule.Pass, c, peer model.CiliumCluster) {
		const why = "traffic between the clusters is lost"
		report := func(at, other rule.Location, message, fix string) {
			p.Report(rule.Finding{At: at, Message: message, Why: why, Fix: fix, Related: inPeer(other, peer.Input)})
		}
		reportOverlap(p, peer.Input, why, "give each cluster ranges of its own")
		most := func(c cilium.Install) chart.Value { return c.OptIn("clustermesh.maxConnectedClusters").Or(int64(255)) }
		for _, of := range []func(cilium.Install) chart.Value{cilium.Install.RoutingMode, most} {
			if ours, theirs := of(c.Cilium), of(peer.Cilium); differ(ours, theirs) {
				report(ours.At, theirs.At, fmt.Sprintf("%s is %s, and in the other cluster %s", ours.At.Field, ours.Text(), theirs.Text()), "use one value in all")
			}
		}
		ours, errOurs := semver.NewVersion(c.Cilium.Version)
		theirs, errTheirs := semver.NewVersion(peer.Cilium.Version)
		if errOurs == nil && errTheirs == nil && max(ours.Minor(), theirs.Minor())-min(ours.Minor(), theirs.Minor()) > 1 {
			report(rule.AtValue(c.Cilium.Release, ""), rule.AtValue(peer.Cilium.Release, ""),
				fmt.Sprintf("Cilium is %s, and in the other cluster %s", ours, theirs), "keep all clusters within one minor version")
		}
		native := c.Cilium.OptIn("ipv4NativeRoutingCIDR")
		whole, err := netip.ParsePrefix(native.Text())
		if err != nil || !c.Cilium.RoutingMode().Is("native") || !c.Cilium.Masquerade(cilium.IPv4).On() || !c.Cilium.OptIn("ipMasqAgent.enabled").Off() {
			return
		}
		for _, pods := range podRanges(peer.Input) {
			if pods.Addr().Is4() && !cidr.Covers(whole, pods.Prefix) {
				report(native.At, pods.At, fmt.Sprintf("%s leaves out the other cluster's pods, %s", whole, pods.Prefix), "widen it to hold the pods of every cluster")
				return
			}
		}
	}),
}
