package corbel

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
)

// Facts are what a [Cluster] states about itself. An empty field is unknown.
type Facts struct {
	Name         string       `json:"name,omitempty"`
	Kubernetes   string       `json:"kubernetes,omitempty"`
	Distribution Distribution `json:"distribution,omitempty"`
	Network      Network      `json:"network,omitzero"`
	NodePools    []NodePool   `json:"nodePools,omitempty"`
}

// Network is how a cluster is addressed.
type Network struct {
	// Nodes are the subnets that the nodes' addresses come from.
	Nodes []netip.Prefix `json:"nodes,omitempty"`
	// Pods are the ranges that pods' addresses come from.
	Pods []netip.Prefix `json:"pods,omitempty"`
	// Services are the ranges of cluster IPs.
	Services []netip.Prefix `json:"services,omitempty"`
	// Peered are the other networks that pods must reach, such as a peered VPC,
	// a VPN or another cluster's pods.
	Peered []netip.Prefix `json:"peered,omitempty"`
	// MTU is that of the network between the nodes, before any tunnel.
	MTU int `json:"mtu,omitempty"`
	// APIServer is the host:port at which a node reaches the API server
	// without the help of a Service.
	APIServer string `json:"apiServer,omitempty"`
	// KubeProxy is whether kube-proxy runs, and in which mode.
	KubeProxy KubeProxy `json:"kubeProxy,omitempty"`
	// BuiltInCNI is the CNI that the distribution runs by itself, apart from any block.
	BuiltInCNI BuiltInCNI `json:"builtInCNI,omitempty"`
}

// KubeProxy is the mode that kube-proxy runs in. Zero means unknown.
type KubeProxy string

// The modes of kube-proxy.
const (
	NoKubeProxy       KubeProxy = "none"
	KubeProxyIPTables KubeProxy = "iptables"
	KubeProxyNFTables KubeProxy = "nftables"
	KubeProxyIPVS     KubeProxy = "ipvs"
)

// A NodePool is a group of like nodes.
type NodePool struct {
	// Name is how blocks refer to the pool.
	Name string `json:"name"`
	// Labels select the pool's nodes. A cluster's only pool needs none.
	Labels map[string]string `json:"labels,omitempty"`
	// Zones are the availability zones that the pool spans.
	Zones []string `json:"zones,omitempty"`
	// Kernel is the Linux version, such as "6.12".
	Kernel string `json:"kernel,omitempty"`
	// OS is the nodes' operating system.
	OS NodeOS `json:"os,omitempty"`
	// Runtime is the container runtime, as a Node reports it: "containerd://2.1.4".
	Runtime string `json:"runtime,omitempty"`
	// CgroupV1 says that the nodes boot with the old control groups.
	CgroupV1 bool `json:"cgroupV1,omitempty"`
	// CPUs is the number of cores of one node.
	CPUs int `json:"cpus,omitempty"`
	// Memory is the memory of one node.
	Memory resource.Quantity `json:"memory,omitzero"`
	// Swap is the swap space that one node has switched on.
	Swap resource.Quantity `json:"swap,omitzero"`
	// Max is the most nodes that the pool can have.
	Max int `json:"max,omitempty"`
	// MaxPods is the kubelet's limit on the pods of one node.
	MaxPods int `json:"maxPods,omitempty"`
	// InstanceTypes are the cloud's names for the pool's machines, such as "m5.large".
	InstanceTypes []string `json:"instanceTypes,omitempty"`
}

// MustPrefixes parses address ranges written as constants, such as
// "10.64.0.0/14". It panics on one that is malformed.
func MustPrefixes(cidrs ...string) []netip.Prefix {
	prefixes := make([]netip.Prefix, len(cidrs))
	for i, cidr := range cidrs {
		prefixes[i] = netip.MustParsePrefix(cidr)
	}
	return prefixes
}

func (f Facts) clone() Facts {
	f.Network.Nodes = slices.Clone(f.Network.Nodes)
	f.Network.Pods = slices.Clone(f.Network.Pods)
	f.Network.Services = slices.Clone(f.Network.Services)
	f.Network.Peered = slices.Clone(f.Network.Peered)
	f.NodePools = slices.Clone(f.NodePools)
	for i, pool := range f.NodePools {
		f.NodePools[i].Labels = maps.Clone(pool.Labels)
		f.NodePools[i].Zones = slices.Clone(pool.Zones)
		f.NodePools[i].InstanceTypes = slices.Clone(pool.InstanceTypes)
		f.NodePools[i].Memory, f.NodePools[i].Swap = pool.Memory.DeepCopy(), pool.Swap.DeepCopy()
	}
	return f
}

func (n Network) validate(errs *valid.Errors, at *field.Path) {
	errs.Prefixes(at.Child("Nodes"), n.Nodes)
	errs.Prefixes(at.Child("Pods"), n.Pods)
	errs.Prefixes(at.Child("Services"), n.Services)
	errs.Prefixes(at.Child("Peered"), n.Peered)
	errs.OptionalMTU(at.Child("MTU"), n.MTU)
	valid.OneOf(errs, at.Child("BuiltInCNI"), n.BuiltInCNI, NoBuiltInCNI, Kindnet, Flannel, Canal, AmazonVPCCNI, DataplaneV2)
	errs.OptionalHostPort(at.Child("APIServer"), n.APIServer)
	valid.OneOf(errs, at.Child("KubeProxy"), n.KubeProxy, NoKubeProxy, KubeProxyIPTables, KubeProxyNFTables, KubeProxyIPVS)
}

func validatePools(errs *valid.Errors, at *field.Path, pools []NodePool) {
	for i, pool := range pools {
		at := at.Index(i)
		errs.Label(at.Child("Name"), pool.Name)
		if first := slices.IndexFunc(pools, func(p NodePool) bool { return p.Name == pool.Name }); first < i {
			errs.Invalid(at.Child("Name"), pool.Name, "NodePools[%d] has this name; give each pool its own", first)
		}
		errs.Labels(at.Child("Labels"), pool.Labels)
		errs.NotNegative(at.Child("CPUs"), pool.CPUs)
		errs.Amount(at.Child("Memory"), pool.Memory)
		errs.Amount(at.Child("Swap"), pool.Swap)
		valid.OneOf(errs, at.Child("OS"), pool.OS, AL2023, Bottlerocket)
		if _, number, _ := strings.Cut(pool.Runtime, "://"); pool.Runtime != "" && version.Minor(number) == "" {
			errs.Invalid(at.Child("Runtime"), pool.Runtime, `write it as a Node reports it, such as "containerd://2.1.4"`)
		}
		errs.NotNegative(at.Child("Max"), pool.Max)
		errs.NotNegative(at.Child("MaxPods"), pool.MaxPods)
	}
}
