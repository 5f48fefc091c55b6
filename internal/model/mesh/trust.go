package mesh

import (
	"crypto/x509"
	"encoding/base64"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/secret"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Trust is a mesh's certificate authority. What cannot be read is empty.
type Trust struct {
	Mesh  string
	Roots []*x509.Certificate
	// Chain starts with the issuer.
	Chain []*x509.Certificate
	// OwnRoot says that it is known to make a root for itself.
	OwnRoot bool
	// MoreRoots says that it believes some that cannot be read, and Federates that it lists some beside its issuer's.
	MoreRoots, Federates bool
	RootsAt, IssuerAt    rule.Location
}

// SecretText returns a key of a Secret, with its place. Found is false if the Secret lacks it.
func SecretText(object corbel.Object, key string) (text []byte, at corbel.Path, found bool) {
	if plain, found := tree.Get(object.Object, "stringData", key); found {
		return []byte(tree.As[string](plain)), corbel.Path(tree.Join("stringData", key)), true
	}
	encoded, found := tree.Get(object.Object, "data", key)
	text, _ = base64.StdEncoding.DecodeString(tree.As[string](encoded)) // The schema rules report it.
	return text, corbel.Path(tree.Join("data", key)), found
}

// certificatesIn reads the first of some keys that a Secret has.
func certificatesIn(object corbel.Object, keys ...string) ([]*x509.Certificate, rule.Location) {
	for _, key := range keys {
		if text, at, found := SecretText(object, key); found {
			certificates, _ := pki.Certificates(text) // mesh/cacerts-shape reports it.
			return certificates, rule.At(object, at)
		}
	}
	return nil, rule.At(object, "")
}

func certificatesOf(value chart.Value) []*x509.Certificate {
	certificates, _ := pki.Certificates([]byte(tree.As[string](value.Value)))
	return certificates
}

// SecretTrust returns that of a Secret "cacerts" alone.
func SecretTrust(object corbel.Object) Trust {
	t := Trust{Mesh: "Istio"}
	if _, _, ofCertManager := SecretText(object, "tls.crt"); ofCertManager {
		t.Roots, t.RootsAt = certificatesIn(object, "ca.crt")
		t.Chain, t.IssuerAt = certificatesIn(object, "tls.crt")
		return t
	}
	t.Roots, t.RootsAt = certificatesIn(object, immutable.RootsKey)
	t.Chain, t.IssuerAt = certificatesIn(object, "ca-cert.pem")
	if above, _ := certificatesIn(object, "cert-chain.pem"); len(t.Chain) > 0 {
		t.Chain = append(t.Chain, above...)
	}
	return t
}

// IstioTrust returns that of the Secret "cacerts", with the roots in istiod's values.
func IstioTrust(in *rule.Input) Trust {
	t := Trust{Mesh: "Istio"}
	c, installed := IstioOf(in)
	for _, object := range in.Objects(gvk.Secret) {
		if object.GetName() == immutable.CASecret && (!installed || c.Beside(object)) {
			t = SecretTrust(object)
		}
	}
	// Where cert-manager issues, the values are taken to list its root too.
	maker, made := secret.Maker(in, corbel.Ref{Kind: gvk.Secret.Kind, Namespace: c.Istiod.Namespace, Name: immutable.CASecret})
	t.MoreRoots = len(t.Roots) == 0 && (!made || maker.GetKind() == gvk.Secret.Kind)
	for _, istiod := range Istio(in, catalog.Istiod) {
		more := istiod.Value("meshConfig.caCertificates")
		t.MoreRoots, t.Federates = t.MoreRoots || !more.Known, t.Federates || !more.Off()
		for _, entry := range tree.As[[]any](more.Value) {
			if len(t.Roots) == 0 {
				t.RootsAt = more.At
			}
			listed := certificatesOf(chart.Value{Value: tree.As[string](entry, "pem")})
			t.Roots, t.MoreRoots = slices.Concat(t.Roots, listed), t.MoreRoots || len(listed) == 0
		}
		_, made := secret.Maker(in, corbel.Ref{Kind: gvk.Secret.Kind, Namespace: istiod.Namespace, Name: immutable.CASecret})
		if in.Complete() && !made && !secret.MayBeMade(in, istiod.Namespace) && istiod.Value("global.caAddress").Off() && istiod.Remote().Off() {
			t.OwnRoot, t.IssuerAt = true, istiod.At()
		}
	}
	return t
}

// LinkerdTrust returns that of the control plane's values and its issuer's Secret.
func LinkerdTrust(in *rule.Input) Trust {
	t := Trust{Mesh: "Linkerd"}
	for _, install := range chart.Of(in, catalog.LinkerdControlPlane) {
		roots, issuer := install.Written("identityTrustAnchorsPEM"), install.Written("identity.issuer.tls.crtPEM")
		t.Roots, t.RootsAt, t.Chain, t.IssuerAt = certificatesOf(roots), roots.At, certificatesOf(issuer), issuer.At
		if object, found := in.Object(corbel.Ref{Kind: gvk.Secret.Kind, Namespace: install.Namespace, Name: immutable.LinkerdIssuer}); found {
			t.Chain, t.IssuerAt = certificatesIn(object, "tls.crt", "crt.pem")
		}
	}
	return t
}

// CiliumTrust returns the one authority that Cilium has for both.
func CiliumTrust(in *rule.Input) Trust {
	t := Trust{Mesh: "Cilium"}
	for _, install := range chart.Of(in, catalog.Cilium, catalog.RKE2Cilium) {
		stated := install.Written("tls.ca.cert")
		text, _ := base64.StdEncoding.DecodeString(stated.Text())
		t.Roots, t.RootsAt = certificatesOf(chart.Value{Value: string(text)}), stated.At
		object, made := secret.Maker(in, corbel.Ref{Kind: gvk.Secret.Kind, Namespace: install.Namespace, Name: "cilium-ca"})
		if made && !stated.Set {
			t.Roots, t.RootsAt = certificatesIn(object, "ca.crt")
		}
		t.Chain, t.IssuerAt = t.Roots, t.RootsAt
		if install.Written("tls.caBundle.enabled").On() || install.Written("clustermesh.apiserver.tls.auto.method").Is("certmanager") {
			return Trust{Mesh: t.Mesh}
		}
		t.OwnRoot = in.Complete() && stated.Off() && !made && !secret.MayBeMade(in, install.Namespace)
	}
	return t
}
