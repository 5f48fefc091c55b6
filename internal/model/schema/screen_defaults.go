package schema

import (
	"maps"
	"slices"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// Items are compared in pairs, so a longer set is left to the validator.
const longestSet = 64

// passes reports whether an object is sure to pass every step of the API server's validation.
func (v *validator) passes(object tree.Map) bool {
	content := maps.Clone(object)
	if v.ownsStatus {
		delete(content, "status")
	}
	filled, _, ok := v.root.fill(content, true)
	if !ok {
		return false
	}
	_, costly := v.root.costlyText(filled, new(int))
	return !costly && v.root.isValid(filled) && v.root.meetsRules(tree.As[tree.Map](filled))
}

// fill returns a value with its defaults, copying only what changes. It is not ok if the
// API server would prune something, or might find a repeat in a set or a fault in an embedded object.
func (n *node) fill(value any, isRoot bool) (filled any, changed, ok bool) {
	if n.XEmbeddedResource {
		return nil, false, false
	}
	switch typed := value.(type) {
	case string, int64, bool:
		return value, false, true
	case tree.Map:
		return n.fillMap(typed, isRoot)
	case []any:
		if n.items == nil {
			return value, false, n.XPreserveUnknownFields && n.XListType == nil
		}
		for i, item := range typed {
			item, itemChanged, ok := n.items.fill(item, false)
			if !ok {
				return nil, false, false
			}
			if itemChanged {
				if !changed {
					typed, changed = slices.Clone(typed), true
					value = typed
				}
				typed[i] = item
			}
		}
		return value, changed, typed != nil && n.hasNoRepeat(typed)
	}
	return nil, false, false
}

func (n *node) fillMap(fields tree.Map, isRoot bool) (filled tree.Map, changed, ok bool) {
	filled = fields
	set := func(name string, value any) {
		if !changed {
			filled, changed = maps.Clone(fields), true
		}
		filled[name] = value
	}
	for name, value := range fields {
		child := n.field(name)
		isStandard := isRoot && (name == "apiVersion" || name == "kind" || name == "metadata")
		if child == nil && (isStandard || n.XPreserveUnknownFields) || isStandard && len(child.defaulted) == 0 && !child.XEmbeddedResource {
			continue
		}
		if child == nil {
			return nil, false, false
		}
		if value, childChanged, ok := child.fill(value, false); !ok {
			return nil, false, false
		} else if childChanged {
			set(name, value)
		}
	}
	for _, name := range n.defaulted {
		if _, has := fields[name]; !has && fields != nil {
			value, _, ok := n.fields[name].fill(n.fields[name].Default.Object, false)
			if !ok {
				return nil, false, false
			}
			set(name, value)
		}
	}
	return filled, changed, fields != nil
}

func (n *node) hasNoRepeat(items []any) bool {
	if n.XListType == nil || *n.XListType == "atomic" {
		return true
	}
	isScalar := func(value any) bool { return tree.TypeOf(value) != "object" && tree.TypeOf(value) != "array" }
	differ := func(a, b any) bool {
		if *n.XListType == "set" {
			return isScalar(a) && isScalar(b) && a != b
		}
		return slices.ContainsFunc(n.XListMapKeys, func(key string) bool {
			a, b := tree.As[any](a, key), tree.As[any](b, key)
			return isScalar(a) && isScalar(b) && a != b
		})
	}
	for i, item := range items {
		if i > longestSet || slices.ContainsFunc(items[:i], func(earlier any) bool { return !differ(earlier, item) }) {
			return false
		}
	}
	return true
}
