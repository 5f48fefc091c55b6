package apirecord

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

// Breaks lists the changes from one record to another that break a program: those
// that apidiff finds, a changed constraint, and a field's name in JSON. Others opens what both import.
func Breaks(before, after []byte, others types.Importer) (breaks []string, err error) {
	old, now := open(before, others), open(after, others)
	for _, file := range old.files {
		was, errWas := old.Import(file.Name)
		if now.find(file.Name) < 0 {
			breaks = append(breaks, file.Name+": removed")
			continue
		}
		is, errIs := now.Import(file.Name)
		if err := errors.Join(errWas, errIs); err != nil {
			return nil, err
		}
		for _, change := range apidiff.Changes(was, is).Changes {
			if !change.Compatible {
				breaks = append(breaks, file.Name+": "+change.Message)
			}
		}
		breaks = slices.Concat(breaks, reconstrained(was, is), retagged(was, is))
	}
	slices.Sort(breaks)
	return breaks, nil
}

// A record gives its own packages, type-checked, and leaves the rest to others.
type record struct {
	files   []txtar.File
	others  types.Importer
	checked map[string]*types.Package
}

func open(text []byte, others types.Importer) record {
	return record{txtar.Parse(text).Files, others, map[string]*types.Package{}}
}

func (r record) find(path string) int {
	return slices.IndexFunc(r.files, func(file txtar.File) bool { return file.Name == path })
}

func (r record) Import(path string) (*types.Package, error) {
	i := r.find(path)
	if i < 0 {
		return r.others.Import(path)
	}
	if p := r.checked[path]; p != nil {
		return p, nil
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, r.files[i].Data, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	r.checked[path], err = (&types.Config{Importer: r, IgnoreFuncBodies: true}).Check(path, positions, []*ast.File{file}, nil)
	return r.checked[path], err
}

func reconstrained(was, is *types.Package) (breaks []string) {
	for _, object := range exported(was) {
		if now := is.Scope().Lookup(object.Name()); now != nil && constraints(object) != constraints(now) {
			breaks = append(breaks, fmt.Sprintf("%s: %s: its constraints changed from [%s] to [%s]", was.Path(), object.Name(), constraints(object), constraints(now)))
		}
	}
	return breaks
}

// constraints are those of a function's type parameters, or an interface's set of types.
func constraints(object types.Object) string {
	var all []string
	switch shape := object.Type().Underlying().(type) {
	case *types.Signature:
		for parameter := range shape.TypeParams().TypeParams() {
			all = append(all, parameter.Constraint().String())
		}
	case *types.Interface:
		for embedded := range shape.EmbeddedTypes() {
			if !types.IsInterface(embedded) {
				all = append(all, embedded.String())
			}
		}
	}
	return strings.Join(all, ", ")
}

func retagged(was, is *types.Package) (breaks []string) {
	for _, object := range exported(was) {
		now := jsonTags(is.Scope().Lookup(object.Name()))
		for field, tag := range jsonTags(object) {
			if changed, kept := now[field]; kept && changed != tag && (tag != "" || !strings.HasPrefix(changed+",", field+",")) {
				breaks = append(breaks, fmt.Sprintf("%s: %s.%s: its JSON changed from %q to %q", was.Path(), object.Name(), field, tag, changed))
			}
		}
	}
	return breaks
}

func jsonTags(object types.Object) map[string]string {
	tags := map[string]string{}
	if _, isType := object.(*types.TypeName); !isType {
		return tags
	}
	if s, isStruct := object.Type().Underlying().(*types.Struct); isStruct {
		for i := range s.NumFields() {
			tags[s.Field(i).Name()] = reflect.StructTag(s.Tag(i)).Get("json")
		}
	}
	return tags
}
