package importer

import (
	"reflect"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// effective returns what a chart sees at a key: the release's value, or else the default.
func effective(release corbel.Release, steps []string) (value any, known bool) {
	if value, stated := tree.Get(tree.Map(release.Values), steps...); stated {
		return value, true
	}
	for n := 1; n < len(steps); n++ {
		if parent, stated := tree.Get(tree.Map(release.Values), steps[:n]...); stated && tree.As[tree.Map](parent) == nil {
			return nil, false // It replaces the defaults below it.
		}
	}
	chart := catalog.Identify(release)
	key := catalog.For(chart, release.Version)
	if key != nil {
		key = key.Find(tree.Join(steps...))
	}
	switch {
	case chart.IsIstio() && release.Values["profile"] != nil: // A profile brings defaults of its own.
		return nil, false
	case key != nil && key.HasDefault:
		return copyNode(key.Default), true
	case chart == catalog.Cilium && strings.HasPrefix(steps[len(steps)-1], "rollOut"): // Every version has these off.
		return false, true
	}
	return nil, false
}

// changedValues lists the keys at which a chart would see a difference between a release's values and others.
func changedValues(release corbel.Release, others corbel.Values) (changed [][]string) {
	tree.EachField(others, func(steps []string, value any) {
		if was, known := effective(release, steps); !known || !reflect.DeepEqual(was, value) {
			changed = append(changed, slices.Clone(steps))
		}
	})
	tree.EachField(release.Values, func(steps []string, _ any) {
		if _, kept := tree.Get(tree.Map(others), steps...); !kept {
			changed = append(changed, slices.Clone(steps))
		}
	})
	return changed
}

// A pin restates a chart's default in a block's raw values, which the block never overrides.
type pin struct {
	item  *item
	steps []string
}

func (t *trial) compareValues(in, out *item) {
	if !sameChart(*in.release, *out.release) {
		t.blame(out.origin.Blocks, "it would change the chart, version or source of "+in.ref.String())
	}
	for _, steps := range changedValues(*in.release, out.release.Values) {
		t.pins = append(t.pins, pin{in, steps})
	}
}

func (p pin) apply() bool {
	values := p.item.typed.values[p.item.ref]
	value, known := effective(*p.item.release, p.steps)
	if _, tried := tree.Get(tree.Map(*values), p.steps...); tried || !known {
		return false
	}
	p.item.typed.pinned = append(p.item.typed.pinned, tree.Join(p.steps...))
	return tree.Set(*values, p.steps, value)
}

// A lifter moves a chart's values into the typed fields of a block, one at a time.
type lifter struct {
	*proposal
	// releases are the block's own, as its fields stand.
	releases func() ([]corbel.Release, error)
	// values are those of the release that the fields are read from.
	values tree.Map
	// mayPin is a key that a field may change, since the field is worth a raw value that changes it back.
	mayPin string
}

// changes counts the values that the block has and the input does not.
func (l lifter) changes() (count int, valid bool) {
	releases, err := l.releases()
	for _, release := range releases {
		for _, it := range l.items {
			if it.ref != release.Ref() {
				continue
			}
			tree.EachField(release.Values, func(steps []string, value any) {
				if was, known := effective(*it.release, steps); (!known || !reflect.DeepEqual(was, value)) && tree.Join(steps...) != l.mayPin {
					count++
				}
			})
		}
	}
	return count, err == nil
}

// choose sets a field, if the input agrees with every value that comes of it.
func choose[T any](l lifter, field *T, value T) {
	before, _ := l.changes()
	old := *field
	*field = value
	if after, valid := l.changes(); !valid || after > before {
		*field = old
	}
}

// lift sets a field from the key that it stands for.
func lift[T any](l lifter, field *T, key string) {
	if has(l.values, key) {
		choose(l, field, read[T](l.values, key))
	}
}

func (l lifter) on(key string) bool { return read[bool](l.values, key) }

// finish leaves in the raw values what no field took.
func (l lifter) finish() *proposal {
	releases, _ := l.releases() // The trial reports it.
	for _, it := range l.items {
		rest := copyOf(it.release.Values)
		for _, release := range releases {
			tree.EachField(release.Values, func(steps []string, value any) {
				if stated, found := tree.Get(rest, steps...); release.Ref() == it.ref && found && reflect.DeepEqual(stated, value) {
					remove(rest, steps...)
				}
			})
		}
		*l.proposal.values[it.ref] = rest
	}
	return l.proposal
}
