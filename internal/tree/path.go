// Package tree reads and edits JSON-shaped data by field path.
//
// A tree is made of map[string]any, []any, string, int64, float64, bool and
// nil, as in an unstructured Kubernetes object or a set of Helm values.
package tree

import (
	"strconv"
	"strings"
)

// Split breaks a path such as `spec.rules[0].labels[app.kubernetes.io/name]`
// into its steps. This is the notation of the API server's own errors.
func Split[P ~string](path P) []string {
	if path == "" {
		return nil
	}
	steps := make([]string, 0, 1+strings.Count(string(path), ".")+strings.Count(string(path), "["))
	for rest := string(path); rest != ""; {
		var step string
		step, rest = firstStep(rest)
		steps = append(steps, step)
		rest = strings.TrimPrefix(rest, ".")
	}
	return steps[:len(steps):len(steps)]
}

func firstStep(path string) (step, rest string) {
	inner, bracketed := strings.CutPrefix(path, "[")
	if !bracketed {
		if end := strings.IndexAny(path, ".["); end >= 0 {
			return path[:end], path[end:]
		}
		return path, ""
	}
	if quoted, err := strconv.QuotedPrefix(inner); err == nil && quoted[0] == '"' {
		step, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		return step, strings.TrimPrefix(inner[len(quoted):], "]")
	}
	step, rest, _ = strings.Cut(inner, "]")
	return step, rest
}

// Join is the inverse of [Split].
func Join(steps ...string) string {
	var path strings.Builder
	for i, step := range steps {
		switch {
		case step == "" || strings.ContainsAny(step, `]"`):
			path.WriteString("[" + strconv.Quote(step) + "]")
		case isIndex(step) || strings.ContainsAny(step, ".["):
			path.WriteString("[" + step + "]")
		case i > 0:
			path.WriteString("." + step)
		default:
			path.WriteString(step)
		}
	}
	return path.String()
}

// Child returns the steps with one more, leaving the original untouched.
func Child(steps []string, step string) []string {
	return append(steps[:len(steps):len(steps)], step)
}

// Within reports whether path is parent or lies below it.
func Within[P ~string](path, parent P) bool {
	rest, ok := strings.CutPrefix(string(path), string(parent))
	return ok && (parent == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

func isIndex(step string) bool {
	return strings.Trim(step, "0123456789") == ""
}

// Resolve splits a path whose keys may hold dots that are not bracketed, as
// some validators write them. The tree decides where each key ends.
func Resolve(node any, path string) []string {
	var steps []string
	for parts := Split(path); len(parts) > 0; {
		length := 1
		for n := 1; n <= len(parts); n++ {
			if _, found := child(node, strings.Join(parts[:n], ".")); found {
				length = n
				break
			}
		}
		step := strings.Join(parts[:length], ".")
		node, _ = child(node, step)
		steps, parts = append(steps, step), parts[length:]
	}
	return steps
}

// Walk visits every value below node, in order of path. The steps are reused.
func Walk(node any, visit func(steps []string, value any)) { walk(node, nil, visit) }

func walk(node any, steps []string, visit func([]string, any)) {
	if len(steps) > 0 {
		visit(steps, node)
	}
	switch node := node.(type) {
	case Map:
		for _, key := range Keys(node) {
			walk(node[key], append(steps, key), visit)
		}
	case []any:
		for i, item := range node {
			walk(item, append(steps, strconv.Itoa(i)), visit)
		}
	}
}

// EachField visits what is no map, in order of path. A list is one value.
func EachField(fields Map, visit func(steps []string, value any)) { eachField(fields, nil, visit) }

func eachField(fields Map, steps []string, visit func([]string, any)) {
	for _, name := range Keys(fields) {
		if inner, isMap := fields[name].(Map); isMap {
			eachField(inner, Child(steps, name), visit)
		} else {
			visit(Child(steps, name), fields[name])
		}
	}
}

// Texts returns a list's items as text.
func Texts(node any, steps ...string) (texts []string) {
	for _, item := range As[[]any](node, steps...) {
		texts = append(texts, Format(item))
	}
	return texts
}
