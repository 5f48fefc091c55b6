// Package yamldoc parses YAML and JSON into trees that remember the line of
// every field. Scalars are read as kubectl and Helm read them.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// The limits of one file.
const (
	MaxBytes = 64 << 20
	MaxDepth = 200
	// MaxAliasNodes bounds what the aliases of one file may expand to.
	MaxAliasNodes = 200_000
)

// ErrTooLarge refuses a file of more than [MaxBytes].
var ErrTooLarge = fmt.Errorf("larger than %d MiB; split the file", MaxBytes>>20)

// A Document is one parsed document, or a part of one.
type Document struct {
	Value any

	file *file
	spot *spot
	// A derived document has these in place of a file and a spot.
	source func(steps []string) Document
	steps  []string
}

// A Position is a place in a file, with the text of its line.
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
	return parse(text, &converter{file: &file{name: name, text: text}, place: func(line, column int) (int, int) { return line, column }})
}

func parse(text []byte, c *converter) ([]Document, error) {
	var documents []Document
	var errs []error
	decoder := yaml.NewDecoder(bytes.NewReader(asYAML(text)))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); err != nil {
			if !errors.Is(err, io.EOF) {
				errs = append(errs, c.syntaxError(err, text))
			}
			return documents, errors.Join(errs...)
		}
		for _, node := range root.Content {
			value, spot, err := c.convert(node, 0)
			if err != nil {
				errs = append(errs, err)
			} else if value != nil {
				documents = append(documents, Document{Value: value, file: c.file, spot: &spot})
			}
		}
	}
}

var (
	syntaxLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// templateAction is one outside a quoted string, at the start of a line or of a value.
	templateAction = regexp.MustCompile(`(?m)^\s*(- )?([\w./-]+: +)?(\{\{|\{%|<%|#<|#%)`)
	// The library counts lines from 0 in these errors, and from 1 in the others.
	fromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

const renderFirst = "if this is a template, render it first"

// IsTemplateError reports whether a file failed to parse as a template would.
func IsTemplateError(err error) bool { return strings.Contains(err.Error(), renderFirst) }

func (c *converter) syntaxError(err error, text []byte) error {
	message, line := err.Error(), 1
	if match := syntaxLine.FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		if number, err := strconv.Atoi(match[1]); err == nil {
			if line = number; fromZero.MatchString(message) {
				line = min(line+1, 1+bytes.Count(bytes.TrimRight(text, "\n"), []byte("\n")))
			}
		}
	}
	source := file{text: text}
	switch {
	case strings.Contains(message, "cannot start any token") && strings.HasPrefix(strings.TrimLeft(source.line(line), " "), "\t"):
		message = "indented with a tab; use spaces"
	case strings.HasPrefix(source.line(line), "```"):
		message = "this is a Markdown fence; remove it"
	case strings.Contains(source.line(line-1)+source.line(line), "\u00a0"):
		message += "; replace the no-break space here or on the line above with a space"
	case templateAction.Match(text): // The line may be where the faulty map starts.
		message += "; " + renderFirst
	}
	line, _ = c.place(line, 1)
	return &Error{File: c.file.name, Line: line, Err: errors.New("not valid YAML: " + message)}
}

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
	d = d.At(path).written()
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
		cleaned, _ := clean([]byte(text)) // What is not text has no values.
		text, place = string(cleaned), func(line, column int) (int, int) { return line, column }
	} else if start := int(d.spot.literalLine); start > 0 {
		inner := file{text: []byte(text)}
		place = func(line, column int) (int, int) {
			return start + line, column + max(0, len(d.file.line(start+line))-len(inner.line(line)))
		}
	}
	return parse([]byte(text), &converter{file: d.file, place: place})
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
