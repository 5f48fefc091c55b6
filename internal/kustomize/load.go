// Package kustomize builds kustomizations with kustomize's own library, and keeps
// the file and line of every field. The library is given only files in memory,
// so it downloads nothing and runs nothing.
package kustomize

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// mostIncluded bounds the kustomizations of one build. Bases that each include the next twice would double at every step.
const mostIncluded = 5000

// A Kustomization is one that was read, with all that it includes.
type Kustomization struct {
	// File is nil for one that stands for a folder of plain files, or for an engine's changes.
	File *files.File
	Doc  yamldoc.Document
	// Bypassed is set for a folder of files that an engine reads as kubectl does.
	Bypassed bool

	dir  string
	spec types.Kustomization

	resources  []resource
	components []*Kustomization
	// inputs are the files that its fields name, by how they name them.
	inputs map[string]yamldoc.Document
	// uses has the real path of every file that it names itself.
	uses []string
	// opaque has the entries that cannot be followed here: a URL, or a plugin.
	opaque []Remote
	// alters is set if one of those may change the objects, and not only add some.
	alters bool
	errs   []error
	size   int
}

// A resource is a file or a kustomization.
type resource struct {
	file *files.File
	base *Kustomization
}

// IsComponent reports whether it means something only as a part of another.
func (k *Kustomization) IsComponent() bool { return k.spec.Kind == types.ComponentKind }

// A Loader reads each kustomization once.
type Loader struct {
	Files   *files.Set
	byDir   map[string]*Kustomization
	loading []string
}

// IsFile reports whether a file is a kustomization. Flux's kind of that name is sometimes kept in a file of that name.
func IsFile(f *files.File) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(f.Path)) && !slices.ContainsFunc(f.Documents, func(d yamldoc.Document) bool {
		return d.Text("apiVersion") != "" && !strings.HasPrefix(d.Text("apiVersion"), "kustomize.config.k8s.io/")
	})
}

// In returns a folder's kustomization, or nil.
func (l *Loader) In(dir string) *Kustomization {
	realPath := files.RealPath(dir)
	if k, known := l.byDir[realPath]; known {
		return k
	}
	var k *Kustomization
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(dir, name); k == nil && files.Exists(path) && IsFile(l.Files.Load(path)) {
			l.loading = append(l.loading, realPath)
			k = l.load(l.Files.Load(path))
			l.loading = l.loading[:len(l.loading)-1]
		}
	}
	if l.byDir == nil {
		l.byDir = map[string]*Kustomization{}
	}
	l.byDir[realPath] = k
	return k
}

func (l *Loader) load(file *files.File) *Kustomization {
	k := &Kustomization{File: file, dir: filepath.Dir(file.Path), Doc: yamldoc.Whole(file.Path, nil).With(nil), errs: []error{file.Err}}
	if len(file.Documents) > 0 {
		k.Doc = file.Documents[0]
	}
	l.resolve(k)
	return k
}

// Of returns a kustomization that lists files and other kustomizations, as an engine makes for a folder that has none.
func Of(at yamldoc.Document, plain []*files.File, bases []*Kustomization) *Kustomization {
	k := &Kustomization{Doc: at.With(nil)}
	for _, file := range plain {
		if k.resources = append(k.resources, resource{file: file}); file.MayBeKubernetes {
			k.errs = append(k.errs, file.Err)
		}
	}
	for _, base := range bases {
		k.include(at, base, false)
	}
	return k
}

// Over returns base with an engine's changes, which are in a kustomization's terms. Their paths start at dir.
func (l *Loader) Over(base *Kustomization, changes yamldoc.Document, dir string) *Kustomization {
	if len(tree.As[tree.Map](changes.Value)) == 0 {
		return base
	}
	k := &Kustomization{Doc: changes, dir: dir}
	k.include(changes, base, false)
	l.resolve(k)
	return k
}

func (l *Loader) resolve(k *Kustomization) {
	if k.Doc.Value == nil {
		return
	}
	if err := tree.Decode(withStrings(k.Doc.Value), &k.spec); err != nil {
		k.errs = append(k.errs, k.Doc.Errorf("", "not a valid kustomization: %w", err))
		k.spec, k.alters = types.Kustomization{}, true
	}
	for _, field := range []string{"resources", "bases", "components"} {
		for _, entry := range k.Doc.At(field).Items() {
			l.addEntry(k, entry, field == "components")
		}
	}
	l.readInputs(k)
}

// withStrings writes as text the numbers that kustomize would take for text, such as an image's tag.
func withStrings(spec any) any {
	copied, _ := tree.From(spec) // It is a tree already.
	for _, list := range []string{"images", "helmCharts"} {
		for _, item := range tree.As[[]any](copied, list) {
			for _, key := range []string{"newTag", "version"} {
				if fields := tree.As[tree.Map](item); fields[key] != nil && fields[key] != "" {
					fields[key] = tree.Format(fields[key])
				}
			}
		}
	}
	return copied
}

var remoteAddress = regexp.MustCompile(`://|^git@|^git::|^[a-z0-9-]+(\.[a-z0-9-]+)*\.(com|org|io|dev|net)/`)

func (l *Loader) addEntry(k *Kustomization, entry yamldoc.Document, isComponent bool) {
	reference := entry.Text("")
	path, err := files.Join(k.dir, reference)
	switch {
	case reference == "":
	case (err != nil || !files.Exists(path)) && (remoteAddress.MatchString(reference) || strings.Contains(reference, "${")):
		k.opaque, k.alters = append(k.opaque, Remote{Address: reference, At: entry, In: k}), k.alters || isComponent
	case err != nil:
		k.fail(entry, err)
	case !files.Exists(path):
		k.fail(entry, errors.New("there is no such file or folder; correct the path"))
	case !files.IsDir(path):
		file := l.Files.Load(path)
		k.resources, k.uses, k.errs = append(k.resources, resource{file: file}), append(k.uses, file.Real), append(k.errs, file.Err)
	case slices.Contains(l.loading, files.RealPath(path)):
		k.fail(entry, errors.New("it includes this kustomization in turn; remove one of the two entries"))
	case len(l.loading) > yamldoc.MaxDepth:
		k.fail(entry, fmt.Errorf("kustomizations are nested more than %d deep; flatten them", yamldoc.MaxDepth))
	case l.In(path) == nil:
		k.fail(entry, errors.New("the folder has no kustomization.yaml; add one, or list its files"))
	default:
		k.uses = append(k.uses, l.In(path).File.Real)
		k.include(entry, l.In(path), isComponent)
	}
}

func (k *Kustomization) include(entry yamldoc.Document, other *Kustomization, isComponent bool) {
	switch {
	case k.size+other.size >= mostIncluded:
		k.fail(entry, fmt.Errorf("one build includes more than %d kustomizations; split it", mostIncluded))
		return
	case isComponent:
		k.components = append(k.components, other)
	default:
		k.resources = append(k.resources, resource{base: other})
	}
	k.size += other.size + 1
}

func (k *Kustomization) fail(entry yamldoc.Document, err error) {
	k.errs = append(k.errs, entry.Errorf("", "%s: %w", entry.Text(""), err))
	k.opaque = append(k.opaque, Remote{At: entry, In: k})
}

// walk visits k and all that it includes, outermost first, with the kustomizations that lead to each.
func (k *Kustomization) walk(outer []*Kustomization, visit func(k *Kustomization, outer []*Kustomization)) {
	visit(k, outer)
	outer = append(slices.Clip(outer), k)
	for _, component := range slices.Backward(k.components) {
		component.walk(outer, visit)
	}
	for _, r := range k.resources {
		if r.base != nil {
			r.base.walk(outer, visit)
		}
	}
}

// AllUses returns the real path of every file that it or one that it includes names, in any role.
func (k *Kustomization) AllUses() (all []string) {
	k.walk(nil, func(k *Kustomization, _ []*Kustomization) { all = append(all, k.uses...) })
	return all
}

func (k *Kustomization) files() (all []*files.File) {
	k.walk(nil, func(k *Kustomization, _ []*Kustomization) {
		if k.File != nil {
			all = append(all, k.File)
		}
		for _, r := range k.resources {
			if r.file != nil {
				all = append(all, r.file)
			}
		}
	})
	return all
}
