// Package stage cuts a bundle into the pieces that a GitOps engine applies one after another.
package stage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An Item is one object, release or manifest. An object is a copy, for the export to annotate.
type Item struct {
	order.Item
	Manifest *corbel.Manifest
	// Retained items are never pruned.
	Retained bool
	// Restricts is set for one that denies traffic, and so comes last.
	Restricts bool
}

// Object returns the item's object, or nil for a release or a manifest.
func (i *Item) Object() *unstructured.Unstructured {
	if len(i.Objects) == 0 {
		return nil
	}
	return i.Objects[0]
}

// A Plan is a bundle's items, in order. No chart or manifest is opened.
type Plan struct {
	*corbel.Bundle
	Items []*Item
	order *order.Order
}

// New orders a bundle as deploy would on an empty cluster.
func New(b *corbel.Bundle) (*Plan, error) {
	p := &Plan{Bundle: b}
	for _, m := range b.Manifests {
		p.Items = append(p.Items, &Item{Item: order.Item{Ref: m.Ref(), Groups: groupsOf(m.Origin), Opaque: true}, Manifest: &m})
	}
	for _, r := range b.Releases {
		p.Items = append(p.Items, &Item{Item: order.Item{Ref: r.Ref(), Groups: groupsOf(r.Origin), Opaque: true, Release: &r}})
	}
	var errs []error
	for _, stated := range b.Objects {
		errs = append(errs, p.addObject(stated))
	}
	if err := errors.Join(append(errs, p.mergeRepeated())...); err != nil {
		return nil, err
	}
	nodes := make([]order.Item, len(p.Items))
	for i, item := range p.Items {
		nodes[i] = item.Item
	}
	var err error
	if p.order, err = order.Infer(nodes, b, gvk.IsBuiltIn); err != nil {
		return nil, err
	}
	p.mark()
	return p, nil
}

func groupsOf(origin corbel.Origin) (groups []corbel.Ref) {
	for _, block := range origin.Blocks {
		groups = append(groups, corbel.BlockRef(block))
	}
	return groups
}

func (p *Plan) addObject(stated corbel.Object) error {
	if stated.Unstructured == nil {
		return errors.New("an Object of the bundle has no content; set its Unstructured")
	}
	content, err := tree.MapFrom(stated.Object)
	if err == nil && stated.GetName() == "" {
		err = errors.New("it has no metadata.name, which an engine needs")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", stated.Ref(), err)
	}
	// What kubectl get adds would be refused, or would pin the object to its past.
	delete(content, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		delete(tree.As[tree.Map](content, "metadata"), field)
	}
	object := corbel.Object{Unstructured: &unstructured.Unstructured{Object: content}}
	if object.GetNamespace() == "" && gvk.IsNamespaced(object.Ref().GroupKind()) {
		object.SetNamespace(cmp.Or(p.Namespace, metav1.NamespaceDefault))
	}
	// Edges and retention know it by the name that it was stated with.
	groups := groupsOf(stated.Origin)
	if object.Ref() != stated.Ref() {
		groups = append(groups, stated.Ref())
	}
	p.Items = append(p.Items, &Item{Item: order.Item{Ref: object.Ref(), Groups: groups, Objects: []*unstructured.Unstructured{object.Unstructured}}})
	return nil
}

// mergeRepeated folds together objects that are stated twice and agree.
func (p *Plan) mergeRepeated() error {
	slices.SortStableFunc(p.Items, func(a, b *Item) int { return a.Ref.Compare(b.Ref) })
	var merged []*Item
	var errs []error
	for _, item := range p.Items {
		if len(merged) == 0 || merged[len(merged)-1].Ref != item.Ref {
			merged = append(merged, item)
			continue
		}
		first := merged[len(merged)-1]
		if item.Opaque || len(tree.Conflicts(first.Object().Object, item.Object().Object)) > 0 {
			errs = append(errs, fmt.Errorf("%s is stated twice, in different ways; keep one", item.Ref))
			continue
		}
		first.Object().Object, first.Groups = tree.Overlay(first.Object().Object, item.Object().Object), append(first.Groups, item.Groups...)
	}
	p.Items = merged
	return errors.Join(errs...)
}

// mark finds what is retained as deploy does, with all that a retained workload cannot run without.
func (p *Plan) mark() {
	retained := map[corbel.Ref]bool{}
	for _, r := range p.Retained {
		retained[r.Of] = true
	}
	var objects []*unstructured.Unstructured
	for _, item := range p.Items {
		objects = append(objects, item.Objects...)
	}
	for n, item := range p.Items {
		item.Restricts = p.order.Restricts(order.Node(n))
		if !retained[item.Ref] && !slices.ContainsFunc(item.Groups, func(group corbel.Ref) bool { return retained[group] }) &&
			!item.IsCNI() && !slices.ContainsFunc(item.Objects, func(o *unstructured.Unstructured) bool { return retention.IsCSIDriver(o) || retention.Of(o) != "" }) {
			continue
		}
		retained[item.Ref] = true
		if item.Object() != nil {
			for _, support := range retention.Supports(item.Object(), objects) {
				retained[support] = true
			}
		}
	}
	for _, item := range p.Items {
		item.Retained = retained[item.Ref]
	}
}

// LacksNamespace reports whether a release's namespace is neither in the bundle nor in every cluster.
func (p *Plan) LacksNamespace(r corbel.Release) bool {
	_, stated := slices.BinarySearchFunc(p.Items, corbel.Ref{Kind: gvk.Namespace.Kind, Name: r.Namespace}, func(i *Item, ref corbel.Ref) int { return i.Ref.Compare(ref) })
	return !stated && p.Namespace == "" && r.Namespace != metav1.NamespaceSystem && r.Namespace != metav1.NamespaceDefault
}
