package manifest

import (
	"cmp"
	"path"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// byTarget finishes the bundle. If a hub's engine sends things to more than one cluster, each has a bundle.
func (a *assembly) byTarget(name string) []Cluster {
	// The Applications and HelmReleases that a hub holds for one cluster are no cluster of their own.
	targets := map[string]bool{}
	for _, o := range a.objects {
		if o.item.Target != "" {
			targets[o.item.Target] = true
		}
	}
	for _, p := range a.parts {
		targets[p.target] = true
	}
	bundles := map[string]*corbel.Bundle{"": &a.Bundle}
	bundleOf := func(target string) *corbel.Bundle {
		if len(targets) < 2 {
			return &a.Bundle
		}
		if bundles[target] == nil {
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
