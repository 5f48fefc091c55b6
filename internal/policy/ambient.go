package policy

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
)

// Ambient holds the namespaces that are in an ambient mesh, each with the block that enrols it.
type Ambient map[string]string

// AmbientIn reads the other blocks' needs.
func AmbientIn(s *corbel.Scope) Ambient {
	namespaces := Ambient{}
	for _, demand := range corbel.Demands[need.HBONE](s) {
		namespaces[demand.Need.Namespace] = demand.By
	}
	return namespaces
}

// Tunnel is the cause of HBONE's port in a policy of the namespace.
func (a Ambient) Tunnel(namespace string) corbel.Cause {
	return corbel.Cause{By: a[namespace], Why: "TCP between ambient pods travels in a tunnel on this port"}
}

// Probes returns the addresses that the kubelet's probes of an ambient pod come
// from, in the families that the cluster's pods use, and the cause of admitting them.
func (a Ambient) Probes(namespace string, network corbel.Network) ([]netip.Prefix, corbel.Cause) {
	uses := func(is func(netip.Addr) bool) bool {
		return slices.ContainsFunc(network.Pods, func(p netip.Prefix) bool { return is(p.Addr()) })
	}
	var sources []netip.Prefix
	if uses(netip.Addr.Is4) || len(network.Pods) == 0 {
		sources = append(sources, netip.MustParsePrefix("169.254.7.127/32"))
	}
	if uses(netip.Addr.Is6) {
		sources = append(sources, netip.MustParsePrefix("fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"))
	}
	return sources, corbel.Cause{By: a[namespace], Why: "the kubelet's probes of ambient pods come from this address"}
}

// LacksTunnel reports whether ports, as [Ports] returns them, name TCP ports and not HBONE's.
func LacksTunnel(ports []Port) bool {
	tcp := slices.DeleteFunc(slices.Clone(ports), func(p Port) bool { return p.Protocol != corev1.ProtocolTCP })
	return len(tcp) > 0 && !slices.ContainsFunc(tcp, func(p Port) bool {
		return p.All || p.Number <= meshkeys.HBONE && meshkeys.HBONE <= max(p.Number, p.End)
	})
}

// Among returns an ambient namespace that some pods are sure to be in, or "". A
// namespace's other labels are not known here.
func (a Ambient) Among(pods Pods) string {
	if pods.Namespaces.IsZero() || pods.Namespaces.LabelSelector().Size() > 0 {
		if a[pods.Namespace] != "" {
			return pods.Namespace
		}
		return ""
	}
	if namespaces := tree.Keys(a); len(namespaces) > 0 {
		return namespaces[0]
	}
	return ""
}
