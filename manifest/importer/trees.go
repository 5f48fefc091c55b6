package importer

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// copyOf differs from tree.From in that it keeps text that is not UTF-8, and cannot fail.
func copyOf(content tree.Map) tree.Map { return tree.As[tree.Map](copyNode(content)) }

func copyNode(node any) any {
	switch node := node.(type) {
	case tree.Map:
		copied := make(tree.Map, len(node))
		for key, child := range node {
			copied[key] = copyNode(child)
		}
		return copied
	case []any:
		copied := make([]any, len(node))
		for i, child := range node {
			copied[i] = copyNode(child)
		}
		return copied
	case float64:
		return tree.Number(node)
	case nil, string, bool, int64:
		return node
	}
	if plain, err := tree.From(node); err == nil {
		return plain
	}
	return node
}

// remove deletes a key, and the maps that this leaves empty.
func remove(node tree.Map, steps ...string) {
	if _, found := tree.Get(node, steps...); !found {
		return
	}
	for n, key := range slices.Backward(steps) {
		parent := tree.As[tree.Map](node, steps[:n]...)
		if delete(parent, key); len(parent) > 0 {
			return
		}
	}
}

// firstDifference returns the path at which two trees part.
func firstDifference(a, b any, steps ...string) (path string, differs bool) {
	switch a := a.(type) {
	case tree.Map:
		if b, ok := b.(tree.Map); ok {
			for _, key := range slices.Concat(tree.Keys(a), tree.Keys(b)) {
				_, inA := a[key]
				if _, inB := b[key]; inA != inB {
					return tree.Join(tree.Child(steps, key)...), true
				}
			}
			for _, key := range slices.Sorted(maps.Keys(a)) {
				if path, differs = firstDifference(a[key], b[key], tree.Child(steps, key)...); differs {
					break
				}
			}
			return path, differs
		}
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			for i := 0; i < len(a) && !differs; i++ {
				path, differs = firstDifference(a[i], b[i], tree.Child(steps, strconv.Itoa(i))...)
			}
			return path, differs
		}
	}
	return tree.Join(steps...), !reflect.DeepEqual(a, b)
}

// read decodes a field, or returns zero. A mistake here shows when the block is compared with its input.
func read[T any](node any, path string) T {
	var value, zero T
	if found, ok := tree.Get(node, tree.Split(path)...); !ok || tree.Decode(found, &value) != nil {
		return zero
	}
	return value
}

func text(node any, path string) string { return tree.As[string](node, tree.Split(path)...) }

func has(node any, path string) bool {
	value, _ := tree.Get(node, tree.Split(path)...)
	return value != nil
}

// each converts the items of a list.
func each[T any](node any, path string, convert func(any) T) (converted []T) {
	for _, child := range tree.As[[]any](node, tree.Split(path)...) {
		converted = append(converted, convert(child))
	}
	return converted
}

// unless returns zero in place of a value that a block assumes anyway.
func unless[T comparable](value, assumed T) (stated T) {
	if value == assumed {
		return stated
	}
	return value
}
