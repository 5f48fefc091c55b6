package flux

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const defaultInterval = 10 * time.Minute

// An object is one of Flux's. As a need it keeps apply from waiting for one whose dependency is yet to be applied.
type object struct{ kind, namespace, name string }

func (o object) Need() string { return o.kind + " " + o.namespace + "/" + o.name }

func (o object) declare(d *corbel.Declaration, dependencies []Dependency) {
	d.Provide(o)
	d.Want(Installed{})
	for _, first := range dependencies {
		d.Want(object{o.kind, cmp.Or(first.Namespace, o.namespace), first.Name})
	}
}

// A Dependency is another object of the same kind that must be ready first.
type Dependency struct {
	// Name is required. An empty Namespace is that of the dependent.
	Name      string
	Namespace string
	// Ready is a CEL expression over dep and self, in place of the Ready condition.
	Ready string
}

func (o object) setDependencies(s gitops.Spec, dependencies []Dependency) {
	var all []fit.Values
	for i, first := range dependencies {
		at, item := field.NewPath("DependsOn").Index(i), s.Part()
		s.Name(at.Child("Name"), first.Name)
		s.OptionalLabel(at.Child("Namespace"), first.Namespace)
		if first.Name == o.name && cmp.Or(first.Namespace, o.namespace) == o.namespace {
			s.Invalid(at.Child("Name"), first.Name, "it would wait for itself; name another %s", o.kind)
		}
		item.Set("name", first.Name)
		item.Optional("namespace", first.Namespace)
		item.Optional("readyExpr", first.Ready)
		all = append(all, item.Values)
	}
	s.Optional("dependsOn", all)
}

// A Kubeconfig sends the work to another cluster. Its credentials must be inline, not in files.
type Kubeconfig struct {
	// Secret names one in the same namespace as the object that uses it.
	Secret string
	// Key is empty for "value" or "value.yaml".
	Key string
}

func (k Kubeconfig) set(s gitops.Spec) {
	if k != (Kubeconfig{}) {
		s.Name(field.NewPath("Kubeconfig", "Secret"), k.Secret)
		s.Set("kubeConfig.secretRef.name", k.Secret)
		s.Optional("kubeConfig.secretRef.key", k.Key)
	}
}

// A Store is a [Secret] or a [ConfigMap], in the same namespace as the object that reads it.
type Store interface{ store() (kind, name string) }

type (
	// Secret is the name of one.
	Secret string
	// ConfigMap is the name of one.
	ConfigMap string
)

func (n Secret) store() (string, string)    { return "Secret", string(n) }
func (n ConfigMap) store() (string, string) { return "ConfigMap", string(n) }

func storeRef(s gitops.Spec, at *field.Path, store Store, optional bool) fit.Values {
	if valid.IsNil(store) {
		s.Required(at.Child("Store"), "give a flux.Secret or flux.ConfigMap")
		return fit.Values{}
	}
	kind, name := store.store()
	s.Name(at.Child("Store"), name)
	ref := fit.Values{"kind": kind, "name": name}
	ref.Optional("optional", optional)
	return ref
}
