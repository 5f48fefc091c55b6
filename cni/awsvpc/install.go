package awsvpc

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/vpc"
	"github.com/corbel-sdk/corbel/need"
)

// Install is the VPC CNI. With only Version set, it is as EKS installs it.
type Install struct {
	// Version is the chart's version, such as "1.23.0". It is required.
	Version string
	// Name is the release's name. Empty means "aws-vpc-cni".
	Name string
	// Namespace is the release's namespace. Empty means "kube-system".
	Namespace string
	// Source is where the chart is. Nil means the EKS Helm repository.
	Source corbel.Source
	// Registry is the ECR registry of the cluster's region, such as
	// "602401143452.dkr.ecr.eu-west-1.amazonaws.com". Its account differs by region. Empty means that of
	// us-west-2: every new node then pulls across regions, which is slower and is charged, and fails
	// with no route to the internet, and in China and GovCloud.
	Registry string
	// Role is the ARN of the IAM role for its ServiceAccount. Empty means the node's role.
	Role string
	// Adopt keeps the selector of the DaemonSet that EKS made, so that the release can take it over.
	// A stock EKS cluster has that DaemonSet, so it needs this, and an apply with --adopt. One that was
	// made without the default add-ons does not. Where EKS manages it as an add-on, use corbel.External.
	Adopt bool

	// IPv6 gives pods IPv6 addresses, and no IPv4 ones. Nil means if the cluster's
	// Services have them.
	IPv6 *bool
	// Prefixes fills each slot of an interface with 16 addresses. It needs Nitro.
	Prefixes bool
	// Warm is what a node holds ready for new pods.
	Warm Warm
	// MaxENIs limits a node's interfaces. Zero means as many as its type holds.
	MaxENIs int
	// CustomNetworking puts pods in other subnets than their nodes. Nil means if
	// the cluster has a [PodSubnet].
	CustomNetworking *bool
	// SubnetLabel is the label of a node that names its PodSubnet. Empty means its zone.
	SubnetLabel string
	// MTU is that of the interfaces. Zero means 9001.
	MTU int
	// ExternalSNAT leaves it to a NAT gateway, so that peered networks see pods' addresses.
	ExternalSNAT bool

	// PodSecurityGroups is how a pod's own security groups hold. Empty means
	// Strict if the cluster has a [SecurityGroupPolicy], and otherwise not at all.
	PodSecurityGroups Mode
	// NetworkPolicy is how it is enforced. Empty means Standard if the cluster has
	// a policy that no other CNI enforces, and otherwise not at all.
	NetworkPolicy Mode

	// Values are merged last, over what the fields above set.
	Values corbel.Values
}

// Warm is the addresses that a node takes before it needs them. IPs and MinimumIPs
// override the other two.
type Warm struct {
	// ENIs is the spare interfaces, without Prefixes. Nil means one.
	ENIs *int
	// Prefixes is the spare prefixes. Zero means one.
	Prefixes int
	// IPs is the spare addresses. A small number saves a subnet, and costs calls to EC2.
	IPs int
	// MinimumIPs is the least addresses, spare or not. It needs IPs.
	MinimumIPs int
}

// A Mode is how firmly something is enforced.
type Mode string

// The modes.
const (
	// Off leaves it unenforced, whatever the cluster's blocks.
	Off Mode = "off"
	// Standard lets a new pod connect until its policies are in place. For security
	// groups, it leaves traffic within the node and out of the VPC to the node's own.
	Standard Mode = "standard"
	// Strict denies a pod all that no policy allows, from its start. For security
	// groups, it applies them to all of a pod's traffic.
	Strict Mode = "strict"
)

const (
	ipv6Key     corbel.Path = "env.ENABLE_IPv6"
	prefixesKey corbel.Path = "env.ENABLE_PREFIX_DELEGATION"
	customKey   corbel.Path = "env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"
	labelKey    corbel.Path = "env.ENI_CONFIG_LABEL_DEF"
	podENIKey   corbel.Path = "env.ENABLE_POD_ENI"
	podModeKey  corbel.Path = "env.POD_SECURITY_GROUP_ENFORCING_MODE"
	policyKey   corbel.Path = "enableNetworkPolicy"
	maxENIsKey  corbel.Path = "env.MAX_ENI"

	warmENIsKey     corbel.Path = "env.WARM_ENI_TARGET"
	warmPrefixesKey corbel.Path = "env.WARM_PREFIX_TARGET"
	warmIPsKey      corbel.Path = "env.WARM_IP_TARGET"
	minimumIPsKey   corbel.Path = "env.MINIMUM_IP_TARGET"
)

// forIPv6 is every switch that IPv6 takes, across the three containers.
var forIPv6 = map[corbel.Path]string{
	ipv6Key: "true", "env.ENABLE_IPv4": "false", prefixesKey: "true", "init.env.ENABLE_IPv6": "true", "nodeAgent.enableIpv6": "true",
}

// images are the chart's, by their key.
var images = map[corbel.Path]string{
	"image.overrideRepository":           "amazon-k8s-cni",
	"init.image.overrideRepository":      "amazon-k8s-cni-init",
	"nodeAgent.image.overrideRepository": "amazon/aws-network-policy-agent",
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (c Install) Release() (corbel.Release, error) {
	v := fit.Values{}
	// The chart's switches and numbers are all text.
	text := func(key corbel.Path, value any, set bool) {
		if set {
			v.Set(key, fmt.Sprint(value))
		}
	}
	for key, image := range images {
		text(key, c.Registry+"/"+image, c.Registry != "")
	}
	v.Optional("serviceAccount.annotations[eks.amazonaws.com/role-arn]", c.Role)
	v.Optional("originalMatchLabels", c.Adopt)
	for key, value := range forIPv6 {
		text(key, value, c.IPv6 != nil && *c.IPv6)
	}
	text(ipv6Key, false, c.IPv6 != nil && !*c.IPv6)
	text(prefixesKey, true, c.Prefixes)
	if c.Warm.ENIs != nil {
		v.Set(warmENIsKey, strconv.Itoa(*c.Warm.ENIs))
	}
	for key, number := range map[corbel.Path]int{
		warmPrefixesKey: c.Warm.Prefixes, warmIPsKey: c.Warm.IPs, minimumIPsKey: c.Warm.MinimumIPs, maxENIsKey: c.MaxENIs, "env.AWS_VPC_ENI_MTU": c.MTU,
	} {
		text(key, number, number != 0)
	}
	if c.CustomNetworking != nil {
		v.Set(customKey, strconv.FormatBool(*c.CustomNetworking))
		text(labelKey, corev1.LabelTopologyZone, *c.CustomNetworking)
	}
	v.Optional(labelKey, c.SubnetLabel)
	text("env.AWS_VPC_K8S_CNI_EXTERNALSNAT", true, c.ExternalSNAT)
	text(podENIKey, c.PodSecurityGroups != Off, c.PodSecurityGroups != "")
	text(podModeKey, c.PodSecurityGroups, c.PodSecurityGroups.enforces())
	text(policyKey, c.NetworkPolicy != Off, c.NetworkPolicy != "")
	text("env.NETWORK_POLICY_ENFORCING_MODE", c.NetworkPolicy, c.NetworkPolicy.enforces())

	release, err := corbel.Release{
		Name:      cmp.Or(c.Name, "aws-vpc-cni"),
		Namespace: cmp.Or(c.Namespace, "kube-system"),
		Chart:     "aws-vpc-cni",
		Version:   c.Version,
		Source:    cmp.Or[corbel.Source](c.Source, corbel.Repository("https://aws.github.io/eks-charts")),
		Values:    corbel.Values(v),
	}.WithValues(c.Values)
	return release, errors.Join(err, c.validate())
}

func (m Mode) enforces() bool { return m == Standard || m == Strict }

func (c Install) validate() error {
	var errs valid.Errors
	if strings.ContainsAny(c.Registry, "@ \t\r\n") || strings.Contains(c.Registry, "://") || strings.HasSuffix(c.Registry, "/") {
		errs.Invalid(field.NewPath("Registry"), field.OmitValueType{}, "write a host and an optional path, with no scheme or credentials")
	}
	errs.OptionalRole(field.NewPath("Role"), c.Role)
	warm := field.NewPath("Warm")
	errs.NotNegative(warm.Child("ENIs"), *cmp.Or(c.Warm.ENIs, new(0)))
	errs.NotNegative(warm.Child("Prefixes"), c.Warm.Prefixes)
	errs.NotNegative(warm.Child("IPs"), c.Warm.IPs)
	if errs.NotNegative(warm.Child("MinimumIPs"), c.Warm.MinimumIPs); c.Warm.MinimumIPs > 0 && c.Warm.IPs == 0 {
		errs.Required(warm.Child("IPs"), "with only MinimumIPs, a node takes no more addresses once it has that many; give 1 or more")
	}
	errs.NotNegative(field.NewPath("MaxENIs"), c.MaxENIs)
	if c.SubnetLabel != "" {
		errs.Labels(field.NewPath("SubnetLabel"), map[string]string{c.SubnetLabel: ""})
	}
	if c.MTU != 0 && (c.MTU < 576 || c.MTU > 9001) {
		errs.Invalid(field.NewPath("MTU"), c.MTU, "use an MTU from 576 to 9001")
	}
	valid.OneOf(&errs, field.NewPath("PodSecurityGroups"), c.PodSecurityGroups, Off, Standard, Strict)
	valid.OneOf(&errs, field.NewPath("NetworkPolicy"), c.NetworkPolicy, Off, Standard, Strict)
	return errs.Err()
}

// Declare offers a pod network that a mesh or another CNI can chain to, and policy.
func (c Install) Declare(d *corbel.Declaration) {
	d.Provide(need.PodNetwork{})
	d.Provide(need.ChainedCNI{})
	d.Provide(need.PodLevelLoadBalancing{})
	d.Provide(vpc.Network{})
	d.Provide(vpc.CalicoPolicy{})
	if c.NetworkPolicy != Off {
		d.Provide(need.NetworkPolicy{})
	}
}

// Render adds the release, adapted to the cluster and to its other blocks.
func (c Install) Render(s *corbel.Scope) error {
	release, invalid := c.Release()
	f := fitting{fit.New(release), s}
	f.toAddresses()
	f.toPolicy()
	f.toSecurityGroups()
	f.toMirror()
	s.Retain(release.Ref(), "without it, pods have no network")
	return errors.Join(invalid, f.Err(s), s.AddRelease(release, f.Adaptations()...))
}
