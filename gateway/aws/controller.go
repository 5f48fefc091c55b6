package aws

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// The classes that the blocks bring.
const (
	// ALBClass serves HTTP and gRPC routes.
	ALBClass = "aws-alb"
	// NLBClass serves TLS, TCP and UDP routes.
	NLBClass = "aws-nlb"
	// LatticeClass makes each route a service of the network that the Gateway's name alone chooses.
	LatticeClass = "amazon-vpc-lattice"
)

// An account is where a controller works.
type account struct{ cluster, region, vpc, role string }

func (a account) set(v fit.Values, errs *valid.Errors, region, vpc corbel.Path) {
	errs.OptionalLabel(field.NewPath("Region"), a.region)
	errs.OptionalLabel(field.NewPath("VPC"), a.vpc)
	errs.OptionalRole(field.NewPath("Role"), a.role)
	v.Optional("clusterName", a.cluster)
	v.Optional(region, a.region)
	v.Optional(vpc, a.vpc)
	v.Optional("serviceAccount.annotations[eks.amazonaws.com/role-arn]", a.role)
}

// controller is an object's need for its controller, which may be in the platform's bundle.
type controller string

const balancers, lattice controller = "the Load Balancer Controller", "VPC Lattice's controller"

func (c controller) Need() string { return string(c) }

func (c controller) declare(d *corbel.Declaration, classes ...string) {
	d.Provide(c)
	d.Want(need.PodNetwork{})
	d.RequireOr(need.GatewayAPI{Version: "1.6"}, gateway.CRDs{Version: "1.6.3"})
	for _, class := range classes {
		d.Provide(need.GatewayClass{Name: class})
	}
}

func install(s *corbel.Scope, release corbel.Release, f *fit.Fitting, classes map[string]gatewayv1.GatewayController) error {
	f.Default("clusterName", s.Facts().Name, corbel.Cause{By: "Cluster.Name", Why: "the controller marks what it makes with the cluster's name"})
	errs := []error{s.AddRelease(release, f.Adaptations()...)}
	for _, name := range tree.Keys(classes) {
		errs = append(errs, gateway.Class{Name: name, Controller: classes[name]}.Render(s))
	}
	return errors.Join(errs...)
}

var arn = regexp.MustCompile(`^arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:\d*:\S+$`)

func checkARN(errs *valid.Errors, at *field.Path, text string) {
	if !arn.MatchString(text) {
		errs.Invalid(at, text, `write an ARN, which starts with "arn:aws:"`)
	}
}
