package envoy

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Proxies are the pods and the Service that Envoy Gateway makes for a Gateway.
type Proxies struct {
	// ServiceType is its type. Empty means LoadBalancer.
	ServiceType corev1.ServiceType
	// ServiceName is empty for one that is generated.
	ServiceName string
	// Replicas is zero for one.
	Replicas int
	// Merge has all Gateways of a class share them. It holds only for a class.
	Merge bool

	_ grow.Room
}

// A Proxy is an EnvoyProxy: the [Proxies] of the Gateways or classes that have its Parameters.
type Proxy struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	Proxies
}

var _ corbel.Declarer = Proxy{}

// Parameters returns the reference for a Gateway in the same namespace, or for a class.
func (p Proxy) Parameters() gateway.Parameters {
	return gateway.Parameters{Group: group, Kind: "EnvoyProxy", Namespace: p.Namespace, Name: p.Name}
}

// Object returns the EnvoyProxy.
func (p Proxy) Object() (*unstructured.Unstructured, error) {
	s := attach.New(p.Namespace, p.Name)
	valid.OneOf(s.Errors, field.NewPath("Proxies", "ServiceType"), p.ServiceType, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort, corev1.ServiceTypeClusterIP)
	s.OptionalLabel(field.NewPath("Proxies", "ServiceName"), p.ServiceName)
	s.Set("provider.type", "Kubernetes")
	s.Optional("provider.kubernetes.envoyService.type", p.ServiceType)
	s.Optional("provider.kubernetes.envoyService.name", p.ServiceName)
	setCount(s, "provider.kubernetes.envoyDeployment.replicas", field.NewPath("Proxies", "Replicas"), p.Replicas)
	s.Optional("mergeGateways", p.Merge)
	return s.Object(apiVersion, "EnvoyProxy")
}

// Declare has it installed after Envoy Gateway.
func (Proxy) Declare(d *corbel.Declaration) { d.Want(crds{}) }

// Render adds the EnvoyProxy.
func (p Proxy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }
