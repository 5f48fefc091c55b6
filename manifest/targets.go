package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// byTarget finishes the bundle. If a hub's engine sends things to more than one cluster, each has a bundle.
func (a *assembly) byTarget(name string) []Cluster {
	// The Applications and HelmReleases that a hub holds for one cluster are no cluster of their own.
	targets, names := map[string]bool{}, a.clusterNames()
	for _, o := range a.objects {
		if !o.consumed || o.item.Target != "" {
			targets[cmp.Or(names[o.item.Target], o.item.Target)] = true
		}
	}
	for _, p := range a.parts {
		targets[cmp.Or(names[p.target], p.target)] = true
	}
	bundles := map[string]*corbel.Bundle{"": &a.Bundle}
	bundleOf := func(target string) *corbel.Bundle {
		if len(targets) < 2 {
			return &a.Bundle
		}
		if target = cmp.Or(names[target], target); bundles[target] == nil {
			bundles[target] = &corbel.Bundle{Edges: slices.Clone(a.Edges)}
		}
		return bundles[target]
	}
	for _, o := range a.objects {
		a.addObject(bundleOf(o.item.Target), o)
	}
	for _, p := range a.parts {
		b := bundleOf(p.target)
		addPart(b, p)
		if b != bundleOf(p.item.Target) { // Its carrier's annotations still silence its findings.
			carrier := tree.As[tree.Map](p.item.Doc.Value)
			b.Existing.Objects = append(b.Existing.Objects,
				objectAt(p.item.Doc.With(tree.Map{"apiVersion": carrier["apiVersion"], "kind": carrier["kind"], "metadata": carrier["metadata"]})))
			addUnknown(b, p.item.Ref(), []corbel.Unknown{{Why: "it is on the hub"}})
		}
	}
	if len(bundles) == 1 {
		return []Cluster{{Name: name, Bundle: &a.Bundle}}
	}
	var clusters []Cluster
	for _, target := range tree.Keys(bundles) {
		clusters = append(clusters, Cluster{Name: cmp.Or(path.Join(name, target), "(hub)"), Bundle: bundles[target]})
	}
	return clusters
}

// clusterNames has the names of the clusters that are registered with Argo CD, by their addresses.
func (a *assembly) clusterNames() map[string]string {
	names := map[string]string{}
	for _, o := range a.objects {
		if tree.As[string](o.doc.Value, "metadata", "labels", "argocd.argoproj.io/secret-type") != "cluster" {
			continue
		}
		if server := strings.Trim(strings.TrimPrefix(checkout.DataOf(o.doc, "server").Text(""), "https://"), "/"); server != "" {
			names[server] = checkout.DataOf(o.doc, "name").Text("")
		}
	}
	return names
}
