package istio

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/mesh"
)

// Ambient is Istio in ambient mode: mutual TLS between pods through a proxy on
// each node, with no sidecars. Rules on HTTP need a [Waypoint] too.
type Ambient struct {
	// Version is the version of Istio's charts, such as "1.31.0". It is required.
	Version string
	// Namespace is where Istio runs. Empty means "istio-system".
	Namespace string
	// AgentNamespace is where the CNI plugin and ztunnel run. Empty means Namespace.
	AgentNamespace string
	// Source is where the charts are. Nil means Istio's Helm repository.
	Source corbel.Source
	// Platform says where the nodes keep their CNI. Empty goes by the cluster's distribution.
	Platform Platform

	// Namespaces are enrolled in the mesh, and created if need be.
	Namespaces []string
	// Trust is the mesh's certificate authority. Zero lets istiod make a root that no other cluster shares.
	Trust mesh.Trust
	// Config is what holds for the whole mesh.
	Config Config

	// Revision names the control plane, as "1-31-0" does, and Tags are more names for it.
	Revision string
	Tags     []string
	// Others are control planes that run beside it during an upgrade.
	Others []Revision

	// Base installs the CRDs, as release "istio-base".
	Base Component
	// Istiod is the control plane, as release "istiod" or "istiod-REVISION".
	Istiod Component
	// CNI redirects pods' traffic, as release "istio-cni".
	CNI Component
	// Ztunnel is the proxy on each node, as release "ztunnel".
	Ztunnel Component
}

var _ corbel.Declarer = Ambient{}

func (a Ambient) installation() installation {
	return installation{Ambient: a, mode: AmbientMode, withCNI: true}
}

func (a Ambient) trusting(trust mesh.Trust) Install {
	a.Trust = trust
	return a
}

// Releases returns the Helm releases as written, with nothing derived, in the
// order in which they are installed.
func (a Ambient) Releases() ([]corbel.Release, error) { return a.installation().releases() }

// Declare offers the mesh, and asks the CNI to make room for it.
func (a Ambient) Declare(d *corbel.Declaration) { a.installation().declare(d) }

// Render adds the releases and the certificate authority, and labels the enrolled namespaces.
func (a Ambient) Render(s *corbel.Scope) error { return a.installation().render(s) }
