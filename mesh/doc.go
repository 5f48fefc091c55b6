// Package mesh holds what is the same on every service mesh.
//
// [Flows] states who calls whom, and derives the policy that allows no more.
// [ProducerRoute] and [ConsumerRoute] steer the calls to a Service, and a
// [ShadowService] gives an outside server a name in the cluster. [Trust] is whose
// certificates a mesh believes, and a [KeyFolder] makes and keeps them.
//
// The meshes themselves are in packages istio and linkerd, and Cilium's in cilium.
package mesh
