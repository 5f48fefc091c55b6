package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// A shape is what decoding asks of a Go type.
type shape struct {
	// decodesItself is set for a type such as a quantity.
	decodesItself bool
	fields        map[string]reflect.Type
}

var shapes sync.Map

func shapeOf(goType reflect.Type) *shape {
	known, found := shapes.Load(goType)
	if !found {
		pointer := reflect.PointerTo(goType)
		made := &shape{
			decodesItself: pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()),
			fields:        map[string]reflect.Type{},
		}
		made.addFields(goType)
		known, _ = shapes.LoadOrStore(goType, made)
	}
	return known.(*shape) //nolint:forcetypeassert // Nothing else is stored.
}

func (s *shape) addFields(goType reflect.Type) {
	if goType.Kind() != reflect.Struct {
		return
	}
	for field := range goType.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			for name, inherited := range shapeOf(field.Type).fields {
				if s.fields[name] == nil {
					s.fields[name] = inherited
				}
			}
		case name != "" && name != "-" && !strings.Contains(options, "string"):
			s.fields[name] = field.Type
		}
	}
}

// fits reports whether a value is sure to decode strictly into a Go type. It builds nothing, so it is far faster than decoding.
func fits(goType reflect.Type, value any) bool {
	if goType == nil {
		return false
	}
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	shape, kind := shapeOf(goType), goType.Kind()
	if shape.decodesItself || kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8 {
		unknown, err := decoder{goType}.decode(value)
		return !unknown && err == nil
	}
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return kind == reflect.String
	case bool:
		return kind == reflect.Bool
	case int64:
		return (kind == reflect.Int32 || kind == reflect.Int64) && !goType.OverflowInt(value)
	case []any:
		return kind == reflect.Slice && !slices.ContainsFunc(value, func(item any) bool { return !fits(goType.Elem(), item) })
	case tree.Map:
		isMap := kind == reflect.Map && goType.Key().Kind() == reflect.String
		for name, child := range value {
			childType := shape.fields[name]
			if isMap {
				childType = goType.Elem()
			}
			if !fits(childType, child) {
				return false
			}
		}
		return isMap || kind == reflect.Struct
	}
	return false
}
