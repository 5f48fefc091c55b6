package istio

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/mesh"
)

// Sidecars is Istio with a proxy in each pod. A pod gets or loses its proxy, or
// one of another version, only when it is made again.
type Sidecars struct {
	// Version is the version of Istio's charts, such as "1.31.0". It is required.
	Version string
	// Namespace is where Istio runs. Empty means "istio-system".
	Namespace string
	// AgentNamespace is where the CNI plugin runs. Empty means Namespace.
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
	// ClosedEgress has the sidecars refuse an outside host that has no [ServiceEntry].
	// A pod can go around its sidecar, so this is no firewall.
	ClosedEgress bool

	// Revision names the control plane, as "1-31-0" does, and Tags are more names for it.
	Revision string
	Tags     []string
	// Others are control planes that run beside it during an upgrade.
	Others []Revision

	// Base installs the CRDs, as release "istio-base".
	Base Component
	// Istiod is the control plane, as release "istiod" or "istiod-REVISION".
	Istiod Component
	// CNI redirects pods' traffic, as release "istio-cni". With nil each pod does that
	// in an init container, which the baseline Pod Security level refuses.
	CNI *Component
}

var _ corbel.Declarer = Sidecars{}

func (s Sidecars) installation() installation {
	i := installation{mode: SidecarMode, withCNI: s.CNI != nil, closedEgress: s.ClosedEgress, Ambient: Ambient{
		Version: s.Version, Namespace: s.Namespace, AgentNamespace: s.AgentNamespace, Source: s.Source, Platform: s.Platform,
		Namespaces: s.Namespaces, Trust: s.Trust, Config: s.Config, Revision: s.Revision, Tags: s.Tags, Others: s.Others,
		Base: s.Base, Istiod: s.Istiod,
	}}
	if s.CNI != nil {
		i.CNI = *s.CNI
	}
	return i
}

func (s Sidecars) trusting(trust mesh.Trust) Install {
	s.Trust = trust
	return s
}

// Releases returns the Helm releases as written, with nothing derived, in the
// order in which they are installed.
func (s Sidecars) Releases() ([]corbel.Release, error) { return s.installation().releases() }

// Declare offers the mesh, and asks the CNI to make room for it.
func (s Sidecars) Declare(d *corbel.Declaration) { s.installation().declare(d) }

// Render adds the releases and the certificate authority, and labels the enrolled namespaces.
func (s Sidecars) Render(scope *corbel.Scope) error { return s.installation().render(scope) }
