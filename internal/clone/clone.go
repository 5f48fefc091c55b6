// Package clone copies blocks. The libraries that do so drop unexported fields,
// and with them every netip.Prefix and resource.Quantity.
package clone

import (
	"io/fs"
	"reflect"
)

// Of returns a copy that shares nothing that can be reached through exported
// fields, apart from functions, channels and file systems.
func Of[T any](value T) T {
	copier{}.deepen(reflect.ValueOf(&value).Elem())
	return value
}

type address struct {
	of      reflect.Type
	pointer uintptr
}

// A copier remembers pointers, so that a cycle stays one.
type copier map[address]reflect.Value

// deepen turns a shallow copy into a deep one.
func (c copier) deepen(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			c.deepen(field) // An unexported struct may be embedded, and have exported fields.
		}
	case !v.CanSet() || v.IsZero() || v.Type().Implements(reflect.TypeFor[fs.FS]()):
	case kind == reflect.Interface:
		v.Set(c.copy(v.Elem()))
	case kind == reflect.Pointer:
		at := address{v.Type(), v.Pointer()}
		if _, seen := c[at]; !seen {
			c[at] = reflect.New(v.Type().Elem())
			c[at].Elem().Set(v.Elem())
			c.deepen(c[at].Elem())
		}
		v.Set(c[at])
	case kind == reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, c.copy(value))
		}
		v.Set(copied)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			c.deepen(v.Index(i))
		}
	}
}

func (c copier) copy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	c.deepen(copied)
	return copied
}
