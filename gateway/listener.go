package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Listener is one port and host of a [Gateway] or a [ListenerSet].
type Listener struct {
	// Name is unique among its neighbours. Empty means the protocol in lower case,
	// and for TCP and UDP the port too, as in "tcp-5432".
	Name string
	// Protocol is HTTP, HTTPS, TLS, TCP or UDP. It is required.
	Protocol gatewayv1.ProtocolType
	// Port is 80 for HTTP, and 443 for HTTPS and TLS, if zero.
	Port int32
	// Host limits the listener to a name, or to "*." and a domain. Empty means any.
	Host string
	// Certificates terminate TLS. HTTPS requires them, or Options. With neither,
	// TLS is passed through to the backends.
	Certificates []SecretRef
	// Options are the implementation's own settings for TLS.
	Options map[string]string
	// Routes says whose routes may attach. Nil means its own namespace, and those
	// of the routes in the same Cluster that name it.
	Routes Admission
	// Kinds limits the kinds of route. Empty means all that suit the protocol.
	Kinds []Kind
	// Redirect has an HTTP listener answer every request with a redirect to HTTPS on
	// port 443. Other routes are kept off it, unless they name it.
	Redirect bool
}

// HTTP returns a listener on port 80. An empty host means any.
func HTTP(host string) Listener { return Listener{Protocol: gatewayv1.HTTPProtocolType, Host: host} }

// HTTPS returns a listener that terminates TLS on port 443.
func HTTPS(host string, certificates ...SecretRef) Listener {
	return Listener{Protocol: gatewayv1.HTTPSProtocolType, Host: host, Certificates: certificates}
}

// Secure returns a listener for HTTPS, and one for HTTP that redirects to it. They are
// named for the host, so that a Gateway can have several pairs: "https-shop.example.com",
// "https-wildcard.example.com", or with no host "https".
func Secure(host string, certificates ...SecretRef) []Listener {
	suffix := strings.TrimSuffix("-"+strings.Replace(host, "*", "wildcard", 1), "-")
	return []Listener{
		HTTPS(host, certificates...).Named("https" + suffix),
		{Name: "http" + suffix, Protocol: gatewayv1.HTTPProtocolType, Host: host, Redirect: true},
	}
}

// TLS returns a listener for a [TLSRoute] on port 443. With no certificate it passes TLS through.
func TLS(host string, certificates ...SecretRef) Listener {
	return Listener{Protocol: gatewayv1.TLSProtocolType, Host: host, Certificates: certificates}
}

// TCP returns a listener for a [TCPRoute].
func TCP(port int32) Listener { return Listener{Protocol: gatewayv1.TCPProtocolType, Port: port} }

// UDP returns a listener for a [UDPRoute].
func UDP(port int32) Listener { return Listener{Protocol: gatewayv1.UDPProtocolType, Port: port} }

// Named returns the listener under another name.
func (l Listener) Named(name string) Listener {
	l.Name = name
	return l
}

// OnPort returns the listener on another port.
func (l Listener) OnPort(port int32) Listener {
	l.Port = port
	return l
}

// Admit returns the listener with Routes set.
func (l Listener) Admit(routes Admission) Listener {
	l.Routes = routes
	return l
}

func (l Listener) byPortAlone() bool {
	return l.Protocol == gatewayv1.TCPProtocolType || l.Protocol == gatewayv1.UDPProtocolType
}

func (l Listener) name() string {
	if l.Name == "" && l.byPortAlone() {
		return fmt.Sprintf("%s-%d", strings.ToLower(string(l.Protocol)), l.Port)
	}
	return cmp.Or(l.Name, strings.ToLower(string(l.Protocol)))
}

func (l Listener) port() int32 {
	defaults := map[gatewayv1.ProtocolType]int32{gatewayv1.HTTPProtocolType: 80, gatewayv1.HTTPSProtocolType: 443, gatewayv1.TLSProtocolType: 443}
	return cmp.Or(l.Port, defaults[l.Protocol])
}

func (l Listener) takes(kind Kind) bool {
	return slices.Contains(gatewayref.KindsOf(l.Protocol), string(kind)) && (len(l.Kinds) == 0 || slices.Contains(l.Kinds, kind))
}

func buildListeners(errs *valid.Errors, listeners []Listener) (built []gatewayv1.Listener) {
	at := field.NewPath("Listeners")
	if errs.AtMost(at, len(listeners), 64); len(listeners) == 0 {
		errs.Required(at, "add one, such as gateway.HTTP or gateway.HTTPS")
	}
	for i, l := range listeners {
		built = append(built, l.build(errs, at.Index(i)))
		for j, other := range listeners[:i] {
			switch conflict := gatewayref.Conflict(l.Protocol, other.Protocol, l.Host == other.Host); {
			case other.name() == l.name():
				errs.Invalid(at.Index(i).Child("Name"), l.name(), "Listeners[%d] has this name; give one another with Named", j)
			case other.port() != l.port():
			case conflict == gatewayv1.ListenerReasonProtocolConflict:
				errs.Invalid(at.Index(i).Child("Port"), l.port(), "Listeners[%d] speaks %s on this port; use another", j, other.Protocol)
			case conflict != "":
				errs.Invalid(at.Index(i).Child("Host"), l.Host, "Listeners[%d] has this host and port; remove one", j)
			}
		}
	}
	return built
}

func (l Listener) build(errs *valid.Errors, at *field.Path) gatewayv1.Listener {
	built := gatewayv1.Listener{Name: gatewayv1.SectionName(l.name()), Protocol: l.Protocol, Port: l.port(), Hostname: optional[gatewayv1.Hostname](l.Host)}
	kinds := convert[Kind](gatewayref.KindsOf(l.Protocol))
	switch {
	case kinds == nil:
		errs.Invalid(at.Child("Protocol"), l.Protocol, "use HTTP, HTTPS, TLS, TCP or UDP")
		return built
	case l.Protocol == gatewayv1.HTTPSProtocolType || l.Protocol == gatewayv1.TLSProtocolType:
		built.TLS = l.tls(errs, at)
	case len(l.Certificates)+len(l.Options) > 0:
		errs.Invalid(at.Child("Protocol"), l.Protocol, "takes no certificates; use HTTPS or TLS")
	}
	errs.OptionalName(at.Child("Name"), l.Name)
	errs.Port(at.Child("Port"), built.Port)
	if l.Host != "" && l.byPortAlone() {
		errs.Invalid(at.Child("Host"), l.Host, "%s carries no host name; leave it empty", l.Protocol)
	} else if l.Host != "" {
		errs.Host(at.Child("Host"), l.Host)
	}
	if l.Redirect && (l.Protocol != gatewayv1.HTTPProtocolType || !l.takes(KindHTTPRoute)) {
		errs.Invalid(at.Child("Redirect"), true, "only a listener for HTTP, which takes an HTTPRoute, can redirect")
	}
	var allowed gatewayv1.AllowedRoutes
	for i, kind := range l.Kinds {
		valid.RequiredOneOf(errs, at.Child("Kinds").Index(i), kind, kinds...)
		allowed.Kinds, built.AllowedRoutes = append(allowed.Kinds, gatewayv1.RouteGroupKind{Kind: gatewayv1.Kind(kind)}), &allowed
	}
	if !valid.IsNil(l.Routes) {
		allowed.Namespaces, built.AllowedRoutes = l.Routes.namespaces(errs, at.Child("Routes")), &allowed
	}
	return built
}

func (l Listener) tls(errs *valid.Errors, at *field.Path) *gatewayv1.ListenerTLSConfig {
	config := &gatewayv1.ListenerTLSConfig{Mode: new(gatewayv1.TLSModeTerminate), Options: convertMap[gatewayv1.AnnotationKey, gatewayv1.AnnotationValue](l.Options)}
	switch {
	case len(l.Certificates)+len(l.Options) > 0:
	case l.Protocol == gatewayv1.TLSProtocolType:
		config.Mode = new(gatewayv1.TLSModePassthrough)
	default:
		errs.Required(at.Child("Certificates"), "name the certificate with gateway.Secret; an ALB takes its own from ACM, so use aws.HTTPS or aws.Secure there")
	}
	errs.Annotations(at.Child("Options"), l.Options)
	errs.AtMost(at.Child("Options"), len(l.Options), 16)
	errs.AtMost(at.Child("Certificates"), len(l.Certificates), 64)
	for i, secret := range l.Certificates {
		config.CertificateRefs = append(config.CertificateRefs, secret.build(errs, at.Child("Certificates").Index(i)))
	}
	return config
}
