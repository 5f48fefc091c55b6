package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/plain"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A Layout is the form that a GitOps engine reads: [Flux], [Argo] or [Sveltos].
type Layout interface {
	validate() error
	write(*export)
}

// Export lays a bundle out for a GitOps engine, in corbel's order, with the engine's
// prune guard on all that the bundle retains. The same bundle always gives the same bytes.
//
// It refuses, by name, what an engine cannot do: a deferred or an unknown value, an
// amendment, a chart that is in no repository, and a manifest that is at no URL.
// deploy.Inline opens such a manifest. It also refuses a private key.
func Export(b *corbel.Bundle, layout Layout) (*Folder, error) {
	return Exporter{}.Export(b, layout)
}

// An Exporter is [Export] with options.
type Exporter struct {
	// WithKeys writes private keys, such as a mesh's certificate authority. Encrypt them before you commit.
	WithKeys bool

	_ grow.Room
}

// Export is like the function [Export].
func (x Exporter) Export(b *corbel.Bundle, layout Layout) (*Folder, error) {
	if b == nil || valid.IsNil(layout) {
		return nil, errors.New("an export needs a bundle, and a layout such as manifest.Flux{}")
	}
	b, err := plain.Bundle(b)
	if err != nil {
		return nil, err
	}
	plan, err := stage.New(b)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(layout.validate(), x.refusals(plan)); err != nil {
		return nil, err
	}
	e := &export{Plan: plan, folder: Folder{cluster: b.Facts.Name, owner: b.Owner, movesPrune: true}}
	layout.write(e)
	e.addNodeFiles()
	e.noteUnmirrored()
	if err := errors.Join(e.errs...); err != nil {
		return nil, err
	}
	slices.SortFunc(e.folder.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return &e.folder, nil
}

func (x Exporter) refusals(plan *stage.Plan) error {
	var errs []error
	exported := map[corbel.Ref]bool{}
	for _, item := range plan.Items {
		exported[item.Ref] = true
		if !x.WithKeys && redact.HoldsPrivateKey(contentOf(item)) {
			errs = append(errs, fmt.Errorf("%s holds a private key, which would be committed; have it put there another way, or use --with-keys", item.Ref))
		}
		if item.Manifest == nil {
			continue
		}
		if _, remote := item.Manifest.Source.(corbel.URL); !remote {
			errs = append(errs, fmt.Errorf("%s is at %v, which an engine cannot open; pass the bundle through deploy.Inline first", item.Ref, item.Manifest.Source))
		}
	}
	for _, value := range plan.Deferred {
		errs = append(errs, fmt.Errorf("%s is read from %s at apply time, which an engine cannot do; state the value, or install this block with apply", value.Into, value.From))
	}
	for _, value := range plan.Unknown {
		if exported[value.Of] {
			errs = append(errs, fmt.Errorf("%s is not known, as %s; state it", value.FieldRef, value.Why))
		}
	}
	for _, amendment := range plan.Amendments {
		errs = append(errs, fmt.Errorf("%s edits %s in place, which an engine cannot do; install its block with apply, in a bundle of another Owner", amendment.Ref(), amendment.Of))
	}
	return errors.Join(errs...)
}

func contentOf(item *stage.Item) tree.Map {
	switch {
	case item.Release != nil:
		return item.Release.Values
	case item.Object() != nil:
		return item.Object().Object
	}
	return nil
}

// An export is a folder in the making.
type export struct {
	*stage.Plan
	folder Folder
	errs   []error
}

func (e *export) fail(ref corbel.Ref, err error) {
	if err != nil {
		e.errs = append(e.errs, fmt.Errorf("%s: %w", ref, err))
	}
}

func (e *export) note(format string, args ...any) {
	e.folder.Notes = append(e.folder.Notes, fmt.Sprintf(format, args...))
}

// name keeps apart the objects of several bundles, and of several clusters on one hub.
func (e *export) name(onHub bool, parts ...string) string {
	var prefix []string
	if onHub {
		prefix = append(prefix, e.Facts.Name)
	}
	if e.Owner != "platform" {
		prefix = append(prefix, e.Owner)
	}
	return stage.Name(append(prefix, parts...)...)
}

func (e *export) add(name string, documents ...tree.Map) {
	text := bytes.NewBufferString("# Written by corbel. Edits are lost at the next export.\n")
	e.errs = append(e.errs, yamldoc.Encode(text, documents...))
	mode := fs.FileMode(0o644)
	for _, document := range documents {
		if tree.As[string](document, "kind") == gvk.Secret.Kind || redact.HoldsPrivateKey(document) {
			mode = 0o600
		}
	}
	if mode == 0o600 {
		e.note("%s holds secrets in the clear; encrypt it after every export, before you commit", name)
	}
	e.folder.Files = append(e.folder.Files, File{Path: name, Content: text.Bytes(), Mode: mode})
}

func (e *export) addNodeFiles() {
	for _, f := range e.NodeFiles {
		e.fail(f.Ref(), f.Validate())
		e.folder.Files = append(e.folder.Files, File{Path: format.NodeFilePath(f.Pool, f.Path), Content: []byte(f.Content), Mode: cmp.Or(f.Mode, 0o644)})
	}
	if len(e.NodeFiles) > 0 {
		e.note("no engine applies the files under %s; getting them to the nodes is up to you", format.NodesFolder)
	}
}

// noteUnmirrored names what apply would redirect once it had opened it.
func (e *export) noteUnmirrored() {
	for _, item := range e.Items {
		told := func(d corbel.Derivation) bool {
			return d.Of == item.Ref && d.Path != "Source" && d.By == e.Mirror.Cause().By
		}
		if e.Mirror.Registry != "" && item.Opaque && !slices.ContainsFunc(e.Derivations, told) && (item.Release == nil || catalog.Identify(*item.Release) != catalog.IstioBase) {
			e.note("any images inside %s are not sent to the mirror", item.Ref)
		}
	}
}

func folderOf(s *stage.Stage) string { return path.Join(s.Sort, s.Name) }

func documentsOf(s *stage.Stage) []tree.Map {
	documents := make([]tree.Map, len(s.Items))
	for i, item := range s.Items {
		documents[i] = item.Object().Object
	}
	return documents
}

func newObject(kind schema.GroupVersionKind, namespace, name string, spec tree.Map) tree.Map {
	object := tree.Map{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "metadata": tree.Map{"name": name}}
	if namespace != "" {
		tree.Set(object, []string{"metadata", "namespace"}, namespace)
	}
	if spec != nil {
		object["spec"] = spec
	}
	return object
}

func annotate(object tree.Map, key, value string) {
	metadata := tree.As[tree.Map](object, "metadata")
	metadata["annotations"] = tree.Overlay(tree.As[tree.Map](metadata, "annotations"), tree.Map{key: value})
}

// inRepository checks a path that is relative to a repository's root.
func inRepository(folder string) bool {
	return !strings.Contains(folder, `\`) && fs.ValidPath(path.Clean(cmp.Or(folder, ".")))
}
