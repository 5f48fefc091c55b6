package flux

import (
	"cmp"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Kustomization has Flux apply a folder of a source. It is ready only once all
// that it applied is, so that a [Dependency] on it means something.
type Kustomization struct {
	// Name is required.
	Name      string
	Namespace string
	// Source is required.
	Source Source
	// Path is the folder. Empty means the top.
	Path string
	// TargetNamespace replaces that of every object. Flux does not create it.
	TargetNamespace string
	// Prune deletes what leaves the folder, and everything when the Kustomization goes.
	Prune bool
	// DependsOn are Kustomizations.
	DependsOn []Dependency
	// NoWait makes it ready as soon as it has applied.
	NoWait bool
	// WaitFor narrows the wait to some objects.
	WaitFor []Awaited
	// Health judges kinds that have no Ready condition.
	Health []Health
	// Substitute gives values to the folder's ${variables}. It beats SubstituteFrom, of which the later wins.
	Substitute     map[string]string
	SubstituteFrom []VariablesSource
	// Kubeconfig is zero for this cluster.
	Kubeconfig Kubeconfig
	// ServiceAccount is whose rights it has. Empty means Flux's own.
	ServiceAccount string
	// Interval is between corrections of drift, and Timeout bounds each. Zero means ten and five minutes.
	Interval time.Duration
	Timeout  time.Duration
	// RetryInterval follows a failure. Zero means a minute.
	RetryInterval time.Duration
}

// Awaited is an object that a [Kustomization] waits for.
type Awaited struct {
	// Kind and Name are required.
	Kind      schema.GroupVersionKind
	Namespace string
	Name      string
}

// Health judges the objects of one kind with CEL.
type Health struct {
	// Kind and Ready are required.
	Kind  schema.GroupVersionKind
	Ready string
	// Failed ends the wait early.
	Failed string
}

// VariablesSource are the keys of a Secret or ConfigMap.
type VariablesSource struct {
	// Store is required.
	Store Store
	// Optional lets it be absent.
	Optional bool
}

var _ corbel.Declarer = Kustomization{}

func (k Kustomization) ref() object {
	return object{gitops.Kustomization.Kind, orSystem(k.Namespace), k.Name}
}

// Object returns the Kustomization.
func (k Kustomization) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	if at := field.NewPath("Source"); valid.IsNil(k.Source) {
		s.Required(at, "give a flux.GitRepository or flux.OCIRepository")
	} else {
		source := k.Source.ref()
		s.Name(at.Child("Name"), source.name)
		s.Label(at.Child("Namespace"), source.namespace)
		s.Set("sourceRef", tree.Map{"kind": source.kind, "name": source.name, "namespace": source.namespace})
	}
	s.Optional("path", k.Path)
	s.OptionalLabel(field.NewPath("TargetNamespace"), k.TargetNamespace)
	s.Optional("targetNamespace", k.TargetNamespace)
	s.Set("prune", k.Prune)
	k.ref().setDependencies(s, k.DependsOn)
	k.setWait(s)
	k.setVariables(s)
	k.Kubeconfig.set(s)
	s.Reference("serviceAccountName", field.NewPath("ServiceAccount"), k.ServiceAccount)
	s.Period("interval", field.NewPath("Interval"), cmp.Or(k.Interval, defaultInterval))
	s.Period("timeout", field.NewPath("Timeout"), cmp.Or(k.Timeout, 5*time.Minute))
	s.Period("retryInterval", field.NewPath("RetryInterval"), cmp.Or(k.RetryInterval, time.Minute))
	return s.Object(gitops.Kustomization, orSystem(k.Namespace), k.Name)
}

func (k Kustomization) setWait(s gitops.Spec) {
	if k.NoWait && len(k.WaitFor)+len(k.Health) > 0 {
		s.Invalid(field.NewPath("NoWait"), true, "WaitFor and Health are for a wait; remove them, or this")
	}
	s.Optional("wait", !k.NoWait && len(k.WaitFor) == 0) // Flux ignores healthChecks beside it.
	var checks, expressions []fit.Values
	for i, awaited := range k.WaitFor {
		at := field.NewPath("WaitFor").Index(i)
		item := ofKind(s, at, awaited.Kind)
		s.Text(at.Child("Name"), awaited.Name, "name the object")
		item.Set("name", awaited.Name)
		item.Optional("namespace", awaited.Namespace)
		checks = append(checks, item)
	}
	for i, health := range k.Health {
		at := field.NewPath("Health").Index(i)
		item := ofKind(s, at, health.Kind)
		s.Text(at.Child("Ready"), health.Ready, "give an expression, such as status.phase == 'Running'")
		item.Set("current", health.Ready)
		item.Optional("failed", health.Failed)
		expressions = append(expressions, item)
	}
	s.Optional("healthChecks", checks)
	s.Optional("healthCheckExprs", expressions)
}

func ofKind(s gitops.Spec, at *field.Path, kind schema.GroupVersionKind) fit.Values {
	if kind.Version == "" || kind.Kind == "" {
		s.Required(at.Child("Kind"), "give its version and kind")
	}
	return fit.Values{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind}
}

var variableName = regexp.MustCompile(`^[_a-zA-Z]\w*$`)

func (k Kustomization) setVariables(s gitops.Spec) {
	for _, name := range tree.Keys(k.Substitute) {
		if !variableName.MatchString(name) {
			s.Invalid(field.NewPath("Substitute").Key(name), name, "use letters, digits and underscores, and start with no digit")
		}
	}
	var stores []fit.Values
	for i, from := range k.SubstituteFrom {
		stores = append(stores, storeRef(s, field.NewPath("SubstituteFrom").Index(i), from.Store, from.Optional))
	}
	if len(k.Substitute) > 0 {
		s.Set("postBuild.substitute", k.Substitute)
	}
	s.Optional("postBuild.substituteFrom", stores)
}

// Declare has it applied after Flux, its source and its dependencies.
func (k Kustomization) Declare(d *corbel.Declaration) {
	if k.ref().declare(d, k.DependsOn); !valid.IsNil(k.Source) {
		d.Want(k.Source.ref())
	}
}

// Render adds the Kustomization.
func (k Kustomization) Render(s *corbel.Scope) error { return custom.Add(s, k.Object) }
