// Package linkerd installs Linkerd, and builds its policies and its links between clusters.
//
// [Install] is the mesh, and [Enrol] puts a namespace in it. A [Server] closes a
// port, and an [AuthorizationPolicy] opens it to some callers. [Traffic] holds
// retries, time-outs and the circuit breaker. [MultiCluster] links clusters.
// Routes that split traffic are the same on every mesh, and are in package mesh.
package linkerd
