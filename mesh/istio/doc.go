// Package istio installs and configures the Istio service mesh.
//
// [Ambient] or [Sidecars] installs it, and [MultiCluster] joins several clusters in
// one mesh. The other blocks each make one of Istio's kinds, on upstream's own types.
// For least-privilege policy start with mesh.Flows, and for traffic that must be
// steered alike on every mesh with mesh.ProducerRoute.
package istio
