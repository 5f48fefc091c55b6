package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// longestDefault keeps scripts and prose out of the tables.
const longestDefault = 100

// keysOf gathers a chart's keys from its values, its schema and its templates.
// None of the three is enough: Cilium's socketLB.hostNamespaceOnly, for one, is
// only in a template.
func keysOf(files map[string][]byte) (*catalog.Key, error) {
	root := &catalog.Key{}

	values, err := readMap(files["values.yaml"])
	if err != nil {
		return nil, err
	}
	if nested := tree.As[tree.Map](values, "_internal_defaults_do_not_set"); nested != nil {
		values = nested // Istio moves these to the top before it renders.
	}
	addDefaults(root, values)

	// Linkerd's second file has keys that only its programs read.
	extra, err := readMap(files["values-ha.yaml"])
	if err != nil {
		return nil, err
	}
	tree.Walk(extra, func(steps []string, _ any) { root.Ensure(steps...) })

	schema, err := readMap(files["values.schema.json"])
	if err != nil {
		return nil, err
	}
	addSchema(root, schema)

	for _, name := range tree.Keys(files) {
		// Linkerd's charts hand all their values to the templates of this library.
		name, text := strings.TrimPrefix(name, "charts/partials/"), string(files[name])
		if subchart, nested := strings.CutPrefix(name, "charts/"); nested {
			subchart, _, _ = strings.Cut(subchart, "/")
			root.Ensure(subchart).Open = true
		} else if strings.HasPrefix(name, "templates/") || strings.HasPrefix(name, "files/") {
			if err := addTemplate(root, name, text); err != nil {
				return nil, err
			}
		}
	}
	addDefinitions(root, schema, tree.As[tree.Map](schema, "$defs"))
	for _, key := range root.All() {
		holdsNoKeys := key.Default != nil || len(key.Types) > 0 && !slices.Contains(key.Types, "object")
		key.Open = key.Open && !holdsNoKeys
	}
	root.Ensure("global").Open = true // Helm gives every chart this key.
	return root, nil
}

func readMap(text []byte) (tree.Map, error) {
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	return tree.MapFrom(json.RawMessage(data))
}

func addDefaults(key *catalog.Key, value any) {
	fields, isMap := value.(tree.Map)
	key.Open = value == nil || isMap && len(fields) == 0
	if !isMap && len(tree.Format(value)) <= longestDefault {
		key.Default, key.HasDefault = value, true
	}
	for name, child := range fields {
		addDefaults(key.Ensure(name), child)
	}
}

func addSchema(key *catalog.Key, schema tree.Map) {
	key.Types, key.Enum = typesOf(schema), tree.As[[]any](schema, "enum")
	for name, child := range tree.As[tree.Map](schema, "properties") {
		addSchema(key.Ensure(name), tree.As[tree.Map](child))
	}
}

// addDefinitions follows the properties that refer to a definition, as all of vCluster's do.
// Each is followed once on a path, since one may refer to itself.
func addDefinitions(key *catalog.Key, schema, definitions tree.Map) {
	for name, child := range tree.As[tree.Map](schema, "properties") {
		target := strings.TrimPrefix(tree.As[string](child, "$ref"), "#/$defs/")
		if definition := tree.As[tree.Map](definitions, target); definition != nil {
			rest := maps.Clone(definitions)
			delete(rest, target)
			addSchema(key.Ensure(name), definition)
			addDefinitions(key.Ensure(name), definition, rest)
			if definition["additionalProperties"] == false {
				key.Ensure(name).Open = false // Helm refuses other keys, whatever a template does with the whole.
			}
		} else if schema["additionalProperties"] == false && tree.As[tree.Map](child, "properties") == nil && definitions != nil {
			key.Ensure(name).Open = true // A map, unless its type says otherwise.
		}
	}
}

// typesOf returns nil unless every alternative of the schema names its types.
func typesOf(schema tree.Map) []string {
	var types []string
	switch named := schema["type"].(type) {
	case string:
		types = []string{named}
	case []any:
		for _, name := range named {
			types = append(types, tree.Format(name))
		}
	default:
		for _, alternative := range slices.Concat(tree.As[[]any](schema, "oneOf"), tree.As[[]any](schema, "anyOf")) {
			more := typesOf(tree.As[tree.Map](alternative))
			if more == nil {
				return nil
			}
			types = append(types, more...)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}
