package mesh

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/corbel-sdk/corbel/internal/pki"
)

const year = 365 * 24 * time.Hour

// An Authority is a certificate authority with its private key. Printing one
// shows only its name. To make one once and keep it, use a [KeyFolder].
type Authority struct {
	// chain runs from its own certificate to its root.
	chain []*x509.Certificate
	key   crypto.Signer
}

// NewRoot makes a root, with a P-256 key. A lifetime of zero means ten years.
func NewRoot(name string, lifetime time.Duration) (*Authority, error) {
	return newAuthority(name, cmp.Or(lifetime, 10*year), nil)
}

// Issue makes an intermediate for one cluster, which can sign only workloads'
// certificates. A lifetime of zero means five years, and none outlasts its root.
func (a *Authority) Issue(name string, lifetime time.Duration) (*Authority, error) {
	switch own := a.Certificate(); {
	case own == nil:
		return nil, fmt.Errorf("issue %q: the authority is empty; get one from NewRoot, ParseAuthority or a KeyFolder", name)
	case own.MaxPathLenZero:
		return nil, fmt.Errorf("issue %q: %s signs only workloads' certificates; issue from its root", name, a)
	case time.Now().After(own.NotAfter):
		return nil, fmt.Errorf("issue %q: %s expired on %s; make a new root", name, a, own.NotAfter.Format(time.DateOnly))
	}
	return newAuthority(name, cmp.Or(lifetime, 5*year), a)
}

func newAuthority(name string, lifetime time.Duration, parent *Authority) (*Authority, error) {
	if name == "" || lifetime < 0 {
		return nil, errors.New("a certificate authority needs a name, and a lifetime that is not negative")
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	const clockSkew = 5 * time.Minute
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: time.Now().Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: parent != nil,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
	}
	signer, signerKey, above := template, crypto.Signer(key), []*x509.Certificate(nil)
	if parent != nil {
		signer, signerKey, above = parent.chain[0], parent.key, parent.chain
		if template.NotAfter.After(signer.NotAfter) {
			template.NotAfter = signer.NotAfter
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer, key.Public(), signerKey)
	if err != nil {
		return nil, fmt.Errorf("sign %q: %w", name, err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &Authority{chain: append([]*x509.Certificate{certificate}, above...), key: key}, nil
}

// ParseAuthority reads one that was made elsewhere. The chain is PEM, from the
// authority's own certificate to its root. Both may be the same text.
func ParseAuthority(chain, key []byte) (*Authority, error) {
	certificates, errChain := pki.Certificates(chain)
	signer, errKey := pki.Key(key)
	if err := cmp.Or(errChain, errKey); err != nil {
		return nil, fmt.Errorf("not a certificate authority: %w", err)
	}
	a := &Authority{chain: certificates, key: signer}
	switch {
	case !a.Certificate().IsCA:
		return nil, fmt.Errorf("certificate %q is not that of an authority; put the authority's first", a.Certificate().Subject)
	case !pki.Matches(a.Certificate(), signer):
		return nil, fmt.Errorf("the key is not that of %s; give the two that belong together", a)
	case !pki.Signed(a.Root(), a.Root()) || !pki.Chains(certificates, []*x509.Certificate{a.Root()}):
		return nil, fmt.Errorf("the chain of %s does not end in its root; add the missing certificates", a)
	}
	return a, nil
}

// Certificate returns the authority's own.
func (a *Authority) Certificate() *x509.Certificate {
	if a == nil || len(a.chain) == 0 {
		return nil
	}
	return a.chain[0]
}

// Root returns the certificate that its chain ends in.
func (a *Authority) Root() *x509.Certificate {
	if a.Certificate() == nil {
		return nil
	}
	return a.chain[len(a.chain)-1]
}

// Chain returns the certificates from its own to its root.
func (a *Authority) Chain() []*x509.Certificate {
	if a == nil {
		return nil
	}
	return slices.Clone(a.chain)
}

// KeyPEM returns the private key. Keep it out of logs and repositories.
func (a *Authority) KeyPEM() (string, error) {
	if a.Certificate() == nil {
		return "", errors.New("the authority is empty")
	}
	// Linkerd reads only the older form of an elliptic key.
	if key, isElliptic := a.key.(*ecdsa.PrivateKey); isElliptic {
		der, err := x509.MarshalECPrivateKey(key)
		return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})), err
	}
	der, err := x509.MarshalPKCS8PrivateKey(a.key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}

// Trust returns the trust of a mesh that it signs for, with no root but its own.
func (a *Authority) Trust() Trust { return Trust{Roots: []*x509.Certificate{a.Root()}, Issuer: a} }

// String returns its name, and nothing of its key.
func (a *Authority) String() string {
	if a.Certificate() == nil {
		return "an empty authority"
	}
	return fmt.Sprintf("authority %q", a.Certificate().Subject.CommonName)
}
