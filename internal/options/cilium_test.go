package options

import (
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

const ciliumValues = "Release kube-system/cilium: "

var (
	ip     = netip.MustParseAddr
	prefix = netip.MustParsePrefix
	ranges = corbel.MustPrefixes

	withPods  = corbel.Cluster{Network: corbel.Network{Pods: ranges("10.64.0.0/14")}}
	dualStack = corbel.Cluster{Network: corbel.Network{Pods: ranges("10.64.0.0/14", "fd00::/56")}}
)

func installCilium(install cilium.Install, more ...corbel.Block) []corbel.Block {
	install.Version = "1.20.5"
	return append(more, install)
}

var _ = cover("cni/cilium",
	row{
		name: "defaults", blocks: installCilium(cilium.Install{}),
		config: map[string]string{"routing-mode": "tunnel", "tunnel-protocol": "vxlan", "cni-exclusive": "true", "ipam": "cluster-pool"},
	},
	row{
		name: "release",
		blocks: installCilium(cilium.Install{
			Name: "cni", Namespace: "network", Source: corbel.OCI("oci://quay.io/cilium/charts"), Operators: 3, Exclusive: new(false),
			Values: corbel.Values{"debug": corbel.Values{"enabled": true}},
		}),
		want:   map[string]string{"Release network/cni: operator.replicas": "3"},
		config: map[string]string{"debug": "true", "cni-exclusive": "false"},
	},
	row{
		name: "mesh", cluster: corbel.Cluster{Blocks: []corbel.Block{istio.Ambient{Version: "1.31.0"}}}, blocks: installCilium(cilium.Install{}),
		config: map[string]string{"cni-exclusive": "false", "bpf-lb-sock-hostns-only": "true"},
	},

	row{
		name: "Geneve", blocks: installCilium(cilium.Install{Routing: cilium.Tunnel{Protocol: cni.Geneve, Port: 6082}}),
		config: map[string]string{"routing-mode": "tunnel", "tunnel-protocol": "geneve", "tunnel-port": "6082"},
	},
	row{
		name: "VXLAN for IPv6 pods", blocks: installCilium(cilium.Install{Routing: cilium.Tunnel{Protocol: cni.VXLAN}, Families: cilium.IPv6}),
		config: map[string]string{"tunnel-protocol": "vxlan", "enable-ipv4": "false", "enable-ipv6": "true"},
	},
	row{
		name: "native", cluster: dualStack,
		blocks: installCilium(cilium.Install{Routing: cilium.Native{IPv4Range: prefix("10.0.0.0/9"), IPv6Range: prefix("fd00::/48"), DirectRoutes: true}}),
		config: map[string]string{
			"routing-mode": "native", "auto-direct-node-routes": "true", "ipv4-native-routing-cidr": "10.0.0.0/9", "ipv6-native-routing-cidr": "fd00::/48",
		},
	},
	row{
		name: "dual stack from the cluster", cluster: dualStack, blocks: installCilium(cilium.Install{Routing: cilium.Native{DirectRoutes: true}}),
		config: map[string]string{
			"enable-ipv4": "true", "cluster-pool-ipv4-cidr": "10.64.0.0/14", "ipv4-native-routing-cidr": "10.64.0.0/14",
			"enable-ipv6": "true", "cluster-pool-ipv6-cidr": "fd00::/56", "ipv6-native-routing-cidr": "fd00::/56", "cluster-pool-ipv6-mask-size": "72",
		},
	},

	row{
		name: "cluster pool",
		blocks: installCilium(cilium.Install{IPAM: cilium.ClusterPool{Addresses: cilium.Addresses{
			Ranges: ranges("172.20.0.0/16", "172.22.0.0/16", "fd00::/96"), IPv4Block: 23, IPv6Block: 110,
		}}}),
		config: map[string]string{
			"ipam": "cluster-pool", "cluster-pool-ipv4-cidr": "172.20.0.0/16 172.22.0.0/16", "cluster-pool-ipv4-mask-size": "23",
			"enable-ipv6": "true", "cluster-pool-ipv6-cidr": "fd00::/96", "cluster-pool-ipv6-mask-size": "110",
		},
	},
	row{
		name: "multi-pool",
		blocks: installCilium(cilium.Install{IPAM: cilium.MultiPool{
			Default: cilium.Addresses{Ranges: ranges("10.10.0.0/16"), IPv4Block: 27}, PreAllocate: map[cilium.PoolName]int{cilium.DefaultPool: 16, "team-a": 4},
		}}),
		want: map[string]string{"CiliumPodIPPool default: spec": "{ipv4: {cidrs: [10.10.0.0/16], maskSize: 27}}"},
		config: map[string]string{
			"ipam": "multi-pool", "auto-create-cilium-pod-ip-pools": "default=ipv4-cidrs:10.10.0.0/16;ipv4-mask-size:27",
			"ipam-multi-pool-pre-allocation": "default=16,team-a=4", "enable-bpf-masquerade": "true",
		},
	},
	row{
		name: "multi-pool with iptables", cluster: withPods,
		blocks: installCilium(cilium.Install{IPAM: cilium.MultiPool{}, Masquerade: cilium.IPTablesMasquerade{Interfaces: []string{"eth0", "ens+"}}}),
		config: map[string]string{
			"auto-create-cilium-pod-ip-pools": "default=ipv4-cidrs:10.64.0.0/14;ipv4-mask-size:24",
			"enable-bpf-masquerade":           "false", "egress-masquerade-interfaces": "eth0 ens+",
		},
	},
	row{
		name: "node ranges", cluster: withPods, blocks: installCilium(cilium.Install{IPAM: cilium.NodeRanges{}, Families: cilium.IPv4, Masquerade: cilium.NoMasquerade{}}),
		config: map[string]string{"ipam": "kubernetes", "cluster-pool-ipv4-cidr": "", "enable-ipv4-masquerade": "false", "enable-ipv6-masquerade": "false"},
	},
	row{
		name: "ENI",
		blocks: installCilium(cilium.Install{IPAM: cilium.ENI{
			Prefixes: true, ReleaseExcess: true, SubnetTags: map[string]string{"use": "pods", "env": "prod"}, Role: "arn:aws:iam::111122223333:role/cilium",
		}}),
		want: map[string]string{ciliumValues + "eni.iamRole": "arn:aws:iam::111122223333:role/cilium"},
		config: map[string]string{
			"ipam": "eni", "routing-mode": "native", "enable-ipv4-masquerade": "false",
			"aws-enable-prefix-delegation": "true", "aws-release-excess-ips": "true", "subnet-tags-filter": "env=prod,use=pods",
		},
	},
	row{
		name: "Azure", blocks: installCilium(cilium.Install{IPAM: cilium.Azure{Subscription: "s", ResourceGroup: "nodes", Identity: "i"}}),
		want:   map[string]string{ciliumValues + "azure": "{enabled: true, subscriptionID: s, resourceGroup: nodes, userAssignedIdentityID: i}"},
		config: map[string]string{"ipam": "azure", "routing-mode": "native", "enable-ipv4-masquerade": "false", "azure-user-assigned-identity-id": "i"},
	},
	row{
		name:   "delegated",
		blocks: installCilium(cilium.Install{Families: cilium.DualStack, IPAM: cilium.Delegated{ConfigMap: "cni", Routers: []netip.Addr{ip("169.254.9.1"), ip("fe80::9")}}}),
		config: map[string]string{
			"ipam": "delegated-plugin", "local-router-ipv4": "169.254.9.1", "local-router-ipv6": "fe80::9",
			"enable-endpoint-health-checking": "false", "read-cni-conf": "/tmp/cni-configuration/cni-config", "enable-ipv6": "true",
		},
	},
	row{
		name: "masquerading with exceptions", blocks: installCilium(cilium.Install{Masquerade: cilium.BPFMasquerade{Except: ranges("192.168.0.0/16")}}),
		want:   map[string]string{ciliumValues + "ipMasqAgent.config": "{nonMasqueradeCIDRs: [192.168.0.0/16]}"},
		config: map[string]string{"enable-bpf-masquerade": "true", "enable-ip-masq-agent": "true"},
	},

	row{
		name: "WireGuard", blocks: installCilium(cilium.Install{Encryption: cilium.WireGuard{Nodes: true}}),
		config: map[string]string{"enable-wireguard": "true", "encrypt-node": "true"},
	},
	row{
		name: "IPsec", blocks: installCilium(cilium.Install{Encryption: cilium.IPsec{Secret: "keys"}}),
		want: map[string]string{ciliumValues + "encryption.ipsec.secretName": "keys"}, config: map[string]string{"enable-ipsec": "true"},
	},
	row{name: "ztunnel", blocks: installCilium(cilium.Install{Encryption: cilium.Ztunnel{}}), config: map[string]string{"enable-ztunnel": "true"}},

	row{
		name: "behind Calico", blocks: installCilium(cilium.Install{Chaining: cilium.Chaining{Mode: cilium.BehindVeth, Network: "k8s-pod-network"}}),
		config: map[string]string{
			"cni-chaining-mode": "generic-veth", "cni-chaining-target": "k8s-pod-network",
			"cni-exclusive": "false", "routing-mode": "native", "enable-ipv4-masquerade": "false",
		},
	},
	row{
		name: "behind flannel", blocks: installCilium(cilium.Install{Chaining: cilium.Chaining{Mode: cilium.BehindFlannel}}),
		config: map[string]string{"cni-chaining-mode": "flannel", "cni-exclusive": "false"},
	},
	row{
		name: "behind the VPC CNI", blocks: installCilium(cilium.Install{Chaining: cilium.Chaining{Mode: cilium.BehindAWSVPC}}),
		config: map[string]string{"cni-chaining-mode": "aws-cni", "cni-exclusive": "false", "routing-mode": "native", "enable-ipv4-masquerade": "false"},
	},
	row{
		name: "portmap", blocks: installCilium(cilium.Install{Chaining: cilium.Chaining{Mode: cilium.Portmap}}),
		config: map[string]string{"cni-chaining-mode": "portmap", "cni-exclusive": "true", "routing-mode": "tunnel"},
	},

	row{
		name:   "datapath",
		blocks: installCilium(cilium.Install{Datapath: cilium.Datapath{MTU: 9000, Devices: []string{"eth0", "bond+"}, Link: cilium.Veth, HostRouting: new(false), Bandwidth: true}}),
		config: map[string]string{
			"mtu": "9000", "devices": "eth0 bond+", "datapath-mode": "veth", "enable-host-legacy-routing": "true",
			"enable-bandwidth-manager": "true", "enable-bbr": "false", "kube-proxy-replacement": "false",
		},
	},
	row{
		name: "BBR brings host routing", blocks: installCilium(cilium.Install{Datapath: cilium.Datapath{BBR: true, Link: cilium.BestLink}}),
		config: map[string]string{
			"enable-bandwidth-manager": "true", "enable-bbr": "true", "datapath-mode": "auto",
			"kube-proxy-replacement": "true", "enable-bpf-masquerade": "true", "enable-host-legacy-routing": "false",
		},
	},
	row{
		name: "netkit and BIG TCP", cluster: dualStack,
		blocks: installCilium(cilium.Install{Routing: cilium.Native{DirectRoutes: true}, Datapath: cilium.Datapath{Link: cilium.Netkit, BigTCP: cilium.DualStack}}),
		config: map[string]string{"datapath-mode": "netkit", "enable-ipv4-big-tcp": "true", "enable-ipv6-big-tcp": "true", "enable-bpf-masquerade": "true"},
	},

	row{
		name: "kube-proxy replacement",
		blocks: installCilium(cilium.Install{
			KubeProxyReplacement: new(true), APIServer: "[fd00::1]:6443", Services: cilium.Services{Forwarding: cilium.SNAT, Maglev: true, SparePodSockets: new(true)},
		}),
		want:   map[string]string{ciliumValues + "k8sServiceHost": "fd00::1", ciliumValues + "k8sServicePort": "6443"},
		config: map[string]string{"kube-proxy-replacement": "true", "bpf-lb-mode": "snat", "bpf-lb-algorithm": "maglev", "bpf-lb-sock-hostns-only": "true"},
	},
	row{
		name: "kube-proxy stays", blocks: installCilium(cilium.Install{KubeProxyReplacement: new(false)}),
		want: map[string]string{ciliumValues + "kubeProxyReplacement": "false"},
	},
	row{
		name: "DSR in a tunnel", blocks: installCilium(cilium.Install{Services: cilium.Services{Forwarding: cilium.DSR}}),
		config: map[string]string{"bpf-lb-mode": "dsr", "bpf-lb-dsr-dispatch": "geneve", "tunnel-protocol": "geneve", "kube-proxy-replacement": "true"},
	},
	dispatching(cilium.InOption, "vxlan"), dispatching(cilium.InIPIP, "vxlan"), dispatching(cilium.InGeneve, "geneve"),

	row{
		name: "features for objects from elsewhere",
		blocks: installCilium(cilium.Install{Identities: cilium.InCRDs, Features: cilium.Features{
			BGP: new(true), L2Announcements: new(true), EgressGateway: new(true), LoadBalancerPools: new(false),
			HostFirewall: new(true), NodeLabels: new(true), L7: new(false), ClusterNetworkPolicy: new(true),
		}}),
		config: map[string]string{
			"enable-bgp-control-plane": "true", "enable-l2-announcements": "true", "enable-egress-gateway": "true", "enable-lb-ipam": "false",
			"enable-host-firewall": "true", "enable-node-selector-labels": "true", "enable-l7-proxy": "false", "enable-k8s-cluster-network-policy": "true",
			"kube-proxy-replacement": "true", "enable-bpf-masquerade": "true", "identity-allocation-mode": "crd",
		},
	},
	row{
		name: "leases",
		blocks: installCilium(cilium.Install{
			Features: cilium.Features{L2Announcements: new(true)}, RateLimit: cilium.RateLimit{QPS: 50, Burst: 200},
			Leases: cilium.Leases{Duration: 3 * time.Second, RenewDeadline: time.Second, RetryPeriod: 200 * time.Millisecond},
		}),
		config: map[string]string{
			"l2-announcements-lease-duration": "3s", "l2-announcements-renew-deadline": "1s", "l2-announcements-retry-period": "200ms",
			"k8s-client-qps": "50", "k8s-client-burst": "200",
		},
	},
	row{
		name:   "enforcement",
		blocks: installCilium(cilium.Install{Enforcement: cilium.Enforcement{Mode: cilium.Always, Audit: true, RangesMatchNodes: true, RangesMatchPods: true}}),
		config: map[string]string{"enable-policy": "always", "policy-audit-mode": "true", "policy-cidr-match-mode": "nodes pods"},
	},
	row{
		name: "no enforcement", blocks: installCilium(cilium.Install{Enforcement: cilium.Enforcement{Mode: cilium.Never}, Identities: cilium.InKVStore}),
		config: map[string]string{"enable-policy": "never", "identity-allocation-mode": "kvstore"},
	},
	row{
		name: "no Hubble", blocks: installCilium(cilium.Install{Hubble: cilium.Hubble{Enabled: new(false)}, Enforcement: cilium.Enforcement{Mode: cilium.WhenSelected}}),
		config: map[string]string{"enable-hubble": "false", "enable-policy": "default"},
	},
	row{
		name: "Hubble's relay and metrics",
		blocks: installCilium(cilium.Install{Hubble: cilium.Hubble{Relay: true, Metrics: []cilium.Metric{
			cilium.DNSMetrics, cilium.DropMetrics, cilium.FlowMetrics, cilium.HTTPMetrics, cilium.ICMPMetrics, cilium.PolicyMetrics, cilium.TCPMetrics,
		}}}),
		want:   map[string]string{ciliumValues + "hubble.relay.enabled": "true"},
		config: map[string]string{"hubble-metrics": "dns drop flow httpV2 icmp policy tcp", "hubble-metrics-server": ":9965"},
	},
	row{
		name: "Hubble's UI", blocks: installCilium(cilium.Install{Hubble: cilium.Hubble{UI: true}}),
		want: map[string]string{ciliumValues + "hubble.relay.enabled": "true", ciliumValues + "hubble.ui.enabled": "true"},
	},
	row{
		name: "Gateway API", cluster: corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{Version: "1.6.3"}}},
		blocks: installCilium(cilium.Install{GatewayAPI: &cilium.GatewayAPI{HostNetwork: true}}),
		config: map[string]string{"enable-gateway-api": "true", "gateway-api-hostnetwork-enabled": "true", "kube-proxy-replacement": "true"},
	},
	row{
		name: "ClusterMesh", cluster: withPods,
		blocks: installCilium(cilium.Install{ClusterMesh: &cilium.ClusterMesh{
			Name: "east", ID: 300, Large: true, ServiceType: corev1.ServiceTypeLoadBalancer,
			Peers: []cilium.MeshPeer{{Name: "west", Address: "mesh.west.example.com:2379"}, {Name: "north", Address: "192.0.2.7:32379"}},
		}}),
		want: map[string]string{
			ciliumValues + "clustermesh.apiserver.service.type": "LoadBalancer",
			ciliumValues + "clustermesh.config.clusters":        "[{name: west, address: mesh.west.example.com, port: 2379}, {name: north, ips: [192.0.2.7], port: 32379}]",
		},
		config: map[string]string{"cluster-name": "east", "cluster-id": "300", "max-connected-clusters": "511"},
	},
)

func dispatching(dispatch cilium.Dispatch, protocol string) row {
	return row{
		name: "native DSR in " + string(dispatch), cluster: withPods,
		blocks: installCilium(cilium.Install{Routing: cilium.Native{DirectRoutes: true}, Services: cilium.Services{Forwarding: cilium.Hybrid, Dispatch: dispatch}}),
		config: map[string]string{"bpf-lb-mode": "hybrid", "bpf-lb-dsr-dispatch": string(dispatch), "tunnel-protocol": protocol},
	}
}
