package corbel

// A Distribution is what made a cluster. Zero means unknown, or none of these.
type Distribution string

// The distributions that blocks adapt to and rules know.
const (
	Kubeadm     Distribution = "kubeadm"
	Kind        Distribution = "kind"
	K3s         Distribution = "k3s"
	RKE2        Distribution = "rke2"
	Talos       Distribution = "talos"
	EKS         Distribution = "eks"
	EKSAutoMode Distribution = "eks-auto-mode"
	GKE         Distribution = "gke"
	AKS         Distribution = "aks"
)

// A NodeOS is an operating system that configures the kubelet in its own way. Zero
// means unknown, or none of these. Talos is a [Distribution].
type NodeOS string

// The operating systems.
const (
	AL2023       NodeOS = "al2023"
	Bottlerocket NodeOS = "bottlerocket"
)

// A BuiltInCNI is a CNI that a distribution runs unless it is told not to. Zero
// means unknown.
type BuiltInCNI string

// The built-in CNIs.
const (
	// NoBuiltInCNI says that the distribution has none, or that it is switched off.
	NoBuiltInCNI BuiltInCNI = "none"
	// Kindnet is kind's.
	Kindnet BuiltInCNI = "kindnet"
	// Flannel is that of Talos and k3s. k3s runs a policy controller beside it.
	Flannel BuiltInCNI = "flannel"
	// Canal is RKE2's.
	Canal BuiltInCNI = "canal"
	// AmazonVPCCNI is the aws-node DaemonSet of EKS.
	AmazonVPCCNI BuiltInCNI = "amazon-vpc"
	// DataplaneV2 is GKE's own build of Cilium.
	DataplaneV2 BuiltInCNI = "dataplane-v2"
)
