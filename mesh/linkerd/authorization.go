package linkerd

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An AuthorizationPolicy lets some callers in. Any one policy is enough, and none can deny.
type AuthorizationPolicy struct {
	// Name and Namespace are required.
	Name, Namespace string
	// Target is what they may call. It is required.
	Target Target
	// Requires must all hold of a caller: at most one account or
	// [MeshTLSAuthentication], and one [NetworkAuthentication]. It or Anyone is required.
	Requires []Authentication
	// Anyone admits every caller, meshed or not.
	Anyone bool
}

// A Target is in its policy's namespace. [Server.Target] and [Route.Target] make one.
type Target struct {
	// Kind is required.
	Kind TargetKind
	// Name is required, except for KindNamespace.
	Name string
}

// A TargetKind is what a policy can open.
type TargetKind string

// The kinds of target.
const (
	KindServer TargetKind = "Server"
	// KindNamespace is every Server of the namespace. It opens no port that has none.
	KindNamespace TargetKind = "Namespace"
	// KindHTTPRoute and KindGRPCRoute are routes whose parent is a Server.
	KindHTTPRoute TargetKind = "HTTPRoute"
	KindGRPCRoute TargetKind = "GRPCRoute"
)

func (t Target) reference(errs *valid.Errors, at *field.Path, namespace string) fit.Values {
	valid.RequiredOneOf(errs, at.Child("Kind"), t.Kind, KindServer, KindNamespace, KindHTTPRoute, KindGRPCRoute)
	if t.Kind == KindNamespace {
		if t.Name != "" && t.Name != namespace {
			errs.Invalid(at.Child("Name"), t.Name, "a policy opens only its own namespace; leave this empty")
		}
		return fit.Values{"kind": t.Kind, "name": namespace}
	}
	errs.Name(at.Child("Name"), t.Name)
	return fit.Values{"group": cmp.Or(map[TargetKind]string{KindServer: policyGroup}[t.Kind], gvk.GatewayGroup), "kind": t.Kind, "name": t.Name}
}

var _ corbel.Declarer = AuthorizationPolicy{}

// Object returns the AuthorizationPolicy.
func (p AuthorizationPolicy) Object() (*unstructured.Unstructured, error) {
	spec := attach.New(p.Namespace, p.Name)
	spec.Set("targetRef", p.Target.reference(spec.Errors, field.NewPath("Target"), p.Namespace))
	switch at := field.NewPath("Requires"); {
	case len(p.Requires) == 0 && !p.Anyone:
		spec.Required(at, "say who may call, or set Anyone")
	case len(p.Requires) > 0 && p.Anyone:
		spec.Invalid(field.NewPath("Anyone"), true, "set it or Requires, not both")
	}
	required, seen := []fit.Values{}, map[bool]bool{}
	for n, authentication := range p.Requires {
		at, ofNetwork := field.NewPath("Requires").Index(n), authentication.Kind == KindNetwork
		if seen[ofNetwork] {
			spec.Invalid(at, authentication.Name, "a caller must meet all of these, and Linkerd takes one of each sort; list the alternatives in one authentication")
		}
		required, seen[ofNetwork] = append(required, authentication.reference(spec.Errors, at)), true
	}
	spec.Set("requiredAuthenticationRefs", required)
	return spec.Object(policyAPI, "AuthorizationPolicy")
}

// Declare waits for the mesh.
func (AuthorizationPolicy) Declare(d *corbel.Declaration) { d.Want(controlPlane) }

// Render adds the AuthorizationPolicy.
func (p AuthorizationPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }
