package yamldoc

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// asYAML rewrites the little of JSON that the YAML parser refuses, keeping
// every line where it is: tabs, some characters and escapes, and one value after another.
func asYAML(text string) string {
	if start := strings.TrimLeft(text, " \t\n"); start == "" || start[0] != '{' && start[0] != '[' {
		return text
	}
	var stream strings.Builder
	decoder := json.NewDecoder(strings.NewReader(text))
	for end, count := 0, 0; decoder.More(); end, count = int(decoder.InputOffset()), count+1 {
		if count > MaxDocuments {
			return stream.String() // That is enough to be refused.
		}
		if decoder.Decode(new(skipped)) != nil {
			return text
		}
		spaced := text[end:decoder.InputOffset()]
		value := strings.TrimLeft(spaced, " \t\r\n")
		breaks := strings.Count(spaced[:len(spaced)-len(value)], "\n")
		stream.Grow(len(spaced))
		if end > 0 {
			stream.WriteString(strings.Repeat("\n", max(breaks, 1)) + "--- ")
		} else {
			stream.WriteString(strings.Repeat("\n", breaks))
		}
		writeJSON(&stream, value)
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return text
	}
	return stream.String()
}

// skipped takes any JSON, and keeps none.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// writeJSON takes valid JSON.
func writeJSON(stream *strings.Builder, text string) {
	for text != "" {
		character, size := utf8.DecodeRuneInString(text)
		switch {
		case character == '\t':
			stream.WriteByte(' ')
		case character >= 0x7f && character <= 0x9f, character == 0x2028, character == 0x2029, character == 0xfffe, character == 0xffff:
			fmt.Fprintf(stream, `\u%04x`, character)
		case character != '\\':
			stream.WriteRune(character)
		case text[1] == '/':
			size = 2
			stream.WriteByte('/')
		case utf16.IsSurrogate(escaped(text)):
			size = 6
			if character = utf16.DecodeRune(escaped(text), escaped(text[6:])); character != utf8.RuneError {
				size = 12
			}
			stream.WriteRune(character)
		default:
			size = 2
			stream.WriteString(text[:2])
		}
		text = text[size:]
	}
}

// escaped returns the code of the \u escape that starts a text, or 0.
func escaped(text string) rune {
	if len(text) < 6 || !strings.HasPrefix(text, `\u`) {
		return 0
	}
	code, _ := strconv.ParseUint(text[2:6], 16, 16) // The JSON is valid.
	return rune(code)
}
