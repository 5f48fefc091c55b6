package checkout

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kustomize"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// mostFollowed bounds the paths that one cluster's engines lead to.
const mostFollowed = 5000

// A pointer is a folder that a Kustomization or an Application has applied.
type pointer struct {
	dir string
	// changes are the engine's own, in a kustomization's terms.
	changes yamldoc.Document
	// directory has Argo CD's choice among the files of a folder that has no kustomization.
	directory yamldoc.Document
	// nests is for Flux, which takes all the files, and a kustomization in a folder below for that folder.
	nests             bool
	target, namespace string
}

// key is the same for two pointers that give the same build.
func (p pointer) key() string {
	return fmt.Sprint(files.RealPath(p.dir), tree.Format(p.changes.Value), p.nests, tree.Format(p.directory.Value))
}

// A walk gathers one cluster's items.
type walk struct {
	*Checkout
	items []*Item
	errs  []error
	// reached has the real path of each file that an engine's path leads to.
	reached map[string]bool

	index    map[identity]int
	latest   map[identity]*Item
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
	w := &walk{Checkout: c, reached: map[string]bool{}, index: map[identity]int{}, latest: map[identity]*Item{},
		followed: map[identity]bool{}, variables: map[corbel.Ref]yamldoc.Document{}}
	for _, e := range entries {
		var items []*Item
		for _, output := range w.outputsOf(e) {
			output.Altered = output.Altered || e.dormant // by the kustomizations above it, once they list it
			items = append(items, newItem(output))
		}
		w.entryStart = len(w.items)
		w.addAll(items)
	}
	for len(w.waiting) > 0 {
		// One whose variables are all there goes first, since it may bring another's.
		i := max(slices.IndexFunc(w.waiting, func(u unsubstituted) bool { return w.variablesOf(u.by).complete }), 0)
		next := w.waiting[i]
		w.waiting = slices.Delete(w.waiting, i, i+1)
		variables := w.variablesOf(next.by)
		for _, item := range next.items {
			variables.substitute(item)
		}
		w.addAll(next.items)
	}
	return w
}

func (w *walk) outputsOf(e *entry) (outputs []kustomize.Output) {
	if e.kustomization != nil {
		w.build(map[string]*kustomize.Kustomization{e.Real: e.kustomization})
		w.errs = append(w.errs, w.builds[e.Real].Err)
		return w.builds[e.Real].Outputs
	}
	for _, doc := range e.Documents {
		outputs = append(outputs, kustomize.Output{Doc: doc, File: e.File})
	}
	return outputs
}

// build builds those of some kustomizations whose keys are new.
func (c *Checkout) build(wanted map[string]*kustomize.Kustomization) {
	maps.DeleteFunc(wanted, func(key string, _ *kustomize.Kustomization) bool { _, known := c.builds[key]; return known })
	maps.Copy(c.builds, kustomize.BuildAll(wanted))
}

// addAll first builds all that the items point to, which can be done in parallel.
func (w *walk) addAll(items []*Item) {
	wanted := map[string]*kustomize.Kustomization{}
	for _, item := range items {
		for _, p := range w.pointers(item) {
			if _, known := w.builds[p.key()]; !known {
				wanted[p.key()] = w.kustomizationOf(item, p)
			}
		}
	}
	w.build(wanted)
	for _, item := range items {
		w.add(item)
	}
}

func (w *walk) add(item *Item) {
	conceal(item)
	markVars(item)
	item.dropNamespace()
	w.offer(item)
	id := identity{item.ref, item.Target, item.File}
	// The parts of a cluster may each state an object that they all need.
	if same := w.latest[identity{item.ref, item.Target, nil}]; same != nil && item.ref.Name != "" && same.File != item.File && reflect.DeepEqual(same.Doc.Value, item.Doc.Value) {
		return
	}
	w.latest[identity{item.ref, item.Target, nil}] = item
	// Two kustomizations may share a file, and an entry that bootstraps is seen again as its engine builds it.
	if i, seen := w.index[id]; seen && item.ref.Name != "" && (item.AppliedBy != corbel.Ref{} || i < w.entryStart) {
		item.Followed, w.items[i] = w.items[i].Followed, item
	} else {
		w.index[id], w.items = len(w.items), append(w.items, item)
	}
	if id.file = nil; !item.isEngines() || w.followed[id] {
		return
	}
	if generated := append(w.generate(item), expand(item)...); len(generated) > 0 && w.mayFollow(id) {
		w.addAll(generated)
	}
	if pointers := w.pointers(item); len(pointers) > 0 && w.mayFollow(id) {
		item.Followed = w.followsAll(item, len(pointers))
		for _, p := range pointers {
			w.enter(item, p)
		}
	}
}

func (w *walk) mayFollow(id identity) bool {
	if w.followed[id] = true; len(w.followed) > mostFollowed {
		w.errs = append(w.errs, fmt.Errorf("more than %d Kustomizations and Applications lead from one to the next; check a part at a time", mostFollowed))
	}
	return len(w.followed) <= mostFollowed
}

func (w *walk) offer(item *Item) {
	if kind := item.ref.GroupKind(); kind == gvk.ConfigMap || kind == gvk.Secret {
		w.variables[item.ref] = item.Doc
	}
}

func (w *walk) kustomizationOf(by *Item, p pointer) *kustomize.Kustomization {
	base := w.kustomize.In(p.dir)
	if base == nil {
		base = w.plainFolder(by, p)
	}
	return w.kustomize.Over(base, p.changes, p.dir)
}

func (w *walk) enter(by *Item, p pointer) {
	built := w.builds[p.key()]
	w.errs = append(w.errs, built.Err)
	for _, f := range built.Files {
		w.reached[f.Real] = true
	}
	items := make([]*Item, len(built.Outputs))
	for i, output := range built.Outputs {
		output.Altered = output.Altered || by.Altered
		items[i] = newItem(output)
		items[i].AppliedBy, items[i].Target, items[i].Namespace, items[i].Generated = by.ref, cmp.Or(p.target, by.Target), p.namespace, by.Generated
		items[i].inherit(by)
	}
	if by.Doc.At("spec.postBuild").Value == nil {
		w.addAll(items)
		return
	}
	for _, item := range items {
		w.offer(item)
	}
	w.waiting = append(w.waiting, unsubstituted{by, items})
}

// inherit gives an item what its engine gives all that it applies.
func (i *Item) inherit(by *Item) {
	spec := tree.As[tree.Map](by.Doc.Value, "spec")
	if i.Suspended = by.Suspended || spec["suspend"] == true; spec["prune"] == false {
		i.Kept = by.ref.String() + " does not prune"
	}
	metadata := tree.Overlay(nil, tree.As[tree.Map](spec, "commonMetadata"))
	kind := i.ref.GroupKind()
	if i.Namespace != "" && i.ref.Namespace == "" && (gvk.IsNamespaced(kind) || !gvk.IsBuiltIn(kind) && !strings.HasPrefix(kind.Kind, "Cluster")) {
		metadata["namespace"] = i.Namespace
	}
	if len(metadata) > 0 && i.ref.Name != "" {
		i.Doc = i.Doc.With(tree.Overlay(tree.As[tree.Map](i.Doc.Value), tree.Map{"metadata": metadata}))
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
	picks := picksOf(p.directory)
	plain = slices.DeleteFunc(plain, func(f *files.File) bool {
		inside, err := filepath.Rel(files.RealPath(p.dir), f.Real)
		return kustomize.IsFile(f) || err == nil && !p.nests && !picks(filepath.ToSlash(inside))
	})
	folder := kustomize.Of(by.Doc, plain, bases)
	folder.Bypassed = !p.nests
	return folder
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
