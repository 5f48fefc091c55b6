package yamldoc

import (
	"strconv"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// Derived returns a document that was made out of others, as by a patch. Source
// says where the field at some steps comes from, and is asked only for a position.
func Derived(value any, source func(steps []string) Document) Document {
	return Document{Value: value, source: source}
}

// List returns documents as one list, which is itself placed at another.
func List(at Document, documents []Document) Document {
	values := make([]any, len(documents))
	for i, document := range documents {
		values[i] = document.Value
	}
	return Derived(values, func(steps []string) Document {
		if len(steps) > 0 {
			if i, err := strconv.Atoi(steps[0]); err == nil && i >= 0 && i < len(documents) {
				return documents[i].Under(steps[1:]...)
			}
		}
		return at
	})
}

// With returns the document with another value, whose fields are where the old ones were.
func (d Document) With(value any) Document {
	d.Value = value
	return d
}

// written returns the document in a file that d comes from.
func (d Document) written() Document {
	for d.source != nil {
		d = d.source(d.steps)
	}
	return d
}

// Whole returns a file's text as one string, whose lines are the file's.
func Whole(name string, data []byte) Document {
	text, _ := clean(data) // What is not text has no lines to show.
	return Document{Value: string(data), file: &file{name: name, text: text}, spot: &spot{line: 1, column: 1, isFile: true}}
}

// Items returns the parts of a list.
func (d Document) Items() []Document {
	list, _ := d.Value.([]any)
	parts := make([]Document, len(list))
	for i := range parts {
		parts[i] = d.Under(strconv.Itoa(i))
	}
	return parts
}

// Text returns the string at a path. It also takes a number for text, as an unquoted version is one.
func (d Document) Text(path string) string {
	switch value, _ := tree.Get(d.Value, tree.Split(path)...); value := value.(type) {
	case string:
		return value
	case int64, float64:
		return tree.Format(value)
	}
	return ""
}
