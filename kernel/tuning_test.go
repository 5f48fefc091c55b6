package kernel_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/kernel"
	"github.com/corbel-sdk/corbel/need"
)

type (
	sysctls = map[string]string
	kubelet = kubeletv1beta1.KubeletConfiguration
)

func listed(settings []kernel.Setting) (lines []string) {
	for _, s := range settings {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s=%s", s.Place, s.Name, s.Value), "="))
	}
	return lines
}

func withProxy(kubernetes string, made corbel.Distribution) corbel.Facts {
	return corbel.Facts{Kubernetes: kubernetes, Distribution: made, Network: corbel.Network{KubeProxy: corbel.KubeProxyNFTables}}
}

func onePool(pool corbel.NodePool) corbel.Facts {
	pool.Name = "only"
	return corbel.Facts{NodePools: []corbel.NodePool{pool}}
}

func TestEachSettingGoesWhereItTakesEffect(t *testing.T) {
	const limit = "net.netfilter.nf_conntrack_max"
	proxy := kernel.ManyConnections{Connections: 500_000}
	unplaced := []string{"left out net.core.somaxconn=16384", "left out net.ipv4.ip_local_port_range=10240 65535", "left out net.ipv4.tcp_max_syn_backlog=16384"}
	onNode := []string{"module nf_conntrack", "sysctl " + limit + "=1048576"}
	far := kernel.HighThroughput{Mbps: 1000, RoundTrip: 100 * time.Millisecond}
	for name, c := range map[string]struct {
		facts  corbel.Facts
		tuning kernel.Tuning
		want   []string
	}{
		"nothing":                 {},
		"with no kube-proxy":      {tuning: kernel.Tuning{Profile: proxy}, want: append(onNode, unplaced...)},
		"through kube-proxy":      {withProxy("1.36", corbel.EKS), kernel.Tuning{Profile: proxy}, append([]string{"kube-proxy conntrack.min=1048576"}, unplaced...)},
		"k3s is told to leave it": {withProxy("1.36", corbel.K3s), kernel.Tuning{Profile: proxy}, append(onNode, unplaced...)},
		"beyond its cap":          {withProxy("1.36", ""), kernel.Tuning{Sysctls: sysctls{limit: "2097152"}}, []string{"kube-proxy conntrack.maxPerCore=1", "kube-proxy conntrack.min=2097152"}},
		"before it had a cap":     {withProxy("1.35", ""), kernel.Tuning{Sysctls: sysctls{limit: "2097152"}}, []string{"kube-proxy conntrack.min=2097152"}},
		"a timeout":               {withProxy("", ""), kernel.Tuning{Sysctls: sysctls{"net.netfilter.nf_conntrack_tcp_timeout_established": "7200"}}, []string{"kube-proxy conntrack.tcpEstablishedTimeout=2h0m0s"}},
		"told to leave it": {
			withProxy("", ""), kernel.Tuning{Sysctls: sysctls{limit: "1048576"}, KubeProxy: proxyv1alpha1.KubeProxyConfiguration{Conntrack: proxyv1alpha1.KubeProxyConntrackConfiguration{MaxPerCore: new(int32(0))}}},
			append(onNode, "kube-proxy conntrack.maxPerCore=0"),
		},
		"more buckets": {tuning: kernel.Tuning{Profile: kernel.ManyConnections{Connections: 1<<19 + 1}}, want: append([]string{
			"module nf_conntrack", "sysctl net.netfilter.nf_conntrack_buckets=524288", "sysctl " + limit + "=2097152",
		}, unplaced...)},
		"what is written wins": {tuning: kernel.Tuning{Profile: kernel.Search{}, Sysctls: sysctls{"vm/max_map_count": " 7 "}}, want: []string{"sysctl vm.max_map_count=7"}},
		"on pods": {tuning: kernel.Tuning{Profile: proxy, PodNetwork: kernel.OwnNetwork, Kubelet: kubelet{AllowedUnsafeSysctls: []string{"net.core.*"}}}, want: append(onNode,
			`kubelet allowedUnsafeSysctls=["net.core.*","net.ipv4.tcp_max_syn_backlog"]`,
			"pod net.core.somaxconn=16384", "pod net.ipv4.ip_local_port_range=10240 65535", "pod net.ipv4.tcp_max_syn_backlog=16384",
		)},
		"on the host's network": {tuning: kernel.Tuning{PodNetwork: kernel.HostNetwork, Sysctls: sysctls{"net.ipv4.ip_local_port_range": "1024\t65535", "kernel.shmmax": "9"}}, want: []string{
			"sysctl net.ipv4.ip_local_port_range=1024 65535", "sysctl net.ipv4.ip_local_reserved_ports=10248-10259,30000-32767", `kubelet allowedUnsafeSysctls=["kernel.shmmax"]`, "pod kernel.shmmax=9",
		}},
		"a long path": {tuning: kernel.Tuning{Profile: far}, want: []string{
			"sysctl net.core.netdev_max_backlog=16384", "sysctl net.ipv4.tcp_rmem=4096 131072 25000000", "sysctl net.ipv4.tcp_wmem=4096 16384 25000000",
		}},
		"buffers before they were safe": {corbel.Facts{Kubernetes: "1.31"}, kernel.Tuning{Sysctls: sysctls{"net.ipv4.tcp_rmem": "1 2 3"}, PodNetwork: kernel.OwnNetwork}, []string{
			`kubelet allowedUnsafeSysctls=["net.ipv4.tcp_rmem"]`, "pod net.ipv4.tcp_rmem=1 2 3",
		}},
		"a short, lossy path": {tuning: kernel.Tuning{Profile: kernel.HighThroughput{Mbps: 10_000, RoundTrip: time.Millisecond, Lossy: true}}, want: []string{
			"module sch_fq", "module tcp_bbr", "sysctl net.core.default_qdisc=fq", "sysctl net.core.netdev_max_backlog=16384", "sysctl net.ipv4.tcp_congestion_control=bbr",
		}},
		"whole cores on AL2023": {onePool(corbel.NodePool{OS: corbel.AL2023, CPUs: 8}), kernel.Tuning{Profile: kernel.LowLatency{}, Kubelet: kubelet{MaxPods: 58}}, []string{
			"module sch_fq_codel", "sysctl net.core.default_qdisc=fq_codel", "sysfs kernel/mm/transparent_hugepage/enabled=madvise", "kubelet cpuManagerPolicy=static",
			"kubelet kubeReserved.memory=893Mi", "kubelet kubeReservedCgroup", "kubelet maxPods=58", "kubelet reservedSystemCPUs=0-1", "kubelet systemReservedCgroup",
		}},
		"a database": {tuning: kernel.Tuning{Profile: kernel.Database{SharedMemory: resource.MustParse("8193Mi")}}, want: []string{
			"sysctl vm.dirty_background_ratio=5", "sysctl vm.dirty_ratio=10", "sysctl vm.nr_hugepages=4097",
		}},
		"IPVS": {corbel.Facts{Network: corbel.Network{KubeProxy: corbel.KubeProxyIPVS}}, kernel.Tuning{}, []string{"module ip_vs", "module ip_vs_rr"}},
		"kind's machine is spared": {corbel.Facts{Distribution: corbel.Kind}, kernel.Tuning{
			Modules: []string{"a"}, THP: kernel.THPNever, PodNetwork: kernel.HostNetwork, Sysctls: sysctls{"vm.swappiness": "1", "net.core.unheard_of": "1", "net.core.somaxconn": "9"},
		}, []string{
			"sysctl net.core.somaxconn=9", "left out a", "left out kernel/mm/transparent_hugepage/enabled=never", "left out net.core.unheard_of=1", "left out vm.swappiness=1",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			settings, err := c.tuning.Settings(c.facts)
			require.NoError(t, err)
			assert.Equal(t, c.want, listed(settings))
		})
	}
}

func TestEveryValueOfAProfileHasAReason(t *testing.T) {
	settings, err := kernel.Tuning{PodNetwork: kernel.OwnNetwork, Profile: kernel.Profiles{
		kernel.ManyConnections{Connections: 1}, kernel.HighThroughput{Mbps: 1000, RoundTrip: time.Second / 10}, kernel.LowLatency{}, kernel.Search{}, &kernel.Database{}, kernel.ManyPods{},
	}}.Settings(onePool(corbel.NodePool{Memory: resource.MustParse("2Gi")}))
	require.NoError(t, err)
	assert.Subset(t, listed(settings), []string{"sysctl fs.inotify.max_user_watches=209715", "sysctl net.netfilter.nf_conntrack_max=65536"}, "these go by the memory")
	for _, s := range settings {
		assert.NotEmpty(t, s.Why, s.Name)
	}
}

func TestProfilesThatClash(t *testing.T) {
	tuning := kernel.Tuning{Profile: kernel.Profiles{kernel.LowLatency{}, kernel.HighThroughput{Mbps: 1, RoundTrip: 1, Lossy: true}}}
	_, err := tuning.Settings(corbel.Facts{})
	require.Error(t, err)
	assert.Regexp(t, `net.core.default_qdisc.*LowLatency wants fq_codel .* but HighThroughput wants fq `, err.Error())

	tuning.Sysctls = sysctls{"net.core.default_qdisc": "fq"}
	_, err = tuning.Settings(corbel.Facts{})
	assert.NoError(t, err)
}

func TestPoolsShareOneKubeProxy(t *testing.T) {
	c := corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.KubeProxyNFTables}, NodePools: []corbel.NodePool{
		{Name: "a", Labels: sysctls{"p": "a"}}, {Name: "b", Labels: sysctls{"p": "b"}},
	}}
	sized := func(pool string, connections int, closeWait string) kernel.Tuning {
		return kernel.Tuning{Pool: pool, Profile: kernel.ManyConnections{Connections: connections}, Sysctls: sysctls{"net.netfilter.nf_conntrack_tcp_timeout_close_wait": closeWait}}
	}
	b := blocktest.Render(t, c, sized("a", 200_000, "60"), sized("b", 500_000, "60"))
	config := strictly[proxyv1alpha1.KubeProxyConfiguration](t, fileOf(t, b, "/kube-proxy.yaml"))
	assert.EqualValues(t, 1048576, *config.Conntrack.Min)
	assert.EqualValues(t, "nftables", config.Mode)
	assert.ErrorContains(t, blocktest.Problems(t, c, sized("a", 1, "60"), sized("b", 1, "90")), "the cluster has one kube-proxy")
}

func TestAllocatable(t *testing.T) {
	large := corbel.NodePool{CPUs: 2, Memory: resource.MustParse("8192Mi"), MaxPods: 29}
	of := func(os corbel.NodeOS, tuning kernel.Tuning) string {
		large.OS = os
		left, err := tuning.Allocatable(onePool(large))
		require.NoError(t, err)
		return fmt.Sprint(left.Cpu(), " ", left.Memory())
	}
	assert.Equal(t, "1930m 7518Mi", of(corbel.AL2023, kernel.Tuning{}))
	assert.Equal(t, "1930m 6627Mi", of(corbel.Bottlerocket, kernel.Tuning{Kubelet: kubelet{MaxPods: 110}}))
	assert.Equal(t, "1 6044Mi", of("", kernel.Tuning{Profile: kernel.LowLatency{SystemCPUs: 1}, HugePages: kernel.HugePages{Of2Mi: 512, Of1Gi: 1}}))
	assert.Equal(t, "2 6Gi", of("", kernel.Tuning{Kubelet: kubelet{EvictionHard: sysctls{"memory.available": "25%"}}}))
	assert.Equal(t, "2 8Gi", of("", kernel.Tuning{Kubelet: kubelet{EvictionHard: sysctls{"nodefs.available": "5%"}}}))

	_, err := kernel.Tuning{}.Allocatable(corbel.Facts{})
	require.ErrorContains(t, err, "CPUs and Memory")
	large.OS, large.MaxPods = corbel.AL2023, 0
	_, err = kernel.Tuning{}.Allocatable(onePool(large))
	assert.ErrorContains(t, err, "set the pool's MaxPods")
}

func TestOnDeploymentKeepsThePodsOwn(t *testing.T) {
	tuning := kernel.Tuning{Pool: "any", PodNetwork: kernel.OwnNetwork, Sysctls: sysctls{"net.core.somaxconn": "9", "net.ipv4.tcp_tw_reuse": "1"}}
	deployment := corbel.YAML{Text: `{apiVersion: apps/v1, kind: Deployment, metadata: {name: proxy, namespace: edge},
 spec: {template: {spec: {securityContext: {sysctls: [{name: net/core/somaxconn, value: "7"}]}}}}}`}
	b := blocktest.Render(t, corbel.Cluster{Patches: []corbel.Patch{tuning.OnDeployment("edge/proxy")}}, deployment)
	proxy, err := corbel.Get[*appsv1.Deployment](b, "edge/proxy")
	require.NoError(t, err)
	assert.Equal(t, []corev1.Sysctl{{Name: "net/core/somaxconn", Value: "7"}, {Name: "net.ipv4.tcp_tw_reuse", Value: "1"}}, proxy.Spec.Template.Spec.SecurityContext.Sysctls)

	_, err = corbel.Cluster{Name: "a", Blocks: []corbel.Block{deployment}, Patches: []corbel.Patch{kernel.Tuning{}.OnDeployment("edge/proxy")}}.Render()
	assert.ErrorContains(t, err, "set its PodNetwork")
}

func TestEmptyTuningRendersNothing(t *testing.T) {
	for _, via := range []kernel.Delivery{kernel.DaemonSet{}, kernel.Files{}, kernel.Talos{}, kernel.AL2023{}} {
		b := blocktest.Render(t, corbel.Cluster{}, kernel.Tuning{Profile: (*kernel.ManyConnections)(nil), Via: []kernel.Delivery{via}})
		assert.Empty(t, b.Objects)
		assert.Empty(t, b.NodeFiles)
	}
}

func TestObjectAlone(t *testing.T) {
	object, err := kernel.Tuning{Sysctls: sysctls{"vm.swappiness": "1"}, Via: []kernel.Delivery{kernel.DaemonSet{Image: "example.com/sh"}}}.Object()
	require.NoError(t, err)
	assert.Equal(t, "kube-system/node-tuning", object.Namespace+"/"+object.Name)
	pod := object.Spec.Template.Spec
	assert.True(t, pod.HostNetwork, "net.* must be the node's")
	assert.Equal(t, "example.com/sh", pod.InitContainers[0].Image)
	assert.Nil(t, pod.Containers[0].SecurityContext.Privileged, "what keeps running has no privilege")
	assert.Empty(t, pod.Volumes, "the node's disk is mounted only to load modules")

	_, err = kernel.Tuning{Pool: "a"}.Object()
	require.ErrorContains(t, err, "outside a Cluster there are no pools")
	_, err = kernel.Tuning{}.Object()
	assert.ErrorContains(t, err, "no DaemonSet has anything to set")
}

func TestPoolSelectsItsNodes(t *testing.T) {
	c := corbel.Cluster{NodePools: []corbel.NodePool{{Name: "edge", Labels: sysctls{"pool": "edge"}}, {Name: "rest"}}}
	object, err := corbel.Get[*appsv1.DaemonSet](blocktest.Render(t, c, kernel.Tuning{Pool: "edge", Modules: []string{"ip_vs"}}), "kube-system/node-tuning-edge")
	require.NoError(t, err)
	assert.Equal(t, sysctls{"pool": "edge", "kubernetes.io/os": "linux"}, object.Spec.Template.Spec.NodeSelector)

	require.ErrorContains(t, blocktest.Problems(t, c, kernel.Tuning{Pool: "rest"}), "set its Labels")
	require.ErrorContains(t, blocktest.Problems(t, c, kernel.Tuning{Pool: "gpu"}), `pools are ["edge" "rest"]`)
}

func TestValidation(t *testing.T) {
	asking := corbel.WithNeeds{Block: corbel.Objects{}, Requires: []corbel.Need{need.KernelModule{Name: "a;b"}}}
	c := corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", Kernel: "6.1", CPUs: 2, Memory: resource.MustParse("1Gi")}}}
	assert.ElementsMatch(t, []string{
		"Name", "THP", "HugePages.Of1Gi", "Via[0].Namespace", "Via[1].KubeletDir", "Via[2]", "Modules[0]", "Modules[1]", "Modules[corbel.Objects]",
		"Profile[0].Connections", "Profile[1]", "Profile[2].SystemCPUs", "Profile[3]", "Profile[4].SharedMemory",
		"Sysctls[-p]", "Sysctls[vm]", "Sysctls[vm/../a]", "Sysctls[vm.a=b]", "Sysctls[vm.empty]", "Sysctls[vm.lines]", "Sysctls[vm.swappiness]", "Sysctls[vm/x]",
		"Sysctls[net.core.somaxconn]", "Sysctls[net.ipv4.tcp_rmem]", "Sysctls[kernel.sched_latency_ns]",
	}, blocktest.Fields(t, c, asking, kernel.Tuning{
		Name: "a.b", THP: "often", HugePages: kernel.HugePages{Of1Gi: -1}, Modules: []string{"-r", "a b"},
		Via: []kernel.Delivery{kernel.DaemonSet{Namespace: "A"}, kernel.Files{KubeletDir: "/a b"}, nil},
		Profile: kernel.Profiles{
			kernel.ManyConnections{}, nil, kernel.LowLatency{}, kernel.HighThroughput{Mbps: 100_000, RoundTrip: time.Second}, kernel.Database{SharedMemory: resource.MustParse("1Gi")},
		},
		Sysctls: sysctls{
			"-p": "1", "vm": "1", "vm/../a": "1", "vm.a=b": "1", "vm.empty": " ", "vm.lines": "1\n", "vm.swappiness": "201", "vm.x": "1", "vm/x": "1",
			"net.core.somaxconn": "1", "net.ipv4.tcp_rmem": "3 2 1", "kernel.sched_latency_ns": "1",
		},
	}))
}

func TestExternalTuningMustListWhatOthersNeed(t *testing.T) {
	encrypted := cilium.Install{Version: "1.20.5", Encryption: cilium.WireGuard{}}
	for _, via := range [][]kernel.Delivery{nil, {kernel.Talos{}}} {
		require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, encrypted, corbel.External{Block: kernel.Tuning{Via: via}}), "cilium.Install needs wireguard")
		b := blocktest.Render(t, corbel.Cluster{}, encrypted, corbel.External{Block: kernel.Tuning{Via: via, Modules: []string{"wireguard"}}})
		assert.Empty(t, b.Objects)
		assert.Empty(t, b.NodeFiles)
	}
}
