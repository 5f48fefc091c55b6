package linkerd

import (
	"crypto/x509"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/issuing"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/mesh"
)

func (i Install) validateTrust(errs *valid.Errors) {
	at := field.NewPath("Trust")
	if i.Trust.IsZero() {
		errs.Required(at, "Linkerd makes no authority of its own; use the Trust of an issuer from a mesh.KeyFolder")
		return
	}
	issuing.Validate(errs, at, i.Trust)
	switch authority, inSecret := issuing.Issuer(i.Trust).(*mesh.Authority); {
	case inSecret && authority.Certificate() != nil && !pki.IsP256(authority.Certificate()):
		errs.Invalid(at.Child("Issuer"), authority.String(), "Linkerd signs only with a P-256 key; make one with Authority.Issue")
	case !inSecret && len(i.Trust.Roots) == 0 && !i.RootsElsewhere:
		errs.Required(at.Child("Roots"), "list the certificate that the issuer is under, or set RootsElsewhere")
	}
}

func (i Install) setTrust(v fit.Values) {
	if i.Trust.IsZero() {
		return
	}
	// With the other scheme, the chart takes the key as a value.
	v.Set("identity.issuer.scheme", corev1.SecretTypeTLS)
	v.Optional("identity.externalCA", i.RootsElsewhere)
	v.Optional("identityTrustAnchorsPEM", pki.Encode(i.Trust.Roots...))
}

func (i Install) addIssuer(s *corbel.Scope, plane corbel.Ref) error {
	var object runtime.Object
	ref := corbel.Ref{Kind: "Secret", Namespace: i.namespace(), Name: immutable.LinkerdIssuer}
	switch issuer := issuing.Issuer(i.Trust).(type) {
	case *mesh.Authority:
		key, err := issuer.KeyPEM()
		if err != nil {
			return err
		}
		object = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}, Type: corev1.SecretTypeTLS,
			Data: map[string][]byte{
				corev1.TLSCertKey: []byte(pki.Encode(belowRoot(issuer.Chain())...)), corev1.TLSPrivateKeyKey: []byte(key), "ca.crt": []byte(pki.Encode(i.Trust.Roots...)),
			},
		}
	case mesh.CertManager:
		_, trustDomain := i.domains()
		certificate, err := issuing.Certificate(issuer, ref.Namespace, ref.Name, commonName(i.namespace(), trustDomain))
		if err != nil {
			return err
		}
		object, ref = certificate, custom.Ref(certificate)
	default:
		return nil
	}
	s.Order(ref, plane, "the control plane does not start without its issuer")
	s.Retain(ref, "it is a certificate authority")
	return s.Add(object)
}

// commonName is the one that Linkerd's own issuers have, as far as X.509 has room for it.
func commonName(namespace, trustDomain string) string {
	const longest = 64
	name := "identity." + namespace + "." + trustDomain
	return name[:min(len(name), longest)]
}

func belowRoot(chain []*x509.Certificate) []*x509.Certificate { return chain[:max(1, len(chain)-1)] }

// Identity returns the name in the certificate of a ServiceAccount's pods.
func (i Install) Identity(account ServiceAccount) string {
	_, trustDomain := i.domains()
	return identity(account, i.namespace(), trustDomain)
}

func identity(account ServiceAccount, controlPlane, trustDomain string) string {
	return account.Name + "." + account.Namespace + ".serviceaccount.identity." + controlPlane + "." + trustDomain
}
