// Package chart works out a release's effective values: what the user set,
// over the defaults in the catalog.
package chart

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An Install is a release of a known chart.
type Install struct {
	corbel.Release
	Known catalog.Chart
	// Keys is nil if the catalog lacks this version.
	Keys *catalog.Key
	// Inferred is whether Keys go by the image's tag, for want of the chart's version.
	Inferred bool

	in *rule.Input
	// values are those already worked out, by path: rules ask for the same few for every object.
	values *sync.Map
}

type installs []Install

// All returns the releases of known charts.
func All(in *rule.Input) []Install {
	return rule.Shared(in, func(in *rule.Input) installs {
		var found installs
		for _, release := range in.Releases() {
			if known := catalog.Identify(release); known != "" {
				install := Install{Release: release, Known: known, Keys: catalog.For(known, release.Version), in: in, values: &sync.Map{}}
				if known == catalog.RKE2Cilium && release.Version == "" { // RKE2 chooses the chart.
					install.Keys = catalog.For(known, tree.As[string](install.Get("image.tag").Value))
					install.Inferred = install.Keys != nil
					install.values.Clear()
				}
				found = append(found, install)
			}
		}
		return found
	})
}

// Of returns the releases of some charts.
func Of(in *rule.Input, charts ...catalog.Chart) []Install {
	return slices.DeleteFunc(slices.Clone(All(in)), func(i Install) bool { return !slices.Contains(charts, i.Known) })
}

// For returns any release as an Install. Of a chart that is not known, it has no Keys.
func For(in *rule.Input, release corbel.Release) Install {
	for _, install := range All(in) {
		if install.Ref() == release.Ref() && install.Version == release.Version {
			install.Release, install.values = release, &sync.Map{} // Overlays may give one name several sets of values.
			return install
		}
	}
	return Install{Release: release, in: in, values: &sync.Map{}}
}

// A Value is an effective value. Unless it is Known, it is neither true nor false.
type Value struct {
	Value any
	Known bool
	// Set is whether the user wrote it.
	Set bool
	// At is where it is written, or would be.
	At rule.Location
}

// Is reports whether the value is known and reads as text, so that true and "true" are alike.
func (v Value) Is(text string) bool { return v.Known && tree.Format(v.Value) == text }

// On reports whether the value is known to be true.
func (v Value) On() bool { return v.Is("true") }

// Off reports whether the value is known to be false, empty or absent.
func (v Value) Off() bool { return v.Known && (v.Value == nil || v.Value == "" || v.Is("false")) }

// Text returns the value as it would be written, or "" if it is unknown or null.
func (v Value) Text() string {
	if !v.Known || v.Value == nil || v.Value == "" {
		return ""
	}
	return tree.Format(v.Value)
}

// Or returns the value, with a fallback if it is known to be null or empty.
func (v Value) Or(fallback any) Value {
	if v.Known && v.Text() == "" {
		v.Value = fallback
	}
	return v
}

// With returns a known value that follows from this one, and has its location.
func (v Value) With(value any) Value {
	v.Value, v.Known = value, true
	return v
}

// Get returns the effective value of a key.
func (i Install) Get(path corbel.Path) Value {
	value, known := i.values.Load(path)
	if !known {
		value, _ = i.values.LoadOrStore(path, i.effective(path))
	}
	return value.(Value) //nolint:forcetypeassert // Nothing else is stored.
}

func (i Install) effective(path corbel.Path) Value {
	value := Value{At: rule.AtValue(i.Release, path)}
	if i.in.Unknown(i.Ref(), path) {
		return value
	}
	steps := tree.Split(path)
	for depth := range steps {
		// A null, at the key or above it, removes the default.
		if set, found := tree.Get(tree.Map(i.Values), steps[:depth+1]...); found && (set == nil || depth == len(steps)-1) {
			value.Value, value.Set = set, true
			value.Known = !isVariable(set)
			return value
		}
	}
	if i.Keys == nil || i.in.Partial(i.Ref(), path) {
		return value
	}
	if key := i.Keys.Find(string(path)); key != nil {
		value.Value = key.Default
	}
	value.Known = true
	return value
}

// isVariable spots text that Flux replaces before it is applied.
func isVariable(value any) bool { return strings.Contains(tree.As[string](value), "${") }

// Unset reports whether the user is known to have left a key alone.
func (i Install) Unset(path corbel.Path) bool {
	return !i.Get(path).Set && !i.in.Partial(i.Ref(), path)
}

// Missing names the fact that would make an unknown value known.
func (i Install) Missing() string {
	if i.Keys == nil {
		return fmt.Sprintf("a version of chart %s whose defaults are known (%s)", i.Chart, strings.Join(catalog.Minors(i.Known), ", "))
	}
	return "all the values of " + i.Ref().String()
}
