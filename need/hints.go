package need

import "github.com/corbel-sdk/corbel/internal/volume"

const implementations = "an implementation, such as envoy.Install, traefik.Install, aws.LoadBalancerController or istio.GatewayClass{}"

// Hint names the blocks that provide it.
func (GatewayAPI) Hint() string { return "gateway.CRDs, or " + implementations }

// Hint names the blocks that provide it.
func (GatewayClass) Hint() string { return implementations }

// Hint names the blocks that provide it.
func (LoadBalancer) Hint() string {
	return "a cilium.LoadBalancerPool, a calico.Pool with LoadBalancers, or aws.LoadBalancerController"
}

// Hint names the blocks that provide it.
func (ChainedCNI) Hint() string {
	return "a CNI, such as cilium.Install, calico.Install or awsvpc.Install"
}

// Hint names the blocks that provide it.
func (ClusterNetworkPolicy) Hint() string { return "cilium.Install or calico.Install" }

// Hint names the blocks that provide it.
func (n Mesh) Hint() string {
	return map[MeshProduct]string{
		"": "istio.Ambient, istio.Sidecars or linkerd.Install", Istio: "istio.Ambient or istio.Sidecars", Linkerd: "linkerd.Install",
	}[n.Product]
}

// Hint names the block that provides it, if corbel has one.
func (n CSIDriver) Hint() string {
	return map[string]string{
		volume.EBS: "ebs.Install", volume.EFS: "efs.Install", volume.FSx: "fsx.Install", volume.NFS: "nfs.Install", volume.S3: "s3.Install",
	}[n.Name]
}

// Hint names the block that provides it.
func (VolumeSnapshots) Hint() string { return "storage.SnapshotController" }
