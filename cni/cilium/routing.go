package cilium

import (
	"cmp"
	"net/netip"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Routing is [Tunnel] or [Native].
type Routing interface {
	option
	isRouting()
}

func (Tunnel) isRouting() {}
func (Native) isRouting() {}

// Tunnel wraps pod traffic in UDP, so it works on any network that joins the nodes.
type Tunnel struct {
	// Protocol is the encapsulation. Empty means VXLAN, or Geneve where Services
	// need it.
	Protocol cni.Tunnel
	// Port is the UDP port. Zero means 8472 for VXLAN and 6081 for Geneve.
	Port int32
}

func (t Tunnel) set(v fit.Values, errs *valid.Errors) {
	valid.OneOf(errs, field.NewPath("Routing", "Protocol"), t.Protocol, cni.VXLAN, cni.Geneve)
	v.Set("routingMode", "tunnel")
	v.Optional("tunnelProtocol", t.Protocol)
	errs.OptionalPort(field.NewPath("Routing", "Port"), t.Port)
	v.Optional("tunnelPort", t.Port)
}

// Native sends pod traffic as it is. The network must route the pod ranges:
// through DirectRoutes, [BGP] or a cloud's routes.
type Native struct {
	// IPv4Range is the IPv4 range that is reached without masquerading. It must hold
	// every pod. Zero means the pods' range, which must then be a single one.
	IPv4Range netip.Prefix
	// IPv6Range is the same for IPv6.
	IPv6Range netip.Prefix
	// DirectRoutes has each node add routes to the others' pods. The nodes must
	// share a layer 2 segment.
	DirectRoutes bool

	_ grow.Room
}

func (n Native) set(v fit.Values, errs *valid.Errors) {
	v.Set("routingMode", "native")
	v.Optional("autoDirectNodeRoutes", n.DirectRoutes)
	for _, r := range []struct {
		family
		prefix netip.Prefix
	}{{ipv4, n.IPv4Range}, {ipv6, n.IPv6Range}} {
		if r.prefix == (netip.Prefix{}) {
			continue
		}
		at := field.NewPath("Routing", r.nativeField)
		if errs.Prefix(at, r.prefix); familyOf(r.prefix.Addr()) != r.family {
			errs.Invalid(at, r.prefix.String(), "is not an %s range; move it to the other field", r.name)
		}
		v.Set(r.nativeCIDR, r.prefix)
	}
}

func (f fitting) native() bool {
	implied := ""
	if f.On("eni.enabled") || f.On("gke.enabled") {
		implied = "native"
	}
	return cmp.Or(f.Text("routingMode"), implied) == "native"
}
