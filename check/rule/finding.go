package rule

import (
	"cmp"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Finding is one fault.
type Finding struct {
	// Rule is filled in by [Pass.Report].
	Rule string `json:"rule"`
	// Severity is the rule's if zero.
	Severity Severity `json:"severity"`
	// Message says what is wrong.
	Message string `json:"message"`
	// Why says what will happen because of it.
	Why string `json:"why,omitempty"`
	// Fix says what to change.
	Fix string `json:"fix"`
	// At is where to change it.
	At Location `json:"at"`
	// Related are the other places that take part.
	Related []Related `json:"related,omitempty"`
	// Clusters are those that have it. They are filled in by check.Merge.
	Clusters []string `json:"clusters,omitempty"`
}

// Related is another place that takes part in a finding.
type Related struct {
	Location
	Message string `json:"message"`
}

// A Location is a field of an object or release. Make one with [At] or [AtValue].
type Location struct {
	// File, Line and Column are empty for a bundle that was not read from files.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Kind, Namespace and Name are of the object that the user wrote: for a
	// release read from Flux, the HelmRelease.
	Kind      string      `json:"kind,omitempty"`
	Namespace string      `json:"namespace,omitempty"`
	Name      string      `json:"name,omitempty"`
	Field     corbel.Path `json:"field,omitempty"`
	// Block names the blocks that rendered it.
	Block string `json:"block,omitempty"`

	// Text is the line in the file, with credentials masked.
	Text string `json:"-"`
	// Ref is the object or release in the bundle.
	Ref corbel.Ref `json:"-"`
}

// At returns the location of an object's field. An empty path is the object.
func At(object corbel.Object, field corbel.Path) Location {
	return locate(object.Ref(), object.Origin, object.Object, field)
}

// AtValue returns the location of a release's value. An empty path is the release.
func AtValue(release corbel.Release, value corbel.Path) Location {
	return locate(release.Ref(), release.Origin, release.Values, value)
}

// AtManifest returns the location of a manifest.
func AtManifest(manifest corbel.Manifest) Location {
	return locate(manifest.Ref(), manifest.Origin, nil, "")
}

func locate(ref corbel.Ref, origin corbel.Origin, content tree.Map, field corbel.Path) Location {
	position, written := origin.Position(field), cmp.Or(origin.Carrier, ref)
	if ref.GroupKind() == gvk.Secret || redact.InCredential(content, string(field)) {
		position.Text = ""
	}
	return Location{
		File: position.File, Line: position.Line, Column: position.Column, Text: redact.Text(position.Text),
		Kind: written.Kind, Namespace: written.Namespace, Name: written.Name, Field: field,
		Block: strings.Join(origin.Blocks, ", "), Ref: ref,
	}
}

// Note returns the location as a related place.
func (l Location) Note(message string) Related { return Related{Location: l, Message: message} }

// Subject names the object and field, as in "Gateway edge/public: spec.listeners[0]".
func (l Location) Subject() string {
	return corbel.FieldRef{Of: corbel.Ref{Kind: l.Kind, Namespace: l.Namespace, Name: l.Name}, Path: l.Field}.String()
}
