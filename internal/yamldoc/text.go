package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// clean returns UTF-8 with no byte order mark and with Unix line ends.
func clean(data []byte) ([]byte, error) {
	fallback := encoding.Nop
	switch { // YAML starts with an ASCII character, which gives away UTF-16 that has no mark.
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("not UTF-8 or UTF-16 text; save it as UTF-8")
	}
	for _, pair := range [][2]string{
		{"\r\n", "\n"}, {"\r", "\n"},
		{"\n\ufeff", "\n"}, // files that were joined with their marks on
	} {
		if bytes.Contains(text, []byte(pair[0])) {
			text = bytes.ReplaceAll(text, []byte(pair[0]), []byte(pair[1]))
		}
	}
	return bytes.TrimSuffix(text, []byte("\x1a")), nil // the end-of-file mark of DOS
}

// jsonEscape matches surrogates, any other escape, and what YAML takes only as an escape.
var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[dD][89a-fA-F]..|\\.|[\x7f-\x{9f}\x{2028}\x{2029}\x{fffe}\x{ffff}]`)

// asYAML rewrites the little of JSON that the YAML parser refuses, keeping
// every line where it is: tabs, some characters and escapes, and one value after another.
func asYAML(text []byte) []byte {
	if start := bytes.TrimLeft(text, " \t\n"); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return text
	}
	var stream []byte
	decoder := json.NewDecoder(bytes.NewReader(text))
	for end := int64(0); decoder.More(); end = decoder.InputOffset() {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return text
		}
		gap := text[end : decoder.InputOffset()-int64(len(value))]
		stream = append(stream, bytes.Repeat([]byte("\n"), bytes.Count(gap, []byte("\n")))...)
		if end > 0 {
			if !bytes.HasSuffix(stream, []byte("\n")) {
				stream = append(stream, '\n')
			}
			stream = append(stream, "--- "...)
		}
		stream = append(stream, value...)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return text
	}
	return jsonEscape.ReplaceAllFunc(bytes.ReplaceAll(stream, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var character string
		if escape[0] != '\\' {
			return fmt.Appendf(nil, `\u%04x`, bytes.Runes(escape)[0])
		}
		if (escape[1] == '/' || len(escape) > 2) && json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) == nil {
			return []byte(character)
		}
		return escape
	})
}

type file struct {
	name string
	text []byte

	once  sync.Once
	lines [][]byte
}

func (f *file) line(number int) string {
	f.once.Do(func() { f.lines = bytes.Split(f.text, []byte("\n")) })
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return string(f.lines[number-1])
}

// A spot is where a value is written: for a map's entry, where its key is.
type spot struct {
	key          string
	line, column int32
	// literalLine is the line of the "|" that opens a literal block.
	literalLine int32
	isList      bool
	// isFile marks a string that is the whole of its file.
	isFile   bool
	children []spot
}

func (s *spot) child(step string) *spot {
	if line, err := strconv.ParseInt(step, 10, 32); err == nil && (s.literalLine > 0 || s.isFile) {
		return &spot{line: s.literalLine + 1 + int32(line)}
	}
	if s.isList {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(s.children) {
			return &s.children[i]
		}
		return nil
	}
	for i := range s.children {
		if s.children[i].key == step {
			return &s.children[i]
		}
	}
	return nil
}
