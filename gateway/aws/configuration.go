package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const balancerGroup, balancerAPI = "gateway.k8s.aws", "gateway.k8s.aws/v1"

// A LoadBalancer is a LoadBalancerConfiguration, for the Gateways that have its Parameters.
type LoadBalancer struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Public faces the internet. Otherwise it is internal.
	Public bool
	// From are the clients' addresses. Empty means any.
	From []netip.Prefix
	// Certificates are ACM's. A listener with none looks there for its host.
	Certificates []Certificate
}

// A Certificate is that of one listener.
type Certificate struct {
	// Protocol is HTTPS if empty, or TLS. Port is 443 if zero.
	Protocol gatewayv1.ProtocolType
	Port     int32
	// ARN is required.
	ARN string
}

// HTTPS returns a listener for an ALB, which takes its certificate from ACM and not from a Secret.
// The controller looks there for one that has the host. To choose one, put its ARN in
// [LoadBalancer.Certificates], and that block's Parameters in the Gateway's Infrastructure.
func HTTPS(host string) gateway.Listener {
	// The API wants a certificate or an option, and the controller reads neither.
	return gateway.Listener{Protocol: gatewayv1.HTTPSProtocolType, Host: host, Options: map[string]string{"corbel.dev/certificate": "acm"}}
}

// Secure is [gateway.Secure] for an ALB: an [HTTPS] listener, and one for HTTP that redirects to it.
func Secure(host string) []gateway.Listener {
	listeners := gateway.Secure(host)
	listeners[0] = HTTPS(host).Named(listeners[0].Name)
	return listeners
}

// Parameters returns the reference for a Gateway in the same namespace, or for a class.
func (l LoadBalancer) Parameters() gateway.Parameters {
	return gateway.Parameters{Group: balancerGroup, Kind: "LoadBalancerConfiguration", Namespace: l.Namespace, Name: l.Name}
}

// Object returns the configuration.
func (l LoadBalancer) Object() (*unstructured.Unstructured, error) {
	s := attach.New(l.Namespace, l.Name)
	s.Set("scheme", map[bool]string{false: "internal", true: "internet-facing"}[l.Public])
	s.Prefixes(field.NewPath("From"), l.From)
	s.Optional("sourceRanges", l.From)
	var listeners []tree.Map
	for i, c := range l.Certificates {
		at, port := field.NewPath("Certificates").Index(i), cmp.Or(c.Port, 443)
		valid.OneOf(s.Errors, at.Child("Protocol"), c.Protocol, gatewayv1.HTTPSProtocolType, gatewayv1.TLSProtocolType)
		s.Port(at.Child("Port"), port)
		checkARN(s.Errors, at.Child("ARN"), c.ARN)
		listeners = append(listeners, tree.Map{"protocolPort": fmt.Sprintf("%s:%d", cmp.Or(c.Protocol, gatewayv1.HTTPSProtocolType), port), "defaultCertificate": c.ARN})
	}
	s.Optional("listenerConfigurations", listeners)
	return s.Object(balancerAPI, "LoadBalancerConfiguration")
}

// Declare has it installed after its controller.
func (LoadBalancer) Declare(d *corbel.Declaration) { d.Want(balancers) }

// Render adds the configuration.
func (l LoadBalancer) Render(s *corbel.Scope) error { return custom.Add(s, l.Object) }

// A TargetGroup is a TargetGroupConfiguration: how load balancers reach one Service.
type TargetGroup struct {
	// Service and its Namespace are required. The object takes the Service's name.
	Service   string
	Namespace string
	// TargetType is empty for [LoadBalancerController.TargetType].
	TargetType TargetType
	// HealthPath is "/" if empty, and HealthPort that of the traffic if zero.
	HealthPath string
	HealthPort int32

	_ grow.Room
}

// Object returns the configuration.
func (t TargetGroup) Object() (*unstructured.Unstructured, error) {
	s := attach.New(t.Namespace, t.Service)
	valid.OneOf(s.Errors, field.NewPath("TargetType"), t.TargetType, Pods, Nodes)
	s.OptionalPath(field.NewPath("HealthPath"), t.HealthPath)
	s.Set("targetReference.name", t.Service)
	s.Optional("defaultConfiguration.targetType", t.TargetType)
	if s.Optional("defaultConfiguration.healthCheckConfig.healthCheckPath", t.HealthPath); t.HealthPort != 0 {
		s.Port(field.NewPath("HealthPort"), t.HealthPort)
		s.Set("defaultConfiguration.healthCheckConfig.healthCheckPort", fmt.Sprint(t.HealthPort))
	}
	object, err := s.Object(balancerAPI, "TargetGroupConfiguration")
	return object, valid.Rename(err, map[string]string{"Name": "Service"})
}

// String names the block after its Service.
func (t TargetGroup) String() string { return "aws.TargetGroup " + path.Join(t.Namespace, t.Service) }

// Declare has it installed after its controller.
func (TargetGroup) Declare(d *corbel.Declaration) { d.Want(balancers) }

// Render adds the configuration.
func (t TargetGroup) Render(s *corbel.Scope) error { return custom.Add(s, t.Object) }
