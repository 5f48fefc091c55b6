package tree

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Below this depth a value may hold itself, which encoding/json reports.
const deepest = 500

// JSON is json.Marshal, but needs no reflection for what is a tree already.
func JSON(value any) ([]byte, error) { return appendJSON(make([]byte, 0, 256), value, 0) }

func appendJSON(data []byte, value any, depth int) (_ []byte, err error) {
	switch value := value.(type) {
	case string:
		if needsNoEscape(value) {
			return append(append(append(data, '"'), value...), '"'), nil
		}
	case int64:
		return strconv.AppendInt(data, value, 10), nil
	case bool:
		return strconv.AppendBool(data, value), nil
	case Map:
		if len(value) > 0 && depth < deepest {
			return appendMap(data, value, depth)
		}
	case []any:
		if len(value) > 0 && depth < deepest {
			for i, item := range value {
				if data, err = appendJSON(append(data, "[,"[min(i, 1)]), item, depth+1); err != nil {
					return nil, err
				}
			}
			return append(data, ']'), nil
		}
	}
	other, err := json.Marshal(value)
	return append(data, other...), err
}

func appendMap(data []byte, fields Map, depth int) (_ []byte, err error) {
	keys := make([]string, 0, 16)
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for i, key := range keys {
		if data = append(data, "{,"[min(i, 1)]); needsNoEscape(key) {
			data = append(append(append(data, '"'), key...), '"')
		} else if data, err = appendJSON(data, key, depth); err != nil {
			return nil, err
		}
		if data, err = appendJSON(append(data, ':'), fields[key], depth+1); err != nil {
			return nil, err
		}
	}
	return append(data, '}'), nil
}

func needsNoEscape(text string) bool {
	for i := range len(text) {
		if b := text[i]; b < ' ' || b > '~' || b == '"' || b == '\\' || b == '<' || b == '>' || b == '&' {
			return false
		}
	}
	return true
}

// copyTree copies a value that a trip through JSON would leave as it is.
func copyTree(value any, depth int) (copied any, ok bool) {
	switch typed := value.(type) {
	case nil, bool, int64:
		return value, true
	case string:
		return value, utf8.ValidString(typed)
	case Map:
		fields := make(Map, len(typed))
		for key, child := range typed {
			if depth > deepest || !utf8.ValidString(key) {
				return nil, false
			}
			if fields[key], ok = copyTree(child, depth+1); !ok {
				return nil, false
			}
		}
		return fields, typed != nil
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			if depth > deepest {
				return nil, false
			}
			if list[i], ok = copyTree(item, depth+1); !ok {
				return nil, false
			}
		}
		return list, typed != nil
	}
	return nil, false
}
