package cni

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/mtu"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Stack is what wraps a pod's packets between nodes.
type Stack struct {
	// Dataplane is required, as each CNI counts in its own way.
	Dataplane Dataplane
	// Tunnel is empty for native routing.
	Tunnel Tunnel
	// Encryption is empty for none.
	Encryption Encryption
	// IPv6 says that the outer packets are IPv6.
	IPv6 bool
}

// A Dataplane is what forwards pods' packets.
type Dataplane string

// The data planes.
const (
	Cilium     Dataplane = "cilium"
	Calico     Dataplane = "calico"
	CalicoEBPF Dataplane = "calico-ebpf"
)

// A Tunnel is an encapsulation.
type Tunnel string

// The tunnels. Geneve is only Cilium's, and IPIP only Calico's.
const (
	VXLAN  Tunnel = "vxlan"
	Geneve Tunnel = "geneve"
	IPIP   Tunnel = "ipip"
)

// Encryption is a way to protect traffic between nodes.
type Encryption string

// The kinds of encryption. IPsec is only Cilium's, and is counted with a 16-byte key.
const (
	WireGuard Encryption = "wireguard"
	IPsec     Encryption = "ipsec"
)

// MTU returns the largest packet that a pod can send to another node, given the
// MTU of the network between the nodes.
func (s Stack) MTU(underlay int) (int, error) {
	var errs valid.Errors
	layers := mtu.Stack{
		UDPTunnel: s.Tunnel == VXLAN || s.Tunnel == Geneve, IPIP: s.Tunnel == IPIP,
		WireGuard: s.Encryption == WireGuard, IPsec: s.Encryption == IPsec,
		IPv6: s.IPv6, BPF: s.Dataplane == CalicoEBPF,
	}
	overhead, tunnel, encryption := 0, field.NewPath("Tunnel"), field.NewPath("Encryption")
	switch s.Dataplane {
	case Cilium:
		overhead = layers.Cilium()
		valid.OneOf(&errs, tunnel, s.Tunnel, VXLAN, Geneve)
		valid.OneOf(&errs, encryption, s.Encryption, WireGuard, IPsec)
	case Calico, CalicoEBPF:
		overhead = layers.Calico()
		valid.OneOf(&errs, tunnel, s.Tunnel, VXLAN, IPIP)
		valid.OneOf(&errs, encryption, s.Encryption, WireGuard)
		if layers.IPIP && s.IPv6 {
			errs.Invalid(tunnel, s.Tunnel, "carries only IPv4; use VXLAN")
		}
	default:
		errs.Invalid(field.NewPath("Dataplane"), s.Dataplane, "use Cilium, Calico or CalicoEBPF")
	}
	least := 576
	if s.IPv6 {
		least = 1280
	}
	if underlay-overhead < least {
		errs.Invalid(field.NewPath("underlay"), underlay, "must be at least %d: the stack takes %d bytes, and IP needs %d", least+overhead, overhead, least)
	}
	if err := errs.Err(); err != nil {
		return 0, err
	}
	return underlay - overhead, nil
}
