package yamldoc

import (
	"cmp"
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// oldBooleans are strings in YAML 1.2, but kubectl and Helm read YAML 1.1.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// A converter turns the parser's nodes into trees and spots.
type converter struct {
	file *file
	// place maps a position in the parsed text to one in the file.
	place func(line, column int) (int, int)

	aliasDepth, aliasNodes, aliasBytes int
}

func (c *converter) errorf(node *yaml.Node, format string, args ...any) error {
	return c.errorAt(node.Line, fmt.Errorf(format, args...))
}

func (c *converter) errorAt(line int, err error) error {
	line, _ = c.place(line, 1)
	return &Error{File: c.file.name, Line: line, Err: err}
}

func (c *converter) spotOf(node *yaml.Node) spot {
	line, column := c.place(node.Line, node.Column)
	return spot{line: int32(line), column: int32(column)} //nolint:gosec // MaxBytes bounds both.
}

func (c *converter) convert(node *yaml.Node, depth int) (any, spot, error) {
	at := c.spotOf(node)
	if depth > MaxDepth {
		return nil, at, c.errorAt(node.Line, errTooDeep)
	}
	if c.aliasDepth > 0 {
		if c.aliasNodes++; c.aliasNodes > MaxAliasNodes {
			return nil, at, c.errorf(node, "aliases expand to more than %d values; use fewer", MaxAliasNodes)
		}
		if c.aliasBytes += len(node.Value); c.aliasBytes > MaxBytes {
			return nil, at, c.errorf(node, "aliases expand to more than %d MiB of text; use fewer", MaxBytes>>20)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		defer func() { c.aliasDepth-- }()
		return c.convert(node.Alias, depth+1)
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		at.isList, at.children = true, make([]spot, len(list))
		for i, item := range node.Content {
			var err error
			if list[i], at.children[i], err = c.convert(item, depth+1); err != nil {
				return nil, at, err
			}
		}
		return list, at, nil
	default:
		if node.Style&yaml.LiteralStyle != 0 {
			at.literalLine = at.line
		}
		value, err := c.scalar(node)
		return value, at, err
	}
}

func (c *converter) mapping(node *yaml.Node, depth int) (any, spot, error) {
	fields := make(tree.Map, len(node.Content)/2)
	at := c.spotOf(node)
	at.children = make([]spot, 0, len(node.Content)/2)
	var bases []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, valueNode := node.Content[i], node.Content[i+1]
		if key.Tag == "!!merge" {
			if valueNode.Kind == yaml.SequenceNode {
				bases = append(bases, valueNode.Content...)
			} else {
				bases = append(bases, valueNode)
			}
			continue
		}
		name, err := c.key(key, depth)
		if err != nil {
			return nil, at, err
		}
		if _, repeated := fields[name]; repeated {
			return nil, at, c.errorf(key, "key %q is also on line %d; remove one, or put --- between two objects", name, at.child(name).line)
		}
		value, child, err := c.convert(valueNode, depth+1)
		if err != nil {
			return nil, at, err
		}
		keySpot := c.spotOf(key)
		child.key, child.line, child.column = name, keySpot.line, keySpot.column
		fields[name], at.children = value, append(at.children, child)
	}
	for _, base := range bases {
		value, baseSpot, err := c.convert(base, depth+1)
		if err != nil {
			return nil, at, err
		}
		inherited, ok := value.(tree.Map)
		if !ok {
			return nil, at, c.errorf(base, "<< can only merge maps")
		}
		for _, child := range baseSpot.children {
			if _, own := fields[child.key]; !own {
				fields[child.key], at.children = inherited[child.key], append(at.children, child)
			}
		}
	}
	return fields, at, nil
}

// key reads a key as any other scalar, so that to kubectl and to us "on" is "true".
func (c *converter) key(node *yaml.Node, depth int) (string, error) {
	if cmp.Or(node.Alias, node).Kind != yaml.ScalarNode {
		return "", c.errorf(node, "a key is a map or a list; %s", renderFirst)
	}
	value, _, err := c.convert(node, depth)
	if text, ok := value.(string); ok {
		return text, err
	}
	return tree.Format(value), err
}

func (c *converter) scalar(node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!null":
		return nil, nil //nolint:nilnil // Null is a value.
	case "!!bool", "!!int", "!!float", "!!binary":
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, c.errorf(node, "not a valid %s; remove the tag", node.ShortTag())
		}
		switch number := value.(type) {
		case int:
			return int64(number), nil
		case uint64:
			return float64(number), nil
		case float64:
			if math.IsInf(number, 0) || math.IsNaN(number) {
				return nil, c.errorf(node, "JSON has no number %s; quote it", node.Value)
			}
			return tree.Number(number), nil
		}
		return value, nil
	}
	if truth, ok := oldBooleans[node.Value]; ok && node.Style == 0 {
		return truth, nil
	}
	return node.Value, nil
}
