package schema

import (
	"regexp"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// A node is a part of a CRD's schema, laid out to be walked along with a value.
//
// The API server's validators are slow to build and to run, and most objects are sound.
// So nodes only tell that an object is sure to pass. Every fault comes from the validators.
type node struct {
	*structural.Structural
	fields      map[string]*node
	items, rest *node
	// defaulted are the fields that have a default.
	defaulted []string
	// The nodes of these judge the same value as this one.
	allOf, anyOf, oneOf, not []*node

	pattern *pattern
	// rules are its own, and hasRules says that it or a node below has some.
	rules    *rules
	hasRules bool
}

type pattern struct {
	size     func() int
	compiled func() (*regexp.Regexp, error)
}

// patterns are shared by their text, as one CRD repeats a few of them many times.
type patterns map[string]*pattern

func (p patterns) of(text string) *pattern {
	if text != "" && p[text] == nil {
		p[text] = &pattern{
			size:     sync.OnceValue(func() int { return patternSize(text) }),
			compiled: sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(text) }),
		}
	}
	return p[text]
}

func (p patterns) node(s *structural.Structural) *node {
	if s == nil {
		return nil
	}
	n := &node{Structural: s}
	child := func(s *structural.Structural) *node {
		made := p.node(s)
		n.hasRules = n.hasRules || made != nil && made.hasRules
		return made
	}
	branches := func(nested ...structural.NestedValueValidation) (nodes []*node) {
		for i := range nested {
			nodes = append(nodes, child(asStructural(&nested[i])))
		}
		return nodes
	}
	if n.items = child(s.Items); s.AdditionalProperties != nil {
		n.rest = child(s.AdditionalProperties.Structural)
	}
	if len(s.Properties) > 0 {
		n.fields = make(map[string]*node, len(s.Properties))
		for name, property := range s.Properties {
			if n.fields[name] = child(&property); property.Default.Object != nil {
				n.defaulted = append(n.defaulted, name)
			}
		}
	}
	if v := s.ValueValidation; v != nil {
		n.pattern, n.allOf, n.anyOf, n.oneOf = p.of(v.Pattern), branches(v.AllOf...), branches(v.AnyOf...), branches(v.OneOf...)
		if v.Not != nil {
			n.not = branches(*v.Not)
		}
	}
	if len(s.XValidations) > 0 {
		n.rules, n.hasRules = rulesOf(s), true
	}
	return n
}

func asStructural(nested *structural.NestedValueValidation) *structural.Structural {
	if nested == nil {
		return nil
	}
	s := &structural.Structural{
		Generic: nested.ForbiddenGenerics, Extensions: nested.ForbiddenExtensions, ValidationExtensions: nested.ValidationExtensions,
		ValueValidation: &nested.ValueValidation, Items: asStructural(nested.Items), Properties: map[string]structural.Structural{},
	}
	for name, property := range nested.Properties {
		s.Properties[name] = *asStructural(&property)
	}
	if nested.AdditionalProperties != nil {
		s.AdditionalProperties = &structural.StructuralOrBool{Structural: asStructural(nested.AdditionalProperties), Bool: true}
	}
	return s
}

// field returns nil for a key that the schema says nothing of.
func (n *node) field(name string) *node {
	if declared := n.fields[name]; declared != nil {
		return declared
	}
	return n.rest
}
