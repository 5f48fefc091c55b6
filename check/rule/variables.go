package rule

import (
	"regexp"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// placeholder matches what Flux, envsubst or SOPS will replace before the object is applied.
var placeholder = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}|^ENC\[`)

func isPlaceholder(value any) bool {
	text, _ := value.(string)
	return !strings.Contains(text, "\n") && placeholder.MatchString(text)
}

// restsOnUnknown reports whether a finding is at a value that is not known, or speaks of one.
func (in *Input) restsOnUnknown(f Finding) bool {
	if in.Unknown(f.At.Ref, f.At.Field) || placeholder.MatchString(f.Message) {
		return true
	}
	object, found := in.Object(f.At.Ref)
	if !found || f.Rule == "schema/unknown-field" { // A key is wrong whatever its value.
		return false
	}
	steps := tree.Split(f.At.Field)
	value, isSet := tree.Get(object.Object, steps...)
	rests := isPlaceholder(value)
	if !strings.HasPrefix(f.Rule, "schema/") {
		return rests
	}
	if !isSet && in.Partial(f.At.Ref, f.At.Field) { // A patch that was not seen may supply it.
		return true
	}
	// A schema's rule on several fields is reported at their parent, and names them.
	message := strings.ToLower(f.Message)
	tree.Walk(value, func(below []string, value any) {
		path := tree.Join(append(steps[:len(steps):len(steps)], below...)...)
		if rests || !isPlaceholder(value) && !in.Unknown(f.At.Ref, corbel.Path(path)) {
			return
		}
		key, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
		parent := tree.Join(append(steps[:len(steps):len(steps)], below[:len(below)-1]...)...)
		rests = strings.Contains(message, strings.ToLower(key)) || strings.Contains(f.Message, `"`+parent+`"`) || strings.Contains(message, "evaluating rule")
	})
	return rests
}
