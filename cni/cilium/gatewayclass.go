package cilium

import (
	"errors"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A GatewayClass is a further class of [GatewayAPI], with a CiliumGatewayClassConfig
// for its Gateways' Services.
type GatewayClass struct {
	// Name is required.
	Name string
	// ServiceType is their type: LoadBalancer if empty, or NodePort.
	ServiceType corev1.ServiceType
	// LoadBalancerClass is such as [L2Class]. Empty means none.
	LoadBalancerClass string
	// From are the clients' addresses. Empty means any.
	From []netip.Prefix
}

var (
	_ corbel.Declarer = GatewayClass{}

	classConfigKind = custom.Kind[fit.Values]{APIVersion: "cilium.io/v2alpha1", Name: "CiliumGatewayClassConfig"}
)

// Object returns the configuration, in kube-system.
func (c GatewayClass) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	valid.OneOf(&errs, field.NewPath("ServiceType"), c.ServiceType, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	errs.Prefixes(field.NewPath("From"), c.From)
	spec := fit.Values{}
	spec.Optional("service.type", c.ServiceType)
	spec.Optional("service.loadBalancerClass", c.LoadBalancerClass)
	spec.Optional("service.loadBalancerSourceRanges", c.From)
	return classConfigKind.New(&errs, metav1.NamespaceSystem, c.Name, spec)
}

// Declare offers the class, and asks for Gateway API.
func (c GatewayClass) Declare(d *corbel.Declaration) {
	wantAgents(d)
	d.Require(need.GatewayAPI{})
	d.Provide(need.GatewayClass{Name: c.Name})
}

// Render adds the configuration and the class.
func (c GatewayClass) Render(s *corbel.Scope) error {
	config, err := c.Object()
	if err != nil {
		return err
	}
	return errors.Join(s.Add(config), s.Add(&gatewayv1.GatewayClass{
		ObjectMeta: metav1.ObjectMeta{Name: c.Name},
		Spec: gatewayv1.GatewayClassSpec{ControllerName: gatewayref.CiliumController, ParametersRef: &gatewayv1.ParametersReference{
			Group: "cilium.io", Kind: gatewayv1.Kind(classConfigKind.Name), Name: c.Name, Namespace: new(gatewayv1.Namespace(config.GetNamespace())),
		}},
	}))
}
