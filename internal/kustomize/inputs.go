package kustomize

import (
	"errors"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// readInputs reads the files that a kustomization's other fields name. It drops from
// the spec each entry that cannot be followed, and puts old fields in today's terms.
func (l *Loader) readInputs(k *Kustomization) {
	spec := &k.spec
	k.inputs = map[string]yamldoc.Document{}
	var merged []types.Patch
	for _, patch := range spec.PatchesStrategicMerge { //nolint:staticcheck // People still write it.
		if text := string(patch); strings.ContainsAny(text, "\n{") {
			merged = append(merged, types.Patch{Patch: text})
		} else {
			merged = append(merged, types.Patch{Path: text})
		}
	}
	spec.Patches = slices.DeleteFunc(slices.Concat(merged, spec.Patches, spec.PatchesJson6902), func(p types.Patch) bool { //nolint:staticcheck // And this.
		return !l.readYAML(k, p.Path, p.Patch)
	})
	if len(spec.CommonLabels) > 0 { //nolint:staticcheck // And this.
		spec.Labels = append(spec.Labels, types.Label{Pairs: spec.CommonLabels, IncludeSelectors: true}) //nolint:staticcheck // The same.
	}
	spec.Replacements = slices.DeleteFunc(spec.Replacements, func(r types.ReplacementField) bool { return r.Path != "" && !l.readYAML(k, r.Path, "") })
	spec.Configurations = slices.DeleteFunc(spec.Configurations, func(name string) bool { return !l.readYAML(k, name, "") })
	spec.Transformers = slices.DeleteFunc(spec.Transformers, func(name string) bool { return !l.readTransformer(k, name) })
	spec.ConfigMapGenerator = slices.DeleteFunc(spec.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return !readData(k, g.GeneratorArgs) })
	spec.SecretGenerator = slices.DeleteFunc(spec.SecretGenerator, func(g types.SecretArgs) bool { return !readData(k, g.GeneratorArgs) })
	for _, plugin := range k.Doc.At("generators").Items() {
		k.use(plugin.Text(""))
		k.opaque = append(k.opaque, Remote{At: plugin, In: k})
	}
	for _, chart := range spec.HelmCharts {
		for _, name := range append([]string{chart.ValuesFile}, chart.AdditionalValuesFiles...) {
			k.use(name)
		}
	}
}

// use notes that a file is no object of the cluster's, whatever it holds.
func (k *Kustomization) use(reference string) {
	if path, err := files.Join(k.dir, reference); err == nil && reference != "" {
		k.uses = append(k.uses, files.RealPath(path))
	}
}

// entryOf finds where the kustomization says something.
func (k *Kustomization) entryOf(text string) yamldoc.Document {
	entry := k.Doc
	tree.Walk(k.Doc.Value, func(steps []string, value any) {
		if written, isText := value.(string); isText && (written == text || strings.HasSuffix(written, "="+text)) {
			entry = k.Doc.Under(steps...)
		}
	})
	return entry
}

func (k *Kustomization) open(reference string) (path string, ok bool) {
	path, err := files.Join(k.dir, reference)
	if err == nil && !files.Exists(path) {
		err = errors.New("there is no such file; correct the path")
	}
	switch {
	case err == nil:
		k.uses = append(k.uses, files.RealPath(path))
	case remoteAddress.MatchString(reference):
		k.opaque = append(k.opaque, Remote{At: k.entryOf(reference), In: k})
	default:
		k.fail(k.entryOf(reference), err)
	}
	return path, err == nil
}

// readYAML reads a file, or else text that is inline. Its documents are kept as a list.
func (l *Loader) readYAML(k *Kustomization, reference, inline string) bool {
	var documents []yamldoc.Document
	var err error
	if reference == "" {
		reference = inline
		documents, err = k.entryOf(inline).With(inline).EmbeddedAll()
	} else if path, found := k.open(reference); found {
		file := l.Files.Load(path)
		documents, err = file.Documents, file.Err
	} else {
		k.alters = true
		return false
	}
	if err != nil {
		k.errs, k.alters = append(k.errs, err), true
		return false
	}
	documents = slices.Clone(documents)
	for i := range documents {
		documents[i] = documents[i].WithWords()
	}
	k.inputs[reference] = yamldoc.List(k.Doc, documents)
	return len(documents) > 0
}

// readTransformer takes only kustomize's own, and of those only the ones that name no file but a patch.
func (l *Loader) readTransformer(k *Kustomization, reference string) bool {
	inline := ""
	if strings.Contains(reference, "\n") {
		inline, reference = reference, ""
	} else if path, err := files.Join(k.dir, reference); err == nil && files.IsDir(path) {
		if other := l.In(path); other != nil {
			k.uses = append(k.uses, other.File.Real)
		}
		k.alters = true
		return false
	}
	if !l.readYAML(k, reference, inline) {
		return false
	}
	for _, transformer := range k.inputs[reference+inline].Items() {
		usable := transformer.Text("apiVersion") == "builtin" && strings.HasSuffix(transformer.Text("kind"), "Transformer")
		tree.Walk(transformer.Value, func(steps []string, _ any) {
			namesFile := strings.Contains(strings.ToLower(steps[len(steps)-1]), "path") && (len(steps) == 1 || len(steps) == 3 && !strings.EqualFold(steps[0], "fieldSpecs"))
			usable = usable && (!namesFile || len(steps) == 1 && steps[0] == "path" && l.readYAML(k, transformer.Text("path"), ""))
		})
		if !usable {
			k.alters = true
			return false
		}
	}
	return true
}

// dataFile splits a generator's "key=path".
func dataFile(source string) (key, reference string) {
	if key, reference, named := strings.Cut(source, "="); named {
		return key, reference
	}
	return path.Base(source), source
}

func envFiles(generator types.GeneratorArgs) []string {
	if generator.EnvSource != "" {
		return append(slices.Clone(generator.EnvSources), generator.EnvSource)
	}
	return generator.EnvSources
}

// readData takes a missing file for one that Git ignores, as those with secrets are.
func readData(k *Kustomization, generator types.GeneratorArgs) bool {
	references := slices.Clone(envFiles(generator))
	for _, source := range generator.FileSources {
		_, reference := dataFile(source)
		references = append(references, reference)
	}
	for _, reference := range references {
		if path, err := files.Join(k.dir, reference); err == nil && !files.Exists(path) {
			k.opaque = append(k.opaque, Remote{At: k.entryOf(reference), In: k})
			return false
		}
		path, found := k.open(reference)
		if !found {
			return false
		}
		text, err := files.Text(path)
		if k.inputs[dataPrefix+reference] = text; err != nil {
			k.errs = append(k.errs, err)
			return false
		}
	}
	return true
}

// dataPrefix keeps a file's text apart from its documents, among the inputs.
const dataPrefix = "text:"
