package istio

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/issuing"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/mesh"
)

// setTrust lets the roots change while istiod and the proxies run.
func (i installation) setTrust(v fit.Values) {
	if i.Trust.IsZero() {
		return
	}
	v.Set("env.ISTIO_MULTIROOT_MESH", "true")
	v.Set("meshConfig.defaultConfig.proxyMetadata.PROXY_CONFIG_XDS_AGENT", "true")
	if _, inSecret := i.Trust.Issuer.(*mesh.Authority); inSecret {
		return
	}
	var roots []fit.Values
	for _, root := range i.Trust.Roots {
		roots = append(roots, fit.Values{"pem": pki.Encode(root)})
	}
	v.Optional("meshConfig.caCertificates", roots)
}

// addIssuer goes before istiod, which makes a root of its own if it starts with none.
func (i installation) addIssuer(s *corbel.Scope, firstIstiod corbel.Ref) error {
	const why = "istiod makes a root of its own if it starts without one"
	switch issuer := issuing.Issuer(i.Trust).(type) {
	case *mesh.Authority:
		key, err := issuer.KeyPEM()
		if err != nil {
			return err
		}
		ref := corbel.Ref{Kind: "Secret", Namespace: i.namespace(), Name: immutable.CASecret}
		s.Order(ref, firstIstiod, why)
		s.Retain(ref, "it is a certificate authority")
		return s.Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}, Data: map[string][]byte{
			"ca-cert.pem": []byte(pki.Encode(issuer.Certificate())), "ca-key.pem": []byte(key),
			"cert-chain.pem": []byte(pki.Encode(issuer.Chain()...)), immutable.RootsKey: []byte(pki.Encode(i.Trust.Roots...)),
		}})
	case mesh.CertManager:
		certificate, err := issuing.Certificate(issuer, i.namespace(), immutable.CASecret, "istiod."+i.namespace()+".svc")
		if err != nil {
			return err
		}
		s.Order(custom.Ref(certificate), firstIstiod, why)
		s.Retain(custom.Ref(certificate), "it renews a certificate authority")
		return s.Add(certificate)
	}
	return nil
}
