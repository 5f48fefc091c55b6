package yamldoc

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// A scanner reads the YAML that people and programs commonly write, straight into trees, several
// times faster than the library. It declines all else, faults too, and leaves that to the library.
type scanner struct {
	*converter
	text string
	// at is the next byte. The column is its distance from lineStart.
	at, line, lineStart int
	declined            bool
	// The children of the open collections wait here, so that each is made at its final size.
	values []any
	spots  []spot
	buffer []byte
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (c *converter) scan(p part) (documents []Document, ok bool) {
	if !isOrdinary(p.text) {
		return nil, false
	}
	s := scanners.Get().(*scanner) //nolint:forcetypeassert // Nothing else is put.
	defer scanners.Put(s)
	*s = scanner{converter: c, text: p.text, line: p.above + 1, values: s.values[:0], spots: s.spots[:0], buffer: s.buffer}
	if strings.HasPrefix(s.text, "---") && s.isBlank(3) {
		s.at = 3
		if s.skipSpaces(); s.peek(0) != '{' {
			s.endLine()
		}
	}
	if s.skipBlanks(); s.column() < 0 {
		return nil, !s.declined
	}
	value, at := s.block(-1, 0)
	if s.declined || s.at < len(s.text) || at.children == nil {
		return nil, false
	}
	return []Document{{Value: value, file: c.file, spot: &at}}, true
}

// isOrdinary is false for text with a character that YAML forbids or gives a meaning, or with a document's end mark.
func isOrdinary(text string) bool {
	for i := 0; i < len(text); i++ {
		if b := text[i]; b-' ' < 0x7f-' ' || b == '\n' || b == '\t' {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r >= 0xfffd && r <= 0xffff {
			return false
		}
		i += size - 1
	}
	return !strings.HasPrefix(text, "...") && !strings.Contains(text, "\n...")
}

// decline skips to the end, which ends every loop.
func (s *scanner) decline() { s.declined, s.at = true, len(s.text) }

// peek returns 0 at the end.
func (s *scanner) peek(ahead int) byte {
	if s.at+ahead < len(s.text) {
		return s.text[s.at+ahead]
	}
	return 0
}

func (s *scanner) isBlank(ahead int) bool {
	b := s.peek(ahead)
	return b == ' ' || b == '\n' || b == 0
}

// column counts from 0, and is -1 at the end.
func (s *scanner) column() int {
	if s.at >= len(s.text) {
		return -1
	}
	return s.at - s.lineStart
}

func (s *scanner) here() spot {
	line, column := s.place(s.line, s.at-s.lineStart+1)
	return spot{line: int32(line), column: int32(column)} //nolint:gosec // MaxBytes bounds both.
}

func (s *scanner) skipSpaces() {
	at, text := s.at, s.text
	for at < len(text) && text[at] == ' ' {
		at++
	}
	s.at = at
}

func (s *scanner) newLine() {
	s.at++
	s.line, s.lineStart = s.line+1, s.at
}

func (s *scanner) skipToLineEnd() {
	if end := strings.IndexByte(s.text[s.at:], '\n'); end >= 0 {
		s.at += end
	} else {
		s.at = len(s.text)
	}
}

// atLineEnd skips spaces and a comment, and reports whether the line has no more.
func (s *scanner) atLineEnd() bool {
	if s.skipSpaces(); s.peek(0) == '#' && (s.at == 0 || s.isBlank(-1)) {
		s.skipToLineEnd()
	}
	return s.isBlank(0)
}

func (s *scanner) skipBlanks() {
	for s.atLineEnd() && s.at < len(s.text) {
		s.newLine()
	}
}

// endLine goes to what is next, which must be on another line.
func (s *scanner) endLine() {
	if !s.atLineEnd() {
		s.decline()
	}
	s.skipBlanks()
}

func (s *scanner) atItem() bool { return s.peek(0) == '-' && s.isBlank(1) }

// block reads a value that may be a block collection, inside one that is indented by parent.
func (s *scanner) block(parent, depth int) (any, spot) {
	if depth >= MaxDepth {
		s.decline()
		return nil, spot{}
	}
	if s.atItem() {
		return s.sequence(depth)
	}
	at, indent := s.here(), s.column()
	if key, isKey := s.key(false); isKey {
		return s.mapping(key, at, indent, depth)
	}
	return s.inline(parent, depth)
}

// inline reads a value that can follow a key on its line.
func (s *scanner) inline(parent, depth int) (value any, at spot) {
	switch at = s.here(); s.peek(0) {
	case '|':
		value, at.literalLine = s.blockText(parent), at.line
	case '>':
		value = s.blockText(parent)
	case '[', '{', '"', '\'':
		value, at = s.flow(depth)
		s.endLine()
	default:
		value = s.plainLines(parent)
	}
	return value, at
}

func (s *scanner) sequence(depth int) (any, spot) {
	at, indent, first := s.here(), s.column(), len(s.values)
	for s.column() == indent && s.atItem() {
		s.at++
		if s.skipBlanks(); s.column() <= indent {
			s.decline()
		}
		s.push(s.block(indent, depth+1))
	}
	if s.column() > indent {
		s.decline()
	}
	return s.popList(first, at)
}

func (s *scanner) mapping(key string, at spot, indent, depth int) (any, spot) {
	first := len(s.values)
	for keyAt := at; ; {
		var value any
		var child spot
		if !s.atLineEnd() {
			value, child = s.inline(indent, depth+1)
		} else if s.skipBlanks(); s.column() > indent || s.column() == indent && s.atItem() {
			value, child = s.block(indent, depth+1)
		}
		child.key, child.line, child.column = key, keyAt.line, keyAt.column
		if s.push(value, child); s.column() < indent {
			return s.popMap(first, at)
		}
		keyAt = s.here()
		aligned, isKey := s.column() == indent, false
		if key, isKey = s.key(false); !aligned || !isKey {
			s.decline()
			return nil, at
		}
	}
}

// flow reads brackets, braces, or a scalar as it is written between them.
func (s *scanner) flow(depth int) (any, spot) {
	at, opening, first := s.here(), s.peek(0), len(s.values)
	switch {
	case depth >= MaxDepth:
		s.decline()
		return nil, at
	case opening == '"' || opening == '\'':
		return s.quoted(), at
	case opening != '[' && opening != '{':
		return s.resolve(s.plain(true)), at
	}
	closing := opening + 2 // in ASCII, for both
	s.at++
	for s.skipBlanks(); s.peek(0) != closing && !s.declined; s.skipBlanks() {
		if opening == '[' {
			s.push(s.flow(depth + 1))
		} else {
			s.flowEntry(depth + 1)
		}
		if s.skipBlanks(); s.peek(0) == ',' {
			s.at++
		} else if s.peek(0) != closing {
			s.decline()
		}
	}
	if s.declined {
		return nil, at
	}
	if s.at++; opening == '[' {
		return s.popList(first, at)
	}
	return s.popMap(first, at)
}

func (s *scanner) flowEntry(depth int) {
	keyAt := s.here()
	key, isKey := s.key(true)
	if !isKey {
		s.decline()
	}
	s.skipBlanks()
	value, child := s.flow(depth)
	child.key, child.line, child.column = key, keyAt.line, keyAt.column
	s.push(value, child)
}

func (s *scanner) push(value any, at spot) {
	s.values, s.spots = append(s.values, value), append(s.spots, at)
}

// pop returns values that are valid until the next push.
func (s *scanner) pop(first int) ([]any, []spot) {
	values, spots := s.values[first:], append(make([]spot, 0, len(s.spots)-first), s.spots[first:]...)
	s.values, s.spots = s.values[:first], s.spots[:first]
	return values, spots
}

func (s *scanner) popList(first int, at spot) (any, spot) {
	values, spots := s.pop(first)
	at.isList, at.children = true, spots
	return append(make([]any, 0, len(values)), values...), at
}

func (s *scanner) popMap(first int, at spot) (any, spot) {
	values, spots := s.pop(first)
	fields := make(tree.Map, len(values))
	for i, value := range values {
		fields[spots[i].key] = value
	}
	if len(fields) < len(values) {
		s.decline()
	}
	at.children = spots
	return fields, at
}
