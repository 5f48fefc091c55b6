package cluster

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Machines are a group of like nodes: a declared pool, or one Node. An empty
// field is unknown.
type Machines struct {
	// Name is for a message, as in "pool general" or "node a".
	Name string
	At   rule.Location
	// Pool is a declared pool's name.
	Pool string
	// Node is nil for a pool, whose nodes have more labels than it lists.
	Node   *corev1.Node
	Labels map[string]string
	Zones  []string
	// Count is the most that there are.
	Count         int
	Kernel        string
	InstanceTypes []string
	MaxPods       int
	OS            corbel.NodeOS
	// Runtime is such as "containerd://2.1.4".
	Runtime  string
	CgroupV1 bool
	CPUs     int
	// Memory and Swap are in bytes.
	Memory, Swap int64

	KernelAt, InstanceTypesAt, MaxPodsAt, RuntimeAt rule.Location
}

// ComputeTypeLabel says what runs an EKS node, unless it is an ordinary EC2 instance.
const ComputeTypeLabel = "eks.amazonaws.com/compute-type"

// The values of [ComputeTypeLabel].
const (
	AutoMode = "auto"
	Fargate  = "fargate"
	Hybrid   = "hybrid"
)

// ComputeType is [AutoMode], [Fargate], [Hybrid] or "".
func (m Machines) ComputeType() string {
	if kind := m.Labels[ComputeTypeLabel]; kind != "ec2" {
		return kind
	}
	return ""
}

// IsWindows reports whether the machines are known to run Windows.
func (m Machines) IsWindows() bool {
	return m.Labels[corev1.LabelOSStable] == "windows" || m.Node != nil && m.Node.Status.NodeInfo.OperatingSystem == "windows"
}

func declaredMachines(pool corbel.NodePool, index int, at func(corbel.Path) rule.Location) Machines {
	field := func(name string) rule.Location { return at(corbel.Path(fmt.Sprintf("NodePools[%d]%s", index, name))) }
	return Machines{
		Name: "pool " + pool.Name, Pool: pool.Name, At: field(""), Labels: pool.Labels, Zones: pool.Zones, Count: pool.Max,
		Kernel: pool.Kernel, KernelAt: field(".Kernel"),
		InstanceTypes: pool.InstanceTypes, InstanceTypesAt: field(".InstanceTypes"),
		MaxPods: pool.MaxPods, MaxPodsAt: field(".MaxPods"),
		Runtime: pool.Runtime, RuntimeAt: field(".Runtime"),
		OS: pool.OS, CgroupV1: pool.CgroupV1, CPUs: pool.CPUs, Memory: pool.Memory.Value(), Swap: pool.Swap.Value(),
	}
}

func (f *Facts) readNodes(in *rule.Input) {
	nodes := rule.Decoded[corev1.Node](in, gvk.Node)
	for _, node := range nodes {
		f.Kubernetes = cmp.Or(f.Kubernetes, node.Value.Status.NodeInfo.KubeletVersion)
		f.Machines = append(f.Machines, f.machinesOf(node))
		f.readAddresses(node)
		f.readServerArgs(node)
		f.countNodes(len(nodes), rule.At(node.Object, ""))
	}
	f.AllNodes = f.AllNodes || in.Complete() && len(nodes) > 0
	f.readDistribution(nodes)
}

func (f *Facts) machinesOf(node rule.Typed[corev1.Node]) Machines {
	info, capacity := node.Value.Status.NodeInfo, node.Value.Status.Capacity
	m := Machines{
		Name: "node " + node.Value.Name, At: rule.At(node.Object, ""), Node: node.Value, Labels: node.Value.Labels, Count: 1,
		Kernel: info.KernelVersion, KernelAt: rule.At(node.Object, "status.nodeInfo.kernelVersion"),
		MaxPods: int(capacity.Pods().Value()), MaxPodsAt: rule.At(node.Object, "status.capacity.pods"),
		Runtime: info.ContainerRuntimeVersion, RuntimeAt: rule.At(node.Object, "status.nodeInfo.containerRuntimeVersion"),
		CPUs: int(capacity.Cpu().Value()), Memory: capacity.Memory().Value(),
	}
	for prefix, os := range map[string]corbel.NodeOS{"Amazon Linux 2023": corbel.AL2023, "Bottlerocket": corbel.Bottlerocket} {
		if strings.HasPrefix(info.OSImage, prefix) {
			m.OS = os
		}
	}
	if info.Swap != nil && info.Swap.Capacity != nil {
		m.Swap = *info.Swap.Capacity
	}
	if m.MaxPods == 0 {
		m.MaxPods, m.MaxPodsAt = int(node.Value.Status.Allocatable.Pods().Value()), rule.At(node.Object, "status.allocatable.pods")
	}
	if name := m.Labels[corev1.LabelInstanceTypeStable]; name != "" {
		m.InstanceTypes, m.InstanceTypesAt = []string{name}, labelAt(node, corev1.LabelInstanceTypeStable)
	}
	if zone := m.Labels[corev1.LabelTopologyZone]; zone != "" {
		m.Zones = []string{zone}
		f.addZone(zone, labelAt(node, corev1.LabelTopologyZone))
	}
	return m
}

func (f *Facts) readAddresses(node rule.Typed[corev1.Node]) {
	for i, address := range node.Value.Status.Addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil && address.Type == corev1.NodeInternalIP {
			at := rule.At(node.Object, corbel.Path(fmt.Sprintf("status.addresses[%d].address", i)))
			f.Nodes = append(f.Nodes, Range{Prefix: netip.PrefixFrom(ip, ip.BitLen()), At: at})
		}
	}
}

// readDistribution takes a cluster for Auto Mode only if every node is such a node.
func (f *Facts) readDistribution(nodes []rule.Typed[corev1.Node]) {
	var found corbel.Distribution
	var foundAt rule.Location
	for _, node := range nodes {
		distribution, at := distributionOf(node)
		if found == "" || found == corbel.EKSAutoMode && distribution == corbel.EKS {
			found, foundAt = distribution, at
		}
	}
	if found != "" {
		f.setDistribution(found, foundAt)
	}
}

func distributionOf(node rule.Typed[corev1.Node]) (corbel.Distribution, rule.Location) {
	info, labels := node.Value.Status.NodeInfo, node.Value.Labels
	if labels[ComputeTypeLabel] == AutoMode {
		return corbel.EKSAutoMode, labelAt(node, ComputeTypeLabel)
	}
	for _, sign := range []struct {
		distribution  corbel.Distribution
		suffix, label string
	}{
		{corbel.K3s, "+k3s", ""},
		{corbel.RKE2, "+rke2", ""},
		{corbel.EKS, "", ComputeTypeLabel},
		{corbel.EKS, "", "eks.amazonaws.com/nodegroup"},
		{corbel.GKE, "-gke.", "cloud.google.com/gke-nodepool"},
		{corbel.AKS, "", "kubernetes.azure.com/cluster"},
	} {
		if sign.suffix != "" && strings.Contains(info.KubeletVersion, sign.suffix) {
			return sign.distribution, rule.At(node.Object, "status.nodeInfo.kubeletVersion")
		}
		if labels[sign.label] != "" {
			return sign.distribution, labelAt(node, sign.label)
		}
	}
	switch provider, _, _ := strings.Cut(node.Value.Spec.ProviderID, "://"); {
	// EKS Anywhere has the same kubelet, on other providers.
	case strings.Contains(info.KubeletVersion, "-eks-") && (provider == "" || provider == "aws"):
		return corbel.EKS, rule.At(node.Object, "status.nodeInfo.kubeletVersion")
	case strings.HasPrefix(info.OSImage, "Talos"):
		return corbel.Talos, rule.At(node.Object, "status.nodeInfo.osImage")
	case provider == "kind":
		return corbel.Kind, rule.At(node.Object, "spec.providerID")
	}
	return "", rule.Location{}
}

func labelAt(node rule.Typed[corev1.Node], key string) rule.Location {
	return rule.At(node.Object, corbel.Path(tree.Join("metadata", "labels", key)))
}

// Provider is the scheme of a Node's provider ID, such as "aws", or "".
func (m Machines) Provider() string {
	if m.Node == nil {
		return ""
	}
	provider, _, _ := strings.Cut(m.Node.Spec.ProviderID, "://")
	return provider
}
