package gateway

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayx "sigs.k8s.io/gateway-api/apisx/v1alpha1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// An XBackend is a host outside the cluster. It needs the experimental channel.
type XBackend struct {
	// Name, Namespace, Host and Port are required.
	Name      string
	Namespace string
	Host      string
	Port      int32
	// Protocol is TCP, HTTP, HTTP11, HTTP2, H2C or MCP. Empty means the route's.
	Protocol gatewayx.BackendProtocol
	// Plaintext turns TLS off. Otherwise the host's certificate is checked.
	Plaintext bool
	// Names and CAs are as in a [BackendTLSPolicy].
	Names, CAs []string
	// Certificate is what a Gateway shows to the host. Zero means none.
	Certificate SecretRef
}

var _ corbel.Declarer = XBackend{}

// Backend returns the reference for a route.
func (b XBackend) Backend() Backend {
	return Backend{Group: KindXBackend.Group(), Kind: string(KindXBackend), Namespace: b.Namespace, Name: b.Name}
}

// Target returns the reference by which a policy attaches to the backend.
func (b XBackend) Target() Target {
	return Target{Kind: KindXBackend, Namespace: b.Namespace, Name: b.Name}
}

// Object returns the backend.
func (b XBackend) Object() (*gatewayx.XBackend, error) {
	var errs valid.Errors
	object := &gatewayx.XBackend{TypeMeta: experimentalMeta(KindXBackend), ObjectMeta: objectMeta(&errs, b.Namespace, b.Name, nil)}
	if strings.HasSuffix(b.Host, ".cluster.local") {
		errs.Invalid(field.NewPath("Host"), b.Host, "is inside the cluster; route to its Service with gateway.Service")
	}
	errs.Port(field.NewPath("Port"), b.Port)
	valid.OneOf(&errs, field.NewPath("Protocol"), b.Protocol, gatewayx.BackendProtocolTCP, gatewayx.BackendProtocolHTTP,
		gatewayx.BackendProtocolHTTP11, gatewayx.BackendProtocolHTTP2, gatewayx.BackendProtocolH2C, gatewayx.BackendProtocolMCP)
	object.Spec = gatewayx.BackendSpec{
		Type: gatewayx.BackendTypeExternalHostname, ExternalHostname: &gatewayx.ExternalHostnameBackend{Hostname: gatewayv1.PreciseHostname(b.Host)},
		Port: gatewayx.BackendPort{Port: gatewayx.PortNumber(b.Port)}, Protocol: optional[gatewayx.BackendProtocol](string(b.Protocol)), TLS: b.tls(&errs),
	}
	return checked(&errs, object)
}

func (b XBackend) tls(errs *valid.Errors) *gatewayx.BackendTLS {
	tls := &gatewayx.BackendTLS{Mode: gatewayx.BackendTLSModeServerOnly, Validation: serverCheck(errs, b.Host, b.Names, b.CAs)}
	if b.Certificate != (SecretRef{}) {
		tls.Mode, tls.ClientCertificateRef = gatewayx.BackendTLSModeClientAndServer, new(b.Certificate.build(errs, field.NewPath("Certificate")))
	}
	switch {
	case b.Plaintext && (len(b.Names)+len(b.CAs) > 0 || tls.ClientCertificateRef != nil):
		errs.Invalid(field.NewPath("Plaintext"), true, "takes no Names, CAs or Certificate; remove it, or them")
	case b.Plaintext:
		return nil
	case b.Protocol == gatewayx.BackendProtocolH2C:
		errs.Invalid(field.NewPath("Protocol"), b.Protocol, "has no TLS; set Plaintext, or use HTTP2")
	}
	return tls
}

// Declare asks for the experimental channel of Gateway API 1.6.
func (XBackend) Declare(d *corbel.Declaration) {
	d.Require(need.GatewayAPI{Version: "1.6", Experimental: true})
}

// Render adds the backend, and a grant for a certificate in another namespace.
func (b XBackend) Render(s *corbel.Scope) error {
	if err := add(s, b.Object); err != nil {
		return err
	}
	return grant(s, KindXBackend.ref(b.Namespace, b.Name), b.Certificate.ref(b.Namespace))
}

func experimentalMeta(kind Kind) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: gatewayx.GroupVersion.String(), Kind: string(kind)}
}
