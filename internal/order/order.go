// Package order works out what must be ready before what.
package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/graph"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

// An Item is something that is applied in one step.
type Item struct {
	Ref corbel.Ref
	// Groups are the other names that an edge may use for it: its blocks, and
	// the manifest that it came out of.
	Groups []corbel.Ref
	// Objects are the object itself, or what a release renders.
	Objects []*unstructured.Unstructured
	// Release is set for a release.
	Release *corbel.Release
	// Defines lists kinds whose CRDs are items of their own, but whose controller is this.
	Defines []schema.GroupKind
	// Opaque items have content that has not been fetched.
	Opaque bool
}

// A Node is an item's index. Higher numbers are junctions, which let many
// items wait for many with few edges.
type Node int

// An Order is a graph with no cycles.
type Order struct {
	items     []Item
	graph     graph.Graph[Node]
	why       map[[2]Node]string
	junctions int
	byRef     map[corbel.Ref][]Node
	ranks     map[Node]int
	last      []Node
	// waiting are the items with deferred values.
	waiting []Node
}

// Infer orders items by the bundle's edges and restrictions, then by what the
// objects imply. An implied edge gives way where it would close a cycle.
// served says whether the cluster has a kind already.
func Infer(items []Item, b *corbel.Bundle, served func(schema.GroupKind) bool) (*Order, error) {
	o := &Order{items: items, why: map[[2]Node]string{}, byRef: map[corbel.Ref][]Node{}, ranks: map[Node]int{}}
	for i, item := range items {
		for _, ref := range append([]corbel.Ref{item.Ref}, item.Groups...) {
			o.byRef[ref] = append(o.byRef[ref], Node(i))
		}
	}
	o.afterNamespaces()
	undefined := o.afterDefinitions(served)
	if err := o.afterSources(b); err != nil {
		return nil, err
	}
	if err := o.follow(b.Edges, b.Restrictions); err != nil {
		return nil, err
	}
	restrictions := o.restrictions(b.Restrictions)
	o.last = restrictions
	o.afterPodNetwork()
	o.afterWebhooks()
	o.afterInjectors()
	o.afterConfiguration(restrictions)
	o.afterReferences()
	o.afterOperators(undefined)
	o.all(o.where(func(n Node) bool { return !slices.Contains(restrictions, n) }), restrictions, "allows come before restrictions")
	for n := range o.Len() {
		o.rank(Node(n))
	}
	return o, nil
}

// Len counts items and junctions.
func (o *Order) Len() int { return len(o.items) + o.junctions }

// Item returns an item as it was given.
func (o *Order) Item(n Node) Item { return o.items[n] }

// Before returns the nodes that n waits for.
func (o *Order) Before(n Node) []Node { return o.graph.Before(n) }

// Restricts reports whether an item denies traffic, and so comes last.
func (o *Order) Restricts(n Node) bool { return slices.Contains(o.last, n) }

// Rank is the number of items on the longest path to n.
func (o *Order) Rank(n Node) int { return o.ranks[n] }

func (o *Order) rank(n Node) int {
	rank, known := o.ranks[n]
	if !known {
		for _, first := range o.Before(n) {
			rank = max(rank, o.rank(first))
			if o.isItem(first) {
				rank = max(rank, o.rank(first)+1)
			}
		}
		o.ranks[n] = rank
	}
	return rank
}

// Edges returns the edges into an item from other items, leaving out those that
// the rest imply.
func (o *Order) Edges(n Node) []corbel.Edge {
	direct := map[Node]string{}
	implied := map[Node]bool{}
	var visit func(n Node, why string, behindItem bool)
	visit = func(n Node, why string, behindItem bool) {
		for _, first := range o.Before(n) {
			reason := cmp.Or(why, o.why[[2]Node{first, n}])
			if behindItem && implied[first] {
				continue
			}
			if implied[first] = implied[first] || behindItem; o.isItem(first) && !behindItem {
				direct[first] = cmp.Or(direct[first], reason)
			}
			visit(first, reason, behindItem || o.isItem(first))
		}
	}
	visit(n, "", false)
	var edges []corbel.Edge
	for _, first := range slices.Sorted(maps.Keys(direct)) {
		if !implied[first] {
			edges = append(edges, corbel.Edge{First: o.items[first].Ref, Then: o.items[n].Ref, Why: direct[first]})
		}
	}
	return edges
}

func (o *Order) isItem(n Node) bool { return int(n) < len(o.items) }

func (o *Order) add(first, then Node, why string) (cycle []Node) {
	if first == then || o.graph.Has(first, then) {
		return nil
	}
	o.why[[2]Node{first, then}] = why
	return o.graph.Add(first, then)
}

// junction returns a node that is done when all of firsts are.
func (o *Order) junction(firsts []Node) Node {
	if len(firsts) == 1 {
		return firsts[0]
	}
	o.junctions++
	junction := Node(o.Len() - 1)
	for _, first := range firsts {
		o.add(first, junction, "")
	}
	return junction
}

// all puts every one of firsts before every one of thens, as far as that makes no cycle.
func (o *Order) all(firsts, thens []Node, why string) {
	if len(firsts) == 0 || len(thens) == 0 {
		return
	}
	junction := o.junction(firsts)
	for _, then := range thens {
		if o.add(junction, then, why) != nil {
			for _, first := range firsts {
				o.add(first, then, why)
			}
		}
	}
}

func (o *Order) where(keep func(Node) bool) []Node {
	var nodes []Node
	for i := range o.items {
		if keep(Node(i)) {
			nodes = append(nodes, Node(i))
		}
	}
	return nodes
}

// awaited returns what an edge from ref waits for. What needs a block does not need the
// restrictions that come with it, such as a mesh's strict mode, which must stay last.
func (o *Order) awaited(ref corbel.Ref, restrictions []corbel.Ref) []Node {
	rest := slices.DeleteFunc(slices.Clone(o.byRef[ref]), func(n Node) bool { return slices.Contains(restrictions, o.items[n].Ref) })
	if len(rest) == 0 {
		return o.byRef[ref]
	}
	return rest
}

func (o *Order) follow(edges []corbel.Edge, restrictions []corbel.Ref) error {
	done := map[corbel.Ref]Node{}
	for _, edge := range edges {
		if len(o.byRef[edge.First]) == 0 {
			continue
		}
		if _, made := done[edge.First]; !made {
			done[edge.First] = o.junction(o.awaited(edge.First, restrictions))
		}
		for _, then := range o.byRef[edge.Then] {
			// Others rely on a block's Namespaces and CRDs, and on what it shares with them.
			item := o.items[then]
			common := item.Ref.GroupKind() == gvk.Namespace || item.Ref.GroupKind() == gvk.CRD || slices.Contains(item.Groups, edge.First)
			if edge.Then == corbel.BlockRef(edge.Then.Name) && common {
				continue
			}
			// An edge between blocks is coarser than what their objects imply, so it too gives way.
			if cycle := o.add(done[edge.First], then, edge.Why); cycle != nil && edge.Then != corbel.BlockRef(edge.Then.Name) {
				return fmt.Errorf("%s cannot come before %s, since the order is also %s; remove one of these edges", edge.First, edge.Then, o.describe(cycle))
			}
		}
	}
	return nil
}

func (o *Order) describe(path []Node) string {
	var names []string
	for _, n := range path {
		if o.isItem(n) {
			names = append(names, o.items[n].Ref.String())
		}
	}
	return strings.Join(names, ", then ")
}
