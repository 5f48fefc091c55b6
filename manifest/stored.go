package manifest

import (
	"errors"
	"io/fs"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The kinds of a stored bundle. Every later release must read these documents.
const (
	bundleKind    = "Bundle"
	releaseKind   = "Release"
	manifestKind  = "Manifest"
	nodeFileKind  = "NodeFile"
	existingKind  = "ExistingObject"
	amendmentKind = "Amendment"
)

type storedBundle struct {
	format.Header
	Owner     string        `json:"owner,omitempty"`
	Namespace string        `json:"namespace,omitempty"`
	Facts     corbel.Facts  `json:"facts,omitzero"`
	Mirror    corbel.Mirror `json:"mirror,omitzero"`
	// Objects lists the plain objects that follow, with the blocks that rendered
	// each. Those are read back as they stand, even a HelmRelease or a Node.
	Objects      map[corbel.Ref][]string `json:"objects,omitempty"`
	Edges        []corbel.Edge           `json:"edges,omitempty"`
	Restrictions []corbel.Ref            `json:"restrictions,omitempty"`
	Retained     []corbel.Retention      `json:"retained,omitempty"`
	Flows        []corbel.Flow           `json:"flows,omitempty"`
	Derivations  []corbel.Derivation     `json:"derivations,omitempty"`
	Unknown      []corbel.Unknown        `json:"unknown,omitempty"`
	Deferred     []corbel.Deferred       `json:"deferred,omitempty"`
}

type storedRelease struct {
	format.Header
	Name         string        `json:"name"`
	Namespace    string        `json:"namespace,omitempty"`
	Chart        string        `json:"chart"`
	Version      string        `json:"version,omitempty"`
	Source       storedSource  `json:"source,omitzero"`
	Values       corbel.Values `json:"values,omitempty"`
	NeedsRestart []corbel.Ref  `json:"needsRestart,omitempty"`
	Existing     bool          `json:"existing,omitempty"`
	Blocks       []string      `json:"blocks,omitempty"`
	Carrier      corbel.Ref    `json:"carrier,omitzero"`
}

type storedManifest struct {
	format.Header
	Name    string       `json:"name"`
	Version string       `json:"version,omitempty"`
	Source  storedSource `json:"source,omitzero"`
	Blocks  []string     `json:"blocks,omitempty"`
}

type storedNodeFile struct {
	format.Header
	Pool    string      `json:"pool,omitempty"`
	Path    string      `json:"path"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	Content string      `json:"content"`
	Blocks  []string    `json:"blocks,omitempty"`
}

type storedAmendment struct {
	format.Header
	corbel.Amendment
	Blocks []string `json:"blocks,omitempty"`
}

type storedExisting struct {
	format.Header
	Object tree.Map `json:"object"`
	Blocks []string `json:"blocks,omitempty"`
}

type storedSource struct {
	Repository corbel.Repository `json:"repository,omitempty"`
	OCI        corbel.OCI        `json:"oci,omitempty"`
	URL        corbel.URL        `json:"url,omitempty"`
	Dir        corbel.Dir        `json:"dir,omitempty"`
}

func storeSource(source corbel.Source) (storedSource, error) {
	switch source := source.(type) {
	case corbel.Repository:
		return storedSource{Repository: source}, nil
	case corbel.OCI:
		return storedSource{OCI: source}, nil
	case corbel.URL:
		return storedSource{URL: source}, nil
	case corbel.Dir:
		return storedSource{Dir: source}, nil
	case nil:
		return storedSource{}, nil
	}
	return storedSource{}, errors.New("its source is an fs.FS, which only this program can open; use a corbel.Dir to write the bundle")
}

func (s storedSource) source() (corbel.Source, error) {
	var found corbel.Source
	for _, source := range []corbel.Source{s.Repository, s.OCI, s.URL, s.Dir} {
		if source.String() == "" {
			continue
		}
		if found != nil {
			return nil, &format.FieldError{Path: "source", Err: errors.New("source names two places; keep one")}
		}
		found = source
	}
	return found, nil
}
