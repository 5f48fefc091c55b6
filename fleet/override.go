package fleet

import (
	"reflect"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/clone"
)

// An Override changes blocks for some members. Make one with [Edit] and list it in [Group.Overrides].
type Override struct {
	of   reflect.Type
	edit func(corbel.Block, Member) (edited corbel.Block, matched bool)
}

// Edit returns an override that calls edit on each of a member's blocks of type
// B, also inside corbel.Blocks, External and WithNeeds. It is given a deep copy,
// so nothing that it does reaches another cluster. An override that finds no
// such block in any member of its group is an error.
func Edit[B corbel.Block](edit func(block *B, member Member)) Override {
	if edit == nil {
		return Override{}
	}
	return Override{of: reflect.TypeFor[B](), edit: func(block corbel.Block, member Member) (corbel.Block, bool) {
		typed, isOne := any(block).(B)
		if pointer, isPointer := any(block).(*B); isPointer && pointer != nil {
			typed, isOne = *pointer, true
		}
		if !isOne {
			return block, false
		}
		typed = clone.Of(typed)
		edit(&typed, member)
		return typed, true
	}}
}

func (o Override) apply(block corbel.Block, member Member) (edited corbel.Block, matched bool) {
	if edited, matched = o.edit(block, member); matched {
		return edited, true
	}
	value := reflect.Indirect(reflect.ValueOf(block))
	if !value.IsValid() {
		return block, false
	}
	switch wrapper := value.Interface().(type) {
	case corbel.Blocks:
		each := make(corbel.Blocks, len(wrapper))
		for i, inner := range wrapper {
			var found bool
			each[i], found = o.apply(inner, member)
			matched = matched || found
		}
		return each, matched
	case corbel.External:
		wrapper.Block, matched = o.apply(wrapper.Block, member)
		return wrapper, matched
	case corbel.WithNeeds:
		wrapper.Block, matched = o.apply(wrapper.Block, member)
		return wrapper, matched
	}
	return block, false
}
