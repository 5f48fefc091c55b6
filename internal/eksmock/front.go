package eksmock

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
)

// Front makes a local API server an EKS cluster, which admits only tokens for its
// name. The endpoint is never resolved: a proxy on loopback leads to the server.
func (a *AWS) Front(t *testing.T, name, endpoint string, server *rest.Config) v1alpha2.Cluster {
	t.Helper()
	address, err := url.Parse(server.Host)
	require.NoError(t, err)
	behind := httputil.NewSingleHostReverseProxy(address)
	behind.Transport, err = rest.TransportFor(server)
	require.NoError(t, err)
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := a.Verify(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), name); err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		r.Header.Del("Authorization")
		behind.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	proxy := httptest.NewServer(tunnel(front.Listener.Addr().String()))
	t.Cleanup(proxy.Close)
	return v1alpha2.Cluster{Server: endpoint, ProxyURL: proxy.URL, TLSServerName: "example.com", CertificateAuthorityData: a.authority()}
}

// tunnel answers every CONNECT with one address.
func tunnel(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", to)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = far.Close() }()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = near.Close() }()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}
}
