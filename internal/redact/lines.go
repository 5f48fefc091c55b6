package redact

import (
	"net/netip"
	"strings"
	"unicode"
)

// Lines is [Controls] for text that keeps its line breaks and tabs. It also spells out
// "::" at the start of a line, which a CI runner would take for a command.
func Lines(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && isControl(r) || r == unicode.ReplacementChar }) &&
		!strings.Contains(text, "::") && !strings.Contains(text, "##[") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Controls(cell)
		}
		line = strings.Join(cells, "\t")
		if words := strings.Fields(line); len(words) > 0 && strings.HasPrefix(words[0], "::") && !isAddress(words[0]) {
			line = strings.Replace(line, "::", `\x3a:`, 1)
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

func isAddress(word string) bool {
	_, errPrefix := netip.ParsePrefix(word)
	address, err := netip.ParseAddr(word)
	return errPrefix == nil || err == nil && address.Zone() == ""
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
