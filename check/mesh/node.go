package mesh

import (
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A node is a part of an object.
type node struct {
	object corbel.Object
	path   corbel.Path
	value  any
}

func (n node) at(field corbel.Path) rule.Location {
	return rule.At(n.object, corbel.Path(strings.TrimSuffix(string(n.path+"."+field), ".")))
}

func (n node) child(field corbel.Path) node {
	return node{n.object, n.path + "." + field, tree.As[any](n.value, tree.Split(field)...)}
}

func (n node) items(lists ...corbel.Path) (items []node) {
	for _, list := range lists {
		for path, item := range model.Items(n.value, n.path, list) {
			items = append(items, node{n.object, path, item})
		}
	}
	return items
}

func (n node) text(field corbel.Path) string { return tree.As[string](n.child(field).value) }

func (n node) number(field corbel.Path) int { return int(tree.As[int64](n.child(field).value)) }

func (n node) has(field corbel.Path) bool { return n.child(field).value != nil }

func specOf(object corbel.Object) node { return node{object, "spec", object.Object["spec"]} }
