// Package mcs builds Multi-Cluster Services, by which a Service of one cluster
// is NAME.NAMESPACE.svc.clusterset.local in the others.
//
// With a controller, such as Cilium's ClusterMesh, write an [Export] where the
// Service runs. Without one, write an [Import] where it is called. Either way,
// [CoreDNS] makes the name resolve.
package mcs
