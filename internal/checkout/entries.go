package checkout

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/kustomize"
	"github.com/corbel-sdk/corbel/internal/parallel"
)

// An entry is a file or a kustomization that nothing else brings in.
type entry struct {
	files.Found
	// kustomization is nil for a plain file.
	kustomization *kustomize.Kustomization
	// alone is what it leads to by itself.
	alone *walk
	label string
	// dormant entries are left out by the kustomization above them that an engine applies, or by the Flux of the cluster whose folder they are in.
	dormant bool
}

// drives reports whether it leads to more through Flux or Argo CD.
func (e *entry) drives() bool { return len(e.alone.reached) > 0 }

// bootstraps reports whether it leads to itself, or has what starts Flux: the Kustomization that flux bootstrap makes, or an operator's instance.
func (e *entry) bootstraps() bool {
	return e.alone.reached[e.Real] || e.drives() && slices.ContainsFunc(e.alone.items, func(item *Item) bool {
		return item.Followed && isFluxKustomization(item.ref) && item.ref.Name == bootstrapSource || item.ref.Kind == "FluxInstance" && item.AppliedBy.Name == ""
	})
}

// findEngines sorts out the files that can lead to no other, which are most.
func (c *Checkout) findEngines(found []files.Found) {
	items := make([][]*Item, len(found))
	parallel.Each(len(found), func(i int) {
		for _, doc := range found[i].Documents {
			items[i] = append(items[i], newItem(kustomize.Output{Doc: doc, File: found[i].File}))
		}
	})
	c.plain = make(map[*files.File][]*Item, len(found))
	for i, f := range found {
		engines := slices.DeleteFunc(slices.Clone(items[i]), func(item *Item) bool { return !item.isEngines() })
		if c.engines = append(c.engines, engines...); len(engines) == 0 {
			c.plain[f.File] = items[i]
		}
	}
}

func (i *Item) isEngines() bool {
	return strings.Contains(i.ref.Group, "fluxcd.") || i.ref.Group == gitops.Application.Group
}

func (c *Checkout) entries(found []files.Found) []*entry {
	candidates := c.candidates(found)
	// Those that nothing points to go first, so that each folder is built once, as its engine builds it.
	pointedTo := map[string]bool{}
	for _, item := range c.engines {
		for _, p := range c.pointers(item) {
			pointedTo[files.RealPath(p.dir)] = true
		}
	}
	depth := map[*entry]int{}
	for _, e := range candidates {
		depth[e] = countAbove(e.Real, pointedTo)
	}
	reachedBy := map[string]*entry{}
	for _, e := range slices.SortedStableFunc(slices.Values(candidates), func(a, b *entry) int { return cmp.Compare(depth[a], depth[b]) }) {
		if items, isPlain := c.plain[e.File]; isPlain && e.kustomization == nil {
			e.alone = &walk{items: items}
		} else if reachedBy[e.Real] == nil {
			e.alone = c.follow([]*entry{e})
			for realPath := range e.alone.reached {
				reachedBy[realPath] = e
			}
		}
	}
	applied := map[string]bool{}
	for realPath := range reachedBy {
		if kustomize.IsFile(c.files.Load(realPath)) {
			applied[filepath.Dir(realPath)] = true
		}
	}
	for _, e := range candidates {
		if e.alone == nil || !e.bootstraps() {
			continue
		}
		for _, folder := range c.foldersOf(e) {
			if holdsClusters.MatchString(filepath.Base(filepath.Dir(folder))) {
				applied[folder] = true
			}
		}
	}
	return slices.DeleteFunc(candidates, func(e *entry) bool {
		if e.alone == nil || reachedBy[e.Real] != nil && reachedBy[e.Real] != e {
			return true
		}
		if c.unlisted[e.Real] && !e.drives() {
			return true
		}
		delete(c.unlisted, e.Real)
		e.dormant = !e.Named && !e.bootstraps() && countAbove(filepath.Dir(e.Real), applied) > 0
		return false
	})
}

// countAbove counts the folders of a set that hold a path, at any depth.
func countAbove(path string, dirs map[string]bool) (count int) {
	for len(dirs) > 0 && path != filepath.Dir(path) {
		if path = filepath.Dir(path); dirs[path] {
			count++
		}
	}
	return count
}

// candidates leaves out what a kustomization names: its resources, its patches, its data.
func (c *Checkout) candidates(found []files.Found) (candidates []*entry) {
	byDir := map[string]*kustomize.Kustomization{}
	for _, f := range found {
		if !kustomize.IsFile(f.File) {
			continue
		}
		if k := c.kustomize.In(filepath.Dir(f.Path)); k != nil {
			byDir[filepath.Dir(f.Real)] = k
			for _, realPath := range k.AllUses() {
				c.used[realPath] = true
			}
		}
	}
	for _, f := range found {
		switch k := byDir[filepath.Dir(f.Real)]; {
		case c.used[f.Real]:
		case k != nil && k.File == f.File:
			if !k.IsComponent() {
				candidates = append(candidates, &entry{Found: f, kustomization: k})
			}
		default:
			if k != nil && !f.Named {
				c.unlisted[f.Real] = true
			}
			if len(f.Documents) > 0 {
				candidates = append(candidates, &entry{Found: f})
			}
		}
	}
	return candidates
}
