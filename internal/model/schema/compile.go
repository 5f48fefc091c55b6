package schema

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/corbel-sdk/corbel/internal/tree"
)

type validator struct {
	root *node
	// The API server's own are built for the first object that root is not sure of.
	openAPI    func() validation.SchemaValidator
	rules      func() *cel.Validator
	ownsStatus bool
}

// compile returns nil for a schema that is missing or not structural.
func compile(crdVersion any) *validator {
	var props apiextensions.JSONSchemaProps
	written := tree.As[tree.Map](crdVersion, "schema", "openAPIV3Schema")
	if written == nil || !(converter{}).convert(written, &props) {
		return nil
	}
	structure, err := structural.NewStructural(&props)
	if err != nil || len(structural.ValidateStructural(nil, structure)) > 0 {
		return nil
	}
	return &validator{
		root: patterns{}.node(structure),
		openAPI: sync.OnceValue(func() validation.SchemaValidator {
			openAPI, _, _ := validation.NewSchemaValidator(&props) // What is structural converts.
			return openAPI
		}),
		rules:      sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structure, true, celconfig.PerCallLimit) }),
		ownsStatus: tree.As[tree.Map](crdVersion, "subresources", "status") != nil,
	}
}

// A converter remembers each level by its JSON, as most are alike but for their children and descriptions.
type converter map[string]*apiextensions.JSONSchemaProps

// convert decodes a level at a time. Given the whole, the library would read each level again for every list above it.
func (c converter) convert(written tree.Map, props *apiextensions.JSONSchemaProps) bool {
	properties, items := tree.As[tree.Map](written, "properties"), tree.As[tree.Map](written, "items")
	description, isText := written["description"].(string)
	own := tree.Map{}
	for key, value := range written {
		if (key != "properties" || properties == nil) && (key != "items" || items == nil) && (key != "description" || !isText) {
			own[key] = value
		}
	}
	text, err := tree.JSON(own)
	if err != nil {
		return false
	}
	if known := c[string(text)]; known != nil {
		*props = *known
	} else {
		var external apiextensionsv1.JSONSchemaProps
		if tree.Decode(own, &external) != nil || apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, props, nil) != nil {
			return false
		}
		c[string(text)] = new(*props)
	}
	if props.Description = description; properties != nil {
		props.Properties = make(map[string]apiextensions.JSONSchemaProps, len(properties))
	}
	var child apiextensions.JSONSchemaProps
	for name, property := range properties {
		fields, isMap := property.(tree.Map)
		if child = (apiextensions.JSONSchemaProps{}); !isMap && property != nil || !c.convert(fields, &child) {
			return false
		}
		props.Properties[name] = child
	}
	if items == nil {
		return true
	}
	props.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: &apiextensions.JSONSchemaProps{}}
	return c.convert(items, props.Items.Schema)
}
