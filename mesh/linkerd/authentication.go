package linkerd

import (
	"net/netip"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An Authentication names a test of a caller. The methods of this name make one;
// write it out for one that is managed elsewhere.
type Authentication struct {
	// Kind and Name are required.
	Kind AuthenticationKind
	Name string
	// Namespace is the policy's if empty.
	Namespace string
}

// An AuthenticationKind is a way to tell callers apart.
type AuthenticationKind string

// The kinds of authentication.
const (
	KindServiceAccount AuthenticationKind = "ServiceAccount"
	KindMeshTLS        AuthenticationKind = "MeshTLSAuthentication"
	KindNetwork        AuthenticationKind = "NetworkAuthentication"
)

func (a Authentication) reference(errs *valid.Errors, at *field.Path) fit.Values {
	valid.RequiredOneOf(errs, at.Child("Kind"), a.Kind, KindServiceAccount, KindMeshTLS, KindNetwork)
	errs.Name(at.Child("Name"), a.Name)
	errs.OptionalLabel(at.Child("Namespace"), a.Namespace)
	reference := fit.Values{"kind": a.Kind, "name": a.Name}
	reference.Optional("namespace", a.Namespace)
	if a.Kind != KindServiceAccount {
		reference.Set("group", policyGroup)
	}
	return reference
}

// A ServiceAccount is the meshed pods of a ServiceAccount.
type ServiceAccount struct {
	// Namespace is that of whatever names the account, if empty.
	Namespace string
	// Name is required.
	Name string
}

// Authentication names the account, for a policy.
func (a ServiceAccount) Authentication() Authentication {
	return Authentication{Kind: KindServiceAccount, Namespace: a.Namespace, Name: a.Name}
}

func references(errs *valid.Errors, at *field.Path, accounts []ServiceAccount) (all []fit.Values) {
	for n, account := range accounts {
		all = append(all, account.Authentication().reference(errs, at.Index(n)))
	}
	return all
}

// A MeshTLSAuthentication is a set of meshed callers. It needs ServiceAccounts or Namespaces, or else Identities.
type MeshTLSAuthentication struct {
	// Name and Namespace are required.
	Name, Namespace string
	ServiceAccounts []ServiceAccount
	// Namespaces stand for all their accounts.
	Namespaces []string
	// Identities are as [Install.Identity] writes them, as for a caller in another
	// trust domain. One may start with "*.", and "*" is every meshed caller.
	Identities []string
}

var _ corbel.Declarer = MeshTLSAuthentication{}

// Object returns the MeshTLSAuthentication.
func (a MeshTLSAuthentication) Object() (*unstructured.Unstructured, error) {
	spec := attach.New(a.Namespace, a.Name)
	named := references(spec.Errors, field.NewPath("ServiceAccounts"), a.ServiceAccounts)
	for n, namespace := range a.Namespaces {
		spec.Label(field.NewPath("Namespaces").Index(n), namespace)
		named = append(named, fit.Values{"kind": KindNamespace, "name": namespace})
	}
	for n, name := range a.Identities {
		if name != "*" {
			spec.Host(field.NewPath("Identities").Index(n), name)
		}
	}
	switch {
	case len(named)+len(a.Identities) == 0:
		spec.Required(field.NewPath("ServiceAccounts"), "list accounts, namespaces or identities")
	case len(named) > 0 && len(a.Identities) > 0:
		spec.Invalid(field.NewPath("Identities"), a.Identities[0], "Linkerd takes these, or ServiceAccounts and Namespaces; make two authentications")
	}
	spec.Optional("identityRefs", named)
	spec.Optional("identities", a.Identities)
	return spec.Object(policyAPI, string(KindMeshTLS))
}

// Authentication names it, for a policy.
func (a MeshTLSAuthentication) Authentication() Authentication {
	return Authentication{Kind: KindMeshTLS, Namespace: a.Namespace, Name: a.Name}
}

// Declare waits for the mesh.
func (MeshTLSAuthentication) Declare(d *corbel.Declaration) { d.Want(controlPlane) }

// Render adds the MeshTLSAuthentication.
func (a MeshTLSAuthentication) Render(s *corbel.Scope) error { return custom.Add(s, a.Object) }

// A NetworkAuthentication is the callers at some addresses, meshed or not.
type NetworkAuthentication struct {
	// Name, Namespace and Networks are required.
	Name, Namespace string
	Networks        []Network
}

// A Network is a range of addresses.
type Network struct {
	// Range is required.
	Range netip.Prefix
	// Except are smaller ranges inside it.
	Except []netip.Prefix
}

func networkSpecs(errs *valid.Errors, networks []Network) (specs []fit.Values) {
	for n, network := range networks {
		at := field.NewPath("Networks").Index(n)
		errs.Prefix(at.Child("Range"), network.Range)
		errs.Prefixes(at.Child("Except"), network.Except)
		for m, hole := range network.Except {
			if hole.IsValid() && network.Range.IsValid() && (hole.Bits() <= network.Range.Bits() || !network.Range.Contains(hole.Addr())) {
				errs.Invalid(at.Child("Except").Index(m), hole.String(), "use a smaller range inside %s", network.Range)
			}
		}
		spec := fit.Values{"cidr": network.Range}
		spec.Optional("except", network.Except)
		specs = append(specs, spec)
	}
	return specs
}

var _ corbel.Declarer = NetworkAuthentication{}

// Object returns the NetworkAuthentication.
func (a NetworkAuthentication) Object() (*unstructured.Unstructured, error) {
	spec := attach.New(a.Namespace, a.Name)
	if len(a.Networks) == 0 {
		spec.Required(field.NewPath("Networks"), "list the callers' ranges")
	}
	spec.Set("networks", networkSpecs(spec.Errors, a.Networks))
	return spec.Object(policyAPI, string(KindNetwork))
}

// Authentication names it, for a policy.
func (a NetworkAuthentication) Authentication() Authentication {
	return Authentication{Kind: KindNetwork, Namespace: a.Namespace, Name: a.Name}
}

// Declare waits for the mesh.
func (NetworkAuthentication) Declare(d *corbel.Declaration) { d.Want(controlPlane) }

// Render adds the NetworkAuthentication.
func (a NetworkAuthentication) Render(s *corbel.Scope) error { return custom.Add(s, a.Object) }
