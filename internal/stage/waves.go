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

// IsLate reports whether an item may become healthy only along with what uses it: a
// claim, or a certificate, whose challenge is served by the Gateway that it is for.
func IsLate(i *Item) bool {
	return IsClaim(i) || i.Ref.GroupKind().String() == "Certificate.cert-manager.io"
}

// Waves numbers the stages for an engine that waits for all of one wave to be healthy
// before it starts the next. Nothing may then be in a wave before whatever makes it
// healthy, even where deploy would let it wait. What is late must be a stage of its own.
func Waves(stages []*Stage) map[*Stage]int {
	var g graph.Graph[*Stage]
	for _, s := range stages {
		for _, first := range s.After {
			if !first.has(IsLate) {
				g.Add(first, s)
				continue
			}
			for _, earlier := range first.After {
				g.Add(earlier, s)
			}
		}
	}
	users := map[*Stage][]*Stage{}
	for _, late := range where(stages, IsLate) {
		users[late] = slices.DeleteFunc(where(stages, func(i *Item) bool { return i.mayUse(late.Items[0]) }), late.Follows)
		for _, user := range users[late] {
			for _, first := range g.Before(late) {
				g.Add(first, user)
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
	for _, s := range where(stages, needsProvider) {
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
	for late := range users {
		earliest := last
		for _, user := range users[late] {
			earliest = min(earliest, waves[user])
		}
		waves[late] = max(waves[late], earliest)
	}
	return waves
}

func (s *Stage) has(picks func(*Item) bool) bool { return slices.ContainsFunc(s.Items, picks) }

func where(stages []*Stage, picks func(*Item) bool) []*Stage {
	return slices.DeleteFunc(slices.Clone(stages), func(s *Stage) bool { return !s.has(picks) })
}

// needsProvider is for what is healthy only once a chart or a pool gives it an address, or something to scale.
func needsProvider(i *Item) bool {
	return i.Ref.Kind == "Ingress" || i.Ref.Kind == "HorizontalPodAutoscaler" || i.Ref.GroupKind() == gvk.Service && tree.As[string](i.Object().Object, "spec", "type") == "LoadBalancer"
}

// mayUse reports whether an item's pods, values or spec name something that is late.
func (i *Item) mayUse(late *Item) (found bool) {
	used := late.Ref
	if secret, makes := late.Makes(); makes {
		used = secret
	}
	var content tree.Map
	switch {
	case IsLate(i):
	case i.Release != nil:
		content, found = i.Release.Values, used != late.Ref && i.Ref.Namespace == used.Namespace
	case i.RunsPods():
		return i.Uses(used)
	case i.Object() != nil && (!gvk.IsBuiltIn(i.Ref.GroupKind()) || i.Ref.Kind == "Ingress"):
		content = tree.As[tree.Map](i.Object().Object, "spec")
	}
	tree.Walk(content, func(_ []string, value any) { found = found || value == used.Name })
	return found
}
