package awsvpc

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/vpc"
)

// A SecurityGroupPolicy gives new pods security groups of their own. They run only
// on nodes with [Node.PodSecurityGroups].
type SecurityGroupPolicy struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods chooses by the pods' labels, and ServiceAccounts by those of their
	// account. At least one is required, and with both, both must hold.
	Pods, ServiceAccounts corbel.Selector
	// SecurityGroups must allow DNS, and the kubelet's probes. One is required.
	SecurityGroups []string
}

var _ corbel.Declarer = SecurityGroupPolicy{}

type groupPolicySpec struct {
	PodSelector            *metav1.LabelSelector `json:"podSelector,omitempty"`
	ServiceAccountSelector *metav1.LabelSelector `json:"serviceAccountSelector,omitempty"`
	SecurityGroups         struct {
		GroupIDs []string `json:"groupIds"`
	} `json:"securityGroups"`
}

var groupPolicyKind = custom.Kind[groupPolicySpec]{APIVersion: "vpcresources.k8s.aws/v1beta1", Name: "SecurityGroupPolicy"}

// Object returns the policy.
func (p SecurityGroupPolicy) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), p.Name)
	errs.Label(field.NewPath("Namespace"), p.Namespace)
	spec := groupPolicySpec{PodSelector: p.Pods.LabelSelector(), ServiceAccountSelector: p.ServiceAccounts.LabelSelector()}
	if errs.Selector(field.NewPath("ServiceAccounts"), spec.ServiceAccountSelector); spec.ServiceAccountSelector == nil {
		errs.RequiredSelector(field.NewPath("Pods"), spec.PodSelector)
	} else {
		errs.Selector(field.NewPath("Pods"), spec.PodSelector)
	}
	if spec.SecurityGroups.GroupIDs = p.SecurityGroups; len(p.SecurityGroups) == 0 {
		errs.Required(field.NewPath("SecurityGroups"), "list a security group")
	}
	for i, group := range p.SecurityGroups {
		validateID(&errs, field.NewPath("SecurityGroups").Index(i), group, "sg")
	}
	return groupPolicyKind.New(&errs, p.Namespace, p.Name, spec)
}

// podENIs is a policy's need for pods to have interfaces of their own.
type podENIs struct{}

func (podENIs) Need() string { return "security groups for pods" }

// Declare asks the CNI for the feature.
func (p SecurityGroupPolicy) Declare(d *corbel.Declaration) {
	d.Want(vpc.Network{})
	d.Want(podENIs{})
}

// Render adds the policy.
func (p SecurityGroupPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }
