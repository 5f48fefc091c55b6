package gvk

import "strings"

// A Name names an object. It converts to a corbel.Ref, whose package imports this one.
type Name = struct{ Group, Kind, Namespace, Name string }

// NameOf reads an object's name. Rules ask for it so often that it looks each field up only once.
func NameOf(object map[string]any) Name {
	metadata, _ := object["metadata"].(map[string]any)
	text := func(value any) string { s, _ := value.(string); return s }
	group, _, hasGroup := strings.Cut(text(object["apiVersion"]), "/")
	if !hasGroup {
		group = ""
	}
	return Name{Group: group, Kind: text(object["kind"]), Namespace: text(metadata["namespace"]), Name: text(metadata["name"])}
}
