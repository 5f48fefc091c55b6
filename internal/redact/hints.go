package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// hints has a part of each of credentialWords, and of a URL.
var hints = []string{"pas", "token", "secret", "credential", "key", "://"}

// isPlainlySafe spares most lines the patterns, which take a hundred times as long.
func isPlainlySafe(text string) bool {
	lower := strings.ToLower(text)
	return utf8.RuneCountInString(text) == len(text) && !strings.Contains(text, "LS0t") &&
		!slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}
