package gosource

import (
	"go/token"
	"go/types"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote writes text as a constant. Several lines go in back quotes, but for the characters that cannot.
func Quote(text string) string {
	if !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		if strings.ContainsAny(text, `"\`) && !strings.Contains(text, "\n") && span(text, true) == len(text) {
			return "`" + text + "`"
		}
		return strconv.Quote(text)
	}
	var parts []string
	for text != "" {
		end, quote := span(text, true), func(plain string) string { return "`" + plain + "`" }
		if end == 0 {
			end, quote = span(text, false), strconv.Quote
		}
		parts, text = append(parts, quote(text[:end])), text[end:]
	}
	return strings.Join(parts, " + ")
}

// span returns the length of the start of text that can be in back quotes, or that cannot.
func span(text string, plain bool) int {
	for i, r := range text {
		if (r != '`' && r != utf8.RuneError && (r == '\n' || r == '\t' || unicode.IsPrint(r))) != plain {
			return i
		}
	}
	return len(text)
}

// Comment writes text as line comments, which nothing in it can end or turn into a directive.
func Comment(text string) string {
	var spelled strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			spelled.WriteRune(r)
		} else {
			spelled.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	var lines strings.Builder
	line := "//"
	for _, word := range strings.Fields(spelled.String()) {
		if line != "//" && len(line)+len(word) > width {
			lines.WriteString(line + "\n")
			line = "//"
		}
		if line == "//" && strings.HasPrefix(word, "+build") {
			word = strconv.Quote(word)
		}
		line += " " + word
	}
	return lines.String() + line + "\n"
}

// Names hands out the identifiers of one scope. Its keys are those that are taken.
type Names map[string]bool

// New returns an unexported identifier that reads like text, and is neither taken nor Go's own.
// The suffix, such as "Blocks", sets it apart if need be.
func (n Names) New(text, suffix string) string {
	var name string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	if name == "" || unicode.IsDigit(rune(name[0])) {
		name = suffix + name
	}
	name = strings.ToLower(name[:1]) + name[1:]
	free := name
	for i := 1; n[free] || token.IsKeyword(free) || types.Universe.Lookup(free) != nil || free == "init" || free == "main"; i++ {
		if free = name + suffix; i > 1 {
			free += strconv.Itoa(i)
		}
	}
	n[free] = true
	return free
}
