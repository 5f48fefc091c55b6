package redact

import (
	"encoding/base64"
	"strings"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// HoldsPrivateKey reports whether a tree has a private key in PEM, as text or in base64.
func HoldsPrivateKey(content tree.Map) (found bool) {
	tree.Walk(content, func(_ []string, value any) {
		text := tree.As[string](value)
		decoded, _ := base64.StdEncoding.DecodeString(text) // Most text is not base64.
		found = found || strings.Contains(text+string(decoded), "PRIVATE KEY-----")
	})
	return found
}
