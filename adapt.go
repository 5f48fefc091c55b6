package corbel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Cause says who brought a value about, and why.
type Cause struct {
	// By is a block's name, or a field of the cluster such as
	// "Cluster.Network.Pods". Empty means the block that is rendering.
	By  string `json:"by"`
	Why string `json:"why"`
}

// A Derivation records a value that the user did not write.
type Derivation struct {
	// FieldRef is where the value went. With an empty path, the whole thing was
	// derived, and Value is nil.
	FieldRef
	Value any `json:"value,omitempty"`
	Cause
	// WidensAccess marks a value that lets through something that was refused.
	WidensAccess bool `json:"widensAccess,omitempty"`
}

// An Adaptation is a change that a block makes to its output for the sake of
// another block or of the cluster. Make one with [Derive], [Default] or
// [Computed], and pass it to [Scope.Add] or [Scope.AddRelease].
type Adaptation struct {
	Derivation
	mode mode
}

type mode int

const (
	computed mode = iota
	defaulted
	derived
)

// Derive sets a field that must have this value. If the user set another,
// that is an error naming both blocks.
func Derive(field Path, value any, cause Cause) Adaptation {
	return adaptation(derived, field, value, cause)
}

// Default sets a field unless the user has set it.
func Default(field Path, value any, cause Cause) Adaptation {
	return adaptation(defaulted, field, value, cause)
}

// Computed explains a value that the block has built into its output already,
// such as a line of a script. It sets nothing, so field is only a label.
func Computed(field Path, value any, cause Cause) Adaptation {
	return adaptation(computed, field, value, cause)
}

func adaptation(mode mode, field Path, value any, cause Cause) Adaptation {
	return Adaptation{mode: mode, Derivation: Derivation{FieldRef: FieldRef{Path: field}, Value: value, Cause: cause}}
}

// Widening marks the adaptation as one that widens access, so that it stands
// out in a review.
func (a Adaptation) Widening() Adaptation {
	a.WidensAccess = true
	return a
}

// adapt makes the adaptations in content, which belongs to of.
func (s *Scope) adapt(of Ref, content tree.Map, adaptations []Adaptation) error {
	// What must be set goes first, so that a default never stands in its way.
	adaptations = slices.Clone(adaptations)
	slices.SortStableFunc(adaptations, func(a, b Adaptation) int { return cmp.Compare(b.mode, a.mode) })
	start := len(s.out.adaptations)
	var errs []error
	for _, a := range adaptations {
		a.Of, a.By = of, cmp.Or(a.By, s.block)
		var err error
		if a.Value, err = tree.From(a.Value); err == nil {
			err = s.adaptField(content, a, s.out.adaptations[start:])
		}
		if err != nil {
			errs = append(errs, Problem{Field: a.Path, Err: err})
		}
	}
	return errors.Join(errs...)
}

// explain records the reasons of something that has no fields to adapt.
func (s *Scope) explain(of Ref, reasons []Adaptation) error {
	return s.adapt(of, nil, slices.DeleteFunc(slices.Clone(reasons), func(a Adaptation) bool { return a.mode != computed }))
}

func (s *Scope) adaptField(content tree.Map, a Adaptation, earlier []Adaptation) error {
	steps := tree.Split(a.Path)
	current, isSet := tree.Get(content, steps...)
	// A Go type writes an unset string as "". In Helm values, "" is a choice.
	isSet = isSet && (current != "" || a.Of.Kind == releaseKind)
	rival := slices.IndexFunc(earlier, func(e Adaptation) bool { return e.Path == a.Path && e.mode != computed })

	switch {
	case a.mode == computed:
		return s.record(a)
	case isSet && sameValue(current, a.Value):
		if rival >= 0 {
			return s.record(a) // one more cause of a derived value
		}
		s.out.satisfied = append(s.out.satisfied, a)
		return nil
	case isSet && a.mode == defaulted:
		return nil
	case isSet && rival >= 0:
		return a.clash(earlier[rival].By+" needs", current)
	case isSet:
		return fmt.Errorf("%s sets %s, but %s needs %s (%s); leave unset the field or the value that sets it, and it is derived",
			s.block, a.show(current), a.By, a.show(a.Value), a.Why)
	case s.External():
		return s.record(a)
	}
	value, _ := tree.From(a.Value) // a copy of a tree cannot fail
	if tree.Set(content, steps, value) {
		return s.record(a)
	}
	if a.mode == defaulted {
		return nil
	}
	return fmt.Errorf("%s needs %s here (%s), but %s sets a parent of this field to something that cannot hold it; remove that",
		a.By, a.show(a.Value), a.Why, s.block)
}

// record notes an adaptation, or reports that an external block cannot make it.
func (s *Scope) record(a Adaptation) error {
	switch {
	case !s.External():
		s.out.adaptations = append(s.out.adaptations, a)
	case a.mode == derived || a.mode == computed && a.By != s.block && !isClusterField(a.By):
		return fmt.Errorf("%s needs %s here (%s), and this block is external; have %s set it, then state it in the block",
			a.By, a.show(a.Value), a.Why, s.externalOwner)
	case a.mode == defaulted && a.Of.Kind != releaseKind:
		s.out.Unknown = append(s.out.Unknown, Unknown{FieldRef: a.FieldRef, Why: "set by " + s.externalOwner})
	}
	return nil
}

func isClusterField(by string) bool { return tree.Within(by, clusterName) }

func (a Adaptation) clash(whoSets string, value any) error {
	return fmt.Errorf("%s %s, but %s needs %s (%s); remove one of the two", whoSets, a.show(value), a.By, a.show(a.Value), a.Why)
}

func (a Adaptation) show(value any) string { return show(a.Of, a.Path, value) }

// show writes a value for a message, unless it may be a secret.
func show(of Ref, field Path, value any) string {
	return tree.Format(redact.Value(of.GroupKind(), string(field), value))
}

// sameValue takes "true" for true and "6443" for 6443, as charts do.
func sameValue(a, b any) bool { return tree.Format(a) == tree.Format(b) }
