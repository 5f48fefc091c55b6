package argo

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An ApplicationSet makes an Application for each set of parameters that its generators yield.
// A parameter that is absent is an error. What they applied outlives them, unless the template has Cascade.
type ApplicationSet struct {
	// Name is required.
	Name      string
	Namespace string
	// Generators must have at least one.
	Generators []Generator
	// Template has a [Param] in its Name, and wherever else it likes. Any other "{{" stays as it is.
	Template Application
	// Steps is zero to sync them all at once.
	Steps Steps
}

// Steps sync the Applications in groups, each once the one before is healthy.
type Steps struct {
	// Label is one of the template's. Values are its values, in order. An Application with another is not synced.
	Label  string
	Values []string
}

type progressiveSyncs struct{}

func (progressiveSyncs) Need() string { return "Argo CD's progressive syncs" }

var _ corbel.Declarer = ApplicationSet{}

// Object returns the ApplicationSet.
func (a ApplicationSet) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	if len(a.Generators) == 0 {
		s.Required(field.NewPath("Generators"), "give one, such as argo.Clusters")
	}
	generators, _ := tree.From(generate(s, field.NewPath("Generators"), a.Generators, 0))
	s.Set("generators", gitops.Rewrite(generators, inGenerator))
	s.Set("template", a.template(s))
	s.Set("goTemplate", true)
	s.Set("goTemplateOptions", []string{"missingkey=error"})
	s.Optional("syncPolicy.preserveResourcesOnDeletion", !a.Template.Cascade)
	a.setSteps(s)
	return s.Object(gitops.Application.GroupVersion().WithKind("ApplicationSet"), cmp.Or(a.Namespace, defaultNamespace), a.Name)
}

// inGenerator lets a matrix's second generator use the parameters of its first. Other text is not a template.
func inGenerator(text string) string {
	if hasParam(text) {
		return asTemplate(text)
	}
	return text
}

func (a ApplicationSet) template(s gitops.Spec) any {
	at, t := field.NewPath("Template"), a.Template
	if !hasParam(t.Name) {
		s.Invalid(at.Child("Name"), t.Name, "every Application would have this name; put an argo.Param in it")
	}
	if t.Namespace != "" {
		s.Invalid(at.Child("Namespace"), t.Namespace, "the Applications are made beside their set; remove it")
	}
	if t.Wave != 0 {
		s.Invalid(at.Child("Wave"), t.Wave, "waves do not order a set's Applications; use Steps")
	}
	spec := gitops.NewSpec()
	t.set(spec)
	s.Below(at, spec.Err())
	object := &unstructured.Unstructured{Object: tree.Map{"spec": spec.Values}}
	object.SetName(t.Name)
	t.setMetadata(object)
	content, _ := tree.From(object.Object) // The spec has noted values that JSON cannot hold.
	return gitops.Rewrite(content, asTemplate)
}

func (a ApplicationSet) setSteps(s gitops.Spec) {
	at := field.NewPath("Steps")
	if a.Steps.Label == "" && len(a.Steps.Values) == 0 {
		return
	}
	if _, found := a.Template.Labels[a.Steps.Label]; !found {
		s.Invalid(at.Child("Label"), a.Steps.Label, "add it to Template.Labels")
	}
	if len(a.Steps.Values) == 0 {
		s.Required(at.Child("Values"), "list the label's values, in order")
	}
	var steps []tree.Map
	for i, value := range a.Steps.Values {
		if slices.Index(a.Steps.Values, value) < i {
			s.Invalid(at.Child("Values").Index(i), value, "list it once")
		}
		steps = append(steps, tree.Map{"matchExpressions": []tree.Map{{"key": a.Steps.Label, "operator": "In", "values": []string{value}}}})
	}
	s.Set("strategy", tree.Map{"type": "RollingSync", "rollingSync": tree.Map{"steps": steps}})
}

// Declare has it applied after Argo CD, and asks for what its steps need.
func (a ApplicationSet) Declare(d *corbel.Declaration) {
	if d.Want(Installed{}); len(a.Steps.Values) > 0 {
		d.Want(progressiveSyncs{})
	}
}

// Render adds the ApplicationSet.
func (a ApplicationSet) Render(s *corbel.Scope) error {
	a.Namespace, a.Template = home(s, a.Namespace), a.Template.mirrored(s.Mirror())
	return custom.Add(s, a.Object)
}
