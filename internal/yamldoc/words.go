package yamldoc

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/corbel-sdk/corbel/internal/tree"
)

var (
	wordInList  = regexp.MustCompile(`^([a-zA-Z]+)`)
	wordWithKey = regexp.MustCompile(`^(?:"[^"]*"|'[^']*'|\S.*?)\s*:\s+([a-zA-Z]+)`)
)

// WithWords returns the document as kustomize reads it, for which an unquoted yes or off is text.
func (d Document) WithWords() Document {
	if d.source == nil && d.spot != nil {
		d.Value, _ = d.file.withWords(d.Value, d.spot, wordInList)
	}
	return d
}

// wordAt returns the word for a boolean that is written at a spot, or "".
func (f *file) wordAt(at *spot, finder *regexp.Regexp) string {
	line := []rune(f.line(int(at.line)))
	match := finder.FindStringSubmatch(string(line[min(max(int(at.column)-1, 0), len(line)):]))
	if match == nil {
		return ""
	}
	if _, isWord := oldBooleans[match[1]]; !isWord {
		return ""
	}
	return match[1]
}

// withWords copies only what it changes.
func (f *file) withWords(value any, at *spot, finder *regexp.Regexp) (_ any, changed bool) {
	switch node := value.(type) {
	case bool:
		if word := f.wordAt(at, finder); word != "" && oldBooleans[word] == node {
			return word, true
		}
	case tree.Map:
		for i, child := range at.children {
			key := child.key
			if key == "true" || key == "false" {
				key = cmp.Or(f.wordAt(&child, wordInList), key)
			}
			if inner, differs := f.withWords(node[child.key], &at.children[i], wordWithKey); differs || key != child.key {
				if !changed {
					node, changed = maps.Clone(node), true
				}
				delete(node, child.key)
				node[key] = inner
			}
		}
		return node, changed
	case []any:
		for i := range node {
			if word, differs := f.withWords(node[i], cmp.Or(at.child(strconv.Itoa(i)), at), wordInList); differs {
				if !changed {
					node, changed = slices.Clone(node), true
				}
				node[i] = word
			}
		}
		return node, changed
	}
	return value, false
}
