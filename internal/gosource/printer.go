// Package gosource writes Go values as the source that makes them.
package gosource

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// width is the length beyond which a list is broken into lines.
const width = 100

// A Printer writes the expressions of one file, and remembers what they import.
type Printer struct {
	// Idiom may write a value in a way of its own, as with a constructor. It returns "" to pass.
	Idiom func(value any) string

	imports map[string]string
	err     error
}

// Err reports a value that could not be written.
func (p *Printer) Err() error { return p.err }

// Name returns a package's exported name as the file must write it.
func (p *Printer) Name(pkg, name string) string {
	local := path.Base(pkg)
	if local == "v1" { // As Kubernetes' own code has it: corev1, metav1, gatewayv1.
		local = strings.TrimSuffix(path.Base(strings.TrimSuffix(path.Dir(pkg), "/apis")), "-api") + local
	}
	if p.imports == nil {
		p.imports = map[string]string{}
	}
	p.imports[pkg] = local
	return local + "." + name
}

// Packages returns the names that the imports take.
func (p *Printer) Packages() []string { return slices.Sorted(maps.Values(p.imports)) }

// Imports writes the declaration in three groups: the standard library, others, and the module.
func (p *Printer) Imports(module string) string {
	var groups [3]string
	for _, pkg := range slices.Sorted(maps.Keys(p.imports)) {
		group, line := 0, strconv.Quote(pkg)+"\n"
		if strings.HasPrefix(pkg, module) {
			group = 2
		} else if strings.Contains(pkg, ".") {
			group = 1
		}
		if p.imports[pkg] != path.Base(pkg) {
			line = p.imports[pkg] + " " + line
		}
		groups[group] += line
	}
	return "import (\n" + strings.Join(groups[:], "\n") + ")\n"
}

// Value writes an expression that has the value's own type. Fields that are zero are left out.
func (p *Printer) Value(value any) string { return p.write(reflect.ValueOf(value), untyped) }

// Call writes a call with these values as its arguments.
func (p *Printer) Call(function string, arguments ...any) string {
	items := make([]string, len(arguments))
	for i, argument := range arguments {
		items[i] = p.write(reflect.ValueOf(argument), typed)
	}
	return List(function+"(", items, ")")
}

// List writes items between brackets, on one line if they fit.
func List(open string, items []string, end string) string {
	line := strings.Join(items, ", ")
	if len(items) == 0 || len(items) == 1 && strings.Contains(line, "\n") && !strings.HasPrefix(line, `"`) && !strings.HasPrefix(line, "//") ||
		len(open)+len(line) <= width && !strings.Contains(line, "\n") {
		return open + line + end
	}
	return open + "\n" + strings.Join(items, ",\n") + ",\n" + end
}

// Chain joins a value and the calls of its methods, on one line if they fit.
func Chain(links ...string) string {
	if line := strings.Join(links, "."); len(line) <= width {
		return line
	}
	return strings.Join(links, ".\n")
}

// A place is how much the surroundings of an expression say of its type.
type place int

const (
	untyped place = iota // in an interface
	typed                // a constant needs no conversion
	element              // nor does a composite literal need its type
)

func (p *Printer) write(v reflect.Value, at place) string {
	if !v.IsValid() {
		return "nil"
	}
	if v.Kind() == reflect.Interface {
		return p.write(v.Elem(), untyped)
	}
	if p.Idiom != nil {
		if text := p.Idiom(v.Interface()); text != "" {
			return text
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return "nil"
		} else if v.Elem().Kind() == reflect.Struct {
			return "&" + p.write(v.Elem(), untyped)
		}
		return "new(" + p.write(v.Elem(), untyped) + ")"
	case reflect.Struct, reflect.Slice, reflect.Map:
		if v.Kind() != reflect.Struct && v.IsNil() && at != untyped {
			return "nil"
		} else if at == element {
			return List("{", p.items(v), "}")
		}
		return List(p.typeName(v.Type())+"{", p.items(v), "}")
	}
	text := p.constant(v)
	switch v.Interface().(type) {
	case string, bool, int, int64, float64: // JSON does not tell an int from an int64.
	default:
		if at == untyped {
			return p.typeName(v.Type()) + "(" + text + ")"
		}
	}
	return text
}

func (p *Printer) items(v reflect.Value) (items []string) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			items = append(items, p.write(v.Index(i), element))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			items = append(items, p.write(key, typed)+": "+p.write(v.MapIndex(key), element))
		}
	default:
		for field, value := range v.Fields() {
			switch {
			case value.IsZero(), (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0:
			case !field.IsExported():
				p.err = fmt.Errorf("a %s cannot be written as Go, as its field %s is not exported", v.Type(), field.Name)
			default:
				if text := p.write(value, typed); value.Kind() != reflect.Struct || !strings.HasSuffix(text, "{}") {
					items = append(items, field.Name+": "+text)
				}
			}
		}
	}
	return items
}

func (p *Printer) constant(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.String:
		return Quote(v.String())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case !v.CanFloat():
		p.err = fmt.Errorf("a %s cannot be written as Go", v.Type())
		return "nil"
	case math.IsNaN(v.Float()):
		return p.Name("math", "NaN") + "()"
	case math.IsInf(v.Float(), 0):
		return p.Call(p.Name("math", "Inf"), int(math.Copysign(1, v.Float())))
	}
	return strconv.FormatFloat(v.Float(), 'g', -1, 64)
}

func (p *Printer) typeName(t reflect.Type) string {
	switch {
	case t.PkgPath() != "":
		return p.Name(t.PkgPath(), t.Name())
	case t.Kind() == reflect.Slice:
		return "[]" + p.typeName(t.Elem())
	case t.Kind() == reflect.Map:
		return "map[" + p.typeName(t.Key()) + "]" + p.typeName(t.Elem())
	case t.Kind() == reflect.Pointer:
		return "*" + p.typeName(t.Elem())
	}
	return cmp.Or(t.Name(), "any")
}
