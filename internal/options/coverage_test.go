package options

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const module = "github.com/corbel-sdk/corbel/"

func TestEveryOptionHasARow(t *testing.T) {
	var paths []string
	used := map[string]bool{"cni.Tunnel=ipip": true} // Only the arithmetic of MTUs takes it, and that is no block.
	for folder, rows := range table {
		paths = append(paths, module+folder)
		for _, r := range rows {
			r.markUsed(t, used)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Context: t.Context()}, paths...)
	require.NoError(t, err)
	require.Zero(t, packages.PrintErrors(loaded))

	all := optionsOf(loaded)
	t.Logf("%d options", len(all))
	require.Contains(t, all, "cni.Port.End", "fields are followed through structs and slices")
	require.Contains(t, all, "cni.CIDR.Except", "and through interfaces")
	require.Contains(t, all, "cni.Tier=Baseline")
	assert.Empty(t, slices.DeleteFunc(all, func(option string) bool { return used[option] }), "no row has these options, or they change nothing")
}

// optionsOf lists the blocks of some packages, and all that their fields reach there.
func optionsOf(loaded []*packages.Package) []string {
	var exported []types.Object
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				exported = append(exported, object)
			}
		}
	}
	f := finder{exported: exported, seen: map[string]bool{}}
	for _, object := range exported {
		if _, isType := object.(*types.TypeName); isType && types.NewMethodSet(object.Type()).Lookup(object.Pkg(), "Render") != nil {
			f.visit(object.Type())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(f.options)))
}

type finder struct {
	exported []types.Object
	seen     map[string]bool
	options  []string
}

func (f *finder) visit(t types.Type) {
	named, isNamed := types.Unalias(t).(*types.Named)
	if !isNamed {
		if container, ok := t.(interface{ Elem() types.Type }); ok {
			f.visit(container.Elem())
		}
		return
	}
	name := types.TypeString(named, (*types.Package).Name)
	if f.seen[name] || !slices.ContainsFunc(f.exported, func(o types.Object) bool { return types.Identical(o.Type(), named) }) {
		return
	}
	f.seen[name] = true
	if choices, isInterface := named.Underlying().(*types.Interface); isInterface {
		for _, object := range f.exported {
			if _, isType := object.(*types.TypeName); isType && types.Implements(object.Type(), choices) {
				f.visit(object.Type())
			}
		}
		return
	}
	f.options = append(f.options, name)
	for _, object := range f.exported {
		if c, isConstant := object.(*types.Const); isConstant && types.Identical(c.Type(), named) {
			f.options = append(f.options, fmt.Sprint(name, "=", constant.Val(c.Val())))
		}
	}
	fields, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		f.visit(named.Underlying())
		return
	}
	for field := range fields.Fields() {
		if field.Exported() {
			f.options = append(f.options, name+"."+field.Name())
			f.visit(field.Type())
		}
	}
}

// markUsed notes the row's types and constants, and each field that the bundle would differ without.
func (r row) markUsed(t *testing.T, used map[string]bool) {
	t.Helper()
	whole, err := r.render()
	require.NoError(t, err, r.name)
	inspect(reflect.ValueOf(r.blocks), used, func(field string, blocks reflect.Value) {
		if !used[field] {
			without := r
			without.blocks, _ = reflect.TypeAssert[[]corbel.Block](blocks)
			b, err := without.render()
			used[field] = err != nil || !reflect.DeepEqual(essence(b), essence(whole))
		}
	})
}

func essence(b *corbel.Bundle) []any {
	var releases []string
	for _, release := range slices.Concat(b.Releases, b.Existing.Releases) {
		releases = append(releases, fmt.Sprint(release.Chart, release.Version, release.Source))
	}
	return []any{contents(b), releases, b.NodeFiles, tree.Format(b.Flows), b.Retained, b.Restrictions, b.Deferred}
}

// inspect marks types and constants, and calls leftOut with a copy of v for each field that is set.
func inspect(v reflect.Value, used map[string]bool, leftOut func(field string, without reflect.Value)) {
	name, ours := v.Type().String(), strings.HasPrefix(v.Type().PkgPath(), module)
	used[name] = true
	// part inspects a part of v. Replace puts a changed part into a copy of v.
	part := func(value reflect.Value, replace func(copied, changed reflect.Value)) {
		inspect(value, used, func(field string, changed reflect.Value) { leftOut(field, edited(v, changed, replace)) })
	}
	switch kind := v.Kind(); {
	case kind == reflect.Interface && !v.IsNil():
		part(v.Elem(), func(copied, changed reflect.Value) { copied.Set(changed) })
	case kind == reflect.Pointer && !v.IsNil():
		part(v.Elem(), func(copied, changed reflect.Value) {
			copied.Set(reflect.New(changed.Type()))
			copied.Elem().Set(changed)
		})
	case kind == reflect.Slice:
		for i := range v.Len() {
			part(v.Index(i), func(copied, changed reflect.Value) {
				copied.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
				copied.Index(i).Set(changed)
			})
		}
	case kind == reflect.Map:
		for key, value := range v.Seq2() {
			inspect(key, used, nil)
			part(value, func(copied, changed reflect.Value) {
				copied.Set(reflect.MakeMap(v.Type()))
				for other, kept := range v.Seq2() {
					copied.SetMapIndex(other, kept)
				}
				copied.SetMapIndex(key, changed)
			})
		}
	case kind == reflect.Struct && (ours || v.Type().PkgPath()+"/" == module):
		for field, value := range v.Fields() {
			if field.IsExported() && !value.IsZero() {
				replace := func(copied, changed reflect.Value) { copied.FieldByIndex(field.Index).Set(changed) }
				leftOut(name+"."+field.Name, edited(v, reflect.Zero(field.Type), replace))
				part(value, replace)
			}
		}
	case kind == reflect.String:
		used[name+"="+v.String()] = true
	case v.CanInt():
		used[fmt.Sprint(name, "=", v.Int())] = true
	case v.CanUint():
		used[fmt.Sprint(name, "=", v.Uint())] = true
	}
}

func edited(v, changed reflect.Value, replace func(copied, changed reflect.Value)) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	replace(copied, changed)
	return copied
}
