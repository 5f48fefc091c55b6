// Package corefile reads and edits CoreDNS's configuration, and keeps every
// byte that an edit does not concern.
//
// CoreDNS's own parser will not do for that: it drops comments and columns, and
// opens the files that a Corefile imports. The tests hold this one to it.
package corefile

import (
	"fmt"
	"regexp"
	"strings"
)

// A word is a token, and the bytes that it takes up.
type word struct {
	text       string
	start, end int
	line       int
}

// A statement is a line of words, with the block that follows them.
type statement struct {
	words []word
	// opening and closing are the braces. They are nil if there is no block.
	opening, closing *word
	block            []*statement
}

func (s *statement) name() string { return s.words[0].text }
func (s *statement) args() []word { return s.words[1:] }
func (s *statement) last() word   { return s.words[len(s.words)-1] }

// lexeme is a comment, a quoted word or a bare one.
var lexeme = regexp.MustCompile(`(?s)#[^\n]*|"(?:\\.|[^"\\])*"|[^#\s\v\x{85}\p{Z}]+`)

const byteOrderMark = "\uFEFF"

func split(text string) ([]word, error) {
	var words []word
	skipped := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	line, counted := 1, 0
	for _, span := range lexeme.FindAllStringIndex(text[skipped:], -1) {
		w := word{start: skipped + span[0], end: skipped + span[1]}
		line, counted = line+strings.Count(text[counted:w.start], "\n"), w.start
		w.text, w.line = text[w.start:w.end], line
		if inner, quoted := strings.CutPrefix(w.text, `"`); quoted {
			if w.text, quoted = strings.CutSuffix(inner, `"`); !quoted {
				return nil, fmt.Errorf("line %d: a quotation does not end; close it", line)
			}
		} else if w.text[0] == '#' {
			continue
		}
		words = append(words, w)
	}
	return words, nil
}

type parser struct {
	text  string
	words []word
}

func parse(text string) ([]*statement, error) {
	words, err := split(text)
	if err != nil {
		return nil, err
	}
	p := parser{text, words}
	top, err := p.statements(0)
	if err == nil && len(p.words) > 0 {
		err = fmt.Errorf("line %d: this brace closes nothing; remove it", p.words[0].line)
	}
	return top, err
}

// deepest is far beyond any plugin's nesting.
const deepest = 32

// statements reads up to a closing brace, or the end.
func (p *parser) statements(depth int) (list []*statement, err error) {
	for len(p.words) > 0 && p.words[0].text != "}" {
		if p.words[0].text == "{" || depth > deepest {
			return nil, fmt.Errorf("line %d: this block belongs to nothing; put its brace after a zone or a plugin", p.words[0].line)
		}
		s := &statement{words: []word{p.next()}}
		for len(p.words) > 0 && p.words[0].text != "{" && p.words[0].text != "}" && p.continues(s.last(), depth) {
			s.words = append(s.words, p.next())
		}
		if len(p.words) > 0 && p.words[0].text == "{" {
			s.opening = new(p.next())
			if s.block, err = p.statements(depth + 1); err != nil {
				return nil, err
			}
			if len(p.words) == 0 {
				return nil, fmt.Errorf("line %d: this block does not end; add its closing brace, with a space before it", s.opening.line)
			}
			s.closing = new(p.next())
		}
		list = append(list, s)
	}
	return list, nil
}

// continues reports whether the next word is of the same statement. A comma carries a server's zones on to the next line.
func (p *parser) continues(last word, depth int) bool {
	return !strings.Contains(p.text[last.end:p.words[0].start], "\n") || depth == 0 && strings.HasSuffix(last.text, ",")
}

func (p *parser) next() word {
	w := p.words[0]
	p.words = p.words[1:]
	return w
}
