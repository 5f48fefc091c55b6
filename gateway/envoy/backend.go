package envoy

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Backend is a host outside the cluster, in place of a Service of type ExternalName.
type Backend struct {
	// Name, Namespace, Host and Port are required.
	Name      string
	Namespace string
	Host      string
	Port      int32
	// Plaintext turns TLS off. Otherwise the host's certificate is checked.
	Plaintext bool
	// CAs name ConfigMaps with the key "ca.crt". Empty means the system's.
	CAs []string
}

var _ corbel.Declarer = Backend{}

// Backend returns the reference for a route.
func (b Backend) Backend() gateway.Backend {
	return gateway.Backend{Group: group, Kind: "Backend", Namespace: b.Namespace, Name: b.Name}
}

// Object returns the Backend.
func (b Backend) Object() (*unstructured.Unstructured, error) {
	s := attach.New(b.Namespace, b.Name)
	s.OneHost(field.NewPath("Host"), b.Host)
	s.Port(field.NewPath("Port"), b.Port)
	s.Set("endpoints", []tree.Map{{"fqdn": tree.Map{"hostname": b.Host, "port": b.Port}}})
	s.AtMost(field.NewPath("CAs"), len(b.CAs), 8)
	var authorities []tree.Map
	for i, name := range b.CAs {
		s.Name(field.NewPath("CAs").Index(i), name)
		authorities = append(authorities, tree.Map{"group": "", "kind": "ConfigMap", "name": name})
	}
	switch {
	case b.Plaintext && len(b.CAs) > 0:
		s.Invalid(field.NewPath("Plaintext"), true, "takes no CAs; remove it, or them")
	case len(b.CAs) > 0:
		s.Set("tls", tree.Map{"sni": b.Host, "caCertificateRefs": authorities})
	case !b.Plaintext:
		s.Set("tls", tree.Map{"sni": b.Host, "wellKnownCACertificates": "System"})
	}
	return s.Object(apiVersion, "Backend")
}

// Declare has Envoy Gateway switch the kind on.
func (Backend) Declare(d *corbel.Declaration) { backends.declare(d) }

// Render adds the Backend.
func (b Backend) Render(s *corbel.Scope) error { return custom.Add(s, b.Object) }
