package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/parallel"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// An Output is an object, or else a chart or something that was not read.
type Output struct {
	// Doc is the object, or the entry of helmCharts.
	Doc yamldoc.Document
	// File holds the object, or the kustomization that generates or names it.
	File   *files.File
	Chart  *Chart
	Remote *Remote
	// Altered is set if something that was not run may change it further.
	Altered bool
	// Vars are the names of the build's vars, which are not filled in.
	Vars []string
}

// A Chart is an entry of helmCharts.
type Chart struct {
	// Dir is where its paths start, and Home is where the chart is if it has no repo.
	Dir, Home string
	// Namespace is the one that the kustomizations put its objects in, if any.
	Namespace string
}

// A Remote is an entry that was not followed.
type Remote struct {
	// Address is empty unless it is a resource elsewhere.
	Address string
	At      yamldoc.Document
	In      *Kustomization
}

// Built is what a kustomization makes. With Err, which names every fault by file and line, comes as much as can be trusted.
type Built struct {
	Outputs []Output
	// Files are the kustomizations and the resources that were read.
	Files []*files.File
	Err   error
}

// BuildAll builds some kustomizations, in parallel if they are many.
func BuildAll(byKey map[string]*Kustomization) map[string]Built {
	const many = 8
	if len(byKey) >= many && !library.loaded.Load() {
		library.Lock()
		openapi.Schema()
		library.loaded.Store(true)
		library.Unlock()
	}
	keys := tree.Keys(byKey)
	results := make([]Built, len(keys))
	parallel.Each(len(keys), func(i int) {
		results[i].Outputs, results[i].Err = byKey[keys[i]].build()
		results[i].Files = byKey[keys[i]].files()
		vars := byKey[keys[i]].vars()
		for j := range results[i].Outputs {
			results[i].Outputs[j].Vars = vars
		}
	})
	built := make(map[string]Built, len(keys))
	for i, key := range keys {
		built[key] = results[i]
	}
	return built
}

func (k *Kustomization) build() ([]Output, error) {
	var errs []error
	var unopened []Output
	plain, altered := true, false
	k.walk(nil, func(part *Kustomization, outer []*Kustomization) {
		errs, altered = append(errs, part.errs...), altered || part.alters
		plain = plain && (!part.transforms() || !part.IsComponent() && !part.hasObjects())
		unopened = append(unopened, part.unopened(append(outer, part))...)
	})
	if plain {
		return append(k.listed(altered), unopened...), errors.Join(errs...)
	}
	mode := exact
	if altered || len(unopened) > 0 {
		mode = anyTarget
	}
	objects, err := k.run(mode)
	if err != nil && mode == anyTarget {
		objects, err = k.run(noSources)
		altered = true
	}
	for i := range objects {
		objects[i].Altered = altered
	}
	if err != nil {
		unopened = append(unopened, Output{Doc: k.Doc, File: k.File, Remote: &Remote{At: k.Doc, In: k}})
		errs = append(errs, k.Doc.Errorf("", "kustomize cannot build it: %w", err))
	}
	return append(objects, unopened...), errors.Join(errs...)
}

func (k *Kustomization) vars() (names []string) {
	k.walk(nil, func(part *Kustomization, _ []*Kustomization) {
		for _, entry := range part.Doc.At("vars").Items() {
			names = append(names, entry.Text("name"))
		}
	})
	return names
}

// transforms reports whether it does more than list things.
func (k *Kustomization) transforms() bool {
	spec := k.spec
	return !reflect.DeepEqual(types.Kustomization{}, types.Kustomization{
		NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Namespace: spec.Namespace, Labels: spec.Labels, CommonAnnotations: spec.CommonAnnotations,
		Images: slices.Concat(spec.Images, spec.ImageTags), Replicas: spec.Replicas, //nolint:staticcheck // People still write it.
	}) || k.patches() || k.generates()
}

func (k *Kustomization) patches() bool {
	return len(k.spec.Patches)+len(k.spec.Replacements)+len(k.spec.Transformers) > 0
}

func (k *Kustomization) generates() bool {
	return len(k.spec.ConfigMapGenerator)+len(k.spec.SecretGenerator) > 0
}

func (k *Kustomization) hasObjects() (found bool) {
	k.walk(nil, func(part *Kustomization, _ []*Kustomization) {
		found = found || part.generates() || slices.ContainsFunc(part.resources, func(r resource) bool { return r.file != nil })
	})
	return found
}

// unopened returns its charts and remotes. Chain is the kustomizations that lead to it, and itself.
func (k *Kustomization) unopened(chain []*Kustomization) (outputs []Output) {
	namespace, patched := "", false
	for _, outer := range chain {
		namespace = cmp.Or(namespace, outer.spec.Namespace)
		patched = patched || outer.patches() || outer.alters || slices.ContainsFunc(outer.components, (*Kustomization).patches)
	}
	home := "charts"
	if k.spec.HelmGlobals != nil {
		home = cmp.Or(k.spec.HelmGlobals.ChartHome, home)
	}
	for _, entry := range k.Doc.At("helmCharts").Items() {
		outputs = append(outputs, Output{Doc: entry, File: k.File, Chart: &Chart{Dir: k.dir, Home: home, Namespace: namespace}, Altered: patched})
	}
	for _, remote := range k.opaque {
		outputs = append(outputs, Output{Doc: remote.At, File: k.File, Remote: &remote, Altered: slices.ContainsFunc(chain, (*Kustomization).transforms)})
	}
	return outputs
}

// listed is the build of kustomizations that only list, for which the library's time grows with the square of the objects.
func (k *Kustomization) listed(altered bool) (outputs []Output) {
	for _, r := range k.resources {
		if r.base != nil {
			outputs = append(outputs, r.base.listed(altered)...)
			continue
		}
		for _, doc := range r.file.Documents {
			if !k.Bypassed {
				if doc = doc.WithWords(); cmp.Or(tree.As[string](doc.Value, "metadata", "annotations", konfig.IgnoredByKustomizeAnnotation), "false") != "false" {
					continue
				}
			}
			outputs = append(outputs, Output{Doc: doc, File: r.file, Altered: altered})
		}
	}
	for _, component := range k.components {
		outputs = append(outputs, component.listed(altered)...)
	}
	return outputs
}

func objectsIn(file *files.File) (objects []Output) {
	for _, doc := range file.Documents {
		if doc.Text("apiVersion") != "" && doc.Text("kind") != "" {
			objects = append(objects, Output{Doc: doc.WithWords(), File: file})
		}
	}
	return objects
}

// library guards the schemas that kustomize keeps in globals. It fills them in when a
// patch first needs them, which is slow, and from then on only reads them.
var library struct {
	sync.Mutex
	loaded atomic.Bool
}

func (k *Kustomization) run(mode leniency) (outputs []Output, err error) {
	m, root, err := newMemory(k, mode)
	if err != nil {
		return nil, err
	}
	if !library.loaded.Load() {
		library.Lock()
		defer library.Unlock()
	}
	defer func() {
		if fault := recover(); fault != nil { // It does so on some malformed patches.
			outputs, err = nil, fmt.Errorf("%v", fault)
		}
	}()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(m.fs, root)
	if err != nil {
		return nil, errors.New(redact.Echoes(m.reword(lastCause(err))))
	}
	for _, resource := range built.Resources() {
		var object tree.Map
		text, err := resource.MarshalJSON()
		if err = cmp.Or(err, utiljson.Unmarshal(text, &object)); err != nil {
			return nil, err
		}
		outputs = append(outputs, k.traced(object, m.sourceOf(object)))
	}
	return outputs, nil
}

var accumulating = regexp.MustCompile(`^.*(recursed accumulation of path '[^']*'|accumulating (resources|components)|accumulateDirectory): "?`)

// lastCause leaves out the library's account of how it got there, and any object that it quotes.
func lastCause(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Sprintf("%.300s", accumulating.ReplaceAllString(line, ""))
}

// sourceOf takes the marker off an object. It returns nil for one that was generated.
func (m *memory) sourceOf(object tree.Map) *Output {
	metadata := tree.As[tree.Map](object, "metadata")
	annotations := tree.As[tree.Map](metadata, "annotations")
	i, err := strconv.Atoi(strings.TrimPrefix(tree.As[string](annotations, marker), "n"))
	if delete(annotations, marker); len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	if err != nil || i < 0 || i >= len(m.sources) { // A patch may have replaced all the annotations.
		i = slices.IndexFunc(m.sources, func(source Output) bool { return mayBecome(source.Doc, object) })
	}
	if i < 0 {
		return nil
	}
	return &m.sources[i]
}
