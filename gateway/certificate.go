package gateway

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Certificate has cert-manager keep a Secret of the same name. Install cert-manager as a chart.
type Certificate struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Hosts are the names in it. Empty means those of the listeners that use it.
	Hosts []string
	// Issuer names one in the same namespace, and ClusterIssuer one for all. Set exactly one.
	Issuer, ClusterIssuer string
}

type certificateSpec struct {
	SecretName string    `json:"secretName"`
	DNSNames   []string  `json:"dnsNames"`
	IssuerRef  issuerRef `json:"issuerRef"`
}

type issuerRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

var certificateKind = custom.Kind[certificateSpec]{APIVersion: "cert-manager.io/v1", Name: "Certificate"}

// certified is a listener's need for its host in a Secret. No Certificate offers
// it, since ACME may need the listener first.
type certified struct {
	secret corbel.Ref
	host   string
}

func (c certified) Need() string { return "a certificate for " + c.host }

// Secret returns the reference for a listener.
func (c Certificate) Secret() SecretRef { return SecretRef{Name: c.Name, Namespace: c.Namespace} }

// Object returns the Certificate as written, so Hosts are required.
func (c Certificate) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	objectMeta(&errs, c.Namespace, c.Name, nil)
	if len(c.Hosts) == 0 {
		errs.Required(field.NewPath("Hosts"), "list them, or use the certificate on a listener that has a host")
	}
	for i, host := range c.Hosts {
		errs.Host(field.NewPath("Hosts").Index(i), host)
	}
	issuer := issuerRef{"ClusterIssuer", c.ClusterIssuer}
	if c.Issuer != "" {
		issuer = issuerRef{"Issuer", c.Issuer}
	}
	if errs.Name(field.NewPath(issuer.Kind), issuer.Name); c.Issuer != "" && c.ClusterIssuer != "" {
		errs.Invalid(field.NewPath("Issuer"), c.Issuer, "set it or ClusterIssuer, not both")
	}
	return certificateKind.New(&errs, c.Namespace, c.Name, certificateSpec{SecretName: c.Name, DNSNames: c.Hosts, IssuerRef: issuer})
}

// Render adds the Certificate.
func (c Certificate) Render(s *corbel.Scope) error {
	var derived []string
	var adaptations []corbel.Adaptation
	for _, use := range corbel.Demands[certified](s) {
		if host := use.Need.host; len(c.Hosts) == 0 && use.Need.secret == c.Secret().ref("") && host != "" && !slices.Contains(derived, host) {
			derived, adaptations = append(derived, host), append(adaptations, corbel.Computed("spec.dnsNames", host, use.Because("a listener serves this name with it")))
		}
	}
	if c.Hosts = slices.Concat(c.Hosts, derived); len(c.Hosts) == 0 {
		if err := c.checkPlace(s); err != nil {
			return err
		}
	}
	return custom.Add(s, c.Object, adaptations...)
}

// checkPlace finds a listener that looks for the Secret in another namespace.
func (c Certificate) checkPlace(s *corbel.Scope) error {
	for _, use := range corbel.Demands[certified](s) {
		if secret := use.Need.secret; secret.Name == c.Name && secret.Namespace != c.Namespace {
			return field.Invalid(field.NewPath("Namespace"), c.Namespace, fmt.Sprintf(
				"the listener of %s uses %s/%s; move the certificate there, or give the listener its Secret(), or list Hosts", use.By, secret.Namespace, secret.Name))
		}
	}
	return nil
}
