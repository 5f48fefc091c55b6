package kustomize

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// traced places each field of a built object where its value is written: in the
// object's own file if it is unchanged, or else in the outermost patch that has it.
func (k *Kustomization) traced(object tree.Map, source *Output) Output {
	if source == nil {
		source = k.generated(object)
	}
	return Output{File: source.File, Doc: yamldoc.Derived(object, func(steps []string) yamldoc.Document {
		want, isSet := tree.Get(object, steps...)
		own := counterpart(source.Doc, object, steps)
		if !isSet || stands(own.Value, want) {
			return own
		}
		found := false
		k.walk(nil, func(part *Kustomization, _ []*Kustomization) {
			for _, candidate := range part.changes(object, steps) {
				if !found && candidate.Value != nil && stands(candidate.Value, want) {
					own, found = candidate, true
				}
			}
		})
		return own
	})}
}

// stands reports whether a written value is the one that was built. A map or a list is taken to be where it starts.
func stands(written, built any) bool {
	switch built.(type) {
	case tree.Map, []any:
		return written != nil
	}
	return reflect.DeepEqual(written, built)
}

// counterpart follows steps of the built object in a document. Lists are merged by name, so an index may differ.
func counterpart(doc yamldoc.Document, built any, steps []string) yamldoc.Document {
	for _, step := range steps {
		built, _ = tree.Get(built, step)
		if list, isList := doc.Value.([]any); isList && tree.As[string](built, "name") != "" {
			named := func(item any) bool { return tree.As[string](item, "name") == tree.As[string](built, "name") }
			if own, _ := tree.Get(list, step); !named(own) && slices.ContainsFunc(list, named) {
				step = strconv.Itoa(slices.IndexFunc(list, named))
			}
		}
		doc = doc.Under(step)
	}
	return doc
}

// changes returns the places where a kustomization may set a field of an object, last first.
func (k *Kustomization) changes(object tree.Map, steps []string) (places []yamldoc.Document) {
	for _, patch := range slices.Backward(k.spec.Patches) {
		for _, doc := range k.inputs[patch.Path+patch.Patch].Items() {
			if patch.Target == nil && !mayBecome(doc, object) || patch.Target != nil && !mayTarget(patch.Target.Kind, patch.Target.Name, object) {
				continue
			}
			for _, operation := range slices.Backward(doc.Items()) {
				if rest, covers := below(operation.Text("path"), steps); covers {
					places = append(places, operation.Under("value").Under(rest...))
				}
			}
			places = append(places, counterpart(doc, object, steps))
		}
	}
	switch tree.Join(steps...) {
	case "metadata.namespace":
		places = append(places, k.Doc.At("namespace"))
	case "spec.replicas":
		for _, replicas := range k.Doc.At("replicas").Items() {
			places = append(places, replicas.At("count"))
		}
	}
	return places
}

func mayBecome(doc yamldoc.Document, object tree.Map) bool {
	return doc.Text("kind") == object["kind"] && strings.Contains(tree.As[string](object, "metadata", "name"), doc.Text("metadata.name"))
}

// mayTarget allows for a prefix or a suffix that the name has gained since.
func mayTarget(kind, name string, object tree.Map) bool {
	ofKind, _ := regexp.MatchString("^(?:"+kind+")$", tree.As[string](object, "kind"))
	ofName, _ := regexp.MatchString(name, tree.As[string](object, "metadata", "name"))
	return (kind == "" || ofKind) && ofName
}

// below returns what is left of steps after a JSON pointer.
func below(pointer string, steps []string) (rest []string, covers bool) {
	for _, part := range strings.Split(pointer, "/")[1:] {
		if len(steps) == 0 || part != "-" && strings.NewReplacer("~1", "/", "~0", "~").Replace(part) != steps[0] {
			return nil, false
		}
		steps = steps[1:]
	}
	return steps, true
}

// generated finds the generator of a ConfigMap or a Secret, and places each key in its file.
func (k *Kustomization) generated(object tree.Map) *Output {
	output, longest := &Output{Doc: k.Doc.With(nil), File: k.File}, 0
	field := map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[tree.As[string](object, "kind")]
	k.walk(nil, func(part *Kustomization, _ []*Kustomization) {
		for _, generator := range part.Doc.Under(field).Items() {
			if name := generator.Text("name"); len(name) > longest && strings.Contains(tree.As[string](object, "metadata", "name"), name) {
				output, longest = &Output{File: part.File, Doc: yamldoc.Derived(object, part.dataSource(generator))}, len(name)
			}
		}
	})
	return output
}

func (k *Kustomization) dataSource(generator yamldoc.Document) func([]string) yamldoc.Document {
	return func(steps []string) yamldoc.Document {
		for _, source := range generator.At("files").Items() {
			key, reference := dataFile(source.Text(""))
			if text, read := k.inputs[dataPrefix+reference]; read && len(steps) > 1 && steps[0] == "data" && steps[1] == key {
				return text.Under(steps[2:]...)
			}
		}
		return generator
	}
}
