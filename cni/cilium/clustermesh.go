package cilium

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"net"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// ClusterMesh lets the pods of several clusters reach each other. The clusters
// need pod ranges that do not overlap, one routing mode, and one certificate
// authority.
type ClusterMesh struct {
	// Name and ID tell the cluster from the others. They are required, and cannot change.
	Name string
	ID   int
	// Large allows IDs up to 511 instead of 255, and halves the identities that a
	// cluster can have. Every cluster must agree, and it cannot change.
	Large bool
	// ServiceType is how the others reach this cluster. Empty means NodePort.
	ServiceType corev1.ServiceType
	// Peers are the other clusters.
	Peers []MeshPeer
	// CA is the one that all the clusters share. Its key goes into the release's values.
	// Nil leaves it to the Secret "cilium-ca", which the chart makes if it is not there.
	CA Authority
	// MCS makes Cilium a controller of Multi-Cluster Services. It needs 1.19. Nil means that it is none.
	MCS *MCS
}

// An Authority is a certificate authority with its key, as a mesh.KeyFolder's Root gives.
type Authority interface {
	Certificate() *x509.Certificate
	KeyPEM() (string, error)
}

// Identities is how many security identities each cluster can have.
func (m ClusterMesh) Identities() int { return 1<<24/(m.mostClusters()+1) - 1 }

func (m ClusterMesh) mostClusters() int {
	if m.Large {
		return 511
	}
	return 255
}

func (m ClusterMesh) setCA(v fit.Values, errs *valid.Errors) {
	if m.CA == nil {
		return
	}
	key, err := m.CA.KeyPEM()
	if err != nil {
		errs.Invalid(field.NewPath("ClusterMesh", "CA"), field.OmitValueType{}, "%v; give one from a mesh.KeyFolder", err)
		return
	}
	v.Set("tls.ca.cert", base64.StdEncoding.EncodeToString([]byte(pki.Encode(m.CA.Certificate()))))
	v.Set("tls.ca.key", base64.StdEncoding.EncodeToString([]byte(key)))
}

// MCS has a [ClusterMesh] import each ServiceExport into every cluster. Package
// mesh/mcs has the exports, and the block that makes their names resolve.
type MCS struct {
	// ConfigureCoreDNS has a Job of the chart edit the Corefile, in place of that
	// block. The Job does not upgrade CoreDNS, and nothing takes its edit back.
	ConfigureCoreDNS bool
}

// A MeshPeer is another cluster of a [ClusterMesh].
type MeshPeer struct {
	// Name is its ClusterMesh's. It is required.
	Name string
	// Address is the host:port of its clustermesh-apiserver. It is required.
	Address string
}

type meshPeerSpec struct {
	Name    string       `json:"name"`
	Address string       `json:"address,omitempty"`
	IPs     []netip.Addr `json:"ips,omitempty"`
	Port    int          `json:"port"`
}

func (m ClusterMesh) set(v fit.Values, errs *valid.Errors) {
	at, most := field.NewPath("ClusterMesh"), m.mostClusters()
	if m.setCA(v, errs); m.Large {
		v.Set("clustermesh.maxConnectedClusters", most)
	}
	validateClusterName(errs, at.Child("Name"), m.Name)
	if m.ID < 1 || m.ID > most {
		errs.Invalid(at.Child("ID"), m.ID, "use a number from 1 to %d that no other cluster has", most)
	}
	valid.OneOf(errs, at.Child("ServiceType"), m.ServiceType, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeClusterIP)
	var peers []meshPeerSpec
	for i, peer := range m.Peers {
		at := at.Child("Peers").Index(i)
		if peer.Name == m.Name || slices.ContainsFunc(peers, func(p meshPeerSpec) bool { return p.Name == peer.Name }) {
			errs.Invalid(at.Child("Name"), peer.Name, "another cluster has this name; give each its own")
		}
		peers = append(peers, peer.spec(errs, at))
	}
	v.Set("cluster.name", m.Name)
	v.Set("cluster.id", m.ID)
	v.Set("clustermesh.useAPIServer", true)
	v.Set("clustermesh.config.enabled", true)
	v.Optional("clustermesh.config.clusters", peers)
	v.Optional("clustermesh.apiserver.service.type", m.ServiceType)
	if m.MCS != nil {
		v.Set("clustermesh.mcsapi.enabled", true)
		v.Optional("clustermesh.mcsapi.corednsAutoConfigure.enabled", m.MCS.ConfigureCoreDNS)
	}
}

func (p MeshPeer) spec(errs *valid.Errors, at *field.Path) meshPeerSpec {
	validateClusterName(errs, at.Child("Name"), p.Name)
	errs.OptionalHostPort(at.Child("Address"), cmp.Or(p.Address, ":"))
	host, portText, _ := net.SplitHostPort(p.Address)
	port, _ := strconv.Atoi(portText)
	if ip, err := netip.ParseAddr(host); err == nil {
		return meshPeerSpec{Name: p.Name, IPs: []netip.Addr{ip}, Port: port}
	}
	return meshPeerSpec{Name: p.Name, Address: host, Port: port}
}

func validateClusterName(errs *valid.Errors, at *field.Path, name string) {
	if errs.Label(at, name); len(name) > 32 || name == "default" {
		errs.Invalid(at, name, `use at most 32 characters, and not "default"`)
	}
}
