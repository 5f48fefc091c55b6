package corbel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// clusterName stands where a block's name would, for the cluster's own fields.
const clusterName = "Cluster"

// Render composes the blocks into a bundle. It is pure: the same cluster gives
// the same bundle, whatever the order of its blocks. The error is [Problems].
func (c Cluster) Render() (*Bundle, error) {
	var problems Problems
	problems.add(clusterName, c.validate())

	market := c.declare(&problems)
	out := &output{Bundle: Bundle{
		Facts:     c.facts(),
		Owner:     cmp.Or(c.Owner, c.Namespace, "platform"),
		Namespace: c.Namespace,
		Mirror:    c.Mirror.clone(),
		Edges:     market.match(&problems),
	}}
	whole := true // whether every block rendered, so that what is absent is really absent
	for _, m := range market.members {
		err := m.block.Render(&Scope{block: m.name, externalOwner: m.externalOwner, impliedBy: m.impliedBy, market: market, out: out})
		problems.add(m.name, err)
		whole = whole && err == nil
	}

	out.merge(&problems)
	if c.Namespace == "" {
		out.addNamespaces(&problems)
	}
	out.patch(c.Patches, whole, &problems)
	out.redirect()
	out.confine(&problems)
	if whole {
		out.checkRefs(market.members, &problems)
	}
	if len(problems) > 0 {
		return nil, problems.tidy()
	}
	return out.finish(), nil
}

// checkRefs catches a block that orders, retains or fills in what is not there.
func (o *output) checkRefs(members []*member, problems *Problems) {
	present := map[Ref]bool{}
	for _, item := range o.installed() {
		present[item.ref] = true
	}
	for _, m := range members {
		present[BlockRef(m.name)] = true
	}
	for _, m := range o.mentions {
		if !present[m.ref] {
			problems.add(m.block, fmt.Errorf("%s %s, which no block renders; correct the Ref", m.verb, m.ref))
		}
	}
}

type item struct {
	ref    Ref
	origin Origin
}

func (i item) block() string { return i.origin.Blocks[0] }

func (o *output) installed() []item {
	var items []item
	for _, m := range o.Manifests {
		items = append(items, item{m.Ref(), m.Origin})
	}
	for _, r := range o.Releases {
		items = append(items, item{r.Ref(), r.Origin})
	}
	for _, object := range o.Objects {
		items = append(items, item{object.Ref(), object.Origin})
	}
	for _, a := range o.Amendments {
		items = append(items, item{a.Ref(), a.Origin})
	}
	for _, f := range o.NodeFiles {
		items = append(items, item{f.Ref(), f.Origin})
	}
	return items
}

// finish puts every list in a stable order.
func (o *output) finish() *Bundle {
	sortByRef(o.Objects)
	for _, object := range o.Objects {
		if why := retention.Reason(object.Ref().GroupKind()); why != "" {
			o.Retained = append(o.Retained, Retention{Of: object.Ref(), Why: why})
		}
	}
	for _, a := range o.adaptations {
		a.Value = redact.Value(a.Of.GroupKind(), string(a.Path), a.Value)
		o.Derivations = append(o.Derivations, a.Derivation)
	}
	o.Derivations = sortedSet(o.Derivations, func(a, b Derivation) int {
		if order := cmp.Or(a.Of.Compare(b.Of), cmp.Compare(a.Path, b.Path), cmp.Compare(a.By, b.By)); order != 0 {
			return order
		}
		return cmp.Compare(tree.Format(a.Value), tree.Format(b.Value))
	})
	o.Edges = sortedSet(o.Edges, func(a, b Edge) int { return cmp.Or(a.Then.Compare(b.Then), a.First.Compare(b.First)) })
	o.Retained = sortedSet(o.Retained, func(a, b Retention) int { return a.Of.Compare(b.Of) })
	o.Restrictions = sortedSet(o.Restrictions, Ref.Compare)
	o.Flows = sortedSet(o.Flows, func(a, b Flow) int { return cmp.Compare(tree.Format(a), tree.Format(b)) })
	return &o.Bundle
}

func sortedSet[T any](items []T, compare func(a, b T) int) []T {
	slices.SortStableFunc(items, compare)
	return slices.CompactFunc(items, func(a, b T) bool { return compare(a, b) == 0 })
}

func sortByRef[T interface{ Ref() Ref }](items []T) {
	slices.SortStableFunc(items, func(a, b T) int { return a.Ref().Compare(b.Ref()) })
}
