// Package fit builds a chart's values, and fits them to a cluster step by step.
package fit

import (
	"errors"
	"reflect"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Values are a chart's values, typed and raw alike.
type Values tree.Map

// Set stores a value.
func (v Values) Set(key corbel.Path, value any) { tree.Set(v, tree.Split(key), value) }

// Optional stores a value unless it is zero, nil or an empty list.
func (v Values) Optional(key corbel.Path, value any) {
	if r := reflect.ValueOf(value); !r.IsZero() && (r.Kind() != reflect.Slice || r.Len() > 0) {
		v.Set(key, value)
	}
}

// Has reports whether a key is set.
func (v Values) Has(key corbel.Path) bool {
	_, found := corbel.Values(v).Get(key)
	return found
}

// Is reports whether a value reads as text, so that true and "true" are alike.
func (v Values) Is(key corbel.Path, text string) bool {
	value, _ := corbel.Values(v).Get(key)
	return tree.Format(value) == text
}

// AddAsWritten renders a block of one release, in which nothing is derived.
func AddAsWritten(s *corbel.Scope, build func() (corbel.Release, error)) error {
	release, err := build()
	if err != nil {
		return err
	}
	return s.AddRelease(release)
}

// A Fitting collects the adaptations of one release. Each step sees what those
// before it have settled.
type Fitting struct {
	// Stated are the values that the user wrote.
	Stated Values

	settled     Values
	defaults    *catalog.Key
	adaptations []corbel.Adaptation
	errs        []error
}

// New starts on a release of a chart that the catalog has. For a version with no
// table it takes the newest one's defaults.
func New(release corbel.Release) *Fitting {
	chart := catalog.Identify(release)
	f := &Fitting{Stated: Values(release.Values), settled: Values{}, defaults: catalog.For(chart, release.Version)}
	if f.defaults == nil {
		f.defaults = catalog.Newest(chart)
	}
	return f
}

// Defaults returns the chart's keys.
func (f *Fitting) Defaults() *catalog.Key { return f.defaults }

// Has reports whether the user or an earlier step has set a key.
func (f *Fitting) Has(key corbel.Path) bool { return f.Stated.Has(key) || f.settled.Has(key) }

// Get returns the value that the chart will see.
func (f *Fitting) Get(key corbel.Path) any {
	for _, layer := range []Values{f.Stated, f.settled} {
		if value, found := corbel.Values(layer).Get(key); found {
			return value
		}
	}
	if known := f.defaults.Find(string(key)); known != nil {
		return known.Default
	}
	return nil
}

// Text returns the value that the chart will see as text, or "" if it is empty.
func (f *Fitting) Text(key corbel.Path) string {
	if value := f.Get(key); value != nil && value != "" {
		return tree.Format(value)
	}
	return ""
}

// On reports whether the chart will see a key as true.
func (f *Fitting) On(key corbel.Path) bool { return f.Text(key) == "true" }

// Derive is [corbel.Derive].
func (f *Fitting) Derive(key corbel.Path, value any, cause corbel.Cause) {
	f.settle(key, value, corbel.Derive(key, value, cause))
}

// Ensure is Derive, unless the chart's own default will do.
func (f *Fitting) Ensure(key corbel.Path, value any, cause corbel.Cause) {
	if f.Has(key) || f.Text(key) != tree.Format(value) {
		f.Derive(key, value, cause)
	}
}

// Default is [corbel.Default]. The first for a key wins.
func (f *Fitting) Default(key corbel.Path, value any, cause corbel.Cause) {
	if !f.Has(key) {
		f.settle(key, value, corbel.Default(key, value, cause))
	}
}

func (f *Fitting) settle(key corbel.Path, value any, adaptation corbel.Adaptation) {
	plain, _ := tree.From(value) // The scope reports a value that JSON cannot hold.
	f.settled.Set(key, plain)
	f.adaptations = append(f.adaptations, adaptation)
}

// Refuse reports a field with which the release would not work.
func (f *Fitting) Refuse(field corbel.Path, why string) {
	f.errs = append(f.errs, corbel.Problem{Field: field, Err: errors.New(why)})
}

// Adaptations returns what the steps have settled.
func (f *Fitting) Adaptations() []corbel.Adaptation { return f.adaptations }

// Err returns what the steps have refused. An external block is refused nothing,
// as its owner has set what it cannot start without.
func (f *Fitting) Err(s *corbel.Scope) error {
	if s.External() {
		return nil
	}
	return errors.Join(f.errs...)
}
