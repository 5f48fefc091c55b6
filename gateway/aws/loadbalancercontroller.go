package aws

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/vpc"
	"github.com/corbel-sdk/corbel/need"
)

// LoadBalancerController is the AWS Load Balancer Controller, and the classes [ALBClass] and [NLBClass].
// It also serves Services of type LoadBalancer.
type LoadBalancerController struct {
	// Version is the chart's version, such as "3.5.0". It is required.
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

// A TargetType is what a load balancer sends to.
type TargetType string

// The target types.
const (
	// Pods need addresses of the VPC.
	Pods TargetType = "ip"
	// Nodes need Services of type NodePort.
	Nodes TargetType = "instance"
)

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
