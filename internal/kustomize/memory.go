package kustomize

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// marker is the annotation by which an object's source is known after the build.
const marker = format.Group + "/built-from"

// A memory is a tree of kustomizations as the library sees it: each in a numbered folder, beside numbered files.
type memory struct {
	fs      filesys.FileSystem
	folders map[*Kustomization]string
	// names are what a message calls the numbered things.
	names   []string
	sources []Output
	// named has the names of the objects so far.
	named map[string]bool
	mode  leniency
	errs  []error
}

// A leniency allows for a chart or a remote base, whose objects the library is not given.
type leniency int

const (
	exact leniency = iota
	// anyTarget lets a patch find no target.
	anyTarget
	// noSources also leaves out replacements, and lets a generator find nothing to merge into.
	noSources
)

func (m *memory) newName(shown string) string {
	m.names = append(m.names, shown)
	return fmt.Sprintf("corbel%d", len(m.names)-1)
}

var numbered = regexp.MustCompile(`(?:\.*/(?:corbel\d+/)?)?corbel(\d+)`)

// reword puts the real names in a message of the library's.
func (m *memory) reword(message string) string {
	return numbered.ReplaceAllStringFunc(message, func(match string) string {
		if i, err := strconv.Atoi(numbered.FindStringSubmatch(match)[1]); err == nil && i < len(m.names) {
			return m.names[i]
		}
		return match
	})
}

func (m *memory) addFile(folder, shown string, content []byte) string {
	name := m.newName(shown)
	m.errs = append(m.errs, m.fs.WriteFile(path.Join("/", folder, name), content))
	return name
}

func (m *memory) addYAML(folder, shown string, documents ...any) string {
	var text bytes.Buffer
	m.errs = append(m.errs, yamldoc.EncodeAny(&text, documents))
	return m.addFile(folder, shown, text.Bytes())
}

// add writes a kustomization. Only the fields that are copied here reach the library, each with its paths replaced.
func (m *memory) add(k *Kustomization) (folder string) {
	if m.folders[k] != "" {
		return m.folders[k]
	}
	folder = m.newName(k.Doc.Locate("").File)
	m.folders[k] = folder
	from := k.spec
	spec := types.Kustomization{
		MetaData:   &types.ObjectMeta{Name: "not-empty"},
		NamePrefix: from.NamePrefix, NameSuffix: from.NameSuffix, Namespace: from.Namespace, Labels: from.Labels, CommonAnnotations: from.CommonAnnotations,
		Images: slices.Concat(from.Images, from.ImageTags), Replicas: from.Replicas, GeneratorOptions: from.GeneratorOptions, //nolint:staticcheck // People still write it.
	}
	if k.IsComponent() {
		spec.Kind = types.ComponentKind
	}
	for _, r := range k.resources {
		if r.base != nil {
			spec.Resources = append(spec.Resources, "../"+m.add(r.base))
		} else if objects := m.marked(objectsIn(r.file)); len(objects) > 0 {
			spec.Resources = append(spec.Resources, m.addYAML(folder, r.file.Path, objects...))
		}
	}
	for _, component := range k.components {
		spec.Components = append(spec.Components, "../"+m.add(component))
	}
	m.addInputs(k, folder, &spec)
	text, err := json.Marshal(spec)
	m.errs = append(m.errs, err, m.fs.WriteFile(path.Join("/", folder, "kustomization.yaml"), text))
	return folder
}

func (m *memory) marked(objects []Output) (marked []any) {
	for _, object := range objects {
		m.named[object.Doc.Text("metadata.name")] = true
		mark := tree.Map{"metadata": tree.Map{"annotations": tree.Map{marker: "n" + strconv.Itoa(len(m.sources))}}}
		marked, m.sources = append(marked, tree.Overlay(tree.As[tree.Map](object.Doc.Value), mark)), append(m.sources, object)
	}
	return marked
}

func (m *memory) addInputs(k *Kustomization, folder string, spec *types.Kustomization) {
	whole := func(reference string) string {
		return m.addYAML(folder, reference, tree.As[[]any](k.inputs[reference].Value)...)
	}
	for _, patch := range k.spec.Patches {
		for _, document := range k.inputs[patch.Path+patch.Patch].Items() {
			one := types.Patch{Path: m.addYAML(folder, document.Locate("").File, document.Value), Target: patch.Target, Options: patch.Options}
			if one.Target == nil && m.mode != exact {
				one.Target = &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: document.Text("kind")}, Name: regexp.QuoteMeta(document.Text("metadata.name"))}}
			}
			spec.Patches = append(spec.Patches, one)
		}
	}
	for _, replacement := range k.spec.Replacements {
		if m.mode == noSources {
			break
		}
		if replacement.Path != "" {
			replacement.Path = whole(replacement.Path)
		}
		spec.Replacements = append(spec.Replacements, replacement)
	}
	for _, name := range k.spec.Configurations {
		spec.Configurations = append(spec.Configurations, whole(name))
	}
	for _, name := range k.spec.Transformers {
		for _, transformer := range k.inputs[name].Items() {
			config := tree.As[tree.Map](transformer.Value)
			if patch := transformer.Text("path"); patch != "" {
				config = tree.Overlay(config, tree.Map{"path": whole(patch)})
			}
			spec.Transformers = append(spec.Transformers, m.addYAML(folder, name, config))
		}
	}
	for _, generator := range k.spec.ConfigMapGenerator {
		spec.ConfigMapGenerator = append(spec.ConfigMapGenerator, types.ConfigMapArgs{GeneratorArgs: m.addData(k, folder, generator.GeneratorArgs)})
	}
	for _, generator := range k.spec.SecretGenerator {
		spec.SecretGenerator = append(spec.SecretGenerator, types.SecretArgs{GeneratorArgs: m.addData(k, folder, generator.GeneratorArgs), Type: generator.Type})
	}
}

func (m *memory) addData(k *Kustomization, folder string, generator types.GeneratorArgs) types.GeneratorArgs {
	add := func(reference string) string {
		return m.addFile(folder, reference, []byte(k.inputs[dataPrefix+reference].Text("")))
	}
	sources := types.KvPairSources{LiteralSources: generator.LiteralSources}
	for _, source := range generator.FileSources {
		key, reference := dataFile(source)
		sources.FileSources = append(sources.FileSources, key+"="+add(reference))
	}
	for _, reference := range envFiles(generator) {
		sources.EnvSources = append(sources.EnvSources, add(reference))
	}
	if generator.KvPairSources = sources; m.mode == noSources && !m.named[generator.Name] {
		generator.Behavior = ""
	}
	m.named[generator.Name] = true
	return generator
}

func newMemory(k *Kustomization, mode leniency) (m *memory, root string, err error) {
	m = &memory{fs: filesys.MakeFsInMemory(), folders: map[*Kustomization]string{}, named: map[string]bool{}, mode: mode}
	root = "/" + m.add(k)
	return m, root, errors.Join(m.errs...)
}
