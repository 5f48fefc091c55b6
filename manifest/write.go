package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// Write writes a bundle as a stream of YAML documents: a versioned header, then
// its manifests, releases, node files, amendments and objects. The same bundle always
// gives the same bytes, and [Read] gives the bundle back, with its positions now in
// this file. If it fails, it has written nothing.
func Write(w io.Writer, b *corbel.Bundle) error {
	if b == nil {
		return errors.New("write the bundle: it is nil")
	}
	var out writer
	out.add("the bundle", header(b), nil)
	for _, m := range b.Manifests {
		source, err := storeSource(m.Source)
		out.add(m.Ref().String(), storedManifest{format.New(manifestKind), m.Name, m.Version, source, m.Origin.Blocks}, err)
	}
	for _, release := range b.Releases {
		out.addRelease(release, false)
	}
	for _, f := range b.NodeFiles {
		var err error
		if !utf8.ValidString(f.Content) {
			err = errors.New("its content is not UTF-8 text, which YAML would corrupt")
		}
		out.add(f.Ref().String(), storedNodeFile{format.New(nodeFileKind), f.Pool, f.Path, f.Mode, f.Content, f.Origin.Blocks}, err)
	}
	for _, a := range b.Amendments {
		out.add(a.Ref().String(), storedAmendment{format.New(amendmentKind), a, a.Origin.Blocks}, nil)
	}
	for _, object := range b.Objects {
		out.add(object.Ref().String(), object.Object, nil)
	}
	for _, release := range b.Existing.Releases {
		out.addRelease(release, true)
	}
	for _, object := range b.Existing.Objects {
		out.add(object.Ref().String(), storedExisting{format.New(existingKind), object.Object, object.Origin.Blocks}, nil)
	}

	var text bytes.Buffer
	if err := errors.Join(append(out.errs, yamldoc.Encode(&text, out.documents...))...); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}

func header(b *corbel.Bundle) storedBundle {
	objects := make(map[corbel.Ref][]string, len(b.Objects))
	for _, object := range b.Objects {
		objects[object.Ref()] = append([]string{}, object.Origin.Blocks...)
	}
	return storedBundle{
		Header: format.New(bundleKind), Owner: b.Owner, Namespace: b.Namespace, Facts: b.Facts, Mirror: b.Mirror, Objects: objects,
		Edges: b.Edges, Restrictions: b.Restrictions, Retained: b.Retained, Flows: b.Flows,
		Derivations: b.Derivations, Unknown: b.Unknown, Deferred: b.Deferred,
	}
}

type writer struct {
	documents []tree.Map
	errs      []error
}

func (w *writer) add(name string, value any, err error) {
	document, encodeErr := tree.MapFrom(value)
	if err := errors.Join(err, encodeErr); err != nil {
		w.errs = append(w.errs, fmt.Errorf("write %s: %w", name, err))
	}
	w.documents = append(w.documents, document)
}

func (w *writer) addRelease(r corbel.Release, existing bool) {
	source, err := storeSource(r.Source)
	w.add(r.Ref().String(), storedRelease{
		Header: format.New(releaseKind), Name: r.Name, Namespace: r.Namespace, Chart: r.Chart, Version: r.Version, Source: source,
		Values: r.Values, NeedsRestart: r.NeedsRestart, Existing: existing, Blocks: r.Origin.Blocks, Carrier: r.Origin.Carrier,
	}, err)
}
