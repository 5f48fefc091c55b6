// Package chart holds the rules about Helm values. They need no chart at hand.
package chart

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	model "github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// Rules returns the area's rules.
func Rules() []rule.Rule { return []rule.Rule{unknownKey, invalidValue} }

var unknownKey = rule.Rule{
	ID:       "chart/unknown-key",
	Severity: rule.Warning,
	Doc: `A release sets a value that its chart never reads.

Helm accepts any key, so a mistyped one changes nothing and says nothing. For a version whose keys are not known, and for Istio's charts, only a known key with other case or punctuation is reported.`,
	Run: func(p *rule.Pass) {
		for _, install := range model.All(p.Input) {
			keys := cmp.Or(install.Keys, catalog.Newest(install.Known))
			if install.Keys == nil && len(install.Values) > 0 {
				p.Lacks(install.Missing())
			}
			certain := install.Keys != nil && !install.Known.IsIstio()
			walk(keys, nil, tree.Map(install.Values), func(parent, key *catalog.Key, steps []string, _ any) {
				if key != nil || parent.Open {
					return
				}
				meant, sameLetters := meantKey(keys, parent, steps)
				if !certain && !sameLetters {
					return
				}
				path := tree.Join(steps...)
				finding := rule.Finding{
					At:      rule.AtValue(install.Release, corbel.Path(path)),
					Message: fmt.Sprintf("chart %s has no value %q", install.Chart, path),
					Why:     "Helm ignores a key that no template reads, so the default stays in force",
					Fix:     "remove it, or find the key in the chart's values",
				}
				if install.Keys != nil {
					finding.Message += otherVersions(install, path)
				}
				if meant != "" {
					finding.Message += fmt.Sprintf("; did you mean %q?", meant)
					finding.Fix = "write it as " + asYAML(meant)
				}
				if last := steps[len(steps)-1]; strings.Contains(last, ".") && meant != "" {
					finding.Message = fmt.Sprintf("chart %s has no value %q, as keys are not split at dots", install.Chart, last)
				}
				p.Report(finding)
			})
		}
	},
}

// otherVersions says which versions of the chart have a key that this one lacks.
func otherVersions(install model.Install, path string) string {
	having := slices.DeleteFunc(catalog.Minors(install.Known), func(minor string) bool { return catalog.For(install.Known, minor).Find(path) == nil })
	switch {
	case len(having) == 0:
		return ""
	case version.AtLeast(having[0], cmp.Or(version.Minor(install.Version), version.Minor(install.Get("image.tag").Text()))):
		return ", which came in " + having[0]
	}
	return ", which was removed after " + having[len(having)-1]
}

// meantKey guesses at a key: the same letters anywhere, a sibling that is a
// slip away, or the only key that ends the same way.
func meantKey(root, parent *catalog.Key, steps []string) (path string, sameLetters bool) {
	folded := nearest.Fold(strings.Join(steps, ""))
	var moved []string
	for _, key := range root.All() {
		if nearest.Fold(key.Path) == folded {
			return key.Path, true
		}
		if wraps(tree.Split(key.Path), steps) {
			moved = append(moved, key.Path)
		}
	}
	if sibling, found := nearest.Word(steps[len(steps)-1], tree.Keys(parent.Children)); found {
		return parent.Children[sibling].Path, false
	}
	if len(moved) == 1 {
		return moved[0], false
	}
	return "", false
}

// wraps reports whether a key is the steps moved below a parent, or with one more level before the last.
func wraps(key, steps []string) bool {
	extra, last := len(key)-len(steps), len(steps)-1
	return extra > 0 && slices.Equal(key[extra:], steps) || extra == 1 && key[last+1] == steps[last] && slices.Equal(key[:last], steps[:last])
}

// asYAML shows the nesting, since a dotted key in YAML is one key.
func asYAML(path string) string {
	steps := tree.Split(path)
	return strings.Join(steps, ": {") + ": ..." + strings.Repeat("}", len(steps)-1)
}

var invalidValue = rule.Rule{
	ID:       "chart/invalid-value",
	Severity: rule.Error,
	Doc: `A value has a type, or is a choice, that the chart's schema does not allow.

Helm checks values against the chart's values.schema.json, and refuses to install.`,
	Run: func(p *rule.Pass) {
		for _, install := range model.All(p.Input) {
			walk(install.Keys, nil, tree.Map(install.Values), func(_, key *catalog.Key, _ []string, value any) {
				if key == nil || value == nil || substituted(install.Release, value) { // Null removes the key.
					return
				}
				finding := rule.Finding{Why: "Helm refuses values that the chart's schema does not allow"}
				switch have := tree.TypeOf(value); {
				case len(key.Types) > 0 && !slices.Contains(key.Types, have) && (have != "integer" || !slices.Contains(key.Types, "number")):
					finding.Message = fmt.Sprintf("%s is of type %s, which chart %s does not allow", key.Path, have, install.Chart)
					finding.Fix = "give a value of type " + strings.Join(key.Types, " or ")
				case len(key.Enum) > 0 && !slices.ContainsFunc(key.Enum, func(allowed any) bool { return reflect.DeepEqual(allowed, value) }):
					finding.Message = fmt.Sprintf("%s is %s, which chart %s does not allow", key.Path, tree.Format(value), install.Chart)
					finding.Fix = "use one of " + tree.Format(key.Enum)
				default:
					return
				}
				finding.At = rule.AtValue(install.Release, corbel.Path(key.Path))
				p.Report(finding)
			})
		}
	},
}

// substituted spots a variable that Flux replaces before Helm sees the value.
func substituted(release corbel.Release, value any) bool {
	return release.Origin.Carrier.Kind == "HelmRelease" && strings.Contains(tree.As[string](value), "${")
}

// walk visits each value with its key, or with nil and no further if the chart has none.
func walk(parent *catalog.Key, steps []string, values tree.Map, visit func(parent, key *catalog.Key, steps []string, value any)) {
	if parent == nil {
		return
	}
	for _, name := range tree.Keys(values) {
		key, steps := parent.Children[name], tree.Child(steps, name)
		visit(parent, key, steps, values[name])
		// Below an open key, the chart's own keys are only a part of what may be there.
		if key != nil && len(key.Children) > 0 {
			inherited := *key
			inherited.Open = key.Open || parent.Open
			walk(&inherited, steps, tree.As[tree.Map](values[name]), visit)
		}
	}
}
