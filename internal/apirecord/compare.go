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

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

// Breaks lists the changes from one record to another that break a program: those
// that apidiff finds, and a field whose name in JSON changes. Others opens what both import.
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
		breaks = append(breaks, retagged(was, is)...)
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

func retagged(was, is *types.Package) (breaks []string) {
	for _, object := range exported(was) {
		now := jsonTags(is.Scope().Lookup(object.Name()))
		for field, tag := range jsonTags(object) {
			if changed, kept := now[field]; kept && tag != "" && changed != tag {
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
