package valid

import (
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Port checks a TCP or UDP port.
func (e *Errors) Port(at *field.Path, port int32) {
	if port < 1 || port > 65535 {
		e.Invalid(at, port, "use a port from 1 to 65535")
	}
}

// OptionalPort is Port for one that may be zero.
func (e *Errors) OptionalPort(at *field.Path, port int32) {
	if port != 0 {
		e.Port(at, port)
	}
}

// OptionalMTU checks an MTU, which may be zero.
func (e *Errors) OptionalMTU(at *field.Path, mtu int) {
	if mtu != 0 && (mtu < 576 || mtu > 65535) {
		e.Invalid(at, mtu, "use an MTU from 576 to 65535, such as 1500")
	}
}

// Prefix checks an address range.
func (e *Errors) Prefix(at *field.Path, prefix netip.Prefix) {
	switch {
	case !prefix.IsValid():
		e.Required(at, "give an address range, such as 10.64.0.0/14")
	case prefix.Addr().Is4In6():
		e.Invalid(at, prefix.String(), "is IPv4 written as IPv6; write it as IPv4")
	case prefix != prefix.Masked():
		e.Invalid(at, prefix.String(), "has bits set after the prefix; the range is %s", prefix.Masked())
	}
}

// Prefixes checks a list of address ranges.
func (e *Errors) Prefixes(at *field.Path, prefixes []netip.Prefix) {
	for i, prefix := range prefixes {
		e.Prefix(at.Index(i), prefix)
	}
}

// Host checks a host name, which may start with "*.".
func (e *Errors) Host(at *field.Path, host string) {
	_, notIP := netip.ParseAddr(host)
	if notIP == nil || len(host) > validation.DNS1123SubdomainMaxLength || len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) > 0 {
		e.Invalid(at, host, `write a lower-case DNS name with no port, such as "shop.example.com" or "*.example.com"`)
	}
}

// OptionalHostPort checks an address such as an API server's, which may be empty.
func (e *Errors) OptionalHostPort(at *field.Path, address string) {
	host, port, err := net.SplitHostPort(address)
	number, notPort := strconv.ParseUint(port, 10, 16)
	_, notIP := netip.ParseAddr(host)
	named := notIP == nil || len(validation.IsDNS1123Subdomain(strings.ToLower(host))) == 0
	if address != "" && (err != nil || notPort != nil || number == 0 || !named) {
		e.Invalid(at, address, `write a host and a port, such as "api.example.com:6443"`)
	}
}

// Address checks an IP address.
func (e *Errors) Address(at *field.Path, address netip.Addr) {
	switch {
	case !address.IsValid():
		e.Required(at, "give an IP address")
	case address.Is4In6() || address.Zone() != "" || address.IsUnspecified():
		e.Invalid(at, address.String(), "write a host's plain IPv4 or IPv6 address")
	}
}

// Interface checks the name of a network interface. A trailing "+" matches any end.
func (e *Errors) Interface(at *field.Path, name string) {
	const kernelLimit = 15
	odd := strings.ContainsFunc(strings.TrimSuffix(name, "+"), func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("._-", c)
	})
	if name == "" || name == "+" || len(name) > kernelLimit || odd {
		e.Invalid(at, name, `write an interface's name, such as "eth0"`)
	}
}

// OptionalSeconds checks a duration that an API counts in whole seconds.
func (e *Errors) OptionalSeconds(at *field.Path, d time.Duration, least, most int64) {
	if seconds := int64(d / time.Second); d != 0 && (d%time.Second != 0 || seconds < least || seconds > most) {
		e.Invalid(at, d.String(), "use whole seconds, from %d to %d", least, most)
	}
}

// ASN checks the number of an autonomous system.
func (e *Errors) ASN(at *field.Path, asn uint32) {
	if asn == 0 {
		e.Required(at, "give an AS number, such as 64512")
	}
}
