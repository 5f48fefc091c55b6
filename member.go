package corbel

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/dump"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A member is a block as it takes part in one render.
type member struct {
	block         Block
	name          string
	externalOwner string
	extra         []WithNeeds
	declared      Declaration
	// impliedBy is set if the block was added to meet another's requirement.
	impliedBy *Cause
	// parts are the blocks that it includes.
	parts []*member
	// same is the member that stands for it and for its equals.
	same *member
}

func unwrap(block Block) *member {
	m := &member{block: block}
	for !valid.IsNil(m.block) {
		switch wrapper := m.block.(type) {
		case *External:
			m.block = *wrapper
		case *WithNeeds:
			m.block = *wrapper
		case External:
			m.block, m.externalOwner = wrapper.Block, cmp.Or(wrapper.ManagedBy, "its owner")
		case WithNeeds:
			m.block, m.extra = wrapper.Block, append(m.extra, wrapper)
		default:
			m.name = nameOf(m.block)
			return m
		}
	}
	return m
}

func nameOf(block Block) string {
	if named, ok := block.(fmt.Stringer); ok && named.String() != "" {
		return named.String()
	}
	value := reflect.Indirect(reflect.ValueOf(block))
	name := textField(value, "Name")
	if name == "" {
		return value.Type().String()
	}
	return value.Type().String() + " " + strings.TrimPrefix(textField(value, "Namespace")+"/"+name, "/")
}

func textField(value reflect.Value, name string) string {
	if value.Kind() != reflect.Struct {
		return ""
	}
	field, found := value.Type().FieldByName(name)
	if !found || field.Type.Kind() != reflect.String {
		return ""
	}
	text, err := value.FieldByIndexErr(field.Index)
	if err != nil {
		return ""
	}
	return text.String()
}

// deepest bounds how far blocks nest, which stops one that includes itself.
const deepest = 16

// flatten unwraps blocks, and puts those of each [Blocks] in its place. They take on the wrappers of outer.
func flatten(blocks []Block, outer *member, depth int) (members []*member, err error) {
	if depth > deepest && len(blocks) > 0 {
		return nil, fmt.Errorf("has blocks nested more than %d deep; see that none includes itself", deepest)
	}
	for _, block := range blocks {
		m := unwrap(block)
		m.externalOwner, m.extra = cmp.Or(m.externalOwner, outer.externalOwner), slices.Concat(outer.extra, m.extra)
		if pointer, ok := m.block.(*Blocks); ok && pointer != nil {
			m.block = *pointer
		}
		switch group, isGroup := m.block.(Blocks); {
		case isGroup:
			inner, errInner := flatten(group, m, depth+1)
			if errInner != nil {
				return append(members, inner...), errInner
			}
			members = append(members, inner...)
		case !valid.IsNil(m.block):
			members = append(members, m)
		case depth > 0: // Cluster.validate reports its own.
			err = errors.New("has a nil block among others; remove it")
		}
	}
	return members, err
}

// enlist puts members in an order that does not depend on how they were listed, and takes each once.
func enlist(members []*member) []*member {
	slices.SortStableFunc(members, func(a, b *member) int {
		if byName := cmp.Compare(a.name, b.name); byName != 0 {
			return byName
		}
		return cmp.Compare(a.fingerprint(), b.fingerprint())
	})
	var unique []*member
	for _, m := range members {
		if m.same = m; len(unique) > 0 && m.equals(unique[len(unique)-1]) {
			m.same = unique[len(unique)-1]
		} else {
			unique = append(unique, m)
		}
	}
	return unique
}

func (m *member) equals(other *member) bool {
	return m.externalOwner == other.externalOwner && reflect.DeepEqual(m.block, other.block) && reflect.DeepEqual(m.extra, other.extra)
}

// included names the blocks that it includes, and those that they do.
func (m *member) included() (names []string) {
	for _, part := range m.parts {
		names = append(append(names, part.same.name), part.included()...)
	}
	return names
}

func (m *member) fingerprint() string {
	return m.externalOwner + dump.ForHash(m.block) + dump.ForHash(m.extra)
}

// A namer counts the uses of each name, to give every block one of its own.
type namer map[string]int

func (n namer) unique(name string) string {
	if n[name]++; n[name] > 1 {
		return n.unique(fmt.Sprintf("%s #%d", name, n[name]))
	}
	return name
}
