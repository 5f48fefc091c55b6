package options

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/kernel"
)

func tunedVia(tuning kernel.Tuning, via ...kernel.Delivery) []corbel.Block {
	tuning.Via = via
	return []corbel.Block{tuning}
}

var (
	edgePool  = corbel.Cluster{NodePools: []corbel.NodePool{{Name: "edge", Labels: pairs{"pool": "edge"}}, {Name: "rest"}}}
	fewerPods = kubeletv1beta1.KubeletConfiguration{MaxPods: 58}
)

var _ = cover("kernel", row{
	name: "DaemonSet", cluster: edgePool,
	blocks: tunedVia(kernel.Tuning{
		Name: "fast", Pool: "edge", PodNetwork: kernel.HostNetwork, THP: kernel.THPAlways, Modules: []string{"ip_vs"}, Sysctls: pairs{"net.core.somaxconn": "9"},
	}, kernel.DaemonSet{Namespace: "tuning", Image: "example.com/sh:1"}),
	want: pairs{
		"DaemonSet tuning/node-tuning-fast: spec.template.spec.nodeSelector":            "{pool: edge, kubernetes.io/os: linux}",
		"DaemonSet tuning/node-tuning-fast: spec.template.spec.initContainers[0].image": "example.com/sh:1",
	},
}, row{
	name: "profiles through Talos",
	blocks: tunedVia(kernel.Tuning{PodNetwork: kernel.HostNetwork, THP: kernel.THPNever, HugePages: kernel.HugePages{Of1Gi: 2}, Profile: kernel.Profiles{
		kernel.ManyConnections{Connections: 500_000, Backlog: 9000}, kernel.HighThroughput{Mbps: 1000, RoundTrip: 100 * time.Millisecond, Lossy: true},
		kernel.Search{}, kernel.Database{SharedMemory: resource.MustParse("1Gi")}, kernel.ManyPods{Processes: 999},
	}}, kernel.Talos{}),
	want: pairs{
		"NodeFile :/talos.yaml: machine.sysctls[net.core.somaxconn]":             `"9000"`,
		"NodeFile :/talos.yaml: machine.sysctls[net.ipv4.tcp_rmem]":              "4096 131072 25000000",
		"NodeFile :/talos.yaml: machine.sysctls[net.netfilter.nf_conntrack_max]": `"1048576"`,
		"NodeFile :/talos.yaml: machine.sysctls[vm.nr_hugepages]":                `"512"`,
		"NodeFile :/talos.yaml: machine.kubelet.extraConfig":                     "{podPidsLimit: 999}",
		"NodeFile :/talos.yaml: machine.sysfs":                                   `{kernel.mm.transparent_hugepage.enabled: never, kernel.mm.hugepages.hugepages-1048576kB.nr_hugepages: "2"}`,
	},
}, row{
	name: "Talos 1.14", blocks: tunedVia(kernel.Tuning{Kubelet: fewerPods}, kernel.Talos{Version: "1.14"}),
	want: pairs{"NodeFile :/talos.yaml: config": "{maxPods: 58}"},
}, row{
	name: "files",
	blocks: tunedVia(kernel.Tuning{
		PodNetwork: kernel.OwnNetwork, THP: kernel.THPAdvised, HugePages: kernel.HugePages{Of2Mi: 8}, Sysctls: pairs{"net.core.somaxconn": "9"},
		KubeProxy: proxyv1alpha1.KubeProxyConfiguration{Mode: "nftables"},
	}, kernel.Files{KubeletDir: "/a"}, kernel.CloudInit{KubeletDir: "/b"}, kernel.Kubeadm{}),
	want: pairs{
		"NodeFile :/a/90-corbel.conf: allowedUnsafeSysctls": "[net.core.somaxconn]",
		"NodeFile :/kubeadm.yaml: allowedUnsafeSysctls":     "[net.core.somaxconn]",
		"NodeFile :/user-data: write_files[2].path":         "/b/90-corbel.conf",
		"NodeFile :/kube-proxy.yaml: mode":                  "nftables",
	},
}, row{
	name: "kube-proxy's ConfigMap", cluster: corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.KubeProxyNFTables}},
	blocks: tunedVia(kernel.Tuning{Profile: kernel.ManyConnections{Connections: 500_000}}, kernel.KubeProxyConfigMap{}),
	want:   pairs{"Amendment kube-system/configmap:kube-proxy:config.conf: configValues.values": "{conntrack: {min: 1048576}}"},
}, row{
	name: "kind", cluster: corbel.Cluster{Distribution: corbel.Kind}, blocks: tunedVia(kernel.Tuning{Kubelet: fewerPods}, kernel.Kind{}),
	want: pairs{"NodeFile :/kind.yaml: kind": "Cluster"},
}, row{
	name:   "AL2023",
	blocks: tunedVia(kernel.Tuning{Profile: kernel.LowLatency{SystemCPUs: 3}, Kubelet: fewerPods}, kernel.Karpenter{AMI: "al2023@v20260901", Role: "node", Discovery: "vpc"}, kernel.AL2023{}),
	want: pairs{
		"EC2NodeClass default: spec.kubelet":             `{maxPods: 58, kubeReserved: {cpu: "3", memory: 893Mi}}`,
		"EC2NodeClass default: spec.role":                "node",
		"EC2NodeClass default: spec.subnetSelectorTerms": "[{tags: {karpenter.sh/discovery: vpc}}]",
	},
}, row{
	name: "Bottlerocket", cluster: edgePool,
	blocks: tunedVia(kernel.Tuning{Pool: "edge", Profile: kernel.Search{}}, kernel.Karpenter{AMI: "bottlerocket@latest", Role: "node"}, kernel.Bottlerocket{}),
	want:   pairs{"EC2NodeClass edge: spec.amiSelectorTerms": "[{alias: bottlerocket@latest}]"},
})
