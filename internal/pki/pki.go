// Package pki reads and relates the certificates and keys of certificate authorities.
package pki

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// blocks returns the PEM blocks of a text, whatever its line ends, indentation or byte order mark.
func blocks(text []byte) (found []*pem.Block) {
	var plain []byte
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(text, []byte("\uFEFF")), func(r rune) bool { return r == '\r' || r == '\n' }) {
		plain = append(append(plain, bytes.TrimSpace(line)...), '\n')
	}
	for block, rest := pem.Decode(plain); block != nil; block, rest = pem.Decode(rest) {
		found = append(found, block)
	}
	return found
}

// Certificates reads every certificate in PEM text. There must be one.
func Certificates(text []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for _, block := range blocks(text) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d is damaged: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	switch begun := bytes.Count(text, []byte("-----BEGIN CERTIFICATE-----")); {
	case begun == 0:
		return nil, errors.New("it holds no certificate in PEM")
	case begun > len(certificates):
		return nil, errors.New("a certificate in it is cut short")
	}
	return certificates, nil
}

// Key reads the first private key in PEM text. Its errors quote none of it.
func Key(text []byte) (crypto.Signer, error) {
	for _, block := range blocks(text) {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue
		}
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if signer, ok := key.(crypto.Signer); ok {
			return signer, nil
		}
		return nil, errors.New("its private key is damaged or encrypted")
	}
	return nil, errors.New("it holds no private key in PEM")
}

// Encode writes certificates as PEM, in order.
func Encode(certificates ...*x509.Certificate) string {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return string(text)
}

// Matches reports whether a key is a certificate's.
func Matches(certificate *x509.Certificate, key crypto.Signer) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(certificate.PublicKey)
}

// Signed reports whether a parent has signed a certificate. A root has signed itself.
func Signed(certificate, parent *x509.Certificate) bool {
	return bytes.Equal(certificate.RawIssuer, parent.RawSubject) && certificate.CheckSignatureFrom(parent) == nil
}

// Chains reports whether the first certificate of a chain leads through the others
// to one of the roots. It leaves dates aside, so that the answer never changes.
func Chains(chain, roots []*x509.Certificate) bool {
	if len(chain) == 0 {
		return false
	}
	first, rest := chain[0], chain[1:]
	if slices.ContainsFunc(roots, func(root *x509.Certificate) bool { return first.Equal(root) || Signed(first, root) }) {
		return true
	}
	next := slices.IndexFunc(rest, func(parent *x509.Certificate) bool { return !first.Equal(parent) && Signed(first, parent) })
	return next >= 0 && Chains(slices.Concat(rest[next:next+1], rest[:next], rest[next+1:]), roots)
}
