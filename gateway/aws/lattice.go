package aws

import (
	"cmp"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
)

// LatticeController is VPC Lattice's controller, and the class [LatticeClass].
type LatticeController struct {
	// Version is the controller's version, such as "2.1.3". It is required.
	Version string
	// Name is the release's name. Empty means "gateway-api-controller".
	Name string
	// Namespace is the release's namespace. Empty means "aws-application-networking-system".
	Namespace string
	// Source is where the chart is. Nil means Amazon's public registry.
	Source corbel.Source
	// Cluster, Region, VPC and Role are as in a [LoadBalancerController].
	Cluster, Region, VPC, Role string
	// AccountID is empty to ask the node's metadata service.
	AccountID string
	// Network is a service network to make, and join the VPC to. A Gateway makes none.
	Network string
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = LatticeController{}

// LatticeHTTPS returns a listener with a certificate of ACM, or with an empty ARN that of Lattice's own domain.
func LatticeHTTPS(certificateARN string) gateway.Listener {
	listener := gateway.HTTPS("", gateway.Secret("unused")) // The API wants one, and the controller does not read it.
	if certificateARN != "" {
		listener.Options = map[string]string{"application-networking.k8s.aws/certificate-arn": certificateARN}
	}
	return listener
}

// Release returns the Helm release as written, with nothing derived.
func (l LatticeController) Release() (corbel.Release, error) {
	var errs valid.Errors
	v, tag := fit.Values{}, l.Version
	account{l.Cluster, l.Region, l.VPC, l.Role}.set(v, &errs, "awsRegion", "clusterVpcId")
	errs.OptionalLabel(field.NewPath("Network"), l.Network)
	v.Optional("awsAccountId", l.AccountID)
	v.Optional("defaultServiceNetwork", l.Network)
	if version.IsExact(tag) {
		tag = "v" + strings.TrimPrefix(tag, "v") // The chart is published under this form.
	}
	release, err := corbel.Release{
		Name: cmp.Or(l.Name, "gateway-api-controller"), Namespace: cmp.Or(l.Namespace, "aws-application-networking-system"), Chart: "aws-gateway-controller-chart",
		Version: tag, Source: cmp.Or[corbel.Source](l.Source, corbel.OCI("oci://public.ecr.aws/aws-application-networking-k8s")), Values: corbel.Values(v),
	}.WithValues(l.Values)
	return release, errors.Join(err, errs.Err())
}

// Declare offers the class, and asks for Gateway API.
func (LatticeController) Declare(d *corbel.Declaration) { lattice.declare(d, LatticeClass) }

// Render adds the release and the class.
func (l LatticeController) Render(s *corbel.Scope) error {
	release, err := l.Release()
	if err != nil {
		return err
	}
	f := fit.New(release)
	if mirror := s.Mirror(); len(mirror.PullSecrets) > 0 {
		f.Default("image.pullSecrets", mirror.PullSecrets, mirror.Cause())
	}
	return install(s, release, f, map[string]gatewayv1.GatewayController{LatticeClass: gatewayref.LatticeController})
}
