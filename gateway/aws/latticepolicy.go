package aws

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const latticeAPI = "application-networking.k8s.aws/v1alpha1"

func newPolicy(namespace, name string, target gateway.Target, kinds ...gateway.Kind) attach.Spec {
	s := attach.New(cmp.Or(namespace, target.Namespace), name)
	s.Set("targetRef", s.Whole(field.NewPath("Target"), target, kinds...))
	return s
}

// An AuthPolicy is an IAMAuthPolicy: who may call a Lattice Gateway or route. It
// is retained, since without it anyone may.
type AuthPolicy struct {
	// Name and Target are required. Namespace is the target's if empty.
	Name      string
	Namespace string
	Target    gateway.Target
	// Allow are the callers. Empty denies all.
	Allow []Caller
}

// A Caller is some principals, and what they may ask for.
type Caller struct {
	// Principals are ARNs, of roles for instance. One is required.
	Principals []string
	// Prefixes are paths, with all that is below them. Empty means any, as for Methods.
	Prefixes []string
	Methods  []gatewayv1.HTTPMethod
}

// Object returns the policy.
func (p AuthPolicy) Object() (*unstructured.Unstructured, error) {
	s := newPolicy(p.Namespace, p.Name, p.Target, gateway.KindGateway, gateway.KindHTTPRoute, gateway.KindGRPCRoute)
	const invoke = "vpc-lattice-svcs:Invoke"
	var statements []fit.Values
	for i, caller := range p.Allow {
		statements = append(statements, caller.statement(s, field.NewPath("Allow").Index(i), invoke))
	}
	if len(statements) == 0 {
		statements = []fit.Values{{"Effect": "Deny", "Principal": "*", "Action": invoke, "Resource": "*"}}
	}
	document, err := json.Marshal(tree.Map{"Version": "2012-10-17", "Statement": statements})
	if err != nil {
		return nil, err
	}
	s.Set("policy", string(document))
	return s.Object(latticeAPI, "IAMAuthPolicy")
}

func (c Caller) statement(s attach.Spec, at *field.Path, action string) fit.Values {
	if len(c.Principals) == 0 {
		s.Required(at.Child("Principals"), "give the ARN of a role")
	}
	for i, principal := range c.Principals {
		checkARN(s.Errors, at.Child("Principals").Index(i), principal)
	}
	var paths []string
	for i, prefix := range c.Prefixes {
		if s.Path(at.Child("Prefixes").Index(i), prefix); strings.Contains(prefix, "*") {
			s.Invalid(at.Child("Prefixes").Index(i), prefix, "IAM would read * as a wildcard; a prefix needs none")
		}
		stem := strings.TrimSuffix(prefix, "/")
		paths = append(paths, cmp.Or(stem, "/"), stem+"/*")
	}
	statement := fit.Values{"Effect": "Allow", "Principal": tree.Map{"AWS": c.Principals}, "Action": action, "Resource": "*"}
	statement.Optional("Condition.StringLike.vpc-lattice-svcs:RequestPath", paths)
	statement.Optional("Condition.StringEquals.vpc-lattice-svcs:RequestMethod", c.Methods)
	return statement
}

// Declare has it installed after its controller.
func (AuthPolicy) Declare(d *corbel.Declaration) { d.Want(lattice) }

// Render adds the policy.
func (p AuthPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }

// A TargetPolicy is a TargetGroupPolicy: how Lattice reaches one Service.
type TargetPolicy struct {
	// Service and its Namespace are required. The object takes the Service's name.
	Service   string
	Namespace string
	// HTTPS and HTTP2 are spoken to the pods, in place of plain HTTP/1.
	HTTPS, HTTP2 bool
	// HealthPath is asked of each pod. Empty leaves it to Lattice.
	HealthPath string

	_ grow.Room
}

// Object returns the policy.
func (p TargetPolicy) Object() (*unstructured.Unstructured, error) {
	s := attach.New(p.Namespace, p.Service)
	s.Set("targetRef", tree.Map{"group": "", "kind": gateway.KindService, "name": p.Service})
	s.Set("protocol", map[bool]string{false: "HTTP", true: "HTTPS"}[p.HTTPS])
	s.Set("protocolVersion", map[bool]string{false: "HTTP1", true: "HTTP2"}[p.HTTP2])
	if s.OptionalPath(field.NewPath("HealthPath"), p.HealthPath); p.HealthPath != "" {
		s.Set("healthCheck", tree.Map{"enabled": true, "path": p.HealthPath})
	}
	object, err := s.Object(latticeAPI, "TargetGroupPolicy")
	return object, valid.Rename(err, map[string]string{"Name": "Service"})
}

// String names the block after its Service.
func (p TargetPolicy) String() string { return "aws.TargetPolicy " + path.Join(p.Namespace, p.Service) }

// Declare has it installed after its controller.
func (TargetPolicy) Declare(d *corbel.Declaration) { d.Want(lattice) }

// Render adds the policy.
func (p TargetPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }

// An AccessLog is an AccessLogPolicy.
type AccessLog struct {
	// Name, Target and To are required. Namespace is the target's if empty.
	Name      string
	Namespace string
	Target    gateway.Target
	// To is the ARN of a bucket, a log group or a delivery stream.
	To string
}

// Object returns the policy.
func (l AccessLog) Object() (*unstructured.Unstructured, error) {
	s := newPolicy(l.Namespace, l.Name, l.Target, gateway.KindGateway, gateway.KindHTTPRoute, gateway.KindGRPCRoute)
	checkARN(s.Errors, field.NewPath("To"), l.To)
	s.Set("destinationArn", l.To)
	return s.Object(latticeAPI, "AccessLogPolicy")
}

// Declare has it installed after its controller.
func (AccessLog) Declare(d *corbel.Declaration) { d.Want(lattice) }

// Render adds the policy.
func (l AccessLog) Render(s *corbel.Scope) error { return custom.Add(s, l.Object) }

// An Association is a VpcAssociationPolicy: it lets the cluster's VPC call a Gateway's service network.
type Association struct {
	// Name and Target are required. Namespace is the target's if empty.
	Name      string
	Namespace string
	Target    gateway.Target
	// SecurityGroups limit who in the VPC may call. Empty means all.
	SecurityGroups []string
}

// Object returns the policy.
func (a Association) Object() (*unstructured.Unstructured, error) {
	s := newPolicy(a.Namespace, a.Name, a.Target, gateway.KindGateway)
	for i, id := range a.SecurityGroups {
		if !strings.HasPrefix(id, "sg-") {
			s.Invalid(field.NewPath("SecurityGroups").Index(i), id, `write an ID, such as "sg-0123456789abcdef0"`)
		}
	}
	s.Set("associateWithVpc", true)
	s.Optional("securityGroupIds", a.SecurityGroups)
	return s.Object(latticeAPI, "VpcAssociationPolicy")
}

// Declare has it installed after its controller.
func (Association) Declare(d *corbel.Declaration) { d.Want(lattice) }

// Render adds the policy.
func (a Association) Render(s *corbel.Scope) error { return custom.Add(s, a.Object) }
