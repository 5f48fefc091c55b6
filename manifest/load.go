package manifest

import (
	"errors"
	"fmt"
	"maps"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// addStored takes in one of the documents that Write writes.
func (a *assembly) addStored(kind string, doc yamldoc.Document) error {
	switch kind {
	case "Baseline", "AddressPlan": // They are often kept beside what they are about.
		return nil
	case bundleKind:
		return load(doc, kind, a.addHeader)
	case releaseKind:
		return load(doc, kind, func(r storedRelease) error { return a.addStoredRelease(r, doc) })
	case manifestKind:
		return load(doc, kind, func(m storedManifest) error {
			source, err := m.Source.source()
			a.Manifests = append(a.Manifests, corbel.Manifest{Name: m.Name, Version: m.Version, Source: source, Origin: originAt(doc, m.Blocks)})
			return err
		})
	case nodeFileKind:
		return load(doc, kind, func(f storedNodeFile) error {
			file := corbel.NodeFile{Pool: f.Pool, Path: f.Path, Mode: f.Mode, Content: f.Content, Origin: originAt(doc, f.Blocks)}
			a.NodeFiles = append(a.NodeFiles, file)
			return file.Validate()
		})
	case amendmentKind:
		return load(doc, kind, func(stored storedAmendment) error {
			stored.Origin = originAt(doc, stored.Blocks)
			a.Amendments = append(a.Amendments, stored.Amendment)
			return stored.Validate()
		})
	case existingKind:
		return load(doc, kind, func(e storedExisting) error {
			if e.Object == nil {
				return errors.New("an ExistingObject needs its object; add it")
			}
			object := objectAt(doc.At("object"))
			object.Origin.Blocks = e.Blocks
			a.Existing.Objects = append(a.Existing.Objects, object)
			return nil
		})
	}
	return &format.FieldError{Path: "kind", Err: fmt.Errorf("a bundle has no kind %q; correct it, or upgrade corbel", kind)}
}

func load[T any](doc yamldoc.Document, kind string, add func(T) error) error {
	var stored T
	if err := format.Decode(doc.Value, kind, &stored); err != nil {
		return err
	}
	return add(stored)
}

func originAt(doc yamldoc.Document, blocks []string) corbel.Origin {
	return corbel.Origin{Blocks: blocks, Locator: locator{doc}}
}

// placed gives an error the line of the field that it is about.
func placed(doc yamldoc.Document, err error) error {
	if err == nil {
		return nil
	}
	path := ""
	if field, ok := errors.AsType[*format.FieldError](err); ok {
		path = field.Path
	}
	return doc.Errorf(path, "%w", err)
}

func (a *assembly) addStoredRelease(r storedRelease, doc yamldoc.Document) error {
	source, err := r.Source.source()
	values := layers{carrier: doc}
	a.errs = append(a.errs, values.add(doc.At("values")))
	release := values.fill(corbel.Release{
		Name: r.Name, Namespace: r.Namespace, Chart: r.Chart, Version: r.Version, Source: source, NeedsRestart: r.NeedsRestart,
		Origin: corbel.Origin{Blocks: r.Blocks, Carrier: r.Carrier},
	})
	if r.Existing {
		a.Existing.Releases = append(a.Existing.Releases, release)
	} else {
		a.Releases = append(a.Releases, release)
	}
	return err
}

// addHeader joins bundles of one cluster, such as a platform's and a team's.
func (a *assembly) addHeader(h storedBundle) error {
	known, errKnown := tree.MapFrom(storedBundle{Facts: a.Facts, Mirror: a.Mirror})
	added, errAdded := tree.MapFrom(storedBundle{Facts: h.Facts, Mirror: h.Mirror})
	if err := errors.Join(errKnown, errAdded); err != nil {
		return err
	}
	if conflicts := tree.Conflicts(known, added); len(conflicts) > 0 {
		c := conflicts[0]
		return &format.FieldError{Path: c.Path, Err: fmt.Errorf("%s is %s, but an earlier bundle says %s; all paths together must be one cluster",
			c.Path, tree.Format(c.Right), tree.Format(c.Left))}
	}
	var joined storedBundle
	if err := tree.Decode(tree.Overlay(known, added), &joined); err != nil {
		return err
	}
	a.Facts, a.Mirror = joined.Facts, joined.Mirror

	if a.headers++; a.headers == 1 {
		a.Owner, a.Namespace = h.Owner, h.Namespace
	} else if a.Owner != h.Owner || a.Namespace != h.Namespace {
		a.Owner, a.Namespace = "", ""
	}
	maps.Copy(a.verbatim, h.Objects)
	a.Edges = append(a.Edges, h.Edges...)
	a.Restrictions = append(a.Restrictions, h.Restrictions...)
	a.Retained = append(a.Retained, h.Retained...)
	a.Flows = append(a.Flows, h.Flows...)
	a.Derivations = append(a.Derivations, h.Derivations...)
	a.Unknown = append(a.Unknown, h.Unknown...)
	a.Deferred = append(a.Deferred, h.Deferred...)
	return nil
}
