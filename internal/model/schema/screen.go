package schema

import (
	"math"
	"slices"
	"unicode/utf8"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// isValid reports whether a value is sure to pass the API server's schema validation.
func (n *node) isValid(value any) bool {
	var s screen
	return s.meets(n, value) && !s.unsure
}

// A screen keeps "unsure" apart from "no", which a schema's not and oneOf can turn into "yes".
type screen struct{ unsure bool }

// assume notes a condition without which only the API server's validator can tell.
func (s *screen) assume(condition bool) { s.unsure = s.unsure || !condition }

var unconstrained structural.ValueValidation

func (s *screen) meets(n *node, value any) bool {
	if n == nil {
		return true
	}
	v := n.ValueValidation
	if v == nil {
		v = &unconstrained
	}
	kind := tree.TypeOf(value)
	s.assume(kind != "null" && kind != "number" && (v.Format == "" || n.Type == kind || kind == "string" && n.Type == ""))
	if n.XIntOrString && kind != "integer" && kind != "string" || n.Type != "" && n.Type != kind && (n.Type != "number" || kind != "integer") {
		return false
	}
	if len(v.Enum) > 0 && !slices.ContainsFunc(v.Enum, func(allowed structural.JSON) bool {
		return kind != "object" && kind != "array" && allowed.Object == value
	}) {
		s.unsure = true // The validator converts between types.
	}
	return s.meetsOwn(n, v, value) && s.count(n.allOf, value) == len(n.allOf) && s.count(n.not, value) == 0 &&
		(n.anyOf == nil || s.count(n.anyOf, value) > 0) && (n.oneOf == nil || s.count(n.oneOf, value) == 1)
}

func (s *screen) count(branches []*node, value any) (met int) {
	for _, branch := range branches {
		if s.meets(branch, value) {
			met++
		}
	}
	return met
}

func (s *screen) meetsOwn(n *node, v *structural.ValueValidation, value any) bool {
	switch value := value.(type) {
	case string:
		s.assume(v.Format == "" || !strfmt.Default.ContainsName(v.Format) || strfmt.Default.Validates(v.Format, value))
		return within(utf8.RuneCountInString(value), v.MinLength, v.MaxLength) && s.matches(n.pattern, value)
	case int64:
		s.assume(v.MultipleOf == nil && isInRange(float64(value), v))
	case []any:
		s.assume(!v.UniqueItems)
		return within(len(value), v.MinItems, v.MaxItems) && !slices.ContainsFunc(value, func(item any) bool { return !s.meets(n.items, item) })
	case tree.Map:
		s.assume(n.AdditionalProperties == nil || n.AdditionalProperties.Bool || n.rest != nil)
		for _, name := range v.Required {
			if _, has := value[name]; !has {
				return false
			}
		}
		for name, child := range value {
			if !s.meets(n.field(name), child) {
				return false
			}
		}
		return within(len(value), v.MinProperties, v.MaxProperties)
	}
	return true
}

func (s *screen) matches(p *pattern, text string) bool {
	if p == nil {
		return true
	}
	compiled, err := p.compiled()
	s.assume(err == nil)
	return err == nil && compiled.MatchString(text)
}

func within(length int, least, most *int64) bool {
	return (least == nil || int64(length) >= *least) && (most == nil || int64(length) <= *most)
}

// isInRange holds the bounds to the number's format too, as the validator does.
func isInRange(number float64, v *structural.ValueValidation) bool {
	largest := float64(1 << 52)
	if v.Format == "int32" {
		largest = math.MaxInt32
	}
	fits := func(f float64) bool { return f == math.Trunc(f) && math.Abs(f) <= largest }
	return fits(number) &&
		(v.Minimum == nil || fits(*v.Minimum) && (number > *v.Minimum || number == *v.Minimum && !v.ExclusiveMinimum)) &&
		(v.Maximum == nil || fits(*v.Maximum) && (number < *v.Maximum || number == *v.Maximum && !v.ExclusiveMaximum))
}
