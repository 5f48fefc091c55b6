package mesh_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	corbelmesh "github.com/corbel-sdk/corbel/mesh"
)

func linkerdRelease(chart, values string) string {
	return "{apiVersion: corbel.dev/v1, kind: Release, name: a, namespace: linkerd, version: 2026.8.3, chart: linkerd-" + chart + ", values: {" + values + "}}"
}

func TestLinkerdIdentityEdges(t *testing.T) {
	type pair struct{ certificate, key string }
	pairOf := func(a *corbelmesh.Authority, err error) pair {
		require.NoError(t, err)
		key, err := a.KeyPEM()
		require.NoError(t, err)
		return pair{strconv.Quote(pki.Encode(a.Certificate())), strconv.Quote(key)}
	}
	selfSigned := func(curve elliptic.Curve, isCA bool) pair {
		key, err := ecdsa.GenerateKey(curve, rand.Reader)
		require.NoError(t, err)
		template := &x509.Certificate{IsCA: isCA, BasicConstraintsValid: true}
		der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
		require.NoError(t, err)
		return pair{strconv.Quote(pki.Encode(&x509.Certificate{Raw: der})), "later"}
	}
	authority, err := corbelmesh.NewRoot("root", 0)
	root, issuer, stranger := pairOf(authority, err), pairOf(authority.Issue("east", 0)), pairOf(corbelmesh.NewRoot("other", 0))
	inValues := func(p pair) []string {
		return []string{linkerdRelease("control-plane", fmt.Sprintf("identityTrustAnchorsPEM: %s, identity: {issuer: {tls: {crtPEM: %s, keyPEM: %s}}}", root.certificate, p.certificate, p.key))}
	}
	external := linkerdRelease("control-plane", "identityTrustAnchorsPEM: "+root.certificate+", identity: {issuer: {scheme: kubernetes.io/tls}}")
	inSecret := func(p pair) []string {
		return []string{external, fmt.Sprintf(
			"{apiVersion: v1, kind: Secret, metadata: {name: linkerd-identity-issuer, namespace: linkerd}, stringData: {tls.crt: %s, tls.key: %s}}", p.certificate, p.key)}
	}
	ruletest.Run(t, rulesNamed("mesh/linkerd-identity"), []ruletest.Case{
		{Name: "nothing", Input: []string{linkerdRelease("control-plane", "")}, Want: []string{"no trust anchor", "no issuer's certificate", "no issuer's key"}},
		{Name: "unseen values", Input: []string{ruletest.Helm("linkerd-control-plane", "2026.8.3", "valuesFrom: [{kind: Secret, name: a}]")}, Lacks: "all the values"},
		{Name: "in the values", Input: inValues(issuer)},
		{Name: "encrypted", Input: inValues(pair{"'ENC[AES256_GCM,data:a]'", "'ENC[AES256_GCM,data:b]'"})},
		{Name: "another root's", Input: inValues(stranger), Want: []string{"under none of its trust anchors"}},
		{Name: "another key", Input: inValues(pair{issuer.certificate, stranger.key}), Want: []string{"the key is not that of"}},
		{Name: "a leaf", Input: inValues(selfSigned(elliptic.P256(), false)), Want: []string{"is not an authority"}},
		{Name: "another curve", Input: inValues(selfSigned(elliptic.P384(), true)), Want: []string{"does not have a P-256 key"}},
		{Name: "in a Secret", Input: inSecret(issuer), Complete: true},
		{Name: "another root's in a Secret", Input: inSecret(stranger), Want: []string{"under none of its trust anchors"}},
		{Name: "a Secret out of sight", Input: []string{external}},
		{Name: "no Secret", Input: []string{external}, Complete: true, Want: []string{"linkerd-identity-issuer is not in the cluster"}},
	})
}

func TestLinkerdNetworksEdges(t *testing.T) {
	with := func(values string) []string { return []string{linkerdRelease("control-plane", values)} }
	pods := func(ranges ...string) corbel.Facts {
		return corbel.Facts{Network: corbel.Network{Pods: corbel.MustPrefixes(ranges...)}}
	}
	ruletest.Run(t, rulesNamed("mesh/linkerd-networks"), []ruletest.Case{
		{Name: "no facts", Input: with(""), Lacks: "the pod and Service ranges"},
		{Name: "shared address space", Input: with(""), Facts: pods("100.64.0.0/16")},
		{Name: "two halves", Input: with("clusterNetworks: '10.0.0.0/17, 10.0.128.0/17'"), Facts: pods("10.0.0.0/16")},
		{Name: "one half", Input: with("clusterNetworks: 10.0.0.0/17"), Facts: pods("10.0.0.0/16"), Want: []string{"does not cover 10.0.0.0/16"}},
		{Name: "IPv6 left alone", Input: with(""), Facts: pods("10.0.0.0/16", "2001:db8::/56")},
		{Name: "IPv6", Input: with("disableIPv6: false"), Facts: pods("2001:db8::/56"), Want: []string{"does not cover 2001:db8::/56"}},
	})
}

func TestLinkerdServerEdges(t *testing.T) {
	object := func(kind, spec string) string {
		return "{apiVersion: policy.linkerd.io/v1beta3, kind: " + kind + ", metadata: {name: a, namespace: shop, labels: {a: b}}, spec: {" + spec + "}}"
	}
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {containers: [{name: a}]}}"
	server, onRoute := object("Server", "podSelector: {}, port: 80"), object("AuthorizationPolicy", "targetRef: {group: policy.linkerd.io, kind: HTTPRoute, name: a}")
	ruletest.Run(t, rulesNamed("mesh/linkerd-server"), []ruletest.Case{
		{Name: "closed on purpose, on a port that is not declared", Input: []string{object("Server", "podSelector: {}, port: 80, accessPolicy: deny"), pod}},
		{Name: "the proxy's port", Input: []string{object("Server", "podSelector: {}, port: linkerd-admin, accessPolicy: audit"), pod}},
		{Name: "the namespace", Input: []string{server, object("AuthorizationPolicy", "targetRef: {kind: Namespace, name: shop}")}},
		{Name: "the older kind", Input: []string{server, object("ServerAuthorization", "server: {selector: {matchLabels: {a: b}}}")}},
		{Name: "its route", Input: []string{server, onRoute, object("HTTPRoute", "parentRefs: [{name: a}]")}},
		{Name: "another's route", Input: []string{server, onRoute, object("HTTPRoute", "parentRefs: [{name: b}]")}, Want: []string{"no policy opens"}},
	})
}

func TestLinkerdLinkAcrossClusters(t *testing.T) {
	const link = `{apiVersion: multicluster.linkerd.io/v1alpha3, kind: Link, metadata: {name: east, namespace: linkerd}, spec: {targetClusterName: east,
 selector: {matchLabels: {way: gateway}}, remoteDiscoverySelector: {matchLabels: {way: flat}}, federatedServiceSelector: {}}}`
	const shop = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	for _, c := range []struct{ here, way, pods, values, want string }{
		{shop, "gateway", "10.0.0.0/16", "", ""},
		{shop, "none", "10.0.0.0/16", "", ""},
		{shop, "flat", "10.1.0.0/16", "gateway: {enabled: false}", ""},
		{shop, "flat", "10.0.0.0/16", "", "[error: it is called pod to pod, but the pods of cluster east are in 10.0.0.0/16 too]"},
		{shop, "gateway", "10.1.0.0/16", "gateway: {enabled: false}", "[error: cluster east has no gateway]"},
		{"", "gateway", "10.1.0.0/16", "", "[info: this cluster has no namespace shop]"},
		{linkerdRelease("multicluster", "enableNamespaceCreation: true, controllers: [{link: {ref: {name: east}}}]"), "gateway", "10.1.0.0/16", "", ""},
	} {
		here := ruletest.Read(t, link, c.here)
		east := ruletest.Read(t, linkerdRelease("multicluster", c.values), "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: shop, labels: {way: "+c.way+"}}}")
		here.Facts.Network.Pods, east.Facts.Network.Pods, east.Facts.Name = corbel.MustPrefixes("10.0.0.0/16"), corbel.MustPrefixes(c.pods), "east"
		got := ""
		for _, f := range check.Run(here, check.Options{NoBuiltIn: true, Rules: rulesNamed("mesh/linkerd-link"), Peers: []*corbel.Bundle{east}}).Findings {
			got += fmt.Sprintf("[%s: %s]", f.Severity, f.Message)
		}
		assert.Equal(t, c.want, got, "%+v", c)
	}
}
