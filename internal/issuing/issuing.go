// Package issuing is what the meshes' builders share in installing a [mesh.Trust].
package issuing

import (
	"cmp"
	"crypto/x509"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/mesh"
)

// Issuer returns a trust's, as a value if it was given as a pointer to one.
func Issuer(trust mesh.Trust) mesh.Issuer {
	if valid.IsNil(trust.Issuer) {
		return nil
	}
	switch issuer := trust.Issuer.(type) {
	case *mesh.CertManager:
		return *issuer
	case *mesh.ExistingSecret:
		return *issuer
	}
	return trust.Issuer
}

// Validate checks a trust that is set. Nothing else here may be given one that fails.
func Validate(errs *valid.Errors, at *field.Path, trust mesh.Trust) {
	for i, root := range trust.Roots {
		if root == nil || !root.IsCA {
			errs.Invalid(at.Child("Roots").Index(i), field.OmitValueType{}, "is not an authority's certificate; use one from Authority.Root")
		}
	}
	switch issuer, at := Issuer(trust), at.Child("Issuer"); issuer := issuer.(type) {
	case nil:
		errs.Required(at, "give an authority from a mesh.KeyFolder, mesh.CertManager or mesh.ExistingSecret")
	case *mesh.Authority:
		if !slices.Contains(trust.Roots, (*x509.Certificate)(nil)) && !pki.Chains(issuer.Chain(), trust.Roots) {
			errs.Invalid(at, issuer.String(), "is under none of Roots; add its Root there")
		}
	case mesh.CertManager:
		kind, name := reference(issuer)
		if errs.Name(at.Child(kind), name); issuer.Issuer != "" && issuer.ClusterIssuer != "" {
			errs.Invalid(at.Child("Issuer"), issuer.Issuer, "set it or ClusterIssuer, not both")
		}
		if issuer.Lifetime != 0 && issuer.Lifetime < time.Hour {
			errs.Invalid(at.Child("Lifetime"), issuer.Lifetime.String(), "cert-manager needs at least an hour")
		}
	}
}

func reference(c mesh.CertManager) (kind, name string) {
	if c.Issuer != "" {
		return "Issuer", c.Issuer
	}
	return "ClusterIssuer", c.ClusterIssuer
}

// Certificate returns the object by which cert-manager keeps an intermediate in a Secret of the same name.
func Certificate(c mesh.CertManager, namespace, name, commonName string) (*unstructured.Unstructured, error) {
	kind, issuer := reference(c)
	return custom.Kind[fit.Values]{APIVersion: "cert-manager.io/v1", Name: "Certificate"}.New(&valid.Errors{}, namespace, name, fit.Values{
		"secretName": name, "commonName": commonName, "isCA": true,
		"duration":   cmp.Or(c.Lifetime, 90*24*time.Hour).String(),
		"privateKey": fit.Values{"algorithm": "ECDSA", "size": 256, "rotationPolicy": "Always"},
		"usages":     []string{"cert sign", "crl sign", "digital signature"},
		"issuerRef":  fit.Values{"kind": kind, "name": issuer},
	})
}
