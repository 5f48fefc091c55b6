package argo

import (
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// A parameter is bracketed with what no name and no chart's own template holds.
const paramStart, paramEnd = "⟦", "⟧"

// Param stands for a generator's parameter in any text of an [ApplicationSet]'s
// template: Param("name"), or Param("metadata", "labels", "environment").
func Param(name string, below ...string) string {
	steps := append([]string{name}, below...)
	// Unlike index, a field fails when it is absent.
	if !slices.ContainsFunc(steps, func(step string) bool { return !token.IsIdentifier(step) }) {
		return paramStart + "." + strings.Join(steps, ".") + paramEnd
	}
	for i, step := range steps {
		if _, err := strconv.ParseUint(step, 10, 8); err != nil {
			steps[i] = strconv.Quote(step)
		}
	}
	return paramStart + "index . " + strings.Join(steps, " ") + paramEnd
}

func hasParam(text string) bool { return strings.Contains(text, paramStart) }

// asTemplate turns parameters into actions, and keeps all other braces from being read as one.
var asTemplate = strings.NewReplacer("{{", `{{"{{"}}`, "{"+paramStart, `{{"{"}}{{ `, paramStart, "{{ ", paramEnd, " }}").Replace

// standIn gives validation something to judge in place of a text that only Argo CD will know.
func standIn(text, example string) string {
	if hasParam(text) {
		return example
	}
	return text
}
