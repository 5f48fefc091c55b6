package redact

import (
	"encoding/base64"
	"strings"

	"github.com/corbel-sdk/corbel/internal/tree"
)

const keyMarker = "PRIVATE KEY-----"

// HoldsPrivateKey reports whether a tree has a private key in PEM, as text or in base64.
func HoldsPrivateKey(content tree.Map) (found bool) {
	tree.Walk(content, func(_ []string, value any) {
		found = found || isPrivateKey(tree.As[string](value))
	})
	return found
}

func isPrivateKey(text string) bool {
	if len(text) < len(keyMarker) {
		return false
	}
	decoded, _ := base64.StdEncoding.DecodeString(text) // Most text is not base64.
	return strings.Contains(text, keyMarker) || strings.Contains(string(decoded), keyMarker)
}
