// Package apirecord writes a module's exported API as Go declarations, and compares two such records.
package apirecord

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// Write returns a record: a txtar archive with one file for each package, named by its import path.
// Of what is unexported it keeps only whether a struct can be compared, and what seals an interface.
func Write(packages []*types.Package) []byte {
	var record txtar.Archive
	for _, p := range slices.SortedFunc(slices.Values(packages), func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) }) {
		record.Files = append(record.Files, txtar.File{Name: p.Path(), Data: newWriter(p).source()})
	}
	return txtar.Format(&record)
}

type writer struct {
	own *types.Package
	// imports holds the path of each name.
	imports map[string]string
	// seals are the unexported methods of exported interfaces.
	seals map[string]bool
	body  strings.Builder
}

func newWriter(p *types.Package) *writer {
	w := &writer{own: p, imports: map[string]string{}, seals: map[string]bool{}}
	for _, object := range exported(p) {
		if sealed, ok := object.Type().Underlying().(*types.Interface); ok {
			for method := range sealed.Methods() {
				w.seals[method.Name()] = !method.Exported()
			}
		}
	}
	return w
}

func exported(p *types.Package) (objects []types.Object) {
	for _, name := range p.Scope().Names() {
		if object := p.Scope().Lookup(name); object.Exported() {
			objects = append(objects, object)
		}
	}
	return objects
}

func (w *writer) source() []byte {
	for _, object := range exported(w.own) {
		switch object := object.(type) {
		case *types.Const:
			w.line("const %s%s = %s", object.Name(), w.constantType(object), strings.Replace(object.Val().ExactString(), "/", fraction(object), 1))
		case *types.Var:
			w.line("var %s %s", object.Name(), w.typeOf(object.Type()))
		case *types.Func:
			w.line("func %s%s%s", object.Name(), w.signature(object), bodyFor(object.Signature().TypeParams()))
		case *types.TypeName:
			w.declare(object)
		}
	}
	head := "package " + w.own.Name() + "\n"
	for _, name := range slices.Sorted(maps.Keys(w.imports)) {
		head += fmt.Sprintf("import %s %q\n", name, w.imports[name])
	}
	return []byte(head + w.body.String())
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.body, format+"\n", args...) }

func (w *writer) typeOf(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == w.own {
			return ""
		}
		name := p.Name()
		for dir := path.Dir(p.Path()); isVersion(name) || w.imports[name] != "" && w.imports[name] != p.Path(); dir = path.Dir(dir) {
			name = strings.NewReplacer("-", "", ".", "").Replace(path.Base(dir)) + "_" + name
		}
		w.imports[name] = p.Path()
		return name
	})
}

func isVersion(name string) bool {
	return len(name) > 1 && name[0] == 'v' && name[1] >= '0' && name[1] <= '9'
}

func (w *writer) constantType(c *types.Const) string {
	if basic, ok := c.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
		return ""
	}
	return " " + w.typeOf(c.Type())
}

// fraction keeps 1/2 from being read as a division of integers.
func fraction(c *types.Const) string {
	if c.Val().Kind() == constant.Float {
		return ".0/"
	}
	return "/"
}

func (w *writer) signature(f *types.Func) string {
	if !f.Exported() {
		return "()"
	}
	return strings.TrimPrefix(w.typeOf(f.Type()), "func")
}

// bodyFor gives what is generic an empty body, without which it does not type-check.
func bodyFor(parameters *types.TypeParamList) string {
	if parameters.Len() == 0 {
		return ""
	}
	return " {}"
}

func (w *writer) declare(object *types.TypeName) {
	named, isNamed := object.Type().(*types.Named)
	if !isNamed {
		w.line("type %s = %s", object.Name(), w.typeOf(types.Unalias(object.Type())))
		return
	}
	head := w.typeOf(named) // It has the type parameters, with their constraints.
	switch shape := named.Underlying().(type) {
	case *types.Struct:
		w.line("type %s struct {", head)
		w.fields(shape)
		w.line("}")
	case *types.Interface:
		w.line("type %s interface {", head)
		for embedded := range shape.EmbeddedTypes() {
			if !types.IsInterface(embedded) { // It is a constraint's set of types.
				w.line("\t%s", w.typeOf(embedded))
			}
		}
		for method := range shape.Methods() {
			w.line("\t%s%s", method.Name(), w.signature(method))
		}
		w.line("}")
		return
	default:
		w.line("type %s %s", head, w.typeOf(shape))
	}
	w.methods(named)
}

func (w *writer) fields(s *types.Struct) {
	var hidden []*types.Var
	for i := range s.NumFields() {
		field, name, tag := s.Field(i), s.Field(i).Name()+" ", ""
		if field.Embedded() {
			name = ""
		}
		if s.Tag(i) != "" {
			tag = " `" + s.Tag(i) + "`"
		}
		if field.Exported() {
			w.line("\t%s%s%s", name, w.typeOf(field.Type()), tag)
		} else {
			hidden = append(hidden, field)
		}
	}
	if slices.ContainsFunc(hidden, func(field *types.Var) bool { return !types.Comparable(field.Type()) }) {
		w.line("\t_ [0]func()")
	}
}

func (w *writer) methods(named *types.Named) {
	receiver := named.Obj().Name()
	if named.TypeParams().Len() > 0 {
		var names []string
		for parameter := range named.TypeParams().TypeParams() {
			names = append(names, parameter.Obj().Name())
		}
		receiver += "[" + strings.Join(names, ", ") + "]"
	}
	for _, method := range slices.SortedFunc(named.Methods(), func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }) {
		star := ""
		if _, byPointer := method.Signature().Recv().Type().(*types.Pointer); byPointer {
			star = "*"
		}
		if method.Exported() || w.seals[method.Name()] {
			w.line("func (%s%s) %s%s%s", star, receiver, method.Name(), w.signature(method), bodyFor(named.TypeParams()))
		}
	}
}
