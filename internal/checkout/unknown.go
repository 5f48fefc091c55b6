package checkout

import (
	"maps"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// IsEncrypted reports whether a value is one that SOPS has written.
func IsEncrypted(text string) bool { return strings.HasPrefix(text, "ENC[") }

// conceal marks what SOPS has encrypted as unknown, and takes off its record, as decrypting does.
func conceal(item *Item) {
	object := tree.As[tree.Map](item.Doc.Value)
	if _, isRecord := object["sops"].(tree.Map); !isRecord || item.ref.Kind == "" {
		return
	}
	object = maps.Clone(object)
	delete(object, "sops")
	item.Doc = item.Doc.With(object)
	tree.Walk(object, func(steps []string, value any) {
		if IsEncrypted(tree.As[string](value)) {
			item.Unknown = append(item.Unknown, corbel.Unknown{FieldRef: corbel.FieldRef{Path: corbel.Path(tree.Join(steps...))}, Why: "SOPS has encrypted it"})
		}
	})
}

// markVars marks as unknown the fields that use a kustomization's vars, for which the library would print a warning.
func markVars(item *Item) {
	for _, name := range item.Vars {
		tree.Walk(item.Doc.Value, func(steps []string, value any) {
			if strings.Contains(tree.As[string](value), "$("+name+")") {
				item.Unknown = append(item.Unknown, corbel.Unknown{FieldRef: corbel.FieldRef{Path: corbel.Path(tree.Join(steps...))}, Why: "kustomize fills it in from vars"})
			}
		})
	}
}
