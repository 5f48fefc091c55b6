package istio

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Membership is one cluster's part in a mesh of several. [MultiCluster] writes it for
// each; write it yourself for clusters that are described apart. It names the cluster
// and its network to the install, and adds the east-west gateway and the remote secrets.
type Membership struct {
	// Mesh is the mesh's ID, and Network the cluster's. Both are required.
	Mesh, Network string
	// Mode is that of the pods that call across networks, which decides the kind of gateway. It is required.
	Mode Mode
	// Primary is the peer whose control plane serves this cluster. Empty means its own.
	Primary string
	// Peers are the other clusters. One is required.
	Peers []Peer
	// EastWestValues are values for the release "istio-eastwestgateway", which only SidecarMode has.
	EastWestValues corbel.Values
}

// A Peer is another cluster of a [Membership].
type Peer struct {
	// Name is its Cluster's. It and Network are required.
	Name, Network string
	// APIServer is a host:port that this cluster's pods reach. Empty reads the
	// peer's first IPv4 endpoint of Service "kubernetes" at apply time.
	APIServer string
	// Primary is as in its own Membership.
	Primary string
}

var _ corbel.Declarer = Membership{}

func (m Membership) spansNetworks() bool {
	return slices.ContainsFunc(m.Peers, func(p Peer) bool { return p.Network != m.Network })
}

func (m Membership) servesRemotes(cluster string) bool {
	return slices.ContainsFunc(m.Peers, func(p Peer) bool { return p.Primary == cluster })
}

func (m Membership) joining(cluster string) joining {
	return joining{mesh: m.Mesh, cluster: cluster, network: m.Network, primary: m.Primary, spansNetworks: m.spansNetworks(), servesRemotes: m.servesRemotes(cluster)}
}

// Declare asks the install to adapt, and for a load balancer if there is a gateway.
func (m Membership) Declare(d *corbel.Declaration) {
	j := m.joining(d.Facts().Name)
	d.Want(j)
	if j.spansNetworks || j.servesRemotes {
		d.Require(need.LoadBalancer{})
	}
	if j.spansNetworks && m.Mode == AmbientMode {
		requireGatewayAPI(d)
	}
}

func (m Membership) validate(cluster string, installed Mode) error {
	var errs valid.Errors
	if valid.RequiredOneOf(&errs, field.NewPath("Mode"), m.Mode, AmbientMode, SidecarMode); m.Mode == AmbientMode && installed != AmbientMode {
		errs.Invalid(field.NewPath("Mode"), m.Mode, "the install is istio.Sidecars; use SidecarMode")
	}
	errs.Label(field.NewPath("Mesh"), m.Mesh)
	errs.Label(field.NewPath("Network"), m.Network)
	if len(m.Peers) == 0 {
		errs.Required(field.NewPath("Peers"), "list the other clusters")
	}
	for i, peer := range m.Peers {
		at := field.NewPath("Peers").Index(i)
		if errs.Label(at.Child("Name"), peer.Name); peer.Name == cluster || slices.ContainsFunc(m.Peers[:i], func(p Peer) bool { return p.Name == peer.Name }) {
			errs.Invalid(at.Child("Name"), peer.Name, "another cluster has this name; give each its own")
		}
		errs.Label(at.Child("Network"), peer.Network)
		errs.OptionalHostPort(at.Child("APIServer"), peer.APIServer)
	}
	switch at := field.NewPath("Primary"); {
	case installed == AmbientMode && (m.Primary != "" || m.servesRemotes(cluster)):
		errs.Invalid(at, m.Primary, "in ambient mode every cluster has its own control plane; remove each Primary")
	case m.Primary != "" && !slices.ContainsFunc(m.Peers, func(p Peer) bool { return p.Name == m.Primary && p.Primary == "" }):
		errs.Invalid(at, m.Primary, "name one of Peers that has a control plane of its own")
	}
	if m.Mode == AmbientMode && len(m.EastWestValues) > 0 {
		errs.Invalid(field.NewPath("EastWestValues"), field.OmitValueType{}, "in ambient mode it is a Gateway and no chart; change it with a corbel.Patch")
	}
	return errs.Err()
}

// Render adds the network's label, the gateway and the secrets.
func (m Membership) Render(s *corbel.Scope) error {
	c, installed := chartsOf(s)
	if !installed {
		return errors.New("has nothing to join; add istio.Ambient or istio.Sidecars to the cluster")
	}
	cluster := s.Facts().Name
	if err := m.validate(cluster, c.mode); err != nil {
		return err
	}
	namespace := labelled(c.namespace, map[string]string{meshkeys.Network: m.Network})
	if m.Primary != "" {
		namespace.Annotations = map[string]string{"topology.istio.io/controlPlaneClusters": m.Primary}
	}
	errs := []error{s.Add(namespace), addReaderToken(s, c), m.addEastWest(s, c)}
	for _, peer := range m.Peers {
		if m.Primary == "" {
			errs = append(errs, addRemoteSecret(s, c, peer))
		}
	}
	return errors.Join(errs...)
}

// joining is what a Membership asks of the install.
type joining struct {
	mesh, cluster, network, primary string
	spansNetworks, servesRemotes    bool
}

func (j joining) Need() string { return "Istio to join mesh " + j.mesh }

func (j joining) adaptations(by string, mode Mode, chart string) (adaptations []corbel.Adaptation) {
	derive := func(key corbel.Path, value any, why string) {
		adaptations = append(adaptations, corbel.Derive(key, value, corbel.Cause{By: by, Why: why}))
	}
	const named, placed = "the other clusters know it by this name", "pods of other networks are reached through their gateway"
	switch chart {
	case ztunnelChart:
		derive("multiCluster.clusterName", j.cluster, named)
		derive("network", j.network, placed)
	case istiodChart:
		derive("global.meshID", j.mesh, "the clusters are one mesh")
		derive("global.multiCluster.clusterName", j.cluster, named)
		derive("global.network", j.network, placed)
		if mode == AmbientMode {
			derive("env.AMBIENT_ENABLE_MULTI_NETWORK", "true", "without it, ambient mode reads no other cluster")
		}
		if j.servesRemotes {
			derive("global.externalIstiod", true, "it serves clusters that have no control plane")
		}
	}
	if served := "the control plane of " + j.primary + " serves this cluster"; j.primary != "" && mode == SidecarMode && (chart == baseChart || chart == istiodChart) {
		if derive("profile", "remote", served); chart == istiodChart {
			derive("global.configCluster", true, served)
			derive("istiodRemote.injectionPath", "/inject/cluster/"+j.cluster+"/net/"+j.network, served)
		}
	}
	return adaptations
}

// reachPrimary has a cluster with no control plane read the address of the one that serves it.
func (i installation) reachPrimary(s *corbel.Scope, releases []corbel.Release) {
	for _, member := range corbel.Demands[joining](s) {
		for _, release := range releases {
			const key = "global.remotePilotAddress"
			if _, stated := release.Values.Get(key); member.Need.primary == "" || release.Chart != istiodChart || stated {
				continue
			}
			s.Defer(corbel.Deferred{
				Into: corbel.FieldRef{Of: release.Ref(), Path: key}, Cluster: member.Need.primary,
				From: corbel.FieldRef{Of: corbel.Ref{Kind: "Service", Namespace: i.namespace(), Name: eastWestName}, Path: "status.loadBalancer.ingress[0].ip"},
			})
		}
	}
}
