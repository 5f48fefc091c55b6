package checkout

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kustomize"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// mostFollowed bounds the paths that one cluster's engines lead to.
const mostFollowed = 20_000

// A pointer is a folder that a Kustomization or an Application has applied.
type pointer struct {
	dir string
	// changes are the engine's own, in a kustomization's terms.
	changes yamldoc.Document
	// picks chooses among the files of a folder that has no kustomization, by their paths in it.
	picks func(path string) bool
	// nests says that a kustomization in a folder below stands for that folder.
	nests             bool
	target, namespace string
}

type build struct {
	outputs []kustomize.Output
	read    []*files.File
	err     error
}

// A walk gathers one cluster's items.
type walk struct {
	*Checkout
	items []*Item
	errs  []error
	// reached has the real path of each file that an engine's path leads to.
	reached map[string]bool

	index    map[identity]int
	followed map[identity]bool
	// entryStart is the index of the first item of the entry in hand.
	entryStart int
	// variables are the ConfigMaps and Secrets so far, and waiting the builds that take variables from those.
	variables map[corbel.Ref]yamldoc.Document
	waiting   []unsubstituted
}

// An identity tells one statement of an object from another.
type identity struct {
	ref    corbel.Ref
	target string
	file   *files.File
}

type unsubstituted struct {
	by    *Item
	items []*Item
}

func (c *Checkout) follow(entries []*entry) *walk {
	w := &walk{Checkout: c, reached: map[string]bool{}, index: map[identity]int{}, followed: map[identity]bool{}, variables: map[corbel.Ref]yamldoc.Document{}}
	for _, e := range entries {
		if w.entryStart = len(w.items); e.kustomization == nil {
			for _, doc := range e.Documents {
				w.add(newItem(kustomize.Output{Doc: doc, File: e.File}))
			}
			continue
		}
		built := c.build(e.Real, func() *kustomize.Kustomization { return e.kustomization })
		w.errs = append(w.errs, built.err)
		for _, output := range built.outputs {
			w.add(newItem(output))
		}
	}
	for len(w.waiting) > 0 {
		// One whose variables are all there goes first, since it may bring another's.
		i := max(slices.IndexFunc(w.waiting, func(u unsubstituted) bool { return w.variablesOf(u.by).complete }), 0)
		next := w.waiting[i]
		w.waiting = slices.Delete(w.waiting, i, i+1)
		variables := w.variablesOf(next.by)
		for _, item := range next.items {
			variables.substitute(item)
			w.add(item)
		}
	}
	return w
}

func (c *Checkout) build(key string, load func() *kustomize.Kustomization) build {
	built, known := c.builds[key]
	if !known {
		k := load()
		built.outputs, built.err = k.Build()
		built.read = k.Files()
		c.builds[key] = built
	}
	return built
}

func (w *walk) add(item *Item) {
	conceal(item)
	item.dropNamespace()
	w.offer(item)
	id := identity{item.ref, item.Target, item.File}
	// Two kustomizations may share a file, and an entry that bootstraps is seen again as its engine builds it.
	if i, seen := w.index[id]; seen && item.ref.Name != "" && (item.AppliedBy != corbel.Ref{} || i < w.entryStart) {
		item.Followed, w.items[i] = w.items[i].Followed, item
	} else {
		w.index[id], w.items = len(w.items), append(w.items, item)
	}
	if id.file = nil; w.followed[id] {
		return
	}
	for _, generated := range append(w.generate(item), expand(item)...) {
		w.followed[id] = true
		w.add(generated)
	}
	pointers := w.pointers(item)
	if len(pointers) == 0 {
		return
	}
	if w.followed[id] = true; len(w.followed) > mostFollowed {
		w.errs = append(w.errs, fmt.Errorf("more than %d Kustomizations and Applications lead from one to the next; check a part at a time", mostFollowed))
		return
	}
	item.Followed = w.followsAll(item, len(pointers))
	for _, p := range pointers {
		w.enter(item, p)
	}
}

func (w *walk) offer(item *Item) {
	if kind := item.ref.GroupKind(); kind == gvk.ConfigMap || kind == gvk.Secret {
		w.variables[item.ref] = item.Doc
	}
}

func (w *walk) enter(by *Item, p pointer) {
	built := w.build(fmt.Sprint(files.RealPath(p.dir), tree.Format(p.changes.Value), p.nests, directoryOptions(by)), func() *kustomize.Kustomization {
		base := w.kustomize.In(p.dir)
		if base == nil {
			base = w.plainFolder(by, p)
		}
		return w.kustomize.Over(base, p.changes, p.dir)
	})
	w.errs = append(w.errs, built.err)
	for _, f := range built.read {
		w.reached[f.Real] = true
	}
	items := make([]*Item, len(built.outputs))
	for i, output := range built.outputs {
		items[i] = newItem(output)
		items[i].AppliedBy, items[i].Target, items[i].Namespace, items[i].Generated = by.ref, cmp.Or(p.target, by.Target), p.namespace, by.Generated
		items[i].defaultNamespace()
	}
	if by.Doc.At("spec.postBuild").Value == nil {
		for _, item := range items {
			w.add(item)
		}
		return
	}
	for _, item := range items {
		w.offer(item)
	}
	w.waiting = append(w.waiting, unsubstituted{by, items})
}

func (i *Item) defaultNamespace() {
	if i.Namespace != "" && i.ref.Namespace == "" && i.ref.Name != "" && gvk.IsNamespaced(i.ref.GroupKind()) {
		i.Doc = i.Doc.With(tree.Overlay(tree.As[tree.Map](i.Doc.Value), tree.Map{"metadata": tree.Map{"namespace": i.Namespace}}))
		i.identify()
	}
}

// dropNamespace leaves a rendered bundle as it stands.
func (i *Item) dropNamespace() {
	if i.ref.Namespace != "" && gvk.IsClusterScoped(i.ref.GroupKind()) && !isStored(i.File) {
		object := tree.Overlay(tree.As[tree.Map](i.Doc.Value), tree.Map{"metadata": tree.Map{}})
		delete(tree.As[tree.Map](object, "metadata"), "namespace")
		i.Doc, i.ref.Namespace = i.Doc.With(object), ""
	}
}

func (w *walk) plainFolder(by *Item, p pointer) *kustomize.Kustomization {
	var bases []*kustomize.Kustomization
	plain := w.files.Under(p.dir, func(dir string) bool {
		if k := w.kustomize.In(dir); k != nil && p.nests {
			bases = append(bases, k)
			return false
		}
		return true
	})
	plain = slices.DeleteFunc(plain, func(f *files.File) bool {
		inside, err := filepath.Rel(files.RealPath(p.dir), f.Real)
		return kustomize.IsFile(f) || err == nil && p.picks != nil && !p.picks(filepath.ToSlash(inside))
	})
	return kustomize.Of(by.Doc, plain, bases)
}

// pointers returns the folders of this repository that an item has applied.
func (c *Checkout) pointers(item *Item) []pointer {
	switch {
	case isFluxKustomization(item.ref) && !isStored(item.File):
		return c.fluxPointers(item)
	case isApplication(item.ref) && !isStored(item.File):
		return c.argoPointers(item)
	}
	return nil
}
