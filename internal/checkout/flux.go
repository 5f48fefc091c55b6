package checkout

import (
	"cmp"
	"encoding/base64"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

func isFluxKustomization(ref corbel.Ref) bool {
	return ref.GroupKind() == gitops.Kustomization.GroupKind()
}

func (c *Checkout) fluxPointers(item *Item) []pointer {
	spec := item.Doc.At("spec")
	folder := spec.Text("path")
	if spec.Text("sourceRef.kind") == "ExternalArtifact" {
		folder = c.copiedFrom(item, spec.Text("sourceRef.name"), folder)
	}
	// Any repository has a root, so only the one that Flux was bootstrapped from is taken for this one.
	if path.Clean("/"+folder) == "/" && spec.Text("sourceRef.name") != bootstrapSource {
		return nil
	}
	if spec.Text("sourceRef.kind") == gitops.GitRepository.Kind && c.origins.isForeign(item, c.origins.sources[spec.Text("sourceRef.name")]...) {
		return nil
	}
	dir := c.Resolve(item, folder)
	if !files.IsDir(dir) {
		return nil
	}
	changes := changesIn(spec, map[string]string{
		"namespace": "targetNamespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix", "patches": "patches", "images": "images", "components": "components",
	})
	changed := tree.As[tree.Map](changes.Value)
	if tree.As[bool](spec.Value, "ignoreMissingComponents") && changed["components"] != nil {
		changed["components"] = slices.DeleteFunc(slices.Clone(tree.As[[]any](changed, "components")), func(component any) bool {
			path, err := files.Join(dir, tree.As[string](component))
			return err != nil || !files.IsDir(path)
		})
	}
	return []pointer{{dir: dir, changes: changes, nests: true, target: FluxTarget(spec)}}
}

// copiedFrom returns the repository's folder that an ArtifactGenerator beside an item copies to a path of an artifact.
func (c *Checkout) copiedFrom(item *Item, artifact, folder string) string {
	if item.File == nil {
		return ""
	}
	inside := func(reference string) string {
		_, rest, _ := strings.Cut(strings.TrimSuffix(reference, "**"), "/")
		return path.Clean("/" + rest)
	}
	for _, file := range c.files.Under(filepath.Dir(item.File.Path), func(string) bool { return false }) {
		for _, doc := range file.Documents {
			for _, made := range doc.At("spec.artifacts").Items() {
				for _, copied := range made.At("copy").Items() {
					rest, under := strings.CutPrefix(path.Clean("/"+folder)+"/", strings.TrimSuffix(inside(copied.Text("to")), "/")+"/")
					if under && doc.Text("kind") == "ArtifactGenerator" && made.Text("name") == artifact && strings.HasSuffix(copied.Text("from"), "/**") {
						return path.Join(inside(copied.Text("from")), rest)
					}
				}
			}
		}
	}
	return ""
}

// FluxTarget names the cluster that a Kustomization or a HelmRelease is for, or is "".
func FluxTarget(spec yamldoc.Document) string {
	name := cmp.Or(spec.Text("kubeConfig.secretRef.name"), spec.Text("kubeConfig.configMapRef.name"))
	return strings.TrimSuffix(strings.TrimSuffix(name, "-kubeconfig"), "-sveltos")
}

// changesIn returns some of an engine's fields under the names that a kustomization has for them.
func changesIn(spec yamldoc.Document, fields map[string]string) yamldoc.Document {
	changes := tree.Map{}
	for ours, theirs := range fields {
		if value := spec.Under(theirs).Value; value != nil {
			changes[ours] = value
		}
	}
	return yamldoc.Derived(changes, func(steps []string) yamldoc.Document {
		if len(steps) == 0 {
			return spec
		}
		return spec.Under(fields[steps[0]]).Under(steps[1:]...)
	})
}

// variables are a Kustomization's, for postBuild.
type variables struct {
	values map[string]string
	// hidden are defined, with values that cannot be read.
	hidden map[string]bool
	// complete says that every source is in the input.
	complete bool
	always   bool
}

func (w *walk) variablesOf(by *Item) variables {
	postBuild := by.Doc.At("spec.postBuild")
	v := variables{values: map[string]string{}, hidden: map[string]bool{}, complete: !by.Altered, always: postBuild.Text("substituteStrategy") == "Always"}
	set := func(name, value string, hidden bool) {
		v.values[name], v.hidden[name] = strings.ReplaceAll(value, "\n", ""), hidden || IsEncrypted(value) || strings.Contains(value, "${")
	}
	for _, from := range postBuild.At("substituteFrom").Items() {
		ref := corbel.Ref{Kind: from.Text("kind"), Namespace: by.ref.Namespace, Name: from.Text("name")}
		source, found := w.variables[ref]
		if ref.Namespace = ""; !found { // It may be given its namespace by something that was not read.
			source, found = w.variables[ref]
		}
		v.complete = v.complete && found
		for _, key := range DataKeys(source) {
			// What a Secret holds would otherwise show up in findings, under any field's name.
			set(key, DataOf(source, key).Text(""), ref.Kind == "Secret")
		}
	}
	for name, value := range tree.As[tree.Map](postBuild.Value, "substitute") {
		set(name, postBuild.Under("substitute", name).Text(""), tree.TypeOf(value) == "boolean")
	}
	return v
}

// DataKeys returns the keys of a ConfigMap or a Secret.
func DataKeys(doc yamldoc.Document) []string {
	return append(tree.Keys(tree.As[tree.Map](doc.Value, "data")), tree.Keys(tree.As[tree.Map](doc.Value, "stringData"))...)
}

// DataOf returns the text under a key of a ConfigMap or a Secret. Its Value is nil if there is none.
func DataOf(doc yamldoc.Document, key string) yamldoc.Document {
	if plain := doc.Under("stringData", key); plain.Value != nil {
		return plain
	}
	data := doc.Under("data", key)
	if decoded, err := base64.StdEncoding.DecodeString(data.Text("")); doc.Text("kind") == "Secret" && data.Value != nil && err == nil {
		// Its line is the whole of it in base64, which a finding must not show.
		return yamldoc.Derived(string(decoded), func([]string) yamldoc.Document { return doc.At("metadata.name") })
	}
	return data
}

func (v variables) substitute(item *Item) {
	metadata := tree.As[tree.Map](item.Doc.Value, "metadata")
	if item.ref.Kind == "" || len(v.values) == 0 && v.complete && !v.always ||
		tree.As[string](metadata, "annotations", gitops.FluxSubstitute) == gitops.Disabled || tree.As[string](metadata, "labels", gitops.FluxSubstitute) == gitops.Disabled {
		return
	}
	item.Doc = item.Doc.With(v.in(item.Doc.Value, nil, item))
	item.identify()
}

func (v variables) in(node any, steps []string, item *Item) any {
	switch node := node.(type) {
	case tree.Map:
		fields := make(tree.Map, len(node))
		for _, key := range tree.Keys(node) {
			name, _ := v.expand(key, steps, item)
			fields[name] = v.in(node[key], append(steps, name), item)
		}
		return fields
	case []any:
		list := make([]any, len(node))
		for i, element := range node {
			list[i] = v.in(element, append(steps, tree.Format(i)), item)
		}
		return list
	case string:
		text, known := v.expand(node, steps, item)
		if known && text != node {
			return retyped(node, text)
		}
		return text
	}
	return node
}

// reference matches an escaped dollar, or a variable with at most one more inside it.
var reference = regexp.MustCompile(`\$\$|\$\{(?:[^{}]|\$\{[^{}]*\})*\}`)

// expand leaves as it is each variable whose value cannot be known, and notes it.
func (v variables) expand(text string, steps []string, item *Item) (expanded string, known bool) {
	if !strings.Contains(text, "$") {
		return text, true
	}
	unknown := corbel.Unknown{FieldRef: corbel.FieldRef{Path: corbel.Path(tree.Join(steps...))}}
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		unreadable, absent := "", ""
		value, err := envsubst.Eval(match, func(name string) (string, bool) {
			value, defined := v.values[name]
			if v.hidden[name] || !defined && !v.complete {
				unreadable = name
			} else if !defined {
				absent = name
			}
			return value, defined
		})
		switch {
		case unreadable != "":
			unknown.Why = "Flux fills in " + unreadable + " from a Secret, or from something that is not in the input"
		case err != nil:
			unknown.Why, unknown.Undefined = "Flux cannot fill in its variables", cmp.Or(unknown.Undefined, absent)
		default:
			return value
		}
		return match
	})
	if unknown.Why != "" {
		item.Unknown = append(item.Unknown, unknown)
	}
	return expanded, unknown.Why == ""
}

// retyped reads a value again, as Flux does: it substitutes in YAML from which needless quotes are gone.
func retyped(original, text string) any {
	if !strings.HasPrefix(original, "${") || strings.Contains(original, "\n") || strings.Contains(original, ": ") {
		return text
	}
	documents, err := yamldoc.Parse("", []byte("value: "+text))
	if err != nil || len(documents) != 1 {
		return text
	}
	return documents[0].Under("value").Value
}
