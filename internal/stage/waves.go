package stage

import (
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/graph"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// IsClaim reports whether an item is a claim, which may bind only once a pod uses it.
func IsClaim(i *Item) bool { return i.Ref.Group == "" && i.Ref.Kind == "PersistentVolumeClaim" }

// Waves numbers the stages for an engine that waits for all of one wave to be healthy
// before it starts the next. Nothing may then be in a wave before whatever makes it
// healthy, even where deploy would let it wait. Each claim must be a stage of its own.
func Waves(stages []*Stage) map[*Stage]int {
	var g graph.Graph[*Stage]
	for _, s := range stages {
		for _, first := range s.After {
			if !first.has(IsClaim) {
				g.Add(first, s)
				continue
			}
			for _, earlier := range first.After {
				g.Add(earlier, s)
			}
		}
	}
	cnis := where(stages, func(i *Item) bool { return i.IsCNI() })
	// The CNI defines these kinds as it starts, and may need them to become ready.
	for _, s := range where(stages, func(i *Item) bool { return order.IsOfCNI(i.Ref.Group) }) {
		for _, cni := range cnis {
			for _, first := range g.Before(cni) {
				g.Add(first, s)
			}
		}
	}
	providers := where(stages, func(i *Item) bool { return i.Release != nil || strings.HasSuffix(i.Ref.Kind, "Pool") })
	for _, s := range where(stages, needsAddress) {
		for _, provider := range providers {
			g.Add(provider, s)
		}
	}

	waves, last := map[*Stage]int{}, 0
	var waveOf func(*Stage) int
	waveOf = func(s *Stage) int {
		if _, known := waves[s]; !known {
			waves[s] = 0
			for _, first := range g.Before(s) {
				waves[s] = max(waves[s], waveOf(first)+1)
			}
		}
		return waves[s]
	}
	for _, s := range stages {
		last = max(last, waveOf(s))
	}
	for _, claim := range where(stages, IsClaim) {
		earliest := last
		for _, user := range where(stages, func(i *Item) bool { return i.mayUse(claim.Items[0]) }) {
			earliest = min(earliest, waves[user])
		}
		waves[claim] = max(waves[claim], earliest)
	}
	return waves
}

func (s *Stage) has(picks func(*Item) bool) bool { return slices.ContainsFunc(s.Items, picks) }

func where(stages []*Stage, picks func(*Item) bool) []*Stage {
	return slices.DeleteFunc(slices.Clone(stages), func(s *Stage) bool { return !s.has(picks) })
}

func needsAddress(i *Item) bool {
	return i.Ref.Kind == "Ingress" || i.Ref.GroupKind() == gvk.Service && tree.As[string](i.Object().Object, "spec", "type") == "LoadBalancer"
}

// mayUse reports whether anything in a release's values, or in an object beside a claim, is the claim's name.
func (i *Item) mayUse(claim *Item) (found bool) {
	var content tree.Map
	switch {
	case i.Ref.Namespace != claim.Ref.Namespace || IsClaim(i):
	case i.Release != nil:
		content = i.Release.Values
	case i.RunsPods():
		return i.Uses(claim.Ref)
	case !gvk.IsBuiltIn(i.Ref.GroupKind()):
		content = tree.As[tree.Map](i.Object().Object, "spec")
	}
	tree.Walk(content, func(_ []string, value any) { found = found || value == claim.Ref.Name })
	return found
}
