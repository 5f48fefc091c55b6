package cilium

import (
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/internal/grow"
)

// PodOptions are what a pod can ask of Cilium.
type PodOptions struct {
	// Pool is where its address comes from. On a namespace it holds for every pod
	// that names none.
	Pool PoolName
	// IngressBandwidth and EgressBandwidth are limits in bits a second, such as
	// 10M. They need [Datapath.Bandwidth].
	IngressBandwidth, EgressBandwidth resource.Quantity

	_ grow.Room
}

// Annotations returns the options as annotations of a pod or its template.
func (o PodOptions) Annotations() map[string]string {
	annotations := map[string]string{}
	if o.Pool != "" {
		annotations["ipam.cilium.io/ip-pool"] = string(o.Pool)
	}
	if !o.IngressBandwidth.IsZero() {
		annotations["kubernetes.io/ingress-bandwidth"] = o.IngressBandwidth.String()
	}
	if !o.EgressBandwidth.IsZero() {
		annotations["kubernetes.io/egress-bandwidth"] = o.EgressBandwidth.String()
	}
	return annotations
}

// ServiceOptions are what a Service can ask of Cilium.
type ServiceOptions struct {
	// Addresses are those that its load balancer must have, from a pool that chooses it.
	Addresses []netip.Addr
	// Global adds the backends of the same Service in the other clusters of a [ClusterMesh].
	Global bool
	// Private keeps this cluster's backends of a Global Service from the others.
	Private bool
	// Prefer says whose backends of a Global Service are used while any is healthy. Empty means all alike.
	Prefer Affinity
}

// An Affinity is which clusters' backends a global Service prefers.
type Affinity string

// The affinities.
const (
	LocalBackends  Affinity = "local"
	RemoteBackends Affinity = "remote"
)

// Annotations returns the options as annotations of a Service.
func (o ServiceOptions) Annotations() map[string]string {
	annotations := map[string]string{}
	if len(o.Addresses) > 0 {
		annotations["lbipam.cilium.io/ips"] = strings.ReplaceAll(strings.Trim(fmt.Sprint(o.Addresses), "[]"), " ", ",")
	}
	if o.Global {
		annotations["service.cilium.io/global"] = "true"
	}
	if o.Private {
		annotations["service.cilium.io/shared"] = "false"
	}
	if o.Prefer != "" {
		annotations["service.cilium.io/affinity"] = string(o.Prefer)
	}
	return annotations
}

// The values of a Service's loadBalancerClass that Cilium serves. It also serves
// a Service that has none.
const (
	L2Class  = "io.cilium/l2-announcer"
	BGPClass = "io.cilium/bgp-control-plane"
)
