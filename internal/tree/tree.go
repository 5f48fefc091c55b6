package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	kjson "sigs.k8s.io/json"
)

// Map is an object in a tree.
type Map = map[string]any

// Is reports whether a value is a tree already.
func Is(value any) bool { return is(value, 0) }

func is(value any, depth int) bool {
	switch value := value.(type) {
	case nil, bool, int64, string:
		return true
	case float64:
		return !math.IsInf(value, 0) && Number(value) == value
	case Map:
		for _, child := range value {
			if depth > deepest || !is(child, depth+1) {
				return false
			}
		}
		return true
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return depth > deepest || !is(item, depth+1) })
	}
	return false
}

// From converts any value that encoding/json can write into a tree that
// shares nothing with it.
func From(value any) (any, error) {
	if copied, ok := copyTree(value, 0); ok {
		return copied, nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var root any
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	return resolveNumbers(root), nil
}

// MapFrom is [From] for a value that is written as a JSON object. Null gives
// an empty map.
func MapFrom(value any) (Map, error) {
	root, err := From(value)
	if err != nil {
		return nil, err
	}
	switch root := root.(type) {
	case Map:
		return root, nil
	case nil:
		return Map{}, nil
	}
	return nil, fmt.Errorf("%T is not written as an object", value)
}

func resolveNumbers(node any) any {
	switch node := node.(type) {
	case Map:
		for key, child := range node {
			node[key] = resolveNumbers(child)
		}
	case []any:
		for i, child := range node {
			node[i] = resolveNumbers(child)
		}
	case json.Number:
		if whole, err := node.Int64(); err == nil {
			return whole
		}
		fraction, _ := node.Float64() // out of range gives the nearest value
		return Number(fraction)
	}
	return node
}

// Number returns a whole number as an int64, so that 1.0 and 1 are one value
// as they are in JSON.
func Number(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return f
}

// Get returns the value at the end of the steps.
func Get(node any, steps ...string) (any, bool) {
	for _, step := range steps {
		var found bool
		if node, found = child(node, step); !found {
			return nil, false
		}
	}
	return node, true
}

// As returns the value at the end of the steps, or zero if it is not a T.
func As[T any](node any, steps ...string) T {
	value, _ := Get(node, steps...)
	typed, _ := value.(T)
	return typed
}

func child(node any, step string) (any, bool) {
	switch node := node.(type) {
	case Map:
		value, found := node[step]
		return value, found
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node) {
			return node[i], true
		}
	}
	return nil, false
}

// Set stores a value, making the maps on the way. It reports false, and
// changes nothing, if a scalar, a null or the end of a list is in the way.
func Set(root Map, steps []string, value any) bool {
	var node any = root
	for i, step := range steps {
		next, found := child(node, step)
		if found && i < len(steps)-1 {
			node = next
			continue
		}
		if parent, ok := node.(Map); ok {
			parent[step] = Nest(steps[i+1:], value)
			return true
		}
		if list, ok := node.([]any); ok && found {
			index, _ := strconv.Atoi(step) // child has checked it
			list[index] = value
			return true
		}
		break
	}
	return false
}

// Nest wraps a value in one map for each step.
func Nest(steps []string, value any) any {
	for i := len(steps) - 1; i >= 0; i-- {
		value = Map{steps[i]: value}
	}
	return value
}

// Format writes a value on one line, for a message. Strings are not quoted.
func Format(value any) string {
	if text, ok := value.(string); ok && text != "" {
		return text
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return string(bytes.TrimSpace(line.Bytes()))
}

// TypeOf names a value's type as JSON Schema does.
func TypeOf(value any) string {
	switch value.(type) {
	case Map:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "number"
	}
	return "null"
}

// Decode fills a Go value from a tree. Keys are case-sensitive, as they are to
// the API server, and unknown ones are passed over.
func Decode(node, into any) error {
	data, err := JSON(node)
	if err != nil {
		return err
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(data, into)
}
