package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"github.com/corbel-sdk/corbel/internal/parallel"
)

// A part is the text of one document.
type part struct {
	text string
	// above counts the lines before it.
	above int
}

// Text shorter than this is parsed before another core would have started.
const worthSharing = 64 << 10

// parse reads each document by itself, unless one has a fault or an alias.
// What those mean depends on the rest, so the library then reads it all in order.
func (c *converter) parse(text string) ([]Document, error) {
	if err := c.checkValues(text); err != nil {
		return nil, err
	}
	text = asYAML(text)
	parts, err := c.split(text)
	if err != nil {
		return nil, err
	}
	found := make([][]Document, len(parts))
	var failed atomic.Bool
	read := func(i int) {
		if failed.Load() {
			return
		}
		var ok bool
		if found[i], ok = c.scan(parts[i]); !ok && len(parts) > 1 {
			found[i], ok = c.decodeAlone(parts[i])
		}
		if !ok {
			failed.Store(true)
		}
	}
	if len(text) >= worthSharing {
		parallel.Each(len(parts), read)
	} else {
		for i := range parts {
			read(i)
		}
	}
	if failed.Load() {
		return c.decode(text)
	}
	return slices.Concat(found...), nil
}

// split cuts before each "---" that starts a line, where YAML lets it mean nothing else.
func (c *converter) split(text string) ([]part, error) {
	var parts []part
	start, above := 0, 0
	for at := 0; ; {
		next := strings.Index(text[at:], "\n---")
		if next < 0 {
			return append(parts, part{text[start:], above}), nil
		}
		if at += next + 1; at+3 < len(text) && !strings.ContainsAny(text[at+3:at+4], " \t\n") {
			continue
		}
		parts = append(parts, part{text[start:at], above})
		start, above = at, above+strings.Count(text[start:at], "\n")
		if len(parts) >= MaxDocuments {
			return nil, c.errorAt(above+1, fmt.Errorf("more than %d documents; split the file", MaxDocuments))
		}
	}
}

func (c *converter) decodeAlone(p part) ([]Document, bool) {
	if strings.ContainsAny(p.text, "\u0085\u2028\u2029\ufeff") { // The library takes these for the end of a line, or the start of a file.
		return nil, false
	}
	alone := converter{file: c.file, aliasNodes: MaxAliasNodes, place: func(line, column int) (int, int) { return c.place(p.above+line, column) }}
	documents, err := alone.decode(p.text)
	return documents, err == nil
}

// decode is the library's reading, which is the judge of any other.
func (c *converter) decode(text string) ([]Document, error) {
	var documents []Document
	var errs []error
	decoder := yaml.NewDecoder(strings.NewReader(text))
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
