package corbel

import (
	"errors"
	"reflect"
	"slices"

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
	// tooDeep ends the gathering, which would not end by itself.
	tooDeep bool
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
	listed, err := flatten(c.Blocks, &member{}, 0)
	problems.add(clusterName, err)
	for _, block := range enlist(m.gather(listed, 0, problems)) {
		m.admit(block, problems)
	}
	for block := m.bestFallback(); block != nil; block = m.bestFallback() {
		for _, part := range enlist(m.gather([]*member{block}, 0, problems)) {
			part.impliedBy = block.impliedBy
			m.admit(part, problems)
		}
	}
	return m
}

// gather asks each block, and returns them with all that they include.
func (m *market) gather(blocks []*member, depth int, problems *Problems) (all []*member) {
	for _, block := range blocks {
		if _, declares := block.block.(Declarer); !declares && reflect.PointerTo(reflect.TypeOf(block.block)).Implements(reflect.TypeFor[Declarer]()) {
			problems.add(block.name, errors.New("has a Declare method that only a pointer to it has; list it with &, or give the method a value receiver"))
		}
		if m.tooDeep = m.tooDeep && depth > 0; m.tooDeep {
			return nil
		}
		var err error
		block.parts, err = flatten(m.ask(block).declared.includes, &member{externalOwner: block.externalOwner}, depth+1)
		m.tooDeep = err != nil && depth >= deepest
		problems.add(block.name, err)
		inner := m.gather(block.parts, depth+1, problems)
		if m.tooDeep {
			block.parts, inner = nil, nil
		}
		all = append(append(all, block), inner...)
	}
	return all
}

func post(board map[reflect.Type][]Declared[Need], need Need, by string) {
	board[reflect.TypeOf(need)] = append(board[reflect.TypeOf(need)], Declared[Need]{Need: need, By: by})
}

// ask fills in a block's declaration.
func (m *market) ask(block *member) *member {
	block.declared = Declaration{facts: m.facts, external: block.externalOwner != ""}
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
