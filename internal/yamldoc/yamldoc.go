// Package yamldoc parses YAML and JSON into trees that remember the line of
// every field. Scalars are read as kubectl and Helm read them.
package yamldoc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Document is one parsed document, or a part of one.
type Document struct {
	Value any

	file *file
	spot *spot
	// A derived document has these in place of a file and a spot.
	source func(steps []string) Document
	steps  []string
}

// A Position is a place in a file, with the text of its line unless that is very long.
type Position struct {
	File         string
	Line, Column int
	Text         string
}

// An Error is a fault at a place in a file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Parse returns the documents of a file that are not empty. Along with an
// error, it returns those that it could read.
func Parse(name string, data []byte) ([]Document, error) {
	if len(data) > MaxBytes {
		return nil, &Error{File: name, Err: ErrTooLarge}
	}
	text, err := clean(data)
	if err != nil {
		return nil, &Error{File: name, Err: err}
	}
	return (&converter{file: &file{name: name, text: text}, place: inPlace}).parse(text)
}

func inPlace(line, column int) (int, int) { return line, column }

// At returns the part of the document at a path. If the path is not all there,
// the part has a nil Value and the position of the nearest parent.
func (d Document) At(path string) Document {
	return d.Under(tree.Split(path)...)
}

// Under is [Document.At] for a path in steps.
func (d Document) Under(steps ...string) Document {
	if d.Value, _ = tree.Get(d.Value, steps...); d.source != nil {
		d.steps = slices.Concat(d.steps, steps)
		return d
	}
	for _, step := range steps {
		next := d.spot.child(step)
		if next == nil {
			d.spot = &spot{line: d.spot.line, column: d.spot.column}
			break
		}
		d.spot = next
	}
	return d
}

// Locate returns where a field is written, or else its nearest parent.
func (d Document) Locate(path string) Position {
	d = d.With(nil).At(path).written() // The value is not needed.
	return Position{File: d.file.name, Line: int(d.spot.line), Column: int(d.spot.column), Text: d.file.line(int(d.spot.line))}
}

// Errorf returns an error placed at a field.
func (d Document) Errorf(path, format string, args ...any) error {
	d = d.At(path).written()
	return &Error{File: d.file.name, Line: int(d.spot.line), Err: fmt.Errorf(format, args...)}
}

// Embedded parses a string that holds YAML, such as a HelmChart's
// valuesContent. Its fields are placed in the outer file: each on its own line
// inside a literal block, and otherwise on the string's first line.
func (d Document) Embedded() (Document, error) {
	documents, err := d.EmbeddedAll()
	if err != nil || len(documents) == 0 {
		return d.With(nil), err
	}
	return documents[0], nil
}

// EmbeddedAll is [Document.Embedded] for a string that may hold several documents.
func (d Document) EmbeddedAll() ([]Document, error) {
	text, _ := d.Value.(string)
	d = d.written()
	place := func(int, int) (int, int) { return int(d.spot.line), int(d.spot.column) }
	if d.spot.isFile {
		text, _ = clean([]byte(text)) // What is not text has no values.
		place = inPlace
	} else if start := int(d.spot.literalLine); start > 0 {
		inner := file{text: text}
		place = func(line, column int) (int, int) {
			return start + line, column + max(0, len(d.file.line(start+line))-len(inner.line(line)))
		}
	}
	return (&converter{file: d.file, place: place}).parse(text)
}

// ExpandLists replaces each Kubernetes list, and each bare array of objects,
// with its items.
func ExpandLists(documents []Document) []Document {
	var expanded []Document
	for _, document := range documents {
		list := document
		kind, typed := strings.CutSuffix(tree.As[string](document.Value, "kind"), "List")
		_, hasItems := tree.Get(document.Value, "items")
		// A custom kind may end in List too, but only an object has a name.
		if typed && hasItems && tree.As[string](document.Value, "metadata", "name") == "" {
			list = document.At("items")
		} else if tree.As[string](document.Value, "0", "apiVersion") == "" || tree.TypeOf(document.Value) != "array" {
			expanded = append(expanded, document)
			continue
		}
		for i := range tree.As[[]any](list.Value) {
			item := list.At(strconv.Itoa(i))
			// The API server leaves the kind out of the items of a typed list.
			if fields, ok := item.Value.(tree.Map); ok && kind != "" && fields["kind"] == nil {
				fields["kind"], fields["apiVersion"] = kind, tree.As[string](document.Value, "apiVersion")
			}
			expanded = append(expanded, ExpandLists([]Document{item})...)
		}
	}
	return expanded
}
