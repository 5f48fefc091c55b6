package redact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel/internal/tree"
)

var (
	// mayNameASecret is a key whose value, in an object, is more often a Secret's name than a secret.
	mayNameASecret = regexp.MustCompile(`(?i)(secret|credentials?)$`)
	// settingLine is a credential in a configuration file that an object holds as text.
	settingLine = regexp.MustCompile(`(?im)(` + credentialWords + `["']?[ \t]*[:=][ \t]*)("[^"\n]*"|[^\s{\[|>].*)`)
	// webToken is a JSON web token, as a ServiceAccount's is.
	webToken = regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+`)
	hinted   = []string{"passw", "pasw", "passphrase", "token", "secret", "credential", "key"}
)

// Scrub masks, in place, the credentials in a tree that is to be kept, and returns the paths whose
// whole value is gone. Where names is set, a key such as "secret" is taken to hold a name.
func Scrub(content tree.Map, names bool) (masked []string) {
	var visit func(node any, steps []string, isCredential bool) any
	visit = func(node any, steps []string, isCredential bool) any {
		switch node := node.(type) {
		case tree.Map:
			variable := isCredentialVariable(node)
			for key, child := range node {
				if !names || !isSelector(key) {
					named := mayBeCredential(key) && credentialKey.MatchString(key) && (!names || !mayNameASecret.MatchString(key))
					node[key] = visit(child, append(steps, key), named || variable && key == "value")
				}
			}
		case []any:
			for i, item := range node {
				node[i] = visit(item, append(steps, strconv.Itoa(i)), isCredential)
			}
		case string:
			if isCredential && !isSwitch(node) || isPrivateKey(node) {
				masked = append(masked, tree.Join(steps...))
				return Mask
			}
			return scrubText(node)
		}
		return node
	}
	visit(content, nil, false)
	slices.Sort(masked)
	return masked
}

// isSelector spots labels, which must go on matching each other whatever they are called.
func isSelector(key string) bool {
	return key == "labels" || key == "matchLabels" || key == "selector" || key == "nodeSelector"
}

// mayBeCredential spares most text the regular expressions.
func mayBeCredential(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(hinted, func(word string) bool { return strings.Contains(text, word) })
}

func isSwitch(text string) bool {
	text = strings.Trim(text, `"', `)
	return text == "" || text == "true" || text == "false"
}

func scrubText(text string) string {
	if strings.Contains(text, "eyJ") {
		text = webToken.ReplaceAllString(text, Mask)
	}
	if strings.Contains(text, "@") {
		text = URLs(text)
	}
	if !strings.ContainsAny(text, ":=") || !mayBeCredential(text) {
		return text
	}
	return settingLine.ReplaceAllStringFunc(text, func(setting string) string {
		parts := settingLine.FindStringSubmatch(setting)
		switch {
		case isSwitch(parts[2]):
			return setting
		case strings.HasPrefix(parts[2], `"`):
			return parts[1] + `"` + Mask + `"`
		}
		return parts[1] + Mask
	})
}
