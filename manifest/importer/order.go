package importer

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/graph"
)

// A dependency is an edge of the input, whose ends may each be many things: all of a Flux Kustomization, say.
type dependency struct {
	corbel.Edge
	first, then []corbel.Ref
}

// dependencies returns the input's edges that the blocks' own do not cover. Members are the program's.
func (j *job) dependencies(own []corbel.Edge, members map[corbel.Ref][]corbel.Ref) (carried []dependency) {
	var s sequence
	for _, edge := range own {
		s.add(members[edge.First], members[edge.Then])
	}
	whole := *j.in // An edge of the input also reaches what an ApplicationSet brings.
	whole.Objects, whole.Releases = slices.Concat(whole.Objects, whole.Existing.Objects), slices.Concat(whole.Releases, whole.Existing.Releases)
	stated := membersOf(&whole)
	absent := func(ref corbel.Ref) bool { return members[ref] == nil }
	for _, edge := range j.in.Edges {
		for _, ref := range slices.Concat(stated[edge.First], stated[edge.Then]) {
			if it := j.byRef[ref]; it != nil && (it.state == incomplete || it.state == unfinished) {
				j.note(it, "once the program installs it, restore its order: %s comes before %s", label(edge.First), label(edge.Then))
			}
		}
		first := slices.DeleteFunc(slices.Clone(stated[edge.First]), absent)
		then := slices.DeleteFunc(slices.Clone(stated[edge.Then]), func(ref corbel.Ref) bool { return absent(ref) || slices.Contains(first, ref) })
		if s.covers(first, then) {
			continue
		}
		then, refused := s.add(first, then)
		if len(then) > 0 {
			carried = append(carried, dependency{edge, first, then})
		}
		for _, ref := range refused {
			j.note(j.byRef[ref], "it no longer waits for %s, as part of that needs it first", label(edge.First))
		}
	}
	return carried
}

// A sequence is the order so far. Each edge is a numbered junction, so that many wait for many with few links.
type sequence struct {
	graph graph.Graph[step]
	// leadsTo has the junctions that wait for each thing.
	leadsTo map[corbel.Ref][]step
	count   int
}

type step struct {
	ref      corbel.Ref
	junction int
}

// add orders all of then after all of first, but for those that would close a cycle.
func (s *sequence) add(first, then []corbel.Ref) (added, refused []corbel.Ref) {
	if s.count++; s.leadsTo == nil {
		s.leadsTo = map[corbel.Ref][]step{}
	}
	junction := step{junction: s.count}
	for _, ref := range first {
		s.graph.Add(step{ref: ref}, junction)
		s.leadsTo[ref] = append(s.leadsTo[ref], junction)
	}
	for _, ref := range then {
		if s.graph.Add(junction, step{ref: ref}) == nil {
			added = append(added, ref)
		} else {
			refused = append(refused, ref)
		}
	}
	return added, refused
}

func (s *sequence) covers(first, then []corbel.Ref) bool {
	for _, a := range first {
		for _, b := range then {
			if !slices.ContainsFunc(s.leadsTo[a], func(junction step) bool { return s.graph.Has(junction, step{ref: b}) }) {
				return false
			}
		}
	}
	return true
}

// label names one end of an edge.
func label(ref corbel.Ref) string {
	if ref == corbel.BlockRef(ref.Name) {
		return ref.Name
	}
	return ref.String()
}

// membersOf maps each ref that an edge can have to what it stands for.
func membersOf(b *corbel.Bundle) map[corbel.Ref][]corbel.Ref {
	items := itemsOf(b)
	for _, amendment := range b.Amendments {
		items = append(items, &item{ref: amendment.Ref(), origin: amendment.Origin})
	}
	members := map[corbel.Ref][]corbel.Ref{}
	for _, it := range items {
		members[it.ref] = []corbel.Ref{it.ref}
		for _, block := range it.origin.Blocks {
			members[corbel.BlockRef(block)] = append(members[corbel.BlockRef(block)], it.ref)
		}
	}
	return members
}
