package yamldoc

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// YAML looks no further than 1,024 characters for a key's colon.
const longestKey = 1000

type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

var (
	startsNoPlain = setOf("?:,[]{}#&*!|>'\"%@` \t\n\x00")
	mayEndPlain   = setOf(":#\t\n")
	mayEndInFlow  = setOf(":#\t\n,?[]{}")
)

// key reads a key and its colon. If there is none, it reads nothing.
func (s *scanner) key(inFlow bool) (key string, isKey bool) {
	start, line, lineStart := s.at, s.line, s.lineStart
	switch first := s.peek(0); {
	case first == '"' || first == '\'':
		key = s.quoted()
		isKey = s.line == line && s.peek(0) == ':' && (inFlow || s.isBlank(1))
	case !startsNoPlain[first]:
		key = s.plain(inFlow)
		if isKey = s.peek(0) == ':'; isKey && (key == "<<" || mayBeTyped(key) && s.resolve(key) != any(key)) {
			s.decline()
		}
	}
	if s.declined {
		return "", false
	}
	if !isKey || s.at-start > longestKey {
		s.at, s.line, s.lineStart = start, line, lineStart
		return "", false
	}
	s.at++
	return key, true
}

// plain reads an unquoted scalar, as far as it goes on this line.
func (s *scanner) plain(inFlow bool) string {
	if startsNoPlain[s.peek(0)] || s.atItem() {
		s.decline()
	}
	return s.plainRest(inFlow)
}

func (s *scanner) plainRest(inFlow bool) string {
	stops, start, text := &mayEndPlain, s.at, s.text
	if inFlow {
		stops = &mayEndInFlow
	}
	for at := start; ; at++ {
		for at < len(text) && !stops[text[at]] {
			at++
		}
		s.at = at
		if b := s.peek(0); b == '\t' {
			s.decline()
		} else if b == ':' && !s.isBlank(1) || b == '#' && !s.isBlank(-1) {
			continue
		}
		s.widen(text[start:at])
		return strings.TrimRight(text[start:at], " ")
	}
}

// widen makes columns count the characters of a text just read, and not its bytes.
func (s *scanner) widen(text string) { s.lineStart += len(text) - utf8.RuneCountInString(text) }

// plainLines reads an unquoted scalar that may go on over the next lines.
func (s *scanner) plainLines(parent int) any {
	text, joined := s.plain(false), s.buffer[:0]
	for s.peek(0) == '\n' {
		breaks := s.skipBreaks()
		if s.column() <= parent || s.peek(0) == '#' {
			s.skipBlanks()
			return s.resolve(s.join(joined, text))
		}
		joined = fold(append(joined, text...), breaks)
		text = s.plainRest(false)
	}
	s.endLine()
	return s.resolve(s.join(joined, text))
}

// join copies nothing for a scalar of one piece.
func (s *scanner) join(joined []byte, last string) string {
	if len(joined) == 0 {
		return last
	}
	s.buffer = append(joined, last...) //nolint:gocritic // It is the same buffer, grown.
	return string(s.buffer)
}

func (s *scanner) skipBreaks() (breaks int) {
	for ; s.peek(0) == '\n'; breaks++ {
		s.newLine()
		s.skipSpaces()
	}
	return breaks
}

// fold writes one line break as a space, and several as one fewer.
func fold(text []byte, breaks int) []byte {
	if breaks == 1 {
		return append(text, ' ')
	}
	return appendBreaks(text, breaks-1)
}

func appendBreaks(text []byte, breaks int) []byte {
	for range breaks {
		text = append(text, '\n')
	}
	return text
}

func mayBeTyped(text string) bool {
	if text == "" || text[0] <= '9' {
		return true
	}
	if len(text) > len("false") {
		return false
	}
	switch text {
	case "true", "True", "TRUE", "false", "False", "FALSE", "null", "Null", "NULL", "~":
		return true
	}
	_, old := oldBooleans[text]
	return old
}

// resolve gives an unquoted scalar its type.
func (s *scanner) resolve(text string) any {
	switch {
	case !mayBeTyped(text):
		return text
	case text == "true" || text == "false":
		return text == "true"
	case len(text) < 18 && text != "" && text[0] != '0' && strings.Trim(text, "0123456789") == "":
		number, _ := strconv.ParseInt(text, 10, 64) // It is short, and all digits.
		return number
	}
	value, err := s.scalar(&yaml.Node{Kind: yaml.ScalarNode, Value: text})
	if err != nil {
		s.decline()
	}
	return value
}

func (s *scanner) quoted() string {
	quote, joined := s.peek(0), s.buffer[:0]
	stops := "'\n\t"
	if quote == '"' {
		stops = "\"\n\t\\"
	}
	for s.at++; ; {
		length := strings.IndexAny(s.text[s.at:], stops)
		if length < 0 {
			s.decline()
			return ""
		}
		piece := s.text[s.at : s.at+length]
		s.at += length
		switch s.widen(piece); {
		case s.peek(0) == '\'' && s.peek(1) == '\'':
			joined = append(append(joined, piece...), '\'')
			s.at += 2
		case s.peek(0) == quote:
			s.at++
			return s.join(joined, piece)
		case s.peek(0) == '\n':
			joined = fold(append(joined, strings.TrimRight(piece, " ")...), s.skipBreaks())
		case s.peek(0) == '\\':
			joined = s.escape(append(joined, piece...))
		default:
			s.decline()
		}
	}
}

func (s *scanner) escape(text []byte) []byte {
	switch s.peek(1) {
	case '\n':
		s.at++
		return appendBreaks(text, s.skipBreaks()-1)
	case ' ':
		s.at += 2
		return append(text, ' ')
	case 'n', 't', 'r', '"', '\\', 'u', 'U': // These mean what they do in Go.
		if character, _, rest, err := strconv.UnquoteChar(s.text[s.at:], '"'); err == nil {
			s.at = len(s.text) - len(rest)
			return utf8.AppendRune(text, character)
		}
	}
	s.decline()
	return text
}

// blockText reads the lines after "|" or ">".
func (s *scanner) blockText(parent int) string {
	folded, indent := s.peek(0) == '>', 0
	if s.at++; s.peek(0) >= '1' && s.peek(0) <= '9' {
		indent = parent + int(s.peek(0)-'0')
		s.at++
	}
	chomping := s.peek(0)
	if chomping == '-' || chomping == '+' {
		s.at++
	}
	if !s.atLineEnd() || s.peek(0) != '\n' || parent < 0 {
		s.decline()
		return ""
	}
	text, breaks, wasIndented := s.buffer[:0], 0, false
	for s.peek(0) == '\n' {
		s.newLine()
		s.skipSpaces()
		breaks++
		spaces, first := s.at-s.lineStart, indent == 0
		if empty := s.isBlank(0); first && (empty && spaces > 0 || s.peek(0) == '\t') {
			s.decline() // These take part in setting the indentation.
		} else if empty && spaces <= indent {
			continue
		}
		if s.declined || spaces < max(indent, parent+1) {
			break
		}
		if first {
			indent = spaces
		}
		s.skipToLineEnd()
		line := s.text[s.lineStart+indent : s.at]
		isIndented := line[0] == ' ' || line[0] == '\t'
		switch {
		case len(text) == 0:
			text = appendBreaks(text, breaks-1)
		case folded && !isIndented && !wasIndented:
			text = fold(text, breaks)
		default:
			text = appendBreaks(text, breaks)
		}
		text, breaks, wasIndented = append(text, line...), 0, isIndented
	}
	switch {
	case len(text) == 0:
		s.decline()
	case chomping == '+':
		text = appendBreaks(text, breaks)
	case chomping != '-':
		text = appendBreaks(text, min(breaks, 1))
	}
	s.skipBlanks()
	return s.join(text, "")
}
