package kernel_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/kernel"
)

type deliveries = []kernel.Delivery

var twoPools = corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", Labels: sysctls{"p": "a"}}, {Name: "b", Labels: sysctls{"p": "b"}}}}

func perCore(entries int32) proxyv1alpha1.KubeProxyConfiguration {
	return proxyv1alpha1.KubeProxyConfiguration{Conntrack: proxyv1alpha1.KubeProxyConntrackConfiguration{MaxPerCore: &entries}}
}

func TestWhatAnImageHasIsKept(t *testing.T) {
	const reserved = "sysctl net.ipv4.ip_local_reserved_ports="
	wide := func(via ...kernel.Delivery) kernel.Tuning {
		return kernel.Tuning{PodNetwork: kernel.HostNetwork, Profile: kernel.ManyConnections{Connections: 1}, Via: via}
	}
	small := withProxy("", "")
	small.NodePools = []corbel.NodePool{{Name: "a", Memory: resource.MustParse("2Gi")}}
	for want, c := range map[string]struct {
		facts  corbel.Facts
		tuning kernel.Tuning
	}{
		"left out vm.max_map_count=262144":                              {onePool(corbel.NodePool{OS: corbel.AL2023}), kernel.Tuning{Profile: kernel.Search{}}},
		"sysctl vm.max_map_count=7":                                     {onePool(corbel.NodePool{OS: corbel.AL2023}), kernel.Tuning{Sysctls: sysctls{"vm.max_map_count": "7"}}},
		"left out net.netfilter.nf_conntrack_max=262144":                {tuning: wide(kernel.Bottlerocket{})},
		reserved + "2703,9808-9809,10248-10259,30000-32767,61678-61679": {corbel.Facts{Distribution: corbel.EKS}, wide()},
		reserved + "10248-10259,30000-32767,50000-50001":                {tuning: wide(kernel.Talos{})},
		"sysctl net.netfilter.nf_conntrack_max=262144":                  {withProxy("", ""), wide(kernel.Talos{})},
		"kube-proxy conntrack.min=131072":                               {small, wide()},
		"sysctl net.netfilter.nf_conntrack_max=0":                       {small, kernel.Tuning{Sysctls: sysctls{"net.netfilter.nf_conntrack_max": "0"}}},
		"left out conntrack.maxPerCore=9":                               {corbel.Facts{Distribution: corbel.Kind}, kernel.Tuning{KubeProxy: perCore(9)}},
	} {
		settings, err := c.tuning.Settings(c.facts)
		require.NoError(t, err)
		assert.Contains(t, listed(settings), want)
	}
}

func TestValuesAreSpelledAsTheKernelReadsThemBack(t *testing.T) {
	settings, err := kernel.Tuning{PodNetwork: kernel.HostNetwork, Sysctls: sysctls{
		"vm.max_map_count": "0x40000", "net.ipv4.ip_local_reserved_ports": "9000-9100,81,80,9050-9200,7",
	}}.Settings(corbel.Facts{})
	require.NoError(t, err)
	assert.Equal(t, []string{"sysctl net.ipv4.ip_local_reserved_ports=7,80-81,9000-9200", "sysctl vm.max_map_count=262144"}, listed(settings))

	_, probe := commandsOf(t, kernel.Tuning{Sysctls: sysctls{"net.core.bpf_jit_harden": "2", "vm.swappiness": "1"}})
	assert.NotContains(t, probe[2], "bpf_jit_harden", "reading it takes CAP_SYS_ADMIN")
}

func TestSysctlFilesAreReadAfterTheImagesOwn(t *testing.T) {
	fileName := func(name, pool string) string {
		return path.Base(blocktest.Render(t, twoPools, kernel.Tuning{Name: name, Pool: pool, Profile: kernel.Search{}, Via: deliveries{kernel.Files{}}}).NodeFiles[0].Path)
	}
	assert.IsIncreasing(t, []string{"99-kubernetes-cri.conf", "99-sysctl.conf", fileName("z", ""), fileName("", ""), fileName("", "a"), "99-zzz-override_cilium.conf"})
}

func TestKarpenterKeepsBottlerocketsCoresByTheirCount(t *testing.T) {
	via := deliveries{kernel.Karpenter{AMI: "bottlerocket@latest", Role: "a"}}
	spec := tree.As[tree.Map](blocktest.Render(t, corbel.Cluster{}, kernel.Tuning{Profile: kernel.LowLatency{}, Via: via}).Objects[0].Object, "spec")
	assert.Equal(t, tree.Map{"kubeReserved": tree.Map{"cpu": "2"}}, spec["kubelet"])
	assert.NotContains(t, spec["userData"], "reserved-cpus")
	for _, dropped := range []kubelet{{ReservedSystemCPUs: "0"}, {PodsPerCore: 2}} {
		assert.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, kernel.Tuning{Kubelet: dropped, Via: via}), "Karpenter drops that")
	}
}

func TestTalosFrom114HasADocumentForTheKubelet(t *testing.T) {
	documents := strings.Split(delivered(t, kernel.Talos{Version: "v1.14.2"}, "/talos.yaml"), "\n---\n")
	require.Len(t, documents, 2)
	assert.NotContains(t, strictly[tree.Map](t, documents[0])["machine"], "kubelet")
	config := strictly[struct {
		APIVersion, Kind string
		Config           kubelet
	}](t, documents[1])
	assert.Equal(t, "v1alpha1 KubeletConfig", config.APIVersion+" "+config.Kind)
	assertKubelet(t, config.Config)

	tuning := kernel.Tuning{Kubelet: kubelet{AllowedUnsafeSysctls: []string{"vm.*"}}, Via: deliveries{kernel.Talos{Version: "1.14"}}}
	assert.Equal(t, []string{"kernel/allowlist-not-namespaced"}, ruletest.Broken(t, corbel.Cluster{}, tuning))
}

func TestK3sIsToldToLeaveTheTableAlone(t *testing.T) {
	for _, made := range []corbel.Distribution{corbel.K3s, corbel.RKE2} {
		b := blocktest.Render(t, corbel.Cluster{Distribution: made}, kernel.Tuning{Profile: kernel.ManyConnections{Connections: 500_000}})
		assert.YAMLEq(t, "kube-proxy-arg+: [conntrack-max-per-core=0]", fileOf(t, b, fmt.Sprintf("/etc/rancher/%s/config.yaml.d/90-corbel.yaml", made)))
		assert.Empty(t, blocktest.Render(t, corbel.Cluster{Distribution: made}, kernel.Tuning{Profile: kernel.Search{}}).NodeFiles)
	}
}

func TestTheDaemonSetKeepsOffFargate(t *testing.T) {
	c := corbel.Cluster{Distribution: corbel.EKS, NodePools: []corbel.NodePool{{Name: "a", Kernel: "3.10"}}}
	tuning := kernel.Tuning{Sysctls: sysctls{"net.core.default_qdisc": "fq"}}
	object, err := corbel.Get[*appsv1.DaemonSet](blocktest.Render(t, c, tuning), "kube-system/node-tuning")
	require.NoError(t, err)
	assert.Equal(t, []corev1.NodeSelectorRequirement{{Key: "eks.amazonaws.com/compute-type", Operator: "NotIn", Values: []string{"fargate"}}},
		object.Spec.Template.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions)
	assert.Contains(t, ruletest.Broken(t, c, tuning), "kernel/feature-needs-kernel", "the checker still knows its nodes")
}

func TestWhatTheNodesWouldPassOverIsRefused(t *testing.T) {
	on := func(os corbel.NodeOS) corbel.Cluster {
		return corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", OS: os}}}
	}
	for want, c := range map[string]struct {
		cluster corbel.Cluster
		tuning  kernel.Tuning
	}{
		`"kernel.Files": the nodes run bottlerocket`: {on(corbel.Bottlerocket), kernel.Tuning{Via: deliveries{kernel.Files{}}}},
		`"kernel.Talos": the nodes run al2023`:       {on(corbel.AL2023), kernel.Tuning{Via: deliveries{kernel.Talos{}}}},
		`"kernel.Talos": the nodes run k3s`:          {corbel.Cluster{Distribution: corbel.K3s}, kernel.Tuning{Via: deliveries{kernel.Talos{}}}},
		`"kernel.CloudInit": the nodes run talos`:    {tuning: kernel.Tuning{Via: deliveries{kernel.CloudInit{}, kernel.Talos{}}}},
		"Via[0].Version":                             {tuning: kernel.Tuning{Via: deliveries{kernel.Talos{Version: "new"}}}},
		"Kubelet.ReservedMemory":                     {tuning: kernel.Tuning{Kubelet: kubelet{MemoryManagerPolicy: "Static"}, Via: deliveries{kernel.Bottlerocket{}}}},
		"Kubelet.ReservedSystemCPUs":                 {tuning: kernel.Tuning{Kubelet: kubelet{ReservedSystemCPUs: "1-"}, Via: deliveries{kernel.Files{}}}},
		"EC2 takes 16384":                            {tuning: kernel.Tuning{Sysctls: sysctls{"a.b": strings.Repeat("1", 1<<14)}, Via: deliveries{kernel.AL2023{}}}},
	} {
		assert.ErrorContains(t, blocktest.Problems(t, c.cluster, c.tuning), want)
	}
}

func TestTuningsOfTheSameNodes(t *testing.T) {
	swapping := func(name, pool, value string, via ...kernel.Delivery) kernel.Tuning {
		return kernel.Tuning{Name: name, Pool: pool, Sysctls: sysctls{"vm.swappiness": value}, Via: via}
	}
	const clash = "which tunes the same nodes"
	require.ErrorContains(t, blocktest.Problems(t, twoPools, swapping("", "", "1"), swapping("", "a", "2", kernel.Files{})), clash)
	require.ErrorContains(t, blocktest.Problems(t, twoPools, swapping("x", "a", "1", kernel.Files{}), swapping("y", "a", "2", kernel.Files{})), clash)
	blocktest.Render(t, twoPools, swapping("", "", "1"), swapping("", "a", "1"))
	blocktest.Render(t, twoPools, swapping("", "a", "1"), swapping("", "b", "2"))
	blocktest.Render(t, twoPools, swapping("", "", "1", kernel.Files{}), swapping("", "a", "2", kernel.Files{}))

	allowing := func(pool, key string) kernel.Tuning {
		return kernel.Tuning{Pool: pool, PodNetwork: kernel.OwnNetwork, Sysctls: sysctls{key: "1"}, Via: deliveries{kernel.Files{KubeletDir: "/k"}}}
	}
	b := blocktest.Render(t, twoPools, allowing("", "net.core.somaxconn"), allowing("a", "net.ipv4.tcp_tw_reuse"))
	assert.Equal(t, []string{"net.core.somaxconn"}, strictly[kubelet](t, fileOf(t, b, "/k/90-corbel.conf")).AllowedUnsafeSysctls)
	assert.ElementsMatch(t, []string{"net.core.somaxconn", "net.ipv4.tcp_tw_reuse"}, strictly[kubelet](t, fileOf(t, b, "/k/90-corbel_a.conf")).AllowedUnsafeSysctls)

	c := twoPools
	c.Network.KubeProxy = corbel.KubeProxyNFTables
	assert.ErrorContains(t, blocktest.Problems(t, c, kernel.Tuning{Pool: "a", KubeProxy: perCore(0)}, kernel.Tuning{Pool: "b", Profile: kernel.ManyConnections{Connections: 1}}),
		"would pass over the size")
}
