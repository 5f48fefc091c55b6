package deploy

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// secrets holds the values of Secrets, longest first. A chart copies them from
// values under any name, so they are masked wherever they turn up.
type secrets []string

// shortestSecret keeps a value such as "1" from being masked inside every other.
const shortestSecret = 6

func secretsOf(items []*item) []string {
	var found []string
	for _, it := range items {
		for _, content := range slices.Concat(it.Objects, it.installed, it.liveObjects()) {
			if content.GroupVersionKind().GroupKind() != gvk.Secret {
				continue
			}
			for _, value := range tree.As[tree.Map](content.Object, "data") {
				encoded := tree.As[string](value)
				plain, _ := base64.StdEncoding.DecodeString(encoded) // What decodes is enough.
				found = append(found, encoded, strings.TrimSpace(string(plain)))
			}
		}
	}
	return found
}

// learn adds to what is masked from now on.
func (r *run) learn(values ...string) {
	r.hiding.Lock()
	defer r.hiding.Unlock()
	all := slices.Concat(r.hidden, values)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	r.hidden = slices.DeleteFunc(slices.Compact(all), func(value string) bool { return value == "" })
}

func (r *run) secrets() secrets {
	r.hiding.Lock()
	defer r.hiding.Unlock()
	return r.hidden
}

func (s secrets) hide(text string) string {
	for _, value := range s {
		if len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, redact.Mask)
		}
	}
	return redact.Echoes(text)
}

func (s secrets) hideInError(err error) error {
	if err == nil {
		return nil
	}
	return reworded{s.hide(err.Error()), []error{err}}
}

// hideIn returns a masked copy of a change.
func (s secrets) hideIn(change Change) Change {
	change.Reason = s.hide(change.Reason)
	change.Diff, change.Parts = slices.Clone(change.Diff), slices.Clone(change.Parts)
	for i, field := range change.Diff {
		// A Helm value may be only a part of a Secret, such as one line of a file.
		partly := isRelease(change.Ref)
		change.Diff[i].From, change.Diff[i].To = s.hideInValue(field.From, partly), s.hideInValue(field.To, partly)
	}
	for i, part := range change.Parts {
		change.Parts[i] = s.hideIn(part)
	}
	return change
}

func (s secrets) hideInValue(value any, partly bool) any {
	switch value := value.(type) {
	case nil, bool:
		return value
	case tree.Map:
		hidden := make(tree.Map, len(value))
		for key, child := range value {
			hidden[key] = s.hideInValue(child, partly)
		}
		return hidden
	case []any:
		hidden := make([]any, len(value))
		for i, item := range value {
			hidden[i] = s.hideInValue(item, partly)
		}
		return hidden
	}
	text := tree.Format(value)
	if partly && slices.ContainsFunc(s, func(secret string) bool {
		return secret == text || len(text) >= shortestSecret && strings.Contains(secret, text)
	}) {
		return redact.Mask
	}
	if hidden := s.hide(text); hidden != text {
		return hidden
	}
	return value
}
