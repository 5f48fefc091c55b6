package checkout

import (
	"strings"

	"github.com/corbel-sdk/corbel/internal/kustomize"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

var fluxOperator = dialect{left: "<<", right: ">>"}

// expand returns the objects of a Flux Operator's ResourceSet, for the inputs that it states itself.
func expand(set *Item) (items []*Item) {
	if set.ref.Group != "fluxcd.controlplane.io" || set.ref.Kind != "ResourceSet" || isStored(set.File) {
		return nil
	}
	spec := set.Doc.At("spec")
	inputs := spec.At("inputs").Items()
	if len(inputs) == 0 && spec.At("inputsFrom").Value == nil {
		inputs = []yamldoc.Document{spec.With(tree.Map{})}
	}
	seen := map[string]bool{}
	for _, input := range inputs {
		data := tree.Overlay(tree.Map{"provider": tree.Map{"name": set.ref.Name, "namespace": set.ref.Namespace}}, tree.As[tree.Map](input.Value))
		for _, doc := range resourcesOf(spec, data) {
			item := newItem(kustomize.Output{Doc: doc, File: set.File})
			item.AppliedBy, item.Target, item.Generated = set.ref, set.Target, true
			// Each input repeats what has no parameter, and the first counts.
			if key, _ := item.ref.MarshalText(); !seen[string(key)] && len(items) < mostGenerated {
				seen[string(key)], items = true, append(items, item)
			}
		}
	}
	return items
}

// resourcesOf leaves out what cannot be rendered here.
func resourcesOf(spec yamldoc.Document, data tree.Map) (resources []yamldoc.Document) {
	render := func(text string) ([]yamldoc.Document, bool) {
		rendered, err := fluxOperator.render(text, data)
		documents, malformed := yamldoc.Parse("", []byte(rendered))
		return documents, err == nil && malformed == nil && !strings.Contains(rendered, "<no value>")
	}
	for _, resource := range spec.At("resources").Items() {
		var text strings.Builder
		if err := yamldoc.Encode(&text, tree.As[tree.Map](resource.Value)); err != nil {
			continue
		}
		if documents, ok := render(text.String()); ok && len(documents) == 1 {
			resources = append(resources, resource.With(documents[0].Value))
		}
	}
	whole := spec.At("resourcesTemplate")
	if documents, ok := render(whole.Text("")); ok {
		for _, doc := range documents {
			resources = append(resources, yamldoc.Derived(doc.Value, func([]string) yamldoc.Document { return whole }))
		}
	}
	return resources
}
