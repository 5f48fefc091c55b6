package corbel

import (
	"cmp"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/graph"
)

// match pairs each demand with its providers, and returns the order that follows.
func (m *market) match(problems *Problems) []Edge {
	installed, included := map[string]bool{}, map[string][]string{}
	for _, block := range m.members {
		installed[block.name], included[block.name] = block.externalOwner == "", block.included()
	}
	var required, wanted, inherited []Edge
	link := func(edges *[]Edge, first, then string, need Need) {
		if first != then && installed[first] && installed[then] {
			*edges = append(*edges, Edge{First: BlockRef(first), Then: BlockRef(then), Why: "needs " + need.Need()})
		}
	}
	for _, block := range m.members {
		for _, d := range block.declared.demands {
			providers := m.providers(d.need)
			if d.required && len(providers) == 0 {
				problems.add(block.name, m.unmet(d.need))
			}
			for _, provider := range providers {
				if d.required {
					link(&required, provider, block.name, d.need)
				} else {
					link(&wanted, provider, block.name, d.need)
				}
				if provider == block.name || slices.Contains(included[block.name], provider) || slices.Contains(included[provider], block.name) {
					continue
				}
				for _, first := range included[provider] {
					link(&inherited, first, block.name, d.need)
				}
				for _, then := range included[block.name] {
					for _, first := range slices.Concat([]string{provider}, included[provider]) {
						link(&inherited, first, then, d.need)
					}
				}
			}
		}
	}
	return withoutCycles(required, append(wanted, inherited...), problems)
}

func (m *market) providers(need Need) []string {
	var names []string
	for _, offer := range m.offers[reflect.TypeOf(need)] {
		if meets(offer.Need, need) {
			names = append(names, offer.By)
		}
	}
	return names
}

// withoutCycles keeps one edge for each pair of blocks. A want gives way where
// it would close a cycle; a requirement cannot.
func withoutCycles(required, wanted []Edge, problems *Problems) []Edge {
	var order graph.Graph[string]
	var edges []Edge
	for i, edge := range slices.Concat(required, wanted) {
		first, then := edge.First.Name, edge.Then.Name
		if order.Has(first, then) {
			continue
		}
		switch cycle := order.Add(first, then); {
		case cycle == nil:
			edges = append(edges, edge)
		case i < len(required):
			problems.add(then, fmt.Errorf("%s from %s, which cannot be installed first (%s); turn one of the requirements into a Want",
				edge.Why, first, strings.Join(cycle, " before ")))
		}
	}
	return edges
}

func (m *market) unmet(need Need) error {
	kind := reflect.TypeOf(need)
	var others []string
	for _, offer := range m.offers[kind] {
		if offer.Need.Need() == need.Need() {
			return fmt.Errorf("needs %s as %+v, but %s provides it as %+v; make the two equal, or make %s a corbel.Matcher", need.Need(), need, offer.By, offer.Need, kind)
		}
		others = append(others, fmt.Sprintf("%s provides %s", offer.By, offer.Need.Need()))
	}
	named, twin := kind, reflect.PointerTo(kind)
	if kind.Kind() == reflect.Pointer {
		named, twin = kind.Elem(), kind.Elem()
	}
	if offers := m.offers[twin]; len(offers) > 0 {
		return fmt.Errorf("needs %s as a %s, but %s provides it as a %s; use values on both sides", need.Need(), kind, offers[0].By, twin)
	}
	fix := "add a block that provides it"
	if hinter, ok := need.(Hinter); ok && hinter.Hint() != "" {
		fix = "add " + hinter.Hint()
	}
	if token.IsExported(named.Name()) {
		fix += fmt.Sprintf(", or list a %s in Cluster.Provided if the cluster has it already", kind)
	} else {
		fix += ", inside corbel.External if the cluster has it already"
	}
	return fmt.Errorf("needs %s, but %s; %s", need.Need(), cmp.Or(strings.Join(others, " and "), "nothing provides that"), fix)
}
