package kernel_test

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"mvdan.cc/sh/v3/syntax"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/kernel"
)

// hostile would end a quote, a here-document, a table or a part, or run a command, if it were not kept as text.
const (
	hostile      = `'"; >ran $(>ran) ` + "`>ran`" + ` \ ] # .end --corbel: {`
	hostileLines = "x\n--corbel--\n.end\n[settings.evil]\nevil: true\r\n--corbel\n"
)

// whole has something for every place on a node.
func whole(via ...kernel.Delivery) kernel.Tuning {
	return kernel.Tuning{
		Profile: kernel.Database{}, Modules: []string{"tcp_bbr"}, THP: kernel.THPNever, Via: via,
		Sysctls: sysctls{"kernel.core_pattern": hostile, "net.ipv4.tcp_rmem": "4096 87380 6291456"},
		Kubelet: kubelet{MaxPods: 64, CPUManagerPolicy: hostileLines, KubeReserved: sysctls{"memory": "1Gi"}},
	}
}

var (
	wantSysctls = sysctls{"kernel.core_pattern": hostile, "net.ipv4.tcp_rmem": "4096 87380 6291456", "vm.dirty_background_ratio": "5", "vm.dirty_ratio": "10"}
	wantFiles   = []string{"/etc/modules-load.d/90-corbel.conf", "/etc/sysctl.d/99-z-corbel.conf", "/etc/tmpfiles.d/90-corbel.conf"}
)

func fileOf(t *testing.T, b *corbel.Bundle, path string) string {
	t.Helper()
	for _, file := range b.NodeFiles {
		if file.Path == path {
			return file.Content
		}
	}
	require.Failf(t, "no such file", "%s is not among %v", path, b.NodeFiles)
	return ""
}

func delivered(t *testing.T, via kernel.Delivery, path string) string {
	t.Helper()
	return fileOf(t, blocktest.Render(t, corbel.Cluster{}, whole(via)), path)
}

// strictly reads YAML as a type that has every one of its fields.
func strictly[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func assertKubelet(t *testing.T, have kubelet) {
	t.Helper()
	have.TypeMeta = whole().Kubelet.TypeMeta
	assert.Equal(t, whole().Kubelet, have)
}

func TestFiles(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{}, whole(kernel.Files{KubeletDir: "/k/"}))
	assert.Equal(t, "tcp_bbr\n", fileOf(t, b, wantFiles[0]))
	assert.Equal(t, "w /sys/kernel/mm/transparent_hugepage/enabled - - - - never\n", fileOf(t, b, wantFiles[2]))
	assert.Regexp(t, "\n# a writer .*\nvm.dirty_ratio = 10\n$", fileOf(t, b, wantFiles[1]))
	dropIn := fileOf(t, b, "/k/90-corbel.conf")
	assert.Equal(t, "KubeletConfiguration", strictly[kubelet](t, dropIn).Kind)
	assert.NotContains(t, dropIn, "0s", "a zero would replace the node's own")
	assertKubelet(t, strictly[kubelet](t, dropIn))
}

func TestKubeadm(t *testing.T) {
	tuning := kernel.Tuning{Kubelet: whole().Kubelet, Via: []kernel.Delivery{kernel.Kubeadm{}}}
	assertKubelet(t, strictly[kubelet](t, fileOf(t, blocktest.Render(t, corbel.Cluster{}, tuning), "/kubeadm.yaml")))

	tuning.Pool = "db"
	b := blocktest.Render(t, corbel.Cluster{NodePools: []corbel.NodePool{{Name: "db"}}}, tuning)
	assertKubelet(t, strictly[kubelet](t, fileOf(t, b, "/etc/kubernetes/patches/kubeletconfiguration-corbel_db+strategic.yaml")))
}

func TestKind(t *testing.T) {
	tuning := whole(kernel.Kind{})
	tuning.Sysctls, tuning.KubeProxy.Mode = nil, "nftables"
	b := blocktest.Render(t, corbel.Cluster{Distribution: corbel.Kind}, tuning)
	require.Len(t, b.NodeFiles, 1, "nothing is there for the kernel")
	config := strictly[v1alpha4.Cluster](t, fileOf(t, b, "/kind.yaml"))
	require.Len(t, config.KubeadmConfigPatches, 2)
	assertKubelet(t, strictly[kubelet](t, config.KubeadmConfigPatches[0]))
	assert.Equal(t, "KubeProxyConfiguration", strictly[proxyv1alpha1.KubeProxyConfiguration](t, config.KubeadmConfigPatches[1]).Kind)
	assert.Equal(t, v1alpha4.NFTablesProxyMode, config.Networking.KubeProxyMode)
}

func TestCloudInit(t *testing.T) {
	text := delivered(t, kernel.CloudInit{}, "/user-data")
	assert.True(t, strings.HasPrefix(text, "#cloud-config\n"))
	config := strictly[struct {
		Files    []struct{ Path, Permissions, Content string } `json:"write_files"`
		Commands []string                                      `json:"runcmd"`
	}](t, text)
	require.Len(t, config.Files, 4)
	for _, file := range config.Files {
		assert.Equal(t, delivered(t, kernel.Files{}, file.Path), file.Content)
		assert.Equal(t, "0644", file.Permissions)
	}
	assert.Equal(t, []string{"modprobe -a tcp_bbr", "sysctl -p " + wantFiles[1], "systemd-tmpfiles --create " + wantFiles[2]}, config.Commands)
}

func partsOf(t *testing.T, userData string) map[string]string {
	t.Helper()
	message, err := mail.ReadMessage(strings.NewReader(userData))
	require.NoError(t, err)
	kind, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	require.NoError(t, err)
	require.Equal(t, "multipart/mixed", kind)
	parts := map[string]string{}
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := reader.NextPart()
		if err != nil {
			require.Equal(t, io.EOF, err)
			return parts
		}
		body, err := io.ReadAll(part)
		require.NoError(t, err)
		kind, _, _ := strings.Cut(part.Header.Get("Content-Type"), ";")
		parts[kind] = string(body)
	}
}

type nodeConfig struct {
	APIVersion, Kind string
	Spec             struct{ Kubelet struct{ Config kubelet } }
}

func TestAL2023(t *testing.T) {
	parts := partsOf(t, delivered(t, kernel.AL2023{}, "/user-data"))
	require.Len(t, parts, 2)
	assertKubelet(t, strictly[nodeConfig](t, parts["application/node.eks.aws"]).Spec.Kubelet.Config)

	script, err := syntax.NewParser().Parse(strings.NewReader(parts["text/x-shellscript"]), "")
	require.NoError(t, err)
	var programs, written []string
	syntax.Walk(script, func(node syntax.Node) bool {
		if statement, is := node.(*syntax.Stmt); is {
			call, isCall := statement.Cmd.(*syntax.CallExpr)
			require.True(t, isCall)
			if programs = append(programs, call.Args[0].Lit()); len(statement.Redirs) > 0 {
				path := statement.Redirs[0].Word.Lit()
				written = append(written, path)
				assert.Equal(t, delivered(t, kernel.Files{}, path), statement.Redirs[1].Hdoc.Lit())
			}
		}
		return true
	})
	assert.Equal(t, []string{"set", "cat", "cat", "cat", "modprobe", "sysctl", "systemd-tmpfiles"}, programs)
	assert.Equal(t, wantFiles, written)
}

// The parser is another than the one that wrote it.
func fromTOML(t *testing.T, text string) string {
	t.Helper()
	parsed, err := toml.Load(text)
	require.NoError(t, err)
	return tree.Format(parsed.ToMap())
}

func TestBottlerocket(t *testing.T) {
	assert.JSONEq(t, `{"settings": {
		"boot": {"kernel-parameters": {"transparent_hugepage": ["never"]}, "reboot-to-reconcile": true},
		"kernel": {"modules": {"tcp_bbr": {"allowed": true, "autoload": true}}, "sysctl": `+tree.Format(wantSysctls)+`},
		"kubernetes": {"max-pods": 64, "kube-reserved": {"memory": "1Gi"}, "cpu-manager-policy": `+strconv.Quote(hostileLines)+`}}}`,
		fromTOML(t, delivered(t, kernel.Bottlerocket{}, "/user-data")))

	b := blocktest.Render(t, corbel.Cluster{}, kernel.Tuning{Via: []kernel.Delivery{kernel.Bottlerocket{}}, HugePages: kernel.HugePages{Of1Gi: 4}, Kubelet: kubelet{
		MemorySwap: kubeletv1beta1.MemorySwapConfiguration{SwapBehavior: "LimitedSwap"}, EvictionSoft: sysctls{"memory.available": "1Gi"},
		ReservedMemory: []kubeletv1beta1.MemoryReservation{{NumaNode: 1, Limits: corev1.ResourceList{"memory": resource.MustParse("1Gi")}}},
	}})
	assert.JSONEq(t, `{"settings": {
		"boot": {"kernel-parameters": {"default_hugepagesz": ["1G"], "hugepages": ["4"]}, "reboot-to-reconcile": true},
		"kubernetes": {"memory-swap-behavior": "LimitedSwap", "eviction-soft": {"memory.available": "1Gi"}, "memory-manager-reserved-memory": {"1": {"enabled": true, "memory": "1Gi"}}}}}`,
		fromTOML(t, fileOf(t, b, "/user-data")))
}

func TestTalos(t *testing.T) {
	machine := strictly[struct {
		Machine struct {
			Sysctls, Sysfs sysctls
			Kernel         struct{ Modules []struct{ Name string } }
			Kubelet        struct{ ExtraConfig kubelet }
		}
	}](t, delivered(t, kernel.Talos{}, "/talos.yaml")).Machine
	assert.Equal(t, wantSysctls, machine.Sysctls)
	assert.Equal(t, sysctls{"kernel.mm.transparent_hugepage.enabled": "never"}, machine.Sysfs)
	assert.Equal(t, []struct{ Name string }{{"tcp_bbr"}}, machine.Kernel.Modules)
	assertKubelet(t, machine.Kubelet.ExtraConfig)
}

func TestKarpenterSeesWhatSchedulingNeeds(t *testing.T) {
	classOf := func(ami string) tree.Map {
		b := blocktest.Render(t, corbel.Cluster{}, whole(kernel.Karpenter{AMI: ami, Role: "node"}))
		require.Len(t, b.Objects, 1)
		assert.Equal(t, tree.Map{"maxPods": int64(64), "kubeReserved": tree.Map{"memory": "1Gi"}}, tree.As[tree.Map](b.Objects[0].Object, "spec", "kubelet"))
		return tree.As[tree.Map](b.Objects[0].Object, "spec")
	}
	parts := partsOf(t, tree.As[string](classOf("al2023@v20260901"), "userData"))
	assert.Equal(t, kubelet{CPUManagerPolicy: hostileLines}, strictly[nodeConfig](t, parts["application/node.eks.aws"]).Spec.Kubelet.Config)
	assert.NotContains(t, fromTOML(t, tree.As[string](classOf("bottlerocket@latest"), "userData")), "max-pods")
}

// The checker reads each format with no knowledge of the block.
func TestTheCheckerFindsOneFaultThroughEveryDelivery(t *testing.T) {
	for _, via := range []kernel.Delivery{
		kernel.DaemonSet{}, kernel.Files{}, kernel.CloudInit{}, kernel.AL2023{}, kernel.Bottlerocket{}, kernel.Talos{},
		kernel.Karpenter{AMI: "al2023@latest", Role: "a"}, kernel.Karpenter{AMI: "bottlerocket@latest", Role: "a"},
	} {
		tuning := kernel.Tuning{Via: []kernel.Delivery{via}, PodNetwork: kernel.HostNetwork, Profile: kernel.Profiles{kernel.ManyConnections{Connections: 9}}}
		if _, isDaemonSet := via.(kernel.DaemonSet); !isDaemonSet {
			tuning.Profile = kernel.Profiles{tuning.Profile, kernel.LowLatency{}, kernel.ManyPods{}}
		}
		assert.Empty(t, ruletest.Broken(t, corbel.Cluster{}, tuning), "%#v", via)

		want := []string{"kernel/forwarding-off"}
		if tuning.Sysctls = (sysctls{"net.ipv4.ip_forward": "0"}); reflect.TypeOf(via) != reflect.TypeFor[kernel.DaemonSet]() {
			tuning.Kubelet.AllowedUnsafeSysctls, want = []string{"vm.*"}, append(want, "kernel/allowlist-not-namespaced")
		}
		assert.ElementsMatch(t, want, ruletest.Broken(t, corbel.Cluster{}, tuning), "%#v", via)
	}
}

func TestWhatADeliveryCannotDoIsRefused(t *testing.T) {
	via := func(deliveries ...kernel.Delivery) []kernel.Delivery { return deliveries }
	pools := corbel.Cluster{Distribution: corbel.Kind, NodePools: []corbel.NodePool{{Name: "a"}, {Name: "b", OS: corbel.Bottlerocket}}}
	for want, c := range map[string]struct {
		cluster corbel.Cluster
		tuning  kernel.Tuning
	}{
		`"vm.nr_hugepages, maxPods": no delivery here`: {tuning: kernel.Tuning{HugePages: kernel.HugePages{Of2Mi: 1}, Kubelet: kubelet{MaxPods: 1}}},
		`"vm.max_map_count": no delivery here`:         {tuning: kernel.Tuning{Profile: kernel.Search{}, Via: via(kernel.Kubeadm{})}},
		"Talos sets that field":                        {tuning: kernel.Tuning{Kubelet: kubelet{ProtectKernelDefaults: true}, Via: via(kernel.Talos{})}},
		"knows no setting of Bottlerocket":             {tuning: kernel.Tuning{Kubelet: kubelet{PodsPerCore: 1}, Via: via(kernel.Bottlerocket{})}},
		"pages of one size":                            {tuning: kernel.Tuning{HugePages: kernel.HugePages{Of2Mi: 1, Of1Gi: 1}, Via: via(kernel.Bottlerocket{})}},
		"write an alias":                               {tuning: kernel.Tuning{Via: via(kernel.Karpenter{AMI: "al2@latest", Role: "a"})}},
		"set Cluster.Distribution":                     {tuning: kernel.Tuning{Via: via(kernel.Kind{})}},
		"every kubelet the same":                       {pools, kernel.Tuning{Pool: "a", Kubelet: kubelet{MaxPods: 1}, Via: via(kernel.Kind{})}},
		"the nodes run bottlerocket":                   {pools, kernel.Tuning{Pool: "b", Via: via(kernel.AL2023{})}},
		"runs no kube-proxy": {
			corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.NoKubeProxy}}, kernel.Tuning{KubeProxy: proxyv1alpha1.KubeProxyConfiguration{Mode: "ipvs"}},
		},
	} {
		assert.ErrorContains(t, blocktest.Problems(t, c.cluster, c.tuning), want)
	}
}

func TestKubeProxyConfigMap(t *testing.T) {
	c := corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.KubeProxyIPTables}, NodePools: []corbel.NodePool{{Name: "a", Memory: resource.MustParse("2Gi")}}}
	tuning := kernel.Tuning{Profile: kernel.ManyConnections{Connections: 500_000}, Via: []kernel.Delivery{kernel.KubeProxyConfigMap{}}}
	for made, want := range map[corbel.Distribution]string{corbel.Kubeadm: "configmap:kube-proxy:config.conf", corbel.EKS: "configmap:kube-proxy-config:config"} {
		c.Distribution = made
		b := blocktest.Render(t, c, tuning)
		assert.Empty(t, b.NodeFiles)
		require.Len(t, b.Amendments, 1)
		assert.Equal(t, want, b.Amendments[0].Ref().Name)
		assert.JSONEq(t, `{"conntrack": {"min": 1048576}}`, tree.Format(b.Amendments[0].ConfigValues.Values))
		assert.Equal(t, b.Amendments[0].Ref(), b.Derivations[0].Of)
		assert.Equal(t, []string{"kernel/conntrack-memory"}, ruletest.Broken(t, c, tuning), "the checker sees it")
	}
	c.Distribution = corbel.GKE
	assert.ErrorContains(t, blocktest.Problems(t, c, tuning), "reads no ConfigMap")
}

func TestTheDeliveryThatSuitsTheNodesIsNamed(t *testing.T) {
	for os, own := range map[corbel.NodeOS]kernel.Delivery{corbel.AL2023: kernel.AL2023{}, corbel.Bottlerocket: kernel.Bottlerocket{}} {
		c := corbel.Cluster{Distribution: corbel.EKS, Network: corbel.Network{KubeProxy: corbel.KubeProxyIPTables}, NodePools: []corbel.NodePool{{Name: "a", OS: os}}}
		tuning := kernel.Tuning{Kubelet: kubelet{MaxPods: 58}, Sysctls: sysctls{"net.netfilter.nf_conntrack_max": "2097152"}}
		require.ErrorContains(t, blocktest.Problems(t, c, tuning), fmt.Sprintf("add %T,", own))
		tuning.Via = []kernel.Delivery{own}
		require.ErrorContains(t, blocktest.Problems(t, c, tuning), "add kernel.KubeProxyConfigMap")
		tuning.Via = append(tuning.Via, kernel.KubeProxyConfigMap{})
		assert.Len(t, blocktest.Render(t, c, tuning).Amendments, 1)
	}
}

func TestMaxPodsAgreesWithThePool(t *testing.T) {
	c := corbel.Cluster{NodePools: []corbel.NodePool{{Name: "a", MaxPods: 58}, {Name: "b", MaxPods: 110}, {Name: "c"}}}
	limit := func(pool string, pods int32) kernel.Tuning {
		return kernel.Tuning{Pool: pool, Kubelet: kubelet{MaxPods: pods}, Via: []kernel.Delivery{kernel.Files{}}}
	}
	assert.Equal(t, []string{"Kubelet.MaxPods"}, blocktest.Fields(t, c, limit("a", 110)))
	require.ErrorContains(t, blocktest.Problems(t, c, limit("", 110)), "the pool a has MaxPods 58")
	blocktest.Render(t, c, limit("", 110), limit("a", 58), limit("c", 20))
}
