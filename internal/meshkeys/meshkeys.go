// Package meshkeys has the labels, ports and names that the meshes fix.
package meshkeys

// Istio's labels.
const (
	DataplaneMode     = "istio.io/dataplane-mode"
	Injection         = "istio-injection"
	Inject            = "sidecar.istio.io/inject"
	Revision          = "istio.io/rev"
	UseWaypoint       = "istio.io/use-waypoint"
	WaypointNamespace = "istio.io/use-waypoint-namespace"
	WaypointFor       = "istio.io/waypoint-for"
	IngressWaypoint   = "istio.io/ingress-use-waypoint"
	Global            = "istio.io/global"
	Network           = "topology.istio.io/network"
	RemoteCluster     = "istio/multiCluster"
	// GatewayName is on the pods of a Gateway or a waypoint.
	GatewayName = "gateway.networking.k8s.io/gateway-name"
)

// Istio's annotations.
const (
	DryRun         = "istio.io/dry-run"
	ExcludeRanges  = "traffic.sidecar.istio.io/excludeOutboundIPRanges"
	ExcludeInbound = "traffic.sidecar.istio.io/excludeInboundPorts"
	// ExcludeOutbound lists ports.
	ExcludeOutbound = "traffic.sidecar.istio.io/excludeOutboundPorts"
)

// Istio's names.
const (
	IstioNamespace = "istio-system"
	// DefaultRevision stands for the control plane that has none.
	DefaultRevision = "default"
	TrustDomain     = "cluster.local"
	WaypointClass   = "istio-waypoint"
	EastWestClass   = "istio-east-west"
)

// The ports.
const (
	// HBONE carries all TCP between ambient pods, so it is all that a CNI sees of it.
	HBONE    = 15008
	XDS      = 15012
	Webhook  = 15017
	EastWest = 15443
	// LinkerdInbound takes the connections to a meshed pod's opaque ports.
	LinkerdInbound = 4143
)

// LinkerdControl are the ports of Linkerd's identity, destination and policy services.
var LinkerdControl = []int32{8080, 8086, 8090}

// CiliumTLS is the label of a namespace that Cilium's own ztunnel takes.
const CiliumTLS = "io.cilium/mtls-enabled"

// LinkerdComponent is a label of Linkerd's control plane.
const LinkerdComponent = "linkerd.io/control-plane-component"

// Principal returns the identity that Istio's policies know a ServiceAccount by.
func Principal(trustDomain, namespace, account string) string {
	return trustDomain + "/ns/" + namespace + "/sa/" + account
}
