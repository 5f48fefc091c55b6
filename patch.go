package corbel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Patch edits objects after they are rendered. Make one with [Edit] and list
// it in [Cluster.Patches]. It reaches the bundle's own objects, not those
// inside a chart or a manifest.
type Patch struct {
	kind, name string
	matches    func(Object) bool
	edit       func(Object) (tree.Map, error)
}

// Edit returns a patch that calls edit on the object of type T with the given
// name: "namespace/name", a bare name for an object that has no namespace, or ""
// for every object of the type. A patch that matches nothing is an error, and
// so is one that undoes what another block needs.
func Edit[T runtime.Object](name string, edit func(T)) Patch {
	if edit == nil {
		return Patch{}
	}
	return TryEdit(name, func(object T) error {
		edit(object)
		return nil
	})
}

// TryEdit is [Edit] for an edit that can fail. Its error is one of Render's problems.
func TryEdit[T runtime.Object](name string, edit func(T) error) Patch {
	if edit == nil {
		return Patch{}
	}
	return Patch{kind: kindOf[T](), name: name, matches: isA[T](), edit: func(object Object) (tree.Map, error) {
		typed, err := decode[T](object)
		if err != nil {
			return nil, err
		}
		before, errBefore := encode(typed)
		errEdit := edit(typed)
		after, errAfter := encode(typed)
		if err := errors.Join(errBefore, errEdit, errAfter); err != nil {
			return nil, err
		}
		if (Object{Unstructured: after}).Ref() != object.Ref() {
			return nil, fmt.Errorf("renames %s; set the name on its block instead", object.Ref())
		}
		return tree.As[tree.Map](tree.Replay(object.Object, before.Object, after.Object)), nil
	}}
}

func (o *output) patch(patches []Patch, whole bool, problems *Problems) {
	for i, patch := range patches {
		if err := o.applyPatch(patch, whole); err != nil {
			problems.add(clusterName, Problem{Field: Path(fmt.Sprintf("Patches[%d]", i)), Err: err})
		}
	}
}

func (o *output) applyPatch(patch Patch, whole bool) error {
	if patch.edit == nil {
		return errors.New("does nothing; make it with corbel.Edit and a function")
	}
	var others []string
	matched := false
	for _, object := range o.Objects {
		if !patch.matches(object) {
			continue
		}
		if name := object.Ref().qualifiedName(); patch.name != "" && patch.name != name {
			others = append(others, name)
			continue
		}
		matched = true
		edited, err := patch.edit(object)
		if err != nil {
			return err
		}
		if err := o.reconcile(object, edited); err != nil {
			return err
		}
		object.Object = edited
	}
	switch {
	case matched || !whole:
		return nil
	case others == nil:
		return fmt.Errorf("matches nothing, as the bundle has no %s of its own; change what a chart renders through its Values", patch.kind)
	}
	return fmt.Errorf("matches no %s named %q; the bundle has %s", patch.kind, patch.name, strings.Join(others, ", "))
}

// reconcile refuses an edit that undoes a need, and forgets the defaults that
// it replaces: those values are now the user's.
func (o *output) reconcile(object Object, edited tree.Map) error {
	ref := object.Ref()
	changed := func(a Adaptation) bool {
		if a.Of != ref || a.mode == computed {
			return false
		}
		now, _ := tree.Get(edited, tree.Split(a.Path)...)
		return !sameValue(now, a.Value)
	}
	for _, a := range slices.Concat(o.adaptations, o.satisfied) {
		if a.mode == derived && changed(a) {
			now, _ := tree.Get(edited, tree.Split(a.Path)...)
			return fmt.Errorf("%s: %w", a.FieldRef, a.clash("the patch sets", now))
		}
	}
	o.adaptations = slices.DeleteFunc(o.adaptations, changed)
	return nil
}
