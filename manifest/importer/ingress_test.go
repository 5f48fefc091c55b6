package importer_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

var convert = importer.Options{IngressToGateway: true, GatewayClass: "envoy"}

// where follows a request through a bundle's Gateways.
func where(t *testing.T, b *corbel.Bundle, url string, header http.Header) string {
	t.Helper()
	answer, err := explain.Request(b, explain.Query{URL: url, Header: header})
	require.NoError(t, err)
	if answer.Status != http.StatusOK {
		return strings.TrimSpace(fmt.Sprint(answer.Status, " ", answer.Location))
	}
	var backends []string
	for _, backend := range answer.Backends {
		backends = append(backends, fmt.Sprintf("%s:%d*%d", backend.Name, backend.Port, backend.Weight))
	}
	return strings.Join(backends, " ") + " " + answer.Path
}

func TestRequestsGoWhereTheIngressesSentThem(t *testing.T) {
	program, out := imported(t, read(t, "testdata/ingress"), convert)
	for url, want := range map[string]string{
		"https://shop.example.com/cart":     "web:8080*90 web-next:8080*10 /cart",
		"https://shop.example.com/health":   "probe:81*1 /health",
		"https://shop.example.com/health/x": "web:8080*90 web-next:8080*10 /health/x",
		"http://shop.example.com/cart":      "308 https://shop.example.com/cart",
		"http://api.example.com/v1/orders":  "v1:80*1 /orders",
		"http://api.example.com/v2":         "lost:80*1 /v2",
		"http://other.example.com/":         "lost:80*1 /",
	} {
		assert.Equal(t, want, where(t, out, url, nil), url)
	}
	assert.Equal(t, "web-next:8080*1 /", where(t, out, "https://shop.example.com/", http.Header{"X-Next": {"always"}}))
	assert.Equal(t, "web:8080*1 /", where(t, out, "https://shop.example.com/", http.Header{"X-Next": {"never"}}))
	grants, err := corbel.List[*gatewayv1.ReferenceGrant](out)
	require.NoError(t, err)
	assert.Len(t, grants, 1, "the Gateway is in another namespace than the certificate")
	golden.Match(t, "testdata/ingress-notes.golden", notesOf(program))
}

func TestIngressesStayUnlessAsked(t *testing.T) {
	in := read(t, "testdata/ingress")
	program, out := imported(t, in, importer.Options{})
	assertSame(t, in, out, program)
}

func anIngress(annotations, spec string) string {
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop, annotations: {%s}}, spec: {%s}}", annotations, spec)
}

func paths(host, kind string, paths ...string) string {
	var list string
	for _, path := range paths {
		list += fmt.Sprintf("{path: %q, pathType: %s, backend: {service: {name: web, port: {number: 80}}}}, ", path, kind)
	}
	return fmt.Sprintf("rules: [{host: %q, http: {paths: [%s]}}]", host, list)
}

func TestWhatCannotBeCarriedOverIsListed(t *testing.T) {
	const nginx = "nginx.ingress.kubernetes.io/"
	plain := paths("a.example.com", "Prefix", "/")
	for want, text := range map[string]string{
		"now matches any number of labels":      anIngress("", paths("*.example.com", "Prefix", "/")),
		"was ImplementationSpecific":            anIngress("", paths("a.example.com", "ImplementationSpecific", "/app")),
		"is now a regular expression":           anIngress(nginx+`use-regex: "true"`, paths("a.example.com", "ImplementationSpecific", "/v[12]")),
		"has no captures":                       anIngress(nginx+`rewrite-target: /b/$1`, paths("a.example.com", "ImplementationSpecific", "/a/(.+)/x")),
		"whitelist-source-range is not carried": anIngress(nginx+`whitelist-source-range: 10.0.0.0/8`, plain),
		"stays an Ingress: it is a canary":      anIngress(nginx+`canary: "true"`, plain),
		"write a gateway.TLSRoute":              anIngress(nginx+`ssl-passthrough: "true"`, plain),
		"controller's default certificate":      anIngress("", "tls: [{hosts: [a.example.com]}], "+plain),
		"stays an Ingress: its route would not": anIngress("", paths("a.example.com", "Prefix", "/a//b")),
		"stays an Ingress: web has no backend":  anIngress("", ""),
		"stays an Ingress: it is malformed":     anIngress("", "rules: 7"),
	} {
		program, _ := imported(t, parse(t, text), convert)
		assert.Contains(t, notesOf(program), want)
	}
}

func TestLongListsAreSplitAtTheLimitsOfTheAPI(t *testing.T) {
	var many []string
	for i := range 20 {
		many = append(many, fmt.Sprint("/p", i))
	}
	_, out := imported(t, parse(t, anIngress("", paths("a.example.com", "Exact", many...))), convert)
	assert.Equal(t, "web:80*1 /p19", where(t, out, "http://a.example.com/p19", nil))

	var documents []string
	for i := range 70 {
		host := fmt.Sprintf("h%d.example.com", i)
		text := anIngress("", fmt.Sprintf("tls: [{hosts: [%s], secretName: s%d}], %s", host, i, paths(host, "Prefix", "/")))
		documents = append(documents, strings.Replace(text, "name: web,", fmt.Sprintf("name: web%d,", i), 1))
	}
	_, out = imported(t, parse(t, strings.Join(documents, "\n---\n")), convert)
	for _, url := range []string{"https://h0.example.com/", "https://h69.example.com/"} {
		assert.Equal(t, "web:80*1 /", where(t, out, url, nil))
	}
}
