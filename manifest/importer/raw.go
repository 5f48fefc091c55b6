package importer

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// makeRawBlocks gives each item the block to fall back on, and sets aside those that not even that renders.
func (j *job) makeRawBlocks() {
	for _, it := range j.items {
		var probe corbel.Block
		switch {
		case it.state == omitted:
			continue
		case it.release != nil:
			j.mendSource(it, &it.release.Source)
			it.raw, probe = *it.release, *it.release
		case it.manifest != nil:
			j.mendSource(it, &it.manifest.Source)
			it.raw, probe = *it.manifest, *it.manifest
		default:
			it.raw = asBlock(it.ref, it.object)
			probe = corbel.Objects{&unstructured.Unstructured{Object: tree.Map{
				"apiVersion": it.object["apiVersion"], "kind": it.object["kind"], "metadata": it.object["metadata"],
			}}}
			if _, isText := it.raw.(corbel.YAML); !isText {
				probe = it.raw
			}
		}
		_, err := corbel.Cluster{Name: j.cluster.Name, Blocks: []corbel.Block{probe}}.Render()
		switch {
		case err != nil && it.state == external:
			it.state = omitted
			j.note(it, "it is left out, as something else installs it and it cannot be described: %s", reasons(err))
		case err != nil:
			it.state = unfinished
			j.toDo(it, "", "it does not render (%s); mend it, then move it from unfinished into the cluster", reasons(err))
		case it.manifest != nil && it.state == incomplete:
			it.state = unfinished
		}
	}
}

// mendSource keeps passwords and file systems out of the program, and gives a known chart its publisher if the input names none.
func (j *job) mendSource(it *item, source *corbel.Source) {
	switch from := (*source).(type) {
	case corbel.FS:
		*source = nil
	case corbel.Repository:
		*source = corbel.Repository(redact.URLs(string(from)))
	case corbel.OCI:
		*source = corbel.OCI(redact.URLs(string(from)))
	case corbel.URL:
		*source = corbel.URL(redact.URLs(string(from)))
	case nil:
		if it.release == nil {
			return
		}
		if *source = publisher(*it.release); *source != nil && it.state != external {
			j.toDo(it, "", "the input does not say where its chart is, so it comes from %s; set Source if yours is elsewhere", *source)
		}
	}
}

// asBlock writes an object as YAML, or as a Go map if the text would not read back the same.
func asBlock(ref corbel.Ref, object tree.Map) corbel.Block {
	first := []string{"apiVersion", "kind", "metadata"}
	var out strings.Builder
	var errs []error
	out.WriteString("\n")
	for _, key := range slices.Concat(first, slices.DeleteFunc(tree.Keys(object), func(key string) bool { return slices.Contains(first, key) })) {
		if value, found := object[key]; found {
			encoder := yaml.NewEncoder(&out)
			encoder.SetIndent(2)
			errs = append(errs, encoder.Encode(tree.Map{key: value}), encoder.Close())
		}
	}
	documents, err := yamldoc.Parse("", []byte(out.String()))
	if documents = yamldoc.ExpandLists(documents); errors.Join(append(errs, err)...) == nil && len(documents) == 1 {
		if _, differs := firstDifference(object, copyNode(documents[0].Value)); !differs {
			return corbel.YAML{Name: strings.TrimSpace(ref.String()), Text: out.String()}
		}
	}
	return corbel.Objects{&unstructured.Unstructured{Object: object}}
}

// reasons writes a failure to render on one line, without the blocks' names.
func reasons(err error) string {
	problems, _ := errors.AsType[corbel.Problems](err)
	var texts []string
	for _, problem := range problems {
		texts = append(texts, reason(problem))
	}
	if len(texts) == 0 {
		return err.Error()
	}
	return strings.Join(texts, "; ")
}

func reason(problem corbel.Problem) string {
	return strings.TrimPrefix(string(problem.Field)+": "+problem.Err.Error(), ": ")
}
