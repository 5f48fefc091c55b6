package mesh_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

type signer struct {
	certificate *x509.Certificate
	private     *ecdsa.PrivateKey
	pem, key    string
}

// newSigner makes an authority under a parent, or a root if that is nil.
func newSigner(t *testing.T, parent *signer, changes ...func(*x509.Certificate)) *signer {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	for _, change := range changes {
		change(template)
	}
	if parent == nil {
		parent = &signer{certificate: template, private: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.certificate, private.Public(), parent.private)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	key, err := x509.MarshalECPrivateKey(private)
	require.NoError(t, err)
	return &signer{certificate, private, pki.Encode(certificate), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key}))}
}

func cacerts(namespace, data string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: cacerts, namespace: " + namespace + "}, stringData: {" + data + "}}"
}

func plugged(certificate, key, chain, roots string) string {
	return cacerts("istio-system", fmt.Sprintf("ca-cert.pem: %q, ca-key.pem: %q, cert-chain.pem: %q, root-cert.pem: %q", certificate, key, chain, roots))
}

func believes(root *signer) string {
	return fmt.Sprintf("meshConfig: {caCertificates: [{pem: %q}]}", root.pem)
}

func TestCACertsEdges(t *testing.T) {
	root, stranger := newSigner(t, nil), newSigner(t, nil)
	middle := newSigner(t, root)
	lowest := newSigner(t, middle)
	leaf, expired := newSigner(t, root, func(c *x509.Certificate) { c.IsCA = false }), newSigner(t, root, func(c *x509.Certificate) { c.NotAfter = time.Unix(0, 0) })
	of := func(s *signer, roots string) string { return plugged(s.pem, s.key, s.pem, roots) }
	pair := fmt.Sprintf("tls.crt: %q, tls.key: %q", lowest.pem+middle.pem, lowest.key)
	orphan := []string{"under none of the roots"}
	ruletest.Run(t, only("mesh/cacerts-shape"), []ruletest.Case{
		{Name: "an intermediate", Input: []string{of(middle, root.pem)}},
		{Name: "the root signs", Input: []string{plugged(root.pem, root.key, "", root.pem)}},
		{Name: "three levels", Input: []string{plugged(lowest.pem, lowest.key, lowest.pem+middle.pem, root.pem)}},
		{Name: "a gap in the chain", Input: []string{of(lowest, root.pem)}, Want: orphan},
		{Name: "the second of two roots", Input: []string{of(middle, stranger.pem+root.pem)}},
		{Name: "another root", Input: []string{of(middle, stranger.pem)}, Want: orphan},
		{Name: "its root only in the values", Input: []string{of(middle, stranger.pem), istiod(believes(root))}, Want: orphan},
		{Name: "its root is filled in later", Input: []string{of(middle, "later"), istiod(believes(stranger))}},
		{Name: "a leaf", Input: []string{of(leaf, root.pem)}, Want: []string{"not a certificate authority"}},
		{Name: "expired", Input: []string{of(expired, root.pem)}, Want: []string{"expired on 19"}},
		{Name: "another key", Input: []string{plugged(middle.pem, root.key, middle.pem, root.pem)}, Want: []string{"the key is not the signer's"}},
		{Name: "cut short", Input: []string{plugged(middle.pem[:100], middle.key, "", root.pem)}, Want: []string{"ca-cert.pem cannot be read"}},
		{Name: "encrypted", Input: []string{plugged("ENC[a]", "ENC[b]", "ENC[c]", "ENC[d]")}},
		{Name: "a variable in PEM", Input: []string{plugged("-----BEGIN CERTIFICATE-----\n${CA}\n-----END CERTIFICATE-----", "", "", root.pem)}},
		{Name: "cert-manager's keys", Input: []string{cacerts("istio-system", fmt.Sprintf("%s, ca.crt: %q", pair, root.pem))}},
		{Name: "those with no root", Input: []string{cacerts("istio-system", pair)}, Want: []string{"lacks ca.crt"}},
		{Name: "an application's", Input: []string{cacerts("shop", "cacerts: a")}},
	})
}

func TestTrustRootEdges(t *testing.T) {
	root, next := newSigner(t, nil), newSigner(t, nil)
	member := func(values string, more ...string) []string {
		return append([]string{istiod("global: {meshID: a}, " + values)}, more...)
	}
	under := func(parent *signer, roots string) string {
		s := newSigner(t, parent)
		return plugged(s.pem, s.key, s.pem, roots)
	}
	old, both := member("", under(root, root.pem)), root.pem+next.pem
	const lacks = "the roots of Istio"
	ruletest.Run(t, only("mesh/trust-root"), []ruletest.Case{
		{Name: "one root", Input: member("", under(root, root.pem)), Peer: old},
		{Name: "a root is added", Input: member("", under(root, both)), Peer: old},
		{Name: "the issuer is switched too early", Input: member("", under(next, both)), Peer: old, Want: []string{"this issuer is under none"}},
		{Name: "the root is dropped too early", Input: member("", under(next, next.pem)), Peer: member("", under(root, both)), Want: []string{"under none of these roots"}},
		{Name: "roots exchanged in the values", Input: member(believes(root), under(next, next.pem)), Peer: member(believes(next), under(root, root.pem))},
		{Name: "another mesh", Input: []string{istiod("global: {meshID: b}"), under(next, next.pem)}, Peer: old},
		{Name: "a remote", Input: member("profile: remote"), Peer: old, Complete: true},
		{Name: "an application's Secret", Input: member("", under(next, next.pem), cacerts("shop", "cacerts: a")), Peer: old, Want: []string{"this issuer is under none"}},
		{Name: "a Secret out of sight", Input: member(""), Peer: old, Lacks: lacks},
		{Name: "only its further roots in sight", Input: member(believes(next)), Peer: old, Lacks: lacks},
		{
			Name: "roots from a URL", Input: member("meshConfig: {caCertificates: [{spiffeBundleUrl: 'https://example.com'}]}", under(next, next.pem)),
			Peer: member("", under(root, both)), Lacks: lacks,
		},
		{Name: "a root of its own", Input: member(""), Peer: old, Complete: true, Want: []string{"makes a root of its own"}},
		{Name: "which the other may list", Input: member(believes(root)), Peer: member(believes(next), under(root, root.pem)), Complete: true, Lacks: lacks},
	})
}
