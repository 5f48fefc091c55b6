package istio

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
)

// NoWaypoint is the name of a waypoint that opts out of the namespace's.
const NoWaypoint = "none"

// PodOptions are what a pod can ask of Istio.
type PodOptions struct {
	// OptOut keeps it out of the mesh, in either mode.
	OptOut bool
	// Waypoint takes the calls to an ambient pod's own address.
	Waypoint string
	// SkipRanges and SkipOutbound are destinations and ports that a sidecar leaves alone.
	SkipRanges   []netip.Prefix
	SkipOutbound []int32
	// SkipInbound are its own ports that a sidecar leaves alone, with no policy on them.
	SkipInbound []int32
}

// Labels returns those of the options that are labels of a pod or its template.
func (o PodOptions) Labels() map[string]string {
	labels := map[string]string{}
	if o.OptOut {
		labels[meshkeys.Inject], labels[meshkeys.DataplaneMode] = "false", "none"
	}
	put(labels, meshkeys.UseWaypoint, o.Waypoint)
	return labels
}

// Annotations returns those of the options that are annotations.
func (o PodOptions) Annotations() map[string]string {
	annotations := map[string]string{}
	put(annotations, meshkeys.ExcludeRanges, commas(o.SkipRanges))
	put(annotations, meshkeys.ExcludeOutbound, commas(o.SkipOutbound))
	put(annotations, meshkeys.ExcludeInbound, commas(o.SkipInbound))
	return annotations
}

// ServiceOptions are what a Service can ask of an ambient mesh.
type ServiceOptions struct {
	// Global adds the pods of the same Service in the other clusters. Every one must set it.
	Global bool
	// Waypoint takes the calls to it, and WaypointNamespace is where that is, if not beside it.
	Waypoint, WaypointNamespace string
	// IngressUsesWaypoint sends the requests of Istio's Gateways through the waypoint too.
	IngressUsesWaypoint bool

	_ grow.Room
}

// Labels returns the options as labels of a Service.
func (o ServiceOptions) Labels() map[string]string {
	labels := map[string]string{}
	if o.Global {
		labels[meshkeys.Global] = "true"
	}
	if o.IngressUsesWaypoint {
		labels[meshkeys.IngressWaypoint] = "true"
	}
	put(labels, meshkeys.UseWaypoint, o.Waypoint)
	put(labels, meshkeys.WaypointNamespace, o.WaypointNamespace)
	return labels
}

func put(into map[string]string, key, value string) {
	if value != "" {
		into[key] = value
	}
}

func commas[T any](items []T) string { return strings.Join(texts(items), ",") }

func texts[T any](items []T) (written []string) {
	for _, item := range items {
		written = append(written, fmt.Sprint(item))
	}
	return written
}
