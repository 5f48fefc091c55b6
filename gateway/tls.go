package gateway

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A ClientCheck has a Gateway's HTTPS listeners ask for a client's certificate.
type ClientCheck struct {
	// Port is that of the listeners. Zero means all that have no check of their own.
	Port int32
	// CAs name ConfigMaps in the Gateway's namespace, with the key "ca.crt". One is required.
	CAs []string
	// Optional lets a client in without a valid one.
	Optional bool
}

func (g Gateway) tls(errs *valid.Errors) *gatewayv1.GatewayTLSConfig {
	var config gatewayv1.GatewayTLSConfig
	if g.BackendCertificate != (SecretRef{}) {
		config.Backend = &gatewayv1.GatewayBackendTLS{ClientCertificateRef: new(g.BackendCertificate.build(errs, field.NewPath("BackendCertificate")))}
	}
	if len(g.Clients) > 0 {
		config.Frontend = &gatewayv1.FrontendTLSConfig{}
	}
	for i, check := range g.Clients {
		at := field.NewPath("Clients").Index(i)
		if slices.ContainsFunc(g.Clients[:i], func(other ClientCheck) bool { return other.Port == check.Port }) {
			errs.Invalid(at.Child("Port"), check.Port, "an earlier check has this port; merge the two")
		}
		if tls := check.build(errs, at); optionalPort(errs, at.Child("Port"), check.Port) == nil {
			config.Frontend.Default = tls
		} else {
			config.Frontend.PerPort = append(config.Frontend.PerPort, gatewayv1.TLSPortConfig{Port: check.Port, TLS: tls})
		}
	}
	if config == (gatewayv1.GatewayTLSConfig{}) {
		return nil
	}
	return &config
}

func (c ClientCheck) build(errs *valid.Errors, at *field.Path) gatewayv1.TLSConfig {
	validation := &gatewayv1.FrontendTLSValidation{}
	if errs.AtMost(at.Child("CAs"), len(c.CAs), 16); len(c.CAs) == 0 {
		errs.Required(at.Child("CAs"), "name a ConfigMap with the key ca.crt")
	}
	for i, name := range c.CAs {
		errs.Name(at.Child("CAs").Index(i), name)
		validation.CACertificateRefs = append(validation.CACertificateRefs, gatewayv1.ObjectReference{Kind: "ConfigMap", Name: gatewayv1.ObjectName(name)})
	}
	if c.Optional {
		validation.Mode = gatewayv1.AllowInsecureFallback
	}
	return gatewayv1.TLSConfig{Validation: validation}
}

// A BackendTLSPolicy has Gateways speak TLS to a Service, and check its certificate.
type BackendTLSPolicy struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Service is in the same namespace. It is required.
	Service string
	// PortName is the name of one of its ports. Empty means all.
	PortName string
	// Host is asked for in the handshake, and must be in the certificate. It is required.
	Host string
	// Names are hosts or URIs, of which the certificate must have one in place of Host.
	Names []string
	// CAs name ConfigMaps with the key "ca.crt". Empty means the system's.
	CAs []string
}

var _ corbel.Declarer = BackendTLSPolicy{}

// Object returns the policy.
func (p BackendTLSPolicy) Object() (*gatewayv1.BackendTLSPolicy, error) {
	var errs valid.Errors
	object := &gatewayv1.BackendTLSPolicy{TypeMeta: typeMeta("BackendTLSPolicy"), ObjectMeta: objectMeta(&errs, p.Namespace, p.Name, nil)}
	errs.Label(field.NewPath("Service"), p.Service)
	errs.OptionalLabel(field.NewPath("PortName"), p.PortName)
	object.Spec.TargetRefs = []gatewayv1.LocalPolicyTargetReferenceWithSectionName{{
		LocalPolicyTargetReference: gatewayv1.LocalPolicyTargetReference{Kind: gatewayv1.Kind(KindService), Name: gatewayv1.ObjectName(p.Service)},
		SectionName:                optional[gatewayv1.SectionName](p.PortName),
	}}
	object.Spec.Validation = serverCheck(&errs, p.Host, p.Names, p.CAs)
	return checked(&errs, object)
}

// serverCheck builds from the fields Host, Names and CAs of a block.
func serverCheck(errs *valid.Errors, host string, names, authorities []string) (v gatewayv1.BackendTLSPolicyValidation) {
	errs.OneHost(field.NewPath("Host"), host)
	errs.AtMost(field.NewPath("Names"), len(names), 5)
	errs.AtMost(field.NewPath("CAs"), len(authorities), 8)
	if v.Hostname = gatewayv1.PreciseHostname(host); len(authorities) == 0 {
		v.WellKnownCACertificates = new(gatewayv1.WellKnownCACertificatesSystem)
	}
	for i, name := range authorities {
		errs.Name(field.NewPath("CAs").Index(i), name)
		v.CACertificateRefs = append(v.CACertificateRefs, gatewayv1.LocalObjectReference{Kind: "ConfigMap", Name: gatewayv1.ObjectName(name)})
	}
	for i, name := range names {
		if _, err := url.Parse(name); err == nil && strings.Contains(name, "://") {
			v.SubjectAltNames = append(v.SubjectAltNames, gatewayv1.SubjectAltName{Type: gatewayv1.URISubjectAltNameType, URI: gatewayv1.AbsoluteURI(name)})
			continue
		}
		errs.Host(field.NewPath("Names").Index(i), name)
		v.SubjectAltNames = append(v.SubjectAltNames, gatewayv1.SubjectAltName{Type: gatewayv1.HostnameSubjectAltNameType, Hostname: gatewayv1.Hostname(name)})
	}
	return v
}

// Declare asks for Gateway API 1.4.
func (BackendTLSPolicy) Declare(d *corbel.Declaration) { d.Require(need.GatewayAPI{Version: "1.4"}) }

// Render adds the policy.
func (p BackendTLSPolicy) Render(s *corbel.Scope) error { return add(s, p.Object) }
