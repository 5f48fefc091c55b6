package cni

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var clusterMeshIdentity = rule.Rule{
	ID:       "cni/clustermesh-identity",
	Severity: rule.Error,
	Doc: `A cluster of a Cilium ClusterMesh cannot be told from the others, or does not suit them.

Each needs a name other than "default", an ID from 1 to the limit, pod ranges of its own and the same routing mode. With ENI or the VPC CNI, the ID must not be from 128 to 255, or above 383. Clusters are compared where the input has a release for each.`,
	Run: func(p *rule.Pass) {
		report := func(at rule.Location, message, fix string, others ...rule.Related) {
			p.Report(rule.Finding{At: at, Message: message, Why: "the clusters do not join", Fix: fix, Related: others})
		}
		var members []cilium.Install
		for _, c := range cilium.Of(p.Input) {
			name, stated := c.ClusterName(), c.ClusterID()
			id, notNumber := strconv.Atoi(stated.Text())
			if onAWS := c.OptIn("eni.enabled").On() || c.ChainingMode().Is("aws-cni"); onAWS && id&0x80 != 0 && allOff(c, "extraConfig.allow-unsafe-policy-skb-usage") {
				p.Report(rule.Finding{
					At: stated.At, Message: fmt.Sprintf("the cluster's ID %d sets a bit of the packet mark that AWS's routing uses", id),
					Why: "the chart does not render", Fix: "use an ID from 1 to 127",
				})
			}
			if !c.InClusterMesh() {
				continue
			}
			if name.Is("default") {
				report(name.At, `the cluster is named "default"`, "set cluster.name to a name of its own")
			}
			most, unknown := strconv.Atoi(c.OptIn("clustermesh.maxConnectedClusters").Or(int64(255)).Text())
			if notNumber == nil && (id < 1 || unknown == nil && id > most) {
				report(stated.At, fmt.Sprintf("the cluster's ID is %d", id), fmt.Sprintf("set cluster.id to a number from 1 to %d that no other cluster has", max(most, 255)))
			}
			var listed []string
			for i, peer := range tree.As[[]any](c.OptIn("clustermesh.config.clusters").Value) {
				name := tree.As[string](peer, "name")
				if slices.Contains(listed, name) {
					report(rule.AtValue(c.Release, corbel.Path(fmt.Sprintf("clustermesh.config.clusters[%d].name", i))), "two clusters are listed as "+name, "list each once, under its own name")
				}
				listed = append(listed, name)
			}
			for _, other := range members {
				compareMembers(c, other, report)
			}
			members = append(members, c)
		}
	},
}

func compareMembers(c, other cilium.Install, report func(at rule.Location, message, fix string, others ...rule.Related)) {
	const there = "the other cluster"
	for _, of := range []func(cilium.Install) chart.Value{cilium.Install.ClusterName, cilium.Install.ClusterID} {
		if ours, theirs := of(c), of(other); ours.Known && theirs.Is(ours.Text()) {
			report(ours.At, fmt.Sprintf("two clusters have the %s %s", ours.At.Field, ours.Text()), "give each its own", theirs.At.Note(there))
		}
	}
	if ours, theirs := c.RoutingMode(), other.RoutingMode(); ours.Known && theirs.Known && !theirs.Is(ours.Text()) {
		report(ours.At, fmt.Sprintf("one cluster's routing mode is %s, and another's %s", ours.Text(), theirs.Text()), "use one mode in all", theirs.At.Note(there))
	}
	ours, _ := c.PodPools()
	theirs, _ := other.PodPools()
	for _, pool := range ours {
		if i := slices.IndexFunc(theirs, func(p cilium.PodPool) bool { return p.Overlaps(pool.Prefix) }); i >= 0 {
			report(pool.At, fmt.Sprintf("the pod pool %s overlaps another cluster's, %s", pool.Prefix, theirs[i].Prefix), "give each cluster ranges of its own", theirs[i].At.Note(there))
		}
	}
}
