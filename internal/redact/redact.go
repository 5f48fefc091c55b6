// Package redact keeps secrets and terminal controls out of what is shown.
package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Mask stands in for a value that is not shown.
const Mask = "(hidden)"

// The key of a credential, as opposed to the name of one: "adminPassword" and
// "apiKey" but not "secretName" or "topologyKey".
//
//nolint:gosec // These are words to look for.
const credentialWords = `(?:pas+w(?:or)?d|passphrase|token|secret|credentials?|(?:api|access|private|secret|signing|encryption)[-_]?key)`

var (
	credentialKey  = regexp.MustCompile(`(?i)` + credentialWords + `$`)
	credentialLine = regexp.MustCompile(`(?i)(` + credentialWords + `["']?\s*[:=]\s*)\S.*`)
	inlineVariable = regexp.MustCompile(`(?i)(` + credentialWords + `["']?,\s*["']?value["']?:\s*)\S.*`)
	// inlineSecret is the data of a Secret that shares its line with other objects, as in compact JSON.
	inlineSecret = regexp.MustCompile(`kind"?: ?"?Secret\b.*\b(data|stringData)"?:|\b(data|stringData)"?:.*kind"?: ?"?Secret\b`)
	urlPassword  = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s]+@`)
)

// Value returns a copy of the value at a path of an object, with whatever may
// be a secret masked: a Secret's data, a private key, and the value of any key
// that is named like a credential.
func Value(kind schema.GroupKind, path string, value any) any {
	return mask(kind, tree.Split(path), value)
}

func mask(kind schema.GroupKind, steps []string, value any) any {
	switch value := value.(type) {
	case tree.Map:
		masked := make(tree.Map, len(value))
		for key, child := range value {
			masked[key] = mask(kind, tree.Child(steps, key), child)
		}
		if isCredentialVariable(value) {
			masked["value"] = Mask
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = mask(kind, steps, item)
		}
		return masked
	case nil, bool:
		return value
	}
	if isSecret(kind, steps) {
		return Mask
	}
	if text, ok := value.(string); ok {
		return Text(text)
	}
	return value
}

// isCredentialVariable spots an environment variable, whose name says what its value is.
func isCredentialVariable(node any) bool {
	_, literal := tree.Get(node, "value")
	return literal && credentialKey.MatchString(tree.As[string](node, "name"))
}

// InCredential reports whether a path leads to or into an environment variable
// that holds a credential. The line that has the value does not say so itself.
func InCredential(node any, path string) bool {
	for _, step := range tree.Split(path) {
		if node, _ = tree.Get(node, step); isCredentialVariable(node) {
			return true
		}
	}
	return false
}

func isSecret(kind schema.GroupKind, steps []string) bool {
	// An item of a list is as secret as the list.
	steps = slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return strings.Trim(step, "0123456789") == "" })
	if len(steps) == 0 {
		return false
	}
	last := steps[len(steps)-1]
	if kind == gvk.Secret {
		return steps[0] == "data" || steps[0] == "stringData" || last == "kubectl.kubernetes.io/last-applied-configuration"
	}
	return credentialKey.MatchString(last)
}

// Text masks the credentials in a line of a file, or in a larger text.
func Text(text string) string {
	if isPlainlySafe(text) {
		return text
	}
	// The second is the start of any PEM block in base64, as charts take keys.
	if strings.Contains(text, keyMarker) || strings.Contains(text, "LS0tLS1CRUdJTi") || inlineSecret.MatchString(text) {
		return Mask
	}
	text = credentialLine.ReplaceAllString(text, "${1}"+Mask)
	return URLs(inlineVariable.ReplaceAllString(text, "${1}"+Mask))
}

// Controls spells out the characters that could move a terminal's cursor or
// reorder its text, line breaks included, and "##[", which a CI runner obeys anywhere in a line.
func Controls(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if isControl(r) {
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return strings.ReplaceAll(safe.String(), "##[", `##\x5b`)
}
