package options

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
)

var _ = cover("cni/cilium",
	row{
		name: "pod pool", cluster: dualStack,
		blocks: installCilium(cilium.Install{}, cilium.PodPool{
			Name: "batch", Addresses: cilium.Addresses{Ranges: ranges("10.20.0.0/20", "fd01::/104")},
			Pods: corbel.Label("kind", "batch"), Namespaces: corbel.Label("team", "a"), Unmasqueraded: true,
		}),
		want: map[string]string{
			"CiliumPodIPPool batch: metadata.annotations": `{ipam.cilium.io/skip-masquerade: "true"}`,
			"CiliumPodIPPool batch: spec": `{ipv4: {cidrs: [10.20.0.0/20], maskSize: 24}, ipv6: {cidrs: ["fd01::/104"], maskSize: 120},
				podSelector: {matchLabels: {kind: batch}}, namespaceSelector: {matchLabels: {team: a}}}`,
		},
		config: map[string]string{"ipam": "multi-pool", "enable-bpf-masquerade": "true"},
	},
	row{
		name: "load balancers at layer 2",
		blocks: installCilium(cilium.Install{},
			cilium.LoadBalancerPool{
				Name: "lan", Ranges: ranges("192.0.2.0/26"), Spans: []cilium.Span{{First: ip("192.0.2.80"), Last: ip("192.0.2.90")}}, SkipEnds: true,
				Services: cilium.ServiceSelector{Selector: corbel.Label("exposed", "lan"), Namespaces: []string{"edge", "shop"}},
			},
			cilium.LoadBalancerPool{Name: "old", Ranges: ranges("192.0.2.128/32"), Services: cilium.AllServices(), Disabled: true},
			cilium.L2Announcement{Name: "lan", Services: cilium.AllServices(), Nodes: corbel.Label("edge", "true"), Interfaces: []string{"^eth0$"}, ExternalIPs: true},
		),
		want: map[string]string{
			"CiliumLoadBalancerIPPool lan: spec": `{blocks: [{cidr: 192.0.2.0/26}, {start: 192.0.2.80, stop: 192.0.2.90}], allowFirstLastIPs: "No", serviceSelector: {
				matchLabels: {exposed: lan}, matchExpressions: [{key: io.kubernetes.service.namespace, operator: In, values: [edge, shop]}]}}`,
			"CiliumLoadBalancerIPPool old: spec": "{blocks: [{cidr: 192.0.2.128/32}], serviceSelector: {}, disabled: true}",
			"CiliumL2AnnouncementPolicy lan: spec": `{serviceSelector: {}, nodeSelector: {matchLabels: {edge: "true"}}, interfaces: [^eth0$],
				loadBalancerIPs: true, externalIPs: true}`,
		},
		// 76 addresses over 5 seconds is 15.2, and 10 are kept for other calls.
		config: map[string]string{"enable-l2-announcements": "true", "kube-proxy-replacement": "true", "k8s-client-qps": "26", "k8s-client-burst": "52"},
	},
	row{
		name: "leases for a stated number of Services",
		blocks: installCilium(cilium.Install{Leases: cilium.Leases{RenewDeadline: 2 * time.Second, RetryPeriod: time.Second}},
			cilium.L2Announcement{Name: "lan", Services: cilium.AllServices(), MaxServices: 65}),
		config: map[string]string{"k8s-client-qps": "43"},
	},
	row{
		name: "tenants", cluster: withPods,
		blocks: installCilium(cilium.Install{},
			cilium.Tenant{Name: "a", Namespace: "team-a", Unmasqueraded: true, Pods: cilium.Addresses{Ranges: ranges("10.20.0.0/20"), IPv4Block: 27}, LoadBalancers: ranges("192.0.2.0/28")},
			cilium.Tenant{Name: "b", Routed: true, LoadBalancers: ranges("192.0.2.16/28")},
			cilium.LoadBalancerPool{Name: "shared", Ranges: ranges("192.0.2.32/28"), Services: cilium.AllServices()},
			cilium.BGP{
				Name: "rack", Nodes: corbel.All(), ASN: 64512, Peers: []cilium.BGPPeer{{Name: "tor", ASN: 64513}},
				Advertise: []cilium.Routes{cilium.ServiceRoutes{Services: cilium.ServiceSelector{Selector: corbel.Label("routed", "yes")}}},
			},
		),
		want: map[string]string{
			"Namespace team-a: metadata.annotations":             "{ipam.cilium.io/ip-pool: a}",
			"Namespace b: metadata.annotations":                  "null",
			"CiliumPodIPPool a: spec":                            "{ipv4: {cidrs: [10.20.0.0/20], maskSize: 27}}",
			"CiliumLoadBalancerIPPool a: spec.serviceSelector":   "{matchLabels: {io.kubernetes.service.namespace: team-a}}",
			"CiliumL2AnnouncementPolicy a: spec.serviceSelector": "{matchLabels: {io.kubernetes.service.namespace: team-a}}",
			"CiliumLoadBalancerIPPool shared: spec.serviceSelector": `{matchExpressions: [
				{key: io.kubernetes.service.namespace, operator: NotIn, values: [b, team-a]}]}`,
			"CiliumBGPClusterConfig rack: spec.bgpInstances[0].peers[0].autoDiscovery": "{mode: DefaultGateway, defaultGateway: {addressFamily: ipv4}}",
			"CiliumBGPAdvertisement rack: spec.advertisements":                         "[{advertisementType: Service, selector: {matchLabels: {routed: 'yes'}}, service: {addresses: [LoadBalancerIP]}}]",
		},
	},
	row{
		name: "BGP", cluster: withPods, findings: []string{"cni/bgp-dangling"}, // There is no pool "a".
		blocks: installCilium(cilium.Install{Routing: cilium.Native{}}, cilium.BGP{
			Name: "rack", Nodes: corbel.Label("rack", "1"), ASN: 4200000000,
			Peers: []cilium.BGPPeer{
				{Name: "v6", ASN: 65000, Address: ip("2001:db8::1"), Hold: 9 * time.Second},
				{
					Name: "tor", ASN: 65000, Address: ip("192.0.2.1"), Families: cilium.DualStack, Port: 1179, Hops: 2, PasswordSecret: "tor",
					KeepAlive: 10 * time.Second, GracefulRestart: time.Minute,
				},
			},
			Advertise: []cilium.Routes{
				cilium.PodRoutes{},
				cilium.PodRoutes{Pools: []cilium.PoolName{"a"}, Attributes: cilium.Attributes{LocalPreference: 200}},
				cilium.ServiceRoutes{
					Services: cilium.ServicesIn("edge"), Addresses: []cilium.ServiceAddress{cilium.LoadBalancerIP, cilium.ClusterIP, cilium.ExternalIP},
					Attributes: cilium.Attributes{Communities: []cilium.Community{"65000:100", "4200000000:1:2"}},
				},
			},
		}),
		want: map[string]string{
			"CiliumBGPClusterConfig rack: spec": `{nodeSelector: {matchLabels: {rack: "1"}}, bgpInstances: [{name: rack, localASN: 4200000000, peers: [
				{name: v6, peerASN: 65000, peerAddress: "2001:db8::1", peerConfigRef: {name: rack.v6}},
				{name: tor, peerASN: 65000, peerAddress: 192.0.2.1, peerConfigRef: {name: rack.tor}}]}]}`,
			"CiliumBGPPeerConfig rack.v6: spec": `{timers: {holdTimeSeconds: 9, keepAliveTimeSeconds: 3},
				families: [{afi: ipv6, safi: unicast, advertisements: {matchLabels: {corbel.dev/bgp: rack}}}]}`,
			"CiliumBGPPeerConfig rack.tor: spec": `{authSecretRef: tor, ebgpMultihop: 2, transport: {peerPort: 1179}, timers: {keepAliveTimeSeconds: 10},
				gracefulRestart: {enabled: true, restartTimeSeconds: 60}, families: [
				{afi: ipv4, safi: unicast, advertisements: {matchLabels: {corbel.dev/bgp: rack}}},
				{afi: ipv6, safi: unicast, advertisements: {matchLabels: {corbel.dev/bgp: rack}}}]}`,
			"CiliumBGPAdvertisement rack: metadata.labels": "{corbel.dev/bgp: rack}",
			"CiliumBGPAdvertisement rack: spec.advertisements": `[{advertisementType: PodCIDR}, {advertisementType: CiliumPodIPPool, selector: {}},
				{advertisementType: CiliumPodIPPool, selector: {matchLabels: {io.cilium.podippool.name: a}}, attributes: {localPreference: 200}},
				{advertisementType: Service, selector: {matchLabels: {io.kubernetes.service.namespace: edge}},
				 service: {addresses: [LoadBalancerIP, ClusterIP, ExternalIP]}, attributes: {communities: {standard: ["65000:100"], large: ["4200000000:1:2"]}}}]`,
		},
		config: map[string]string{"enable-bgp-control-plane": "true"},
	},
	row{
		name: "egress gateway",
		blocks: installCilium(cilium.Install{},
			cilium.EgressGateway{
				Name: "one", Pods: cni.Labelled("app", "billing").In("shop"), To: ranges("0.0.0.0/0"), Except: ranges("10.0.0.0/8"),
				Exits: []cilium.Exit{{Node: corbel.Label("egress", "a"), Address: ip("192.0.2.5")}},
			},
			cilium.EgressGateway{
				Name: "two", Pods: cni.Namespace("ops"), To: ranges("198.51.100.0/24"),
				Exits: []cilium.Exit{{Node: corbel.Label("egress", "a"), Interface: "eth1"}, {Node: corbel.Label("egress", "b")}},
			},
		),
		want: map[string]string{
			"CiliumEgressGatewayPolicy one: spec": `{destinationCIDRs: [0.0.0.0/0], excludedCIDRs: [10.0.0.0/8],
				selectors: [{podSelector: {matchLabels: {app: billing}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}],
				egressGateway: {nodeSelector: {matchLabels: {egress: a}}, egressIP: 192.0.2.5}}`,
			"CiliumEgressGatewayPolicy two: spec.egressGateways": "[{nodeSelector: {matchLabels: {egress: a}}, interface: eth1}, {nodeSelector: {matchLabels: {egress: b}}}]",
		},
		config: map[string]string{"enable-egress-gateway": "true", "enable-bpf-masquerade": "true", "kube-proxy-replacement": "true"},
	},

	row{
		name: "policy from L3 to L7",
		blocks: []corbel.Block{cilium.Policy{
			Name: "api", Namespace: "shop", Pods: corbel.Label("app", "api"),
			Ingress: []cilium.Rule{
				{
					Peers: []cni.Peer{cni.Labelled("app", "web"), cilium.GatewayProxy}, Ports: []cni.Port{cni.TCP(8080)},
					HTTP: []cilium.HTTP{{Method: "GET", Path: "/v1/.*"}, {Host: "admin", Headers: map[string]string{"X-Role": "admin", "X-Trace": ""}}},
				},
				{Peers: []cni.Peer{cni.Nodes{Selector: corbel.All()}}, ICMP: cilium.Ping()},
				{Peers: []cni.Peer{cilium.ServiceAccount{Namespace: "ops", Name: "intern"}}, Ports: cni.AllPorts(), Deny: true},
			},
			Egress: []cilium.Rule{
				{Peers: []cni.Peer{cni.ClusterDNS()}, Ports: cni.DNSPorts(), DNS: []cilium.FQDN{"**.example.com"}},
				{Peers: []cni.Peer{cilium.FQDN("pay.example.com"), cilium.Service{Namespace: "data", Name: "db"}}, Ports: []cni.Port{{Name: "tls"}}},
				{
					Peers: []cni.Peer{cilium.RemotePods{Cluster: "west", Pods: cni.Namespace("shop")}, cni.CIDR{Range: prefix("192.0.2.0/24"), Except: ranges("192.0.2.0/28")}},
					Ports: []cni.Port{cni.TCP(8000).Through(8100), {Protocol: corev1.ProtocolUDP, All: true}},
				},
			},
		}},
		want: map[string]string{
			"CiliumNetworkPolicy shop/api: spec.enableDefaultDeny": "{ingress: true, egress: true}",
			"CiliumNetworkPolicy shop/api: spec.endpointSelector":  "{matchLabels: {app: api}}",
			"CiliumNetworkPolicy shop/api: spec.ingress[0]": `{fromEndpoints: [{matchLabels: {app: web}}], toPorts: [{ports: [{port: "8080", protocol: TCP}],
				rules: {http: [{method: GET, path: /v1/.*}, {host: admin, headers: ["X-Role: admin", X-Trace]}]}}]}`,
			"CiliumNetworkPolicy shop/api: spec.ingress[1].fromEntities": "[ingress]",
			"CiliumNetworkPolicy shop/api: spec.ingress[2]":              "{fromEntities: [host, remote-node], icmps: [{fields: [{family: IPv4, type: 8}, {family: IPv6, type: 128}]}]}",
			"CiliumNetworkPolicy shop/api: spec.ingressDeny": `[{fromEndpoints: [{matchLabels: {
				io.kubernetes.pod.namespace: ops, io.cilium.k8s.policy.serviceaccount: intern}}]}]`,
			"CiliumNetworkPolicy shop/api: spec.egress[0]": `{toEndpoints: [{matchLabels: {k8s-app: kube-dns, io.kubernetes.pod.namespace: kube-system}}],
				toPorts: [{ports: [{port: "53", protocol: UDP}, {port: "53", protocol: TCP}], rules: {dns: [{matchPattern: "**.example.com"}]}}]}`,
			"CiliumNetworkPolicy shop/api: spec.egress[1]":         "{toServices: [{k8sService: {namespace: data, serviceName: db}}], toPorts: [{ports: [{port: tls, protocol: TCP}]}]}",
			"CiliumNetworkPolicy shop/api: spec.egress[2].toFQDNs": "[{matchName: pay.example.com}]",
			"CiliumNetworkPolicy shop/api: spec.egress[3]": `{toEndpoints: [{matchLabels: {io.cilium.k8s.policy.cluster: west, io.kubernetes.pod.namespace: shop}}],
				toPorts: [{ports: [{port: "8000", endPort: 8100, protocol: TCP}, {port: "0", protocol: UDP}]}]}`,
			"CiliumNetworkPolicy shop/api: spec.egress[4].toCIDRSet": "[{cidr: 192.0.2.0/24, except: [192.0.2.0/28]}]",
			"CiliumNetworkPolicy shop/api: spec.egress[5]":           "null",
		},
	},
	row{
		name: "policies that close, or only add",
		blocks: []corbel.Block{
			cilium.Policy{Name: "closed", Namespace: "shop", Pods: corbel.All(), Isolate: cni.Ingress},
			cilium.Policy{Name: "extra", Namespace: "shop", Pods: corbel.All(), Additive: true, Egress: []cilium.Rule{
				{Peers: []cni.Peer{cilium.Host, cilium.RemoteNodes, cilium.KubeAPIServer, cilium.Cluster, cilium.MeshedClusters}, Ports: cni.AllPorts()},
			}},
			cilium.ClusterPolicy{Name: "no-mail", Subject: cni.Namespaces(corbel.All()), Egress: []cilium.Rule{
				{Peers: []cni.Peer{cilium.World}, Ports: []cni.Port{cni.TCP(25)}, Deny: true},
			}},
			cilium.ClusterPolicy{Name: "tenants", Subject: cni.Namespaces(corbel.Label("tenant", "true")), Isolate: cni.Ingress},
			cilium.ClusterPolicy{Name: "scrape", Subject: cni.Namespace("shop"), Additive: true, Ingress: []cilium.Rule{{
				Peers: []cni.Peer{cni.Namespaces(corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{{Key: "tenant", Operator: metav1.LabelSelectorOpDoesNotExist}}})},
				Ports: []cni.Port{cni.TCP(9090)},
			}}},
		},
		want: map[string]string{
			"CiliumNetworkPolicy shop/closed: spec":                  "{endpointSelector: {}, enableDefaultDeny: {ingress: true, egress: false}, ingress: [{}]}",
			"CiliumNetworkPolicy shop/extra: spec.enableDefaultDeny": "{ingress: false, egress: false}",
			"CiliumNetworkPolicy shop/extra: spec.egress":            "[{toEntities: [host, remote-node, kube-apiserver, cluster, cluster-mesh]}]",
			"CiliumClusterwideNetworkPolicy no-mail: spec": `{endpointSelector: {matchExpressions: [{key: io.kubernetes.pod.namespace, operator: Exists}]},
				enableDefaultDeny: {ingress: false, egress: false}, egressDeny: [{toEntities: [world], toPorts: [{ports: [{port: "25", protocol: TCP}]}]}]}`,
			"CiliumClusterwideNetworkPolicy tenants: spec.endpointSelector": `{matchLabels: {io.cilium.k8s.namespace.labels.tenant: "true"}}`,
			"CiliumClusterwideNetworkPolicy scrape: spec.ingress[0].fromEndpoints": `[{matchExpressions: [
				{key: io.cilium.k8s.namespace.labels.tenant, operator: DoesNotExist}, {key: io.kubernetes.pod.namespace, operator: Exists}]}]`,
		},
	},
	row{
		name: "host firewall",
		blocks: installCilium(cilium.Install{}, cilium.ClusterPolicy{Name: "nodes", Subject: cni.Nodes{Selector: corbel.Label("edge", "true")}, Ingress: []cilium.Rule{
			{Peers: []cni.Peer{cni.Nodes{Selector: corbel.Label("bastion", "true")}}, Ports: []cni.Port{cni.TCP(22)}},
			{Peers: []cni.Peer{cni.Anywhere{}}, Ports: []cni.Port{cni.TCP(443)}},
		}}),
		want: map[string]string{
			"CiliumClusterwideNetworkPolicy nodes: spec.nodeSelector":            `{matchLabels: {edge: "true"}}`,
			"CiliumClusterwideNetworkPolicy nodes: spec.ingress[0].fromNodes":    `[{matchLabels: {bastion: "true"}}]`,
			"CiliumClusterwideNetworkPolicy nodes: spec.ingress[1].fromEntities": "[all]",
		},
		config: map[string]string{"enable-host-firewall": "true", "enable-node-selector-labels": "true"},
	},
	row{
		name: "a ClusterNetworkPolicy switches on its enforcement",
		blocks: installCilium(cilium.Install{}, cni.ClusterPolicy{Name: "quiet", Tier: cni.Admin, Pods: cni.Namespace("shop"), Egress: []cni.ClusterRule{
			{Action: cni.Deny, Peers: []cni.Peer{cni.Anywhere{}}, Ports: []cni.Port{cni.TCP(25)}},
		}}),
		config: map[string]string{"enable-k8s-cluster-network-policy": "true"},
	},
)
