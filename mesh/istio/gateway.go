package istio

import (
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/need"
)

// GatewayClass offers the class "istio", which istiod makes by itself. Each of its
// Gateways gets a Deployment and a Service, named NAME-istio.
type GatewayClass struct{ _ grow.Room }

// Declare offers the class, and asks for istiod and for Gateway API.
func (GatewayClass) Declare(d *corbel.Declaration) {
	d.Provide(need.GatewayClass{Name: "istio"})
	d.Want(listening.Proxies{Class: "istio", NameLabel: meshkeys.GatewayName})
	d.Require(istiod)
	requireGatewayAPI(d)
}

// Render adds nothing.
func (GatewayClass) Render(*corbel.Scope) error { return nil }

func requireGatewayAPI(d *corbel.Declaration) {
	d.RequireOr(need.GatewayAPI{}, gateway.CRDs{Version: "1.6.3"})
}

// GatewayPods returns the proxies that istiod runs for a Gateway of its class, as a caller in a flow.
// [CallerOf] makes them a caller in an [AuthorizationPolicy].
func GatewayPods(g gateway.Gateway) mesh.Workload {
	return mesh.Workload{
		Namespace: g.Namespace, Name: g.Name + "-istio", Proxy: need.IstioSidecar,
		Pods: corbel.Label(meshkeys.GatewayName, g.Name),
	}
}

// GatewayOptions change what istiod makes for the Gateways that have their Parameters.
type GatewayOptions struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// ServiceType is its type. Empty means LoadBalancer.
	ServiceType corev1.ServiceType
	// Replicas is zero for one. MaxReplicas scales from there by CPU.
	Replicas, MaxReplicas int
	// MinAvailable is the pods that a drain must leave. Zero means no budget.
	MinAvailable int
	// ServiceAccountAnnotations go on the pods' ServiceAccount.
	ServiceAccountAnnotations map[string]string
}

// Parameters returns the reference for a Gateway in the same namespace.
func (o GatewayOptions) Parameters() gateway.Parameters {
	return gateway.Parameters{Kind: "ConfigMap", Namespace: o.Namespace, Name: o.Name}
}

// Object returns the ConfigMap of patches.
func (o GatewayOptions) Object() (*corev1.ConfigMap, error) {
	s := attach.New(o.Namespace, o.Name)
	valid.OneOf(s.Errors, field.NewPath("ServiceType"), o.ServiceType, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort, corev1.ServiceTypeClusterIP)
	s.NotNegative(field.NewPath("Replicas"), o.Replicas)
	s.NotNegative(field.NewPath("MinAvailable"), o.MinAvailable)
	s.Annotations(field.NewPath("ServiceAccountAnnotations"), o.ServiceAccountAnnotations)
	s.Optional("service.spec.type", o.ServiceType)
	s.Optional("podDisruptionBudget.spec.minAvailable", o.MinAvailable)
	s.Optional("serviceAccount.metadata.annotations", o.ServiceAccountAnnotations)
	switch least := max(o.Replicas, 1); {
	case o.MaxReplicas == 0:
		s.Optional("deployment.spec.replicas", o.Replicas)
	case o.MaxReplicas < least:
		s.Invalid(field.NewPath("MaxReplicas"), o.MaxReplicas, "must be at least Replicas")
	default:
		s.Set("horizontalPodAutoscaler.spec", tree.Map{"minReplicas": least, "maxReplicas": o.MaxReplicas})
	}
	patches, err := tree.MapFrom(s.Values)
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}, Data: map[string]string{}}
	for name, patch := range patches {
		var text strings.Builder
		err = errors.Join(err, yamldoc.Encode(&text, tree.As[tree.Map](patch)))
		object.Data[name] = text.String()
	}
	if err = errors.Join(s.Err(), err); err != nil {
		return nil, err
	}
	return object, nil
}

// Render adds the ConfigMap.
func (o GatewayOptions) Render(s *corbel.Scope) error {
	object, err := o.Object()
	if err != nil {
		return err
	}
	return s.Add(object)
}
