package cilium

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Families are the IP versions in use.
type Families string

// The choices of families.
const (
	IPv4      Families = "IPv4"
	IPv6      Families = "IPv6"
	DualStack Families = "DualStack"
)

func (f Families) includes(one family) bool { return f == one.name || f == DualStack }

func (f Families) set(v fit.Values, errs *valid.Errors) {
	if valid.OneOf(errs, field.NewPath("Families"), f, IPv4, IPv6, DualStack); f != "" {
		v.Set(ipv4.enabled, f.includes(ipv4))
		v.Set(ipv6.enabled, f.includes(ipv6))
	}
}

// A family holds the keys and fields that differ between IPv4 and IPv6.
type family struct {
	name                                        Families
	bits                                        int
	enabled, pool, mask, nativeCIDR, masquerade corbel.Path
	nativeField                                 string
}

var (
	ipv4 = family{
		IPv4, 32, "ipv4.enabled", "ipam.operator.clusterPoolIPv4PodCIDRList", "ipam.operator.clusterPoolIPv4MaskSize",
		"ipv4NativeRoutingCIDR", "enableIPv4Masquerade", "IPv4Range",
	}
	ipv6 = family{
		IPv6, 128, "ipv6.enabled", "ipam.operator.clusterPoolIPv6PodCIDRList", "ipam.operator.clusterPoolIPv6MaskSize",
		"ipv6NativeRoutingCIDR", "enableIPv6Masquerade", "IPv6Range",
	}
	families = []family{ipv4, ipv6}
)

func familyOf(address netip.Addr) family {
	if address.Is4() {
		return ipv4
	}
	return ipv6
}

func (f family) among(prefixes []netip.Prefix) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(prefixes), func(prefix netip.Prefix) bool { return familyOf(prefix.Addr()) != f })
}
