package corbel

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/graph"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const providedByCluster = "Cluster.Provided"

// A market is the result of the first pass: who asks for what, and who has it.
type market struct {
	facts   Facts
	members []*member
	names   namer
	demands map[reflect.Type][]Declared[Need]
	offers  map[reflect.Type][]Declared[Need]
}

func (c Cluster) declare(problems *Problems) *market {
	m := &market{
		facts:   c.facts(),
		names:   namer{clusterName: 1, providedByCluster: 1},
		demands: map[reflect.Type][]Declared[Need]{},
		offers:  map[reflect.Type][]Declared[Need]{},
	}
	for _, need := range c.Provided {
		if !valid.IsNil(need) { // validate reports it.
			post(m.offers, need, providedByCluster)
		}
	}
	for _, block := range enlist(c.Blocks) {
		m.admit(m.ask(block), problems)
	}
	for block := m.bestFallback(); block != nil; block = m.bestFallback() {
		m.admit(block, problems)
	}
	return m
}

func post(board map[reflect.Type][]Declared[Need], need Need, by string) {
	board[reflect.TypeOf(need)] = append(board[reflect.TypeOf(need)], Declared[Need]{Need: need, By: by})
}

// ask fills in a block's declaration.
func (m *market) ask(block *member) *member {
	block.declared.facts, block.declared.external = m.facts, block.externalOwner != ""
	if declarer, ok := block.block.(Declarer); ok {
		declarer.Declare(&block.declared)
	}
	for _, extra := range block.extra {
		for _, need := range extra.Requires {
			block.declared.Require(need)
		}
		for _, need := range extra.Provides {
			block.declared.Provide(need)
		}
	}
	return block
}

func (m *market) admit(block *member, problems *Problems) {
	block.name = m.names.unique(block.name)
	d := &block.declared
	stated := len(d.demands) + len(d.offers)
	d.demands = slices.DeleteFunc(d.demands, func(d demand) bool { return valid.IsNil(d.need) })
	d.offers = slices.DeleteFunc(d.offers, func(need Need) bool { return valid.IsNil(need) })
	if len(d.demands)+len(d.offers) < stated {
		problems.add(block.name, errors.New("declares a nil need; remove it"))
	}
	if block.externalOwner != "" {
		// Its owner has installed what it requires. Others still adapt to it.
		for i := range d.demands {
			d.demands[i].required = false
		}
	}
	for _, demand := range d.demands {
		post(m.demands, demand.need, block.name)
	}
	for _, need := range d.offers {
		post(m.offers, need, block.name)
	}
	m.members = append(m.members, block)
}

// bestFallback picks, among the fallbacks for needs that nothing offers, the
// one that meets most demands: of two versions, the one that suits everybody.
func (m *market) bestFallback() *member {
	var best *member
	bestScore := 0
	for _, block := range m.members {
		for _, d := range block.declared.demands {
			kind := reflect.TypeOf(d.need)
			candidate := unwrap(d.fallback)
			if !d.required || valid.IsNil(candidate.block) || len(m.offers[kind]) > 0 {
				continue
			}
			offers, score := m.ask(candidate).declared.offers, 0
			for _, other := range m.demands[kind] {
				if slices.ContainsFunc(offers, func(offer Need) bool { return !valid.IsNil(offer) && meets(offer, other.Need) }) {
					score++
				}
			}
			if score > bestScore {
				best, bestScore = candidate, score
				best.impliedBy = &Cause{By: block.name, Why: "it needs " + d.need.Need() + ", and nothing else provides that"}
			}
		}
	}
	return best
}

// match pairs each demand with its providers, and returns the order that follows.
func (m *market) match(problems *Problems) []Edge {
	installed := map[string]bool{}
	for _, block := range m.members {
		installed[block.name] = block.externalOwner == ""
	}
	var required, wanted []Edge
	for _, block := range m.members {
		for _, d := range block.declared.demands {
			providers := m.providers(d.need)
			if d.required && len(providers) == 0 {
				problems.add(block.name, m.unmet(d.need))
			}
			for _, provider := range providers {
				if provider == block.name || !installed[provider] || !installed[block.name] {
					continue
				}
				edge := Edge{First: BlockRef(provider), Then: BlockRef(block.name), Why: "needs " + d.need.Need()}
				if d.required {
					required = append(required, edge)
				} else {
					wanted = append(wanted, edge)
				}
			}
		}
	}
	return withoutCycles(required, wanted, problems)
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

func (m *market) unmet(need Need) error {
	var others []string
	for _, offer := range m.offers[reflect.TypeOf(need)] {
		others = append(others, fmt.Sprintf("%s provides %s", offer.By, offer.Need.Need()))
	}
	return fmt.Errorf("needs %s, but %s; add a block that provides it, or list a %T in Cluster.Provided if the cluster has it already",
		need.Need(), cmp.Or(strings.Join(others, " and "), "nothing provides that"), need)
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
