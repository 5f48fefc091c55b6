package linkerd

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const (
	policyGroup = "policy.linkerd.io"
	policyAPI   = policyGroup + "/v1alpha1"
)

// Access is who may call a port when no [AuthorizationPolicy] lets them.
type Access string

// The kinds of access. Authenticated callers are meshed, and the cluster's come from [Install.Networks].
const (
	AllUnauthenticated     Access = "all-unauthenticated"
	AllAuthenticated       Access = "all-authenticated"
	ClusterUnauthenticated Access = "cluster-unauthenticated"
	ClusterAuthenticated   Access = "cluster-authenticated"
	Deny                   Access = "deny"
	// Audit lets everybody in, and logs those whom Deny would refuse.
	Audit Access = "audit"
)

func (a Access) validate(errs *valid.Errors, at *field.Path) {
	valid.OneOf(errs, at, a, AllUnauthenticated, AllAuthenticated, ClusterUnauthenticated, ClusterAuthenticated, Deny, Audit)
}

// A Protocol is what a port speaks.
type Protocol string

// The protocols.
const (
	HTTP1  Protocol = "HTTP/1"
	HTTP2  Protocol = "HTTP/2"
	GRPC   Protocol = "gRPC"
	TLS    Protocol = "TLS"
	Opaque Protocol = "opaque"
)

// A Server is one port of some pods, for policies to name. It closes the port to
// all whom they do not admit, so it is applied after them. A port can have only one.
type Server struct {
	// Name and Namespace are required.
	Name, Namespace string
	// Pods is required.
	Pods corbel.Selector
	// Port is the pods' own, not their Service's. It or PortName is required.
	Port     int32
	PortName string
	// Protocol is detected if empty.
	Protocol Protocol
	// Otherwise is who gets in without a policy. Empty means Deny.
	Otherwise Access
}

var _ corbel.Declarer = Server{}

// Object returns the Server.
func (s Server) Object() (*unstructured.Unstructured, error) {
	spec := attach.New(s.Namespace, s.Name)
	spec.RequiredSelector(field.NewPath("Pods"), s.Pods.LabelSelector())
	spec.Set("podSelector", s.Pods.LabelSelector())
	switch at := field.NewPath("PortName"); {
	case s.PortName == "":
		spec.Port(field.NewPath("Port"), s.Port)
		spec.Set("port", s.Port)
	case s.Port != 0:
		spec.Invalid(at, s.PortName, "set it or Port, not both")
	case len(validation.IsValidPortName(s.PortName)) > 0:
		spec.Invalid(at, s.PortName, `write the name of a container's port, such as "http"`)
	default:
		spec.Set("port", s.PortName)
	}
	valid.OneOf(spec.Errors, field.NewPath("Protocol"), s.Protocol, HTTP1, HTTP2, GRPC, TLS, Opaque)
	spec.Optional("proxyProtocol", s.Protocol)
	s.Otherwise.validate(spec.Errors, field.NewPath("Otherwise"))
	spec.Optional("accessPolicy", s.Otherwise)
	return spec.Object(policyGroup+"/v1beta3", string(KindServer))
}

// Target names the Server, for a policy in its namespace.
func (s Server) Target() Target { return Target{Kind: KindServer, Name: s.Name} }

// Declare waits for the mesh.
func (Server) Declare(d *corbel.Declaration) { d.Want(controlPlane) }

// Render adds the Server, as a restriction.
func (s Server) Render(scope *corbel.Scope) error {
	scope.Restrict(corbel.Ref{Group: policyGroup, Kind: string(KindServer), Namespace: s.Namespace, Name: s.Name})
	return custom.Add(scope, s.Object)
}
