// Package kernel tunes a cluster's nodes: sysctls, modules, huge pages, the kubelet and kube-proxy.
//
// Most defaults are right, so measure first, with [Inspect]. An empty [Tuning] sets
// nothing. A [Profile] computes its values from the workload and the node, and gives a
// reason for each. Every setting goes where it takes effect, by the [Delivery] that
// suits the nodes.
package kernel
