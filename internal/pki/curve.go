package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
)

// IsP256 reports whether a certificate's key is of the one kind that Linkerd signs with.
func IsP256(certificate *x509.Certificate) bool {
	key, isElliptic := certificate.PublicKey.(*ecdsa.PublicKey)
	return isElliptic && key.Curve == elliptic.P256()
}
