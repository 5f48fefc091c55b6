package mesh

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The groups of the meshes' kinds.
const (
	SecurityGroup   = "security.istio.io"
	NetworkingGroup = "networking.istio.io"
	LinkerdGroup    = "policy.linkerd.io"
)

// Istio's kinds.
var (
	AuthorizationPolicy   = schema.GroupKind{Group: SecurityGroup, Kind: "AuthorizationPolicy"}
	PeerAuthentication    = schema.GroupKind{Group: SecurityGroup, Kind: "PeerAuthentication"}
	RequestAuthentication = schema.GroupKind{Group: SecurityGroup, Kind: "RequestAuthentication"}
	VirtualService        = schema.GroupKind{Group: NetworkingGroup, Kind: "VirtualService"}
	DestinationRule       = schema.GroupKind{Group: NetworkingGroup, Kind: "DestinationRule"}
	ServiceEntry          = schema.GroupKind{Group: NetworkingGroup, Kind: "ServiceEntry"}
	SidecarScope          = schema.GroupKind{Group: NetworkingGroup, Kind: "Sidecar"}
	EnvoyFilter           = schema.GroupKind{Group: NetworkingGroup, Kind: "EnvoyFilter"}
	IstioGateway          = schema.GroupKind{Group: NetworkingGroup, Kind: "Gateway"}
	Telemetry             = schema.GroupKind{Group: "telemetry.istio.io", Kind: "Telemetry"}
)

// A Release is one of Istio's charts.
type Release struct{ chart.Install }

// Istio returns the releases of one of its charts.
func Istio(in *rule.Input, name catalog.Chart) (releases []Release) {
	for _, install := range chart.Of(in, name) {
		releases = append(releases, Release{install})
	}
	return releases
}

// At is the release as a whole.
func (r Release) At() rule.Location { return rule.AtValue(r.Release, "") }

// Value returns what the user wrote for a key, under any of its names. It is known
// and nil if they wrote nothing. Profiles and defaults are for the caller.
func (r Release) Value(key corbel.Path) chart.Value {
	names := []corbel.Path{key}
	switch r.Known {
	case catalog.Istiod:
		names = []corbel.Path{"pilot." + key, key}
	case catalog.IstioCNI:
		names = []corbel.Path{"cni." + key, key}
	case catalog.Ztunnel:
		names = []corbel.Path{key, "global." + key}
	}
	value := r.Written(key)
	value.Value = nil
	for _, name := range names {
		if written := r.Written(name); written.Set {
			return written
		}
	}
	return value
}

func (r Release) either(key corbel.Path) chart.Value {
	if value := r.Value(key); value.Set {
		return value
	}
	return r.Value("global." + key)
}

// Platform is the name of the platform's profile, if it has one.
func (r Release) Platform() chart.Value { return r.either("platform") }

// fromProfile returns a switch that some profiles turn on.
func (r Release) fromProfile(key corbel.Path, profile chart.Value, name string) chart.Value {
	value := r.Value(key)
	switch {
	case value.Set:
		return value
	case strings.Contains(profile.Text(), name):
		return profile.With(true)
	}
	value.Known = value.Known && profile.Known
	return value
}

// Ambient is whether istiod, or the CNI plugin, serves ambient mode.
func (r Release) Ambient() chart.Value {
	if r.Known == catalog.IstioCNI {
		return r.fromProfile("ambient.enabled", r.either("profile"), "ambient")
	}
	if older := r.Value("env.PILOT_ENABLE_AMBIENT_CONTROLLERS"); older.On() { // Until 1.21.
		return older
	}
	return r.fromProfile("env.PILOT_ENABLE_AMBIENT", r.either("profile"), "ambient")
}

// Remote is whether another cluster's istiod serves this one.
func (r Release) Remote() chart.Value {
	return r.fromProfile("istiodRemote.enabled", r.either("profile"), "remote")
}

// UsesCNI is whether istiod leaves a sidecar's redirection to the CNI plugin.
func (r Release) UsesCNI() chart.Value {
	if older := r.Value("istio_cni.enabled"); older.On() {
		return older
	}
	if profile := r.either("profile"); strings.Contains(profile.Text(), "openshift") {
		return r.fromProfile("cni.enabled", profile, "openshift")
	}
	return r.fromProfile("cni.enabled", r.Platform(), "openshift")
}

// Revision is the one that istiod is, or that ztunnel follows.
func (r Release) Revision() chart.Value { return r.Value("revision").Default(meshkeys.DefaultRevision) }

func (r Release) global(key corbel.Path) chart.Value {
	if r.Known == catalog.Ztunnel {
		return r.Value(key)
	}
	return r.Value("global." + key)
}

// ClusterName is what istiod or ztunnel calls its cluster.
func (r Release) ClusterName() chart.Value {
	return r.global("multiCluster.clusterName").Default("Kubernetes")
}

// Network is what istiod or ztunnel calls its network.
func (r Release) Network() chart.Value { return r.global("network") }

// TrustDomain starts the identities that istiod gives out.
func (r Release) TrustDomain() chart.Value {
	return r.Value("meshConfig.trustDomain").Default(meshkeys.TrustDomain)
}

// TrustDomains are its own, then its aliases.
func (r Release) TrustDomains() []string {
	return append([]string{r.TrustDomain().Text()}, tree.Texts(r.Value("meshConfig.trustDomainAliases").Value)...)
}

// RootNamespace is where a policy covers the whole mesh.
func RootNamespace(in *rule.Input) string {
	type root string
	return string(rule.Shared(in, func(in *rule.Input) root {
		for _, istiod := range Istio(in, catalog.Istiod) {
			return root(cmp.Or(istiod.Value("meshConfig.rootNamespace").Text(), istiod.Value("global.istioNamespace").Text(), meshkeys.IstioNamespace))
		}
		return meshkeys.IstioNamespace
	}))
}
