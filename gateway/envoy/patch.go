package envoy

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A PatchPolicy is an EnvoyPatchPolicy: it edits what Envoy Gateway sends to the
// proxies. The names and the layout of that may change with any release.
type PatchPolicy struct {
	// Name is required. Namespace is the target's if empty.
	Name      string
	Namespace string
	// Target is a whole Gateway. With [Proxies.Merge], name its Class instead.
	Target gateway.Target
	Class  string
	// Priority orders a target's policies. The lowest goes first.
	Priority int32
	// Patches are made in order. One is required.
	Patches []Patch
}

// A Patch is one operation of RFC 6902 on one resource.
type Patch struct {
	// Resource and Name are required. A listener's name is "namespace/gateway/listener".
	Resource Resource
	Name     string
	// Op is required.
	Op Op
	// Path is a JSON pointer, from each match of JSONPath if there is one. With neither, OpAdd adds a resource.
	Path, JSONPath string
	// From is the pointer for OpMove and OpCopy.
	From string
	// Value is for OpAdd, OpReplace and OpTest. It is written as JSON.
	Value any
}

// An Op is what a [Patch] does.
type Op string

// The operations.
const (
	OpAdd     Op = "add"
	OpRemove  Op = "remove"
	OpReplace Op = "replace"
	OpMove    Op = "move"
	OpCopy    Op = "copy"
	OpTest    Op = "test"
)

// A Resource is a type in Envoy's own configuration.
type Resource string

// The types.
const (
	XDSListener  Resource = "type.googleapis.com/envoy.config.listener.v3.Listener"
	XDSRoutes    Resource = "type.googleapis.com/envoy.config.route.v3.RouteConfiguration"
	XDSCluster   Resource = "type.googleapis.com/envoy.config.cluster.v3.Cluster"
	XDSEndpoints Resource = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment"
	XDSSecret    Resource = "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret"
)

var _ corbel.Declarer = PatchPolicy{}

// Object returns the policy.
func (p PatchPolicy) Object() (*unstructured.Unstructured, error) {
	s := attach.New(cmp.Or(p.Namespace, p.Target.Namespace), p.Name)
	if at := field.NewPath("Class"); p.Class == "" {
		s.Set("targetRef", s.Whole(field.NewPath("Target"), p.Target, gateway.KindGateway))
	} else {
		if s.Name(at, p.Class); p.Target.Kind != "" || p.Target.Name != "" {
			s.Invalid(at, p.Class, "set it or Target, not both")
		}
		s.Set("targetRef", tree.Map{"group": gvk.GatewayGroup, "kind": gvk.GatewayClass.Kind, "name": p.Class})
	}
	var built []fit.Values
	for i, patch := range p.Patches {
		built = append(built, patch.build(s.Part(), field.NewPath("Patches").Index(i)))
	}
	if s.Set("jsonPatches", built); len(built) == 0 {
		s.Required(field.NewPath("Patches"), "give one")
	}
	s.Set("type", "JSONPatch")
	s.Optional("priority", p.Priority)
	return s.Object(apiVersion, "EnvoyPatchPolicy")
}

func (p Patch) build(s attach.Spec, at *field.Path) fit.Values {
	valid.RequiredOneOf(s.Errors, at.Child("Resource"), p.Resource, XDSListener, XDSRoutes, XDSCluster, XDSEndpoints, XDSSecret)
	s.Text(at.Child("Name"), p.Name, `name the resource as "egctl config envoy-proxy all" shows it`)
	valid.RequiredOneOf(s.Errors, at.Child("Op"), p.Op, OpAdd, OpRemove, OpReplace, OpMove, OpCopy, OpTest)
	if p.JSONPath == "" && !strings.HasPrefix(p.Path, "/") && (p.Path != "" || p.Op != OpAdd) {
		s.Invalid(at.Child("Path"), p.Path, `write a JSON pointer, which starts with "/", or set JSONPath`)
	}
	if (p.Op == OpMove || p.Op == OpCopy) != (p.From != "") {
		s.Invalid(at.Child("From"), p.From, "set it for OpMove and OpCopy, and for no other")
	}
	if (p.Op == OpAdd || p.Op == OpReplace || p.Op == OpTest) != (p.Value != nil) {
		s.Invalid(at.Child("Value"), field.OmitValueType{}, "set it for OpAdd, OpReplace and OpTest, and for no other")
	}
	operation := fit.Values{"op": p.Op}
	if p.Path != "" || p.JSONPath == "" {
		operation["path"] = p.Path
	}
	if p.Value != nil {
		operation["value"] = plainJSON(s, at.Child("Value"), p.Value)
	}
	operation.Optional("jsonPath", p.JSONPath)
	operation.Optional("from", p.From)
	return fit.Values{"type": p.Resource, "name": p.Name, "operation": operation}
}

func plainJSON(s attach.Spec, at *field.Path, value any) any {
	plain, err := tree.From(value)
	if err != nil {
		s.Invalid(at, field.OmitValueType{}, "use what can be written as JSON: %v", err)
	}
	return plain
}

// Declare has Envoy Gateway switch the kind on.
func (PatchPolicy) Declare(d *corbel.Declaration) { patches.declare(d) }

// Render adds the policy.
func (p PatchPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }
