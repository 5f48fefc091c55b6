package cni_test

import (
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

type c = ruletest.Case

func TestOverlapEdges(t *testing.T) {
	nodes := on(corbel.Network{Nodes: ranges("10.0.0.0/20")})
	shared := corbel.Network{Nodes: ranges("10.0.0.0/16"), Pods: ranges("10.0.0.0/16")}
	const services = "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, networking: {serviceSubnet: 'fd00::/108, 10.96.0.0/12'}}"
	podPool := func(name, cidr string) string {
		return ofCilium("CiliumPodIPPool", name, "ipv4: {maskSize: 24, cidrs: ["+cidr+"]}")
	}
	run(t, all("default-pool-overlap", "cidr-overlap"),
		c{Name: "declared nodes", Input: all(cilium("")), Facts: nodes, Want: all(`^error cni/default-pool-overlap .*nodes at 10.0.0.0/20`)},
		c{Name: "no nodes", Input: all(cilium("")), Lacks: "the nodes' addresses"},
		c{Name: "an external address", Input: all(cilium(""), node("", "status: {addresses: [{type: ExternalIP, address: 10.0.0.1}]}")), Lacks: "the nodes' addresses"},
		c{Name: "only Services in the default", Input: all(cilium(""), services), Want: all(`^warning .*Service range 10.96.0.0/12`), Lacks: "nodes"},
		c{
			Name: "Services in a stated pool", Input: all(cilium("ipam: {operator: {clusterPoolIPv4PodCIDRList: '172.16.0.0/16 10.100.0.0/16'}}"), services),
			Facts: nodes, Want: all(`^error cni/cidr-overlap .*10.100.0.0/16 overlaps the Service range`),
		},
		c{Name: "other IPAM", Input: all(cilium("ipam: {mode: kubernetes}")), Facts: nodes},
		c{Name: "ENI", Input: all(cilium("eni: {enabled: true}")), Facts: on(shared)},
		c{Name: "the VPC CNI", Input: all(vpc("")), Facts: on(shared)},
		c{Name: "the cluster's own range", Input: all(cilium("ipam: {mode: kubernetes}")), Facts: on(shared), Want: all("the pod range 10.0.0.0/16 overlaps the nodes")},
		c{Name: "chained", Input: all(cilium("cni: {chainingMode: aws-cni}")), Facts: nodes},
		c{Name: "IPv6 only", Input: all(cilium("ipv4: {enabled: false}")), Facts: nodes},
		c{Name: "preflight", Input: all(cilium("agent: false, preflight: {enabled: true}")), Facts: nodes},
		c{Name: "RKE2's default IPAM", Input: all(ruletest.Helm("rke2-cilium", "1.20.100", "")), Facts: nodes},
		c{Name: "unknown version", Input: all(ruletest.Helm("cilium", "1.99.0", "")), Facts: nodes, Lacks: "a version of chart cilium"},
		c{Name: "partial values", Input: all(partly("")), Facts: nodes, Lacks: "all the values"},
		c{
			Name: "two tenants", Input: all(cilium("ipam: {mode: multi-pool}"), podPool("a", "10.20.0.0/16"), podPool("b", "10.30.0.0/20"), podPool("c", "10.20.16.0/20")),
			Facts: nodes, Want: all("10.20.16.0/20 overlaps Cilium's pod pool 10.20.0.0/16"),
		},
		c{
			Name: "Calico's default", Input: all(calico("")), Facts: corbel.Facts{Distribution: corbel.K3s, Network: corbel.Network{Nodes: ranges("192.168.1.0/24")}},
			Want: all("^error cni/cidr-overlap .*Calico's default pod pool 192.168.0.0/16"),
		},
		c{
			Name: "a peered network", Input: all(vpc("")), Facts: on(corbel.Network{Services: ranges("172.20.0.0/16"), Peered: ranges("172.16.0.0/12")}),
			Want: all("the Service range 172.20.0.0/16 overlaps the peered network"),
		},
	)

	lb := func(name, block string) string {
		return ofCilium("CiliumLoadBalancerIPPool", name, "blocks: ["+block+"]")
	}
	run(t, all("lb-pool-overlap"),
		c{Name: "the nodes' subnet", Input: all(lb("a", "{cidr: 10.0.1.0/28}")), Facts: nodes},
		c{Name: "a VPC", Input: all(lb("a", "{cidr: 10.0.1.0/28}"), vpc("")), Facts: on(shared)},
		c{Name: "a node", Input: all(lb("a", "{cidr: 10.0.1.0/28}"), node("", "status: {addresses: [{type: InternalIP, address: 10.0.1.9}]}")), Want: all("the node at 10.0.1.9")},
		c{Name: "Services", Input: all(lb("a", "{start: 10.96.0.9}"), services), Want: all("the Service range")},
		c{Name: "the default pool", Input: all(lb("a", "{cidr: 10.200.0.0/28}"), cilium("")), Want: all("^warning ")},
		c{Name: "another pool", Input: all(lb("a", "{cidr: 192.0.2.0/28}"), lb("b", "{start: 192.0.2.15, stop: 192.0.2.20}")), Want: all("192.0.2.15-192.0.2.20 overlaps another")},
		c{Name: "neighbours", Input: all(lb("a", "{cidr: 192.0.2.0/28}"), lb("b", "{start: 192.0.2.16, stop: 192.0.2.20}"))},
		c{Name: "Calico's", Input: all(ofCalico("IPPool", "a", "cidr: 10.96.1.0/24, allowedUses: [LoadBalancer]"), services), Want: all("the Service range")},
	)
}

func TestCapacityEdges(t *testing.T) {
	pool := func(cidr, mask string) string {
		return cilium("ipam: {operator: {clusterPoolIPv4PodCIDRList: [" + cidr + "], clusterPoolIPv4MaskSize: " + mask + "}}")
	}
	five := pools(corbel.NodePool{Name: "a", Max: 5})
	sized := func(maxPods int, types ...string) corbel.Facts {
		return pools(corbel.NodePool{Name: "a", MaxPods: maxPods, InstanceTypes: types})
	}
	run(t, all("pool-outside-pod-range", "pool-too-small", "max-pods-above-ips"),
		c{Name: "outside, with kube-proxy", Input: all(pool("10.1.0.0/16", "24")), Facts: on(corbel.Network{Pods: ranges("10.2.0.0/16"), KubeProxy: corbel.KubeProxyIPVS}), Want: all("^warning cni/pool-outside")},
		c{Name: "outside, without", Input: all(pool("10.1.0.0/16", "24")), Facts: on(corbel.Network{Pods: ranges("10.2.0.0/16"), KubeProxy: corbel.NoKubeProxy})},
		c{Name: "two ranges add up", Input: all(pool("10.1.0.0/22, 10.2.0.0/24", "24")), Facts: five},
		c{
			Name: "a tenant's pool", Input: all(cilium("ipam: {mode: multi-pool}"), ofCilium("CiliumPodIPPool", "a", "ipv4: {maskSize: 24, cidrs: [10.1.0.0/23]}")),
			Facts: five, Want: all("^warning cni/pool-too-small .*2 blocks of /24, for 5 nodes"),
		},
		c{Name: "Calico borrows", Input: all(calicoNetwork("ipPools: [{cidr: 10.1.0.0/24}]")), Facts: five, Want: all("^warning .*4 blocks of /26")},
		c{Name: "a small block", Input: all(pool("10.1.0.0/16", "26")), Facts: sized(110), Want: all("admits 110 pods, but a block of /26 has room for 62")},
		c{Name: "a small block, and no limit stated", Input: all(pool("10.1.0.0/16", "26")), Lacks: "maxPods"},
		c{
			Name: "a node's own range", Input: all(cilium("ipam: {mode: kubernetes}"), node("", "spec: {podCIDR: 10.1.0.0/27}, status: {capacity: {pods: '110'}}")),
			Want: all("a block of /27 has room for 30"),
		},
		c{Name: "exactly enough", Input: all(vpc("")), Facts: sized(29, "m5.large")},
		c{Name: "custom networking", Input: all(vpc(`env: {AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true"}`)), Facts: sized(29, "m5.large"), Want: all("room for 20")},
		c{Name: "prefixes on Xen", Input: all(vpc(`env: {ENABLE_PREFIX_DELEGATION: "true"}`)), Facts: sized(110, "m5.large", "m4.large"), Want: all("m4.large has room for 20")},
		c{
			Name: "the kubelet's own limit", Input: all(vpc(""), "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, maxPods: 110}"),
			Facts: sized(0, "m5.large"), Want: all("admits 110 pods.*room for 29"),
		},
		c{Name: "an unknown type", Input: all(vpc("")), Facts: sized(110, "z99.large")},
	)
}

func TestProxyEdges(t *testing.T) {
	none := on(corbel.Network{KubeProxy: corbel.NoKubeProxy, Services: ranges("10.96.0.0/12")})
	runs := on(corbel.Network{KubeProxy: corbel.KubeProxyIPTables})
	const replaces, ebpf = "kubeProxyReplacement: true, ", "installation: {calicoNetwork: {linuxDataplane: BPF}}, "
	run(t, all("no-service-proxy", "no-api-endpoint", "double-service-proxy"),
		c{Name: "no CNI in sight", Input: all(pod("a", "")), Facts: none},
		c{Name: "values out of sight", Input: all(partly("")), Facts: none},
		c{Name: "an address out of sight", Input: all(partly(replaces)), Facts: none},
		c{Name: "the VPC CNI", Input: all(vpc("")), Facts: none, Want: all("the VPC CNI does not replace it")},
		c{Name: "Cilium behind it", Input: all(vpc(""), cilium(replaces+"k8sServiceHost: auto")), Facts: none},
		c{Name: "Calico in iptables", Input: all(calico("")), Facts: none, Want: all("set linuxDataplane to BPF")},
		c{Name: "Calico with no address", Input: all(calico(ebpf)), Facts: none, Want: all("^error cni/no-api-endpoint kubernetesServiceEndpoint.host")},
		c{Name: "Calico with its ConfigMap", Input: all(calico(ebpf), "{apiVersion: v1, kind: ConfigMap, metadata: {name: kubernetes-services-endpoint}}"), Facts: none},
		c{Name: "a cluster IP", Input: all(cilium(replaces + "k8sServiceHost: 10.96.0.1, k8sServicePort: 443")), Facts: none, Want: all("which is its Service")},
		c{Name: "no port", Input: all(cilium(replaces + "k8sServiceHost: api")), Facts: none, Want: all("k8sServicePort: .*no port")},
		c{Name: "a list of servers", Input: all(cilium(replaces + "k8s: {apiServerURLs: 'https://a https://b'}")), Facts: none},
		c{Name: "kube-proxy unknown", Input: all(cilium(replaces))},
		c{Name: "Calico beside kube-proxy", Input: all(calico(ebpf)), Facts: runs, Want: all("^warning cni/double-service-proxy")},
		c{Name: "and told of it", Input: all(calico(ebpf), ofCalico("FelixConfiguration", "default", "bpfKubeProxyIptablesCleanupEnabled: false, bpfKubeProxyHealthzPort: 0")), Facts: runs},
	)
}

func TestPlatformEdges(t *testing.T) {
	made := func(distribution corbel.Distribution, cni corbel.BuiltInCNI) corbel.Facts {
		return corbel.Facts{Distribution: distribution, Network: corbel.Network{BuiltInCNI: cni}}
	}
	const hybrid = "nodeSelector: {eks.amazonaws.com/compute-type: hybrid}"
	const talos = "securityContext: {capabilities: {ciliumAgent: [NET_ADMIN], cleanCiliumState: [NET_ADMIN]}}, kubeProxyReplacement: true, "
	served := all(pod("metrics", ""), inShop("v1", "Service", "metrics", "selector: {app: metrics}"),
		object("apiregistration.k8s.io/v1", "APIService", "v1.metrics", "service: {namespace: shop, name: metrics}"))
	run(t, all("multiple-cnis", "unsupported-platform", "talos-settings", "eks-overlay-webhook"),
		c{Name: "Cilium and Calico", Input: all(cilium(""), calico("")), Want: all("Cilium and Calico both")},
		c{Name: "chained", Input: all(cilium("cni: {chainingTarget: k8s-pod-network}"), calico(""))},
		c{Name: "policy only", Input: append(all(vpc(""), calico("")), served...), Facts: made(corbel.EKS, "")},
		c{Name: "Hybrid Nodes", Input: append(all(cilium(hybrid)), served...), Facts: made(corbel.EKS, corbel.AmazonVPCCNI)},
		c{Name: "ENI beside aws-node", Input: all(cilium("eni: {enabled: true}")), Facts: made(corbel.EKS, corbel.AmazonVPCCNI), Want: all("remove the VPC CNI")},
		c{Name: "an API on Calico's overlay", Input: append(all(calico("installation: {cni: {type: Calico}}")), served...), Facts: made(corbel.EKS, ""), Want: all("serves APIService")},
		c{Name: "Auto Mode", Input: all(cilium("")), Facts: made(corbel.EKSAutoMode, ""), Want: all("does not work on EKS Auto Mode")},
		c{Name: "Dataplane V2", Input: all(cilium("")), Facts: made(corbel.GKE, corbel.DataplaneV2), Want: all("^error cni/unsupported-platform .*Dataplane V2")},
		c{Name: "Fargate", Input: all(calico(""), node("labels: {eks.amazonaws.com/compute-type: fargate}", "")), Want: all("on Fargate")},
		c{Name: "eBPF on GKE", Input: all(calicoNetwork("linuxDataplane: BPF")), Facts: made(corbel.GKE, ""), Want: all("eBPF data plane does not work on GKE")},
		c{Name: "Talos's DNS", Input: all(cilium(talos + "bpf: {masquerade: true}")), Facts: made(corbel.Talos, ""), Want: all("^warning cni/talos-settings")},
		c{Name: "Talos's DNS, spared", Input: all(cilium(talos + "bpf: {masquerade: true, hostLegacyRouting: true}")), Facts: made(corbel.Talos, "")},
	)
}

func TestNodeEdges(t *testing.T) {
	kernel := func(version string) corbel.Facts { return pools(corbel.NodePool{Name: "a", Kernel: version}) }
	const bbr = "bandwidthManager: {enabled: true, bbr: true}"
	dual, mtu := on(corbel.Network{Pods: ranges("10.1.0.0/16", "fd00::/56")}), on(corbel.Network{MTU: 1500})
	run(t, all("kernel-too-old", "ip-family-mismatch", "mtu-mismatch"),
		c{Name: "5.4", Input: all(cilium("")), Facts: kernel("5.4"), Want: all("Cilium needs Linux 5.10")},
		c{Name: "RHEL", Input: all(cilium("")), Facts: kernel("4.18.0-553.el8_10.x86_64")},
		c{Name: "5.9 is older than 5.10", Input: all(calico(""), vpc(`enableNetworkPolicy: "true"`)), Facts: kernel("5.9"), Want: all("Calico needs", "network policy needs")},
		c{Name: "BIG TCP", Input: all(cilium("enableIPv4BIGTCP: true, enableIPv6BIGTCP: true, " + bbr)), Facts: kernel("6.1"), Want: all("BIG TCP for IPv4 needs Linux 6.3")},
		c{Name: "no kernel", Input: all(cilium(bbr)), Lacks: "the nodes' kernels"},
		c{Name: "Calico with one family", Input: all(calicoNetwork("ipPools: [{cidr: 10.1.0.0/16}]")), Facts: dual, Want: all("Calico gives pods no IPv6")},
		c{Name: "the VPC CNI has one", Input: all(vpc("")), Facts: dual, Want: all("the VPC CNI gives pods no IPv6")},
		c{Name: "a family out of sight", Input: all(partly("")), Facts: dual},
		c{Name: "Cilium's MTU too high", Input: all(cilium("MTU: 9000")), Facts: mtu, Want: all("only 1500 fits")},
		c{Name: "no MTU to compare", Input: all(cilium("MTU: 9000")), Lacks: "the MTU between the nodes"},
		c{Name: "Calico's fits", Input: all(calicoNetwork("mtu: 1480, ipPools: [{cidr: 10.1.0.0/16}]")), Facts: mtu},
		c{Name: "Calico's in VXLAN", Input: all(calicoNetwork("mtu: 1480, ipPools: [{cidr: 10.1.0.0/16, encapsulation: VXLAN}]")), Facts: mtu, Want: all("only 1450 fits")},
		c{Name: "Calico's in WireGuard", Input: all(calicoNetwork("mtu: 1450"), ofCalico("FelixConfiguration", "default", "wireguardEnabled: true")), Facts: mtu, Want: all("only 1440 fits")},
	)
}

func TestCalicoAndVPCEdges(t *testing.T) {
	const custom = `env: {AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: topology.kubernetes.io/zone}, `
	zones, config := pools(corbel.NodePool{Name: "a", Zones: all("a", "b")}), object("crd.k8s.amazonaws.com/v1alpha1", "ENIConfig", "a", "")
	groups := inShop("vpcresources.k8s.aws/v1beta1", "SecurityGroupPolicy", "a", "")
	tier, deny := ofCalico("Tier", "first", "order: 1"), "tier: first, egress: [{action: Deny, destination: {nets: [192.0.2.0/24]}}"
	noMesh := ofCalico("BGPConfiguration", "default", "nodeToNodeMeshEnabled: false")
	run(t, all("calico-needs-bgp", "calico-pool-invalid", "calico-tier-fallthrough", "calico-on-vpc-cni", "bgp-dangling", "vpc-env-invalid", "vpc-eniconfig", "vpc-prefix-not-nitro", "vpc-pod-sg"),
		c{Name: "IPv6 has no tunnel by default", Input: all(calicoNetwork(`bgp: Disabled, ipPools: [{cidr: "fd00::/64"}]`)), Want: all("encapsulation None, but BGP is off")},
		c{Name: "Felix routes", Input: all(calicoNetwork("bgp: Disabled, clusterRoutingMode: Felix, ipPools: [{cidr: 10.1.0.0/16}]"))},
		c{Name: "a range that is only not masqueraded", Input: all(calicoNetwork("bgp: Disabled, ipPools: []"), ofCalico("IPPool", "a", "cidr: 192.0.2.0/28, disabled: true"))},
		c{Name: "a pool below a block", Input: all(ofCalico("IPPool", "a", "cidr: 192.0.2.0/28")), Want: all("smaller than its blocks of /26")},
		c{Name: "two tunnels", Input: all(ofCalico("IPPool", "a", "cidr: 10.1.0.0/16, ipipMode: Always, vxlanMode: CrossSubnet")), Want: all("both IP in IP and VXLAN")},
		c{Name: "a tier that passes the rest", Input: all(tier, ofCalico("GlobalNetworkPolicy", "a", deny+", {action: Pass}]"))},
		c{Name: "a tier that means to deny all", Input: all(tier, ofCalico("GlobalNetworkPolicy", "a", deny+", {action: Deny}]"))},
		c{Name: "no mesh", Input: all(noMesh), Want: all("there is no BGPPeer")},
		c{Name: "no mesh in VXLAN", Input: all(noMesh, calicoNetwork("ipPools: [{cidr: 10.1.0.0/16, encapsulation: VXLAN}]"))},
		c{Name: "strict groups", Input: all(calico("installation: {cni: {type: AmazonVPC}}"), vpc(`env: {ANNOTATE_POD_IP: "true", ENABLE_POD_ENI: "true"}`)), Want: all("are strict")},
		c{Name: "no family", Input: all(vpc(`env: {ENABLE_IPv4: "false"}`)), Want: all("both off")},
		c{Name: "no warm target", Input: all(vpc(`env: {ENABLE_PREFIX_DELEGATION: "true", WARM_PREFIX_TARGET: "0"}`)), Want: all("every warm target at zero")},
		c{Name: "a warm target of addresses", Input: all(vpc(`env: {ENABLE_PREFIX_DELEGATION: "true", WARM_PREFIX_TARGET: "0", WARM_IP_TARGET: "5"}`))},
		c{Name: "a zone with no subnet", Input: all(vpc(custom), config), Facts: zones, Want: all("^error .*takes the ENIConfig b")},
		c{Name: "subnets from the chart", Input: all(vpc(custom + "eniConfig: {create: true, subnets: {a: {id: x}, b: {id: z}}}")), Facts: zones},
		c{Name: "subnets from elsewhere", Input: all(vpc(custom)), Facts: zones, Want: all("^warning .*ENIConfig a", "^warning .*ENIConfig b")},
		c{Name: "a subnet that is not used", Input: all(vpc(""), config), Want: all("^warning .*custom networking is off")},
		c{
			Name: "IPv6 on Xen", Input: all(vpc(`env: {ENABLE_IPv4: "false", ENABLE_IPv6: "true", ENABLE_PREFIX_DELEGATION: "true"}`)),
			Facts: pools(corbel.NodePool{Name: "a", InstanceTypes: all("m4.large")}), Want: all("^error cni/vpc-prefix-not-nitro"),
		},
		c{Name: "one type has a trunk", Input: all(groups), Facts: pools(corbel.NodePool{Name: "a", InstanceTypes: all("t3.large", "m5.large")})},
	)
}
