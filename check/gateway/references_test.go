package gateway_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/gateway"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func judge(t *testing.T, name string, cases ...ruletest.Case) {
	t.Helper()
	ruletest.Run(t, slices.DeleteFunc(gateway.Rules(), func(r check.Rule) bool { return r.ID != "gateway/"+name }), cases)
}

func certificate(spec string) string {
	return "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a, namespace: edge}, spec: {secretName: tls, " + spec + "}}"
}

func TestIssuerEdges(t *testing.T) {
	const issuer = "{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: acme}}"
	named := certificate("issuerRef: {name: acme}")
	judge(t, "cert-issuer-missing",
		ruletest.Case{Name: "elsewhere", Input: []string{named}},
		ruletest.Case{Name: "the whole cluster", Input: []string{named}, Complete: true, Want: []string{"^error .*Issuer edge/acme is not"}},
		ruletest.Case{Name: "a chart may make it", Input: []string{named, ruletest.Helm("other", "1.0.0", "")}, Complete: true, Lacks: "other installs"},
		ruletest.Case{Name: "the kind is left out", Input: []string{named, issuer}, Want: []string{"^warning .*name it as ClusterIssuer acme"}},
		ruletest.Case{Name: "an external issuer", Input: []string{certificate("issuerRef: {group: awspca.cert-manager.io, name: acme}"), issuer}, Complete: true},
		ruletest.Case{
			Name: "an annotation", Input: []string{serving("namespace: edge, annotations: {cert-manager.io/cluster-issuer: amce}", ""), issuer},
			Want: []string{`did you mean "acme"`},
		},
	)
}

// RFC 6125, section 6.4.3: a wildcard stands for one label.
func TestCertifiedHosts(t *testing.T) {
	var cases []ruletest.Case
	for _, test := range []struct {
		host, name string
		refused    bool
	}{
		{"a.test", "a.test", false}, {"www.a.test", "*.a.test", false}, {"*.a.test", "*.a.test", false}, {"*.a.test", "www.a.test", false},
		{"www.a.test", "WWW.a.test", false}, {"www.a.test", "${HOST}", false},
		{"a.test", "*.a.test", true}, {"x.www.a.test", "*.a.test", true}, {"*.www.a.test", "*.a.test", true}, {"*.a.test", "a.test", true},
	} {
		listener := fmt.Sprintf("listeners: [{name: https, port: 443, protocol: HTTPS, hostname: %q, tls: {certificateRefs: [{name: tls}]}}]", test.host)
		c := ruletest.Case{Name: test.host + " by " + test.name, Input: []string{object("Gateway", "namespace: edge", listener), certificate(fmt.Sprintf("dnsNames: [%q]", test.name))}}
		if test.refused {
			c.Want = []string{"with a certificate for"}
		}
		cases = append(cases, c)
	}
	judge(t, "cert-hosts", cases...)
}

func TestParametersEdges(t *testing.T) {
	public := object("Gateway", "namespace: edge", "infrastructure: {parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, name: proxies}}")
	proxy := func(metadata string) string {
		return "{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: EnvoyProxy, metadata: {" + metadata + "}}"
	}
	judge(t, "parameters-missing",
		ruletest.Case{Name: "elsewhere", Input: []string{public}},
		ruletest.Case{Name: "the whole cluster", Input: []string{public}, Complete: true, Want: []string{"^error .*EnvoyProxy edge/proxies is not"}},
		ruletest.Case{Name: "a slip", Input: []string{public, proxy("name: porxies, namespace: edge")}, Want: []string{`^warning .*did you mean "porxies"`}},
		ruletest.Case{Name: "a namespace that is set later", Input: []string{public, proxy("name: proxies")}, Complete: true},
	)
}

func TestParentThatIsASlipAway(t *testing.T) {
	route := func(parent string) []string {
		return []string{
			"{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public, namespace: edge}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}",
			object("HTTPRoute", "namespace: edge", "parentRefs: [{"+parent+"}]"),
		}
	}
	judge(t, "no-matching-parent",
		ruletest.Case{Name: "its name", Input: route("name: pubilc"), Want: []string{`^warning .*did you mean "public"`}},
		ruletest.Case{Name: "its namespace", Input: route("name: public, namespace: egde"), Want: []string{"^warning .*set namespace: edge"}},
		ruletest.Case{Name: "another altogether", Input: route("name: private")},
	)
}

func TestBackendDeniedEdges(t *testing.T) {
	behind := func(ingress string, more ...string) []string {
		return append(more, ruletest.Helm("traefik", "41.3.0", ""),
			object("GatewayClass", "", "controllerName: traefik.io/gateway-controller"),
			object("Gateway", "namespace: shop", "gatewayClassName: a, listeners: [{name: http, port: 8000, protocol: HTTP}]"),
			object("HTTPRoute", "namespace: shop", "parentRefs: [{name: a}], rules: [{backendRefs: [{name: web, port: 80}]}]"),
			"{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}",
			"{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}}, spec: {containers: [{name: a}]}}",
			"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: shop}, spec: {podSelector: {}, ingress: ["+ingress+"]}}")
	}
	const itsNamespace = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}"
	judge(t, "backend-denied",
		ruletest.Case{Name: "closed", Input: behind(""), Want: []string{"^warning .*cannot reach Service shop/web"}},
		ruletest.Case{Name: "closed in the whole cluster", Input: behind(""), Complete: true, Want: []string{"^error "}},
		ruletest.Case{Name: "open to the proxies", Input: behind("{from: [{" + itsNamespace + "}], ports: [{port: 8080}]}")},
		ruletest.Case{Name: "on the Service's port", Input: behind("{from: [{" + itsNamespace + "}], ports: [{port: 80}]}"), Want: []string{"cannot reach"}},
		ruletest.Case{Name: "by labels that are not known", Input: behind("{from: [{" + itsNamespace + ", podSelector: {matchLabels: {app: proxy}}}]}")},
		ruletest.Case{Name: "no policy is enforced", Input: behind("", ruletest.Helm("cilium", "1.20.5", "values: {policyEnforcementMode: never}"))},
	)
}
