package cilium

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// BGP has some nodes advertise routes to their routers. It renders a cluster
// configuration, one for each peer and an advertisement, linked to each other.
type BGP struct {
	// Name is required.
	Name string
	// Nodes are those that peer. It is required, and a node can be in only one BGP.
	Nodes corbel.Selector
	// ASN is the nodes' own. It is required.
	ASN uint32
	// Peers are the routers. One is required.
	Peers []BGPPeer
	// Advertise is what every peer is told. One is required.
	Advertise []Routes
}

// A BGPPeer is a router.
type BGPPeer struct {
	// Name and ASN are required.
	Name string
	ASN  uint32
	// Address is the router's. Zero means each node's default gateway.
	Address netip.Addr
	// Families are those of the routes. Empty means that of Address, or else IPv4.
	Families Families
	// Port is the router's. Zero means 179.
	Port int32
	// Hops is how far away a router of another AS may be. Zero means one.
	Hops uint8
	// PasswordSecret names a Secret in kube-system whose key "password" signs the session.
	PasswordSecret string
	// Hold is how long the session outlives silence. Zero means 90 seconds.
	Hold time.Duration
	// KeepAlive is how often to speak. Zero means a third of Hold.
	KeepAlive time.Duration
	// GracefulRestart is how long the router keeps the routes of an agent that
	// restarts. Zero means that it drops them at once.
	GracefulRestart time.Duration

	_ grow.Room
}

var _ corbel.Declarer = BGP{}

// advertisedBy links the peers of a BGP to its advertisement.
const advertisedBy = format.Group + "/bgp"

// Objects returns the advertisement, the peers' configurations and the cluster's.
func (b BGP) Objects() ([]*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), b.Name)
	errs.RequiredSelector(field.NewPath("Nodes"), b.Nodes.LabelSelector())
	errs.ASN(field.NewPath("ASN"), b.ASN)
	if len(b.Peers) == 0 {
		errs.Required(field.NewPath("Peers"), "list a router")
	}
	instance, configs := bgpInstance{Name: b.Name, LocalASN: b.ASN}, []peerConfigSpec{}
	for i, peer := range b.Peers {
		at := field.NewPath("Peers").Index(i)
		if slices.ContainsFunc(b.Peers[:i], func(p BGPPeer) bool { return p.Name == peer.Name }) {
			errs.Invalid(at.Child("Name"), peer.Name, "an earlier peer has this name; give each its own")
		}
		instance.Peers, configs = append(instance.Peers, peer.spec(&errs, at, b.Name)), append(configs, peer.config(&errs, at, b.Name))
	}
	advertisement, err := advertisementKind.New(&errs, "", b.Name, advertise(&errs, b.Advertise))
	if err != nil {
		return nil, err
	}
	advertisement.SetLabels(map[string]string{advertisedBy: b.Name})
	objects := []*unstructured.Unstructured{advertisement}
	for i, spec := range configs {
		config, configErr := peerConfigKind.New(&errs, "", instance.Peers[i].PeerConfigRef.Name, spec)
		objects, err = append(objects, config), errors.Join(err, configErr)
	}
	cluster, clusterErr := bgpClusterKind.New(&errs, "", b.Name, bgpClusterSpec{NodeSelector: b.Nodes.LabelSelector(), Instances: []bgpInstance{instance}})
	return append(objects, cluster), errors.Join(err, clusterErr)
}

func (p BGPPeer) families() Families {
	if p.Address.Is6() {
		return cmp.Or(p.Families, IPv6)
	}
	return cmp.Or(p.Families, IPv4)
}

func afi(f family) string { return strings.ToLower(string(f.name)) }

func (p BGPPeer) spec(errs *valid.Errors, at *field.Path, owner string) bgpPeerSpec {
	errs.Label(at.Child("Name"), p.Name)
	errs.ASN(at.Child("ASN"), p.ASN)
	spec := bgpPeerSpec{Name: p.Name, PeerASN: p.ASN, PeerAddress: p.Address}
	spec.PeerConfigRef.Name = owner + "." + p.Name // Neither can hold a dot, so no two pairs meet.
	if p.Address.IsValid() {
		errs.Address(at.Child("Address"), p.Address)
		return spec
	}
	spec.AutoDiscovery.Mode, spec.AutoDiscovery.DefaultGateway.AddressFamily = "DefaultGateway", afi(ipv4)
	if p.Families == IPv6 {
		spec.AutoDiscovery.DefaultGateway.AddressFamily = afi(ipv6)
	}
	return spec
}

func (p BGPPeer) config(errs *valid.Errors, at *field.Path, owner string) peerConfigSpec {
	valid.OneOf(errs, at.Child("Families"), p.Families, IPv4, IPv6, DualStack)
	errs.OptionalName(at.Child("PasswordSecret"), p.PasswordSecret)
	errs.OptionalSeconds(at.Child("Hold"), p.Hold, 3, 65535)
	errs.OptionalSeconds(at.Child("KeepAlive"), p.KeepAlive, 1, int64(cmp.Or(p.Hold, 90*time.Second).Seconds()))
	errs.OptionalSeconds(at.Child("GracefulRestart"), p.GracefulRestart, 1, 4095)

	spec := peerConfigSpec{AuthSecretRef: p.PasswordSecret, Multihop: p.Hops}
	errs.OptionalPort(at.Child("Port"), p.Port)
	spec.Transport.PeerPort = p.Port
	spec.Timers.Hold, spec.Timers.KeepAlive = int(p.Hold.Seconds()), int(cmp.Or(p.KeepAlive, p.Hold/3).Seconds())
	spec.GracefulRestart.Enabled, spec.GracefulRestart.Seconds = p.GracefulRestart != 0, int(p.GracefulRestart.Seconds())
	for _, f := range families {
		if p.families().includes(f) {
			spec.Families = append(spec.Families, bgpFamily{AFI: afi(f), SAFI: "unicast", Advertisements: corbel.Label(advertisedBy, owner).LabelSelector()})
		}
	}
	return spec
}

// Declare asks Cilium for its BGP control plane, and tells each [Tenant] what it advertises.
func (b BGP) Declare(d *corbel.Declaration) {
	wantAgents(d, switchedOn{"bgpControlPlane.enabled", "the agents speak BGP only with it"})
	for _, routes := range b.Advertise {
		if !valid.IsNil(routes) {
			routes.declare(d)
		}
	}
}

// Render adds the objects.
func (b BGP) Render(s *corbel.Scope) error { return custom.AddAll(s, b.Objects) }
