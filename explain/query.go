package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	model "github.com/corbel-sdk/corbel/internal/model/gateway"
)

// A Query is a request to explain.
type Query struct {
	// URL is required. Its scheme is http or https, as for gRPC too, or for a whole
	// connection tls, tcp or udp. Its host is also the name in TLS.
	URL string
	// Method is GET if empty.
	Method string
	// Header may have a Host other than the URL's.
	Header http.Header
	// Gateway is "namespace/name". Empty means the one that has a route for the
	// request, or the first of several that give it to the same rule.
	Gateway string
}

// allows reports whether a Gateway may be the one meant. One with no namespace gets one later.
func (q Query) allows(g *model.Gateway) bool {
	namespace, name, qualified := strings.Cut(q.Gateway, "/")
	if !qualified {
		return q.Gateway == "" || q.Gateway == g.GetName()
	}
	return name == g.GetName() && namespace == cmp.Or(g.GetNamespace(), namespace)
}

type request struct {
	model.Request
	url      *url.URL
	protocol gatewayv1.ProtocolType
	port     int32
	// authority is Host as it is sent, and sni the name in the handshake.
	authority, sni string
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "tls": "443", "tcp": "", "udp": ""}

func (q Query) parse() (request, error) {
	u, err := url.Parse(q.URL)
	if err != nil || u.Hostname() == "" {
		return request{}, errors.New("the URL needs a scheme and a host, as in https://shop.example.com/cart") // It may hold a password.
	}
	fallback, known := defaultPorts[u.Scheme]
	if !known {
		return request{}, fmt.Errorf("no listener speaks %q; use http, https, tls, tcp or udp", u.Scheme)
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), fallback), 10, 16)
	if err != nil || port == 0 {
		return request{}, fmt.Errorf("the URL needs a port from 1 to 65535, as in %s://%s:5432", u.Scheme, u.Hostname())
	}
	r := request{url: u, protocol: gatewayv1.ProtocolType(strings.ToUpper(u.Scheme)), port: int32(port), sni: plainHost(u.Host)}
	r.Method, r.Path, r.Query, r.Header = cmp.Or(strings.ToUpper(q.Method), http.MethodGet), cmp.Or(u.EscapedPath(), "/"), u.Query(), http.Header{}
	for name, values := range q.Header {
		name = http.CanonicalHeaderKey(name)
		r.Header[name] = append(r.Header[name], values...)
	}
	r.authority = cmp.Or(r.Header.Get("Host"), u.Host)
	r.Host = plainHost(r.authority)
	return r, nil
}

func plainHost(authority string) string { return strings.ToLower(withoutPort(authority)) }

func withoutPort(authority string) string {
	if host, _, err := net.SplitHostPort(authority); err == nil {
		return host
	}
	return authority
}

func (r request) isHTTP() bool {
	return r.protocol == gatewayv1.HTTPProtocolType || r.protocol == gatewayv1.HTTPSProtocolType
}
