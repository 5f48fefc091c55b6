package mesh

import (
	"crypto/x509"
	"time"
)

// Trust is the roots that a mesh believes, and the one issuer that signs for this
// cluster. Clusters of one mesh believe the same roots, and each has an issuer of its own.
//
// To change the root, apply three steps, each to every cluster before the next:
// add the new root at the end of Roots, switch Issuer, and drop the old root. The
// checker refuses a change that skips one.
type Trust struct {
	// Roots are required, except by Istio with an issuer whose Secret names its root.
	Roots []*x509.Certificate
	// Issuer is required.
	Issuer Issuer
}

// IsZero reports whether the trust is unset.
func (t Trust) IsZero() bool { return len(t.Roots) == 0 && t.Issuer == nil }

// An Issuer is an [*Authority], whose key then goes into a Secret of the bundle,
// [CertManager] or [ExistingSecret].
type Issuer interface{ isIssuer() }

func (*Authority) isIssuer()     {}
func (CertManager) isIssuer()    {}
func (ExistingSecret) isIssuer() {}

// CertManager has cert-manager make and renew the cluster's intermediate. Install it as a chart.
type CertManager struct {
	// Issuer names one in the mesh's namespace, and ClusterIssuer one for all. Set exactly one.
	Issuer, ClusterIssuer string
	// Lifetime is the intermediate's, at least an hour. Zero means 90 days.
	Lifetime time.Duration
}

// ExistingSecret says that something else puts the issuer in the Secret that the
// mesh reads: "cacerts" for Istio, and "linkerd-identity-issuer" for Linkerd.
type ExistingSecret struct{}
