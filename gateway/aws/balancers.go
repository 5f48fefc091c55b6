// Package aws installs Amazon's two implementations of Gateway API, the Load
// Balancer Controller and VPC Lattice's, and builds their configuration.
package aws

import (
	"cmp"
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/vpc"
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

// LoadBalancerController is the AWS Load Balancer Controller, and the classes [ALBClass] and [NLBClass].
// It also serves Services of type LoadBalancer.
type LoadBalancerController struct {
	// Version is the chart's version. It is required.
	Version string
	// Name is the release's name. Empty means "aws-load-balancer-controller".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the EKS Helm repository.
	Source corbel.Source
	// Cluster is the name in EKS. Empty means the Cluster's.
	Cluster string
	// Region and VPC are empty to ask the node's metadata service.
	Region, VPC string
	// Role is the ARN of the controller's IAM role. Empty leaves it to Pod Identity or the node.
	Role string
	// TargetType is what a load balancer sends to. Empty means Pods with the VPC CNI, and otherwise Nodes.
	TargetType TargetType
	// Values are merged last.
	Values corbel.Values
}

// An account is where a controller works.
type account struct{ cluster, region, vpc, role string }

// A TargetType is what a load balancer sends to.
type TargetType string

// The target types.
const (
	// Pods need addresses of the VPC.
	Pods TargetType = "ip"
	// Nodes need Services of type NodePort.
	Nodes TargetType = "instance"
)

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

var _ corbel.Declarer = LoadBalancerController{}

// Release returns the Helm release as written, with nothing derived.
func (b LoadBalancerController) Release() (corbel.Release, error) {
	const chart = "aws-load-balancer-controller"
	var errs valid.Errors
	v := fit.Values{}
	account{b.Cluster, b.Region, b.VPC, b.Role}.set(v, &errs, "region", "vpcId")
	valid.OneOf(&errs, field.NewPath("TargetType"), b.TargetType, Pods, Nodes)
	v.Optional("defaultTargetType", b.TargetType)
	v.Set("keepTLSSecret", true) // Otherwise each upgrade makes a new certificate for the webhook.
	release, err := corbel.Release{
		Name: cmp.Or(b.Name, chart), Namespace: cmp.Or(b.Namespace, "kube-system"), Chart: chart, Version: b.Version,
		Source: cmp.Or[corbel.Source](b.Source, corbel.Repository("https://aws.github.io/eks-charts")), Values: corbel.Values(v),
	}.WithValues(b.Values)
	return release, errors.Join(err, errs.Err())
}

// Declare offers the classes and load balancers, and asks for Gateway API.
func (LoadBalancerController) Declare(d *corbel.Declaration) {
	balancers.declare(d, ALBClass, NLBClass)
	d.Provide(need.LoadBalancer{})
}

// Render adds the release and the classes.
func (b LoadBalancerController) Render(s *corbel.Scope) error {
	release, err := b.Release()
	if err != nil {
		return err
	}
	f := fit.New(release)
	if by, runs := vpc.Runs(s); runs {
		f.Default("defaultTargetType", Pods, corbel.Cause{By: by, Why: "pods have addresses of the VPC, so a Service needs no node port"})
	}
	if mirror := s.Mirror(); len(mirror.PullSecrets) > 0 {
		f.Default("imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
	return install(s, release, f, map[string]gatewayv1.GatewayController{ALBClass: gatewayref.ALBController, NLBClass: gatewayref.NLBController})
}

var arn = regexp.MustCompile(`^arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:\d*:\S+$`)

func checkARN(errs *valid.Errors, at *field.Path, text string) {
	if !arn.MatchString(text) {
		errs.Invalid(at, text, `write an ARN, which starts with "arn:aws:"`)
	}
}
