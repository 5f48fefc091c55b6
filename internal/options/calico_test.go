package options

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/calico"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

const (
	calicoValues  = "Release tigera-operator/calico: "
	calicoNetwork = calicoValues + "installation.calicoNetwork"
	felix         = calicoValues + "defaultFelixConfiguration"
)

func installCalico(install calico.Install, more ...corbel.Block) []corbel.Block {
	install.Version = "3.32.1"
	return append(more, install)
}

var office = calico.NetworkSet{Name: "office", Labels: map[string]string{"net": "office"}, Ranges: ranges("198.51.100.0/24")}

var _ = cover("cni/calico",
	row{
		name: "from the cluster's ranges", cluster: dualStack, blocks: installCalico(calico.Install{WireGuard: true}),
		want: map[string]string{
			calicoNetwork: `{bgp: Disabled, nodeAddressAutodetectionV4: {kubernetes: NodeInternalIP}, nodeAddressAutodetectionV6: {kubernetes: NodeInternalIP}, ipPools: [
				{cidr: 10.64.0.0/14, blockSize: 26, encapsulation: VXLAN, natOutgoing: Enabled, nodeSelector: all()},
				{cidr: "fd00::/56", blockSize: 122, encapsulation: VXLAN, natOutgoing: Disabled, nodeSelector: all()}]}`,
			felix:                          "{enabled: true, wireguardEnabled: true, wireguardEnabledV6: true}",
			calicoValues + "manageCRDs":    "false",
			"Manifest calico-crds: Source": "https://raw.githubusercontent.com/projectcalico/calico/v3.32.1/manifests/v1_crd_projectcalico_org.yaml",
		},
	},
	row{
		name: "release",
		blocks: installCalico(calico.Install{
			Name: "cni", Namespace: "network", Source: corbel.Dir("chart"), CRDSource: corbel.Dir("crds"), API: new(false), FlowLogs: new(false),
			Plugin: calico.Calico, Dataplane: calico.IPTables, BGP: new(true), Values: corbel.Values{"priorityClassName": "high"},
		}),
		want: map[string]string{
			"Release network/cni: installation": "{cni: {type: Calico}, calicoNetwork: {bgp: Enabled, linuxDataplane: Iptables}}",
			"Release network/cni: apiServer":    "{enabled: false}", "Release network/cni: goldmane": "{enabled: false}", "Release network/cni: whisker": "{enabled: false}",
			"Manifest calico-crds: Source": "crds",
		},
	},
	row{
		name: "pools",
		blocks: installCalico(calico.Install{Interface: "eth.*", MTU: 1400, Dataplane: calico.NFTables, Pools: []calico.Pool{
			{Name: "rack1", Range: prefix("10.64.0.0/16"), Block: 24, Encapsulation: calico.IPIPCrossSubnet, Masquerade: new(false), Nodes: corbel.Label("rack", "1")},
			{Name: "old", Range: prefix("10.65.0.0/16"), Encapsulation: calico.VXLANCrossSubnet, Disabled: true, Manual: true},
		}}),
		want: map[string]string{calicoNetwork: `{bgp: Enabled, mtu: 1400, linuxDataplane: Nftables, nodeAddressAutodetectionV4: {interface: eth.*}, ipPools: [
			{name: rack1, cidr: 10.64.0.0/16, blockSize: 24, encapsulation: IPIPCrossSubnet, natOutgoing: Disabled, nodeSelector: "rack == '1'"},
			{name: old, cidr: 10.65.0.0/16, blockSize: 26, encapsulation: VXLANCrossSubnet, natOutgoing: Enabled, nodeSelector: all(),
			 disableNewAllocations: true, assignmentMode: Manual}]}`},
	},
	row{
		name:   "routes by Felix",
		blocks: installCalico(calico.Install{FelixRoutes: true, Pools: []calico.Pool{{Range: prefix("10.64.0.0/16"), Encapsulation: calico.Unencapsulated}}}),
		want:   map[string]string{calicoNetwork + ".clusterRoutingMode": "Felix", calicoNetwork + ".bgp": "Disabled"},
	},
	row{
		name: "pools of their own", cluster: withPods,
		blocks: installCalico(calico.Install{},
			calico.Pool{Name: "a", Range: prefix("10.20.0.0/20"), Encapsulation: calico.IPIP, Disabled: true},
			calico.Pool{Name: "b", Range: prefix("10.20.16.0/20"), Encapsulation: calico.VXLAN}),
		want: map[string]string{
			"IPPool a: spec":           "{cidr: 10.20.0.0/20, blockSize: 26, ipipMode: Always, vxlanMode: Never, natOutgoing: true, nodeSelector: all(), disabled: true}",
			"IPPool b: spec.vxlanMode": "Always", calicoNetwork + ".bgp": "Enabled",
		},
	},
	row{
		name: "eBPF in kube-proxy's place, under a mesh",
		cluster: corbel.Cluster{
			Network: corbel.Network{KubeProxy: corbel.NoKubeProxy, APIServer: "api.example.com:443"}, Blocks: []corbel.Block{istio.Ambient{Version: "1.31.0"}},
		},
		blocks: installCalico(calico.Install{DSR: true}),
		want: map[string]string{
			calicoNetwork: "{linuxDataplane: BPF}", calicoValues + "kubernetesServiceEndpoint": `{host: api.example.com, port: "443"}`,
			felix: "{enabled: true, bpfExternalServiceMode: DSR, bpfConnectTimeLoadBalancing: Disabled, bpfHostNetworkedNATWithoutCTLB: Enabled}",
		},
	},
	row{
		name: "eBPF beside kube-proxy", cluster: corbel.Cluster{Network: corbel.Network{KubeProxy: corbel.KubeProxyIPTables}},
		blocks: installCalico(calico.Install{Dataplane: calico.EBPF, APIServer: "192.0.2.1:6443"}),
		want: map[string]string{
			felix: "{enabled: true, bpfKubeProxyIptablesCleanupEnabled: false, bpfKubeProxyHealthzPort: 0}", calicoValues + "kubernetesServiceEndpoint.host": "192.0.2.1",
		},
	},
	row{
		name: "Typha",
		blocks: installCalico(calico.Install{Typha: calico.Typha{
			NodeLabels: map[string]string{"pool": "system"}, MetricsPort: 9093,
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m")}},
		}}),
		want: map[string]string{calicoValues + "installation": `{typhaMetricsPort: 9093, typhaDeployment: {spec: {template: {spec: {
			nodeSelector: {pool: system}, containers: [{name: calico-typha, resources: {requests: {cpu: 500m}}}]}}}}}`},
	},
	policyOnly(corbel.GKE, calico.GKE, "GKE"), policyOnly(corbel.AKS, calico.AzureVNET, "AKS"), policyOnly(corbel.EKS, calico.AmazonVPC, "EKS"),
	row{
		name: "AKS with no CNI of its own", cluster: made(corbel.AKS, corbel.Network{Pods: ranges("10.64.0.0/14"), BuiltInCNI: corbel.NoBuiltInCNI}),
		blocks: installCalico(calico.Install{}),
		want:   map[string]string{calicoValues + "installation.cni.type": "Calico", calicoNetwork + ".ipPools[0].encapsulation": "VXLAN"},
	},
	row{
		name: "mirror", cluster: corbel.Cluster{Mirror: corbel.Mirror{Registry: "r.example.com/m", PullSecrets: []string{"pull"}}},
		blocks: installCalico(calico.Install{}),
		want: map[string]string{
			calicoValues + "tigeraOperator":  "{registry: r.example.com/m/quay.io}",
			calicoValues + "calicoctl.image": "r.example.com/m/quay.io/calico/ctl",
			calicoValues + "installation":    "{registry: r.example.com/m/quay.io/, imagePullSecrets: [{name: pull}]}",
		},
	},

	row{
		name: "route reflectors", cluster: withPods,
		blocks: installCalico(calico.Install{},
			calico.Pool{Name: "lb", Range: prefix("192.0.2.0/28"), LoadBalancers: true},
			calico.BGP{ASN: 64600, Reflectors: corbel.Label("reflector", "true"), Peers: []calico.BGPPeer{
				{Name: "spine", Address: ip("192.0.2.254"), ASN: 65000},
				{Name: "tor", Address: ip("2001:db8::1"), ASN: 65001, Nodes: corbel.Label("rack", "1")},
			}}),
		want: map[string]string{
			calicoNetwork + ".bgp":           "Enabled",
			"IPPool lb: spec":                "{cidr: 192.0.2.0/28, blockSize: 28, ipipMode: Never, vxlanMode: Never, natOutgoing: false, nodeSelector: all(), allowedUses: [LoadBalancer]}",
			"BGPConfiguration default: spec": "{asNumber: 64600, nodeToNodeMeshEnabled: false, serviceLoadBalancerIPs: [{cidr: 192.0.2.0/28}]}",
			"BGPPeer route-reflectors: spec": `{nodeSelector: all(), peerSelector: "reflector == 'true'"}`,
			"BGPPeer spine: spec":            `{nodeSelector: "reflector == 'true'", peerIP: 192.0.2.254, asNumber: 65000}`,
			"BGPPeer tor: spec":              `{nodeSelector: "rack == '1'", peerIP: "2001:db8::1", asNumber: 65001}`,
		},
	},
	row{
		name: "routers only",
		blocks: []corbel.Block{calico.BGP{
			NoMesh: true, Peers: []calico.BGPPeer{{Name: "tor", Address: ip("192.0.2.1"), ASN: 65001}},
			LoadBalancers: ranges("192.0.2.128/25"), ClusterIPs: ranges("10.96.0.0/16"), ExternalIPs: ranges("203.0.113.0/24"),
		}},
		want: map[string]string{"BGPConfiguration default: spec": `{nodeToNodeMeshEnabled: false, serviceLoadBalancerIPs: [{cidr: 192.0.2.128/25}],
			serviceClusterIPs: [{cidr: 10.96.0.0/16}], serviceExternalIPs: [{cidr: 203.0.113.0/24}]}`},
	},

	row{
		name: "tiered policy",
		blocks: []corbel.Block{
			calico.Tier{Name: "security", Order: 100.5, Otherwise: calico.Pass}, office,
			calico.GlobalPolicy{
				Name: "guard", Tier: "security", Order: new(10.0), Pods: cni.Namespaces(corbel.Label("tenant", "true")),
				Ingress: []calico.Rule{
					{Action: calico.Log, Peers: []cni.Peer{office.Sets()}, Ports: cni.AllPorts()},
					{Action: calico.Pass, Peers: []cni.Peer{cni.Namespaces(corbel.All())}, Ports: cni.AllPorts()},
				},
				Egress: []calico.Rule{{
					Action: calico.Deny, Peers: []cni.Peer{cni.CIDR{Range: prefix("192.0.2.0/24"), Except: ranges("192.0.2.0/28")}},
					Ports: []cni.Port{cni.TCP(22), cni.TCP(8000).Through(8100), {Protocol: corev1.ProtocolSCTP, All: true}},
				}},
			},
			calico.GlobalPolicy{Name: "closed", Tier: calico.DefaultTier, Pods: cni.Namespace("vault"), Isolate: cni.Ingress},
		},
		want: map[string]string{
			"Tier security: spec":           "{order: 100.5, defaultAction: Pass}",
			"GlobalNetworkSet office: spec": "{nets: [198.51.100.0/24]}",
			"GlobalNetworkPolicy security.guard: spec": `{tier: security, order: 10, selector: all(), namespaceSelector: "tenant == 'true'", types: [Ingress, Egress],
				ingress: [{action: Log, source: {selector: "net == 'office' && !has(projectcalico.org/orchestrator)", namespaceSelector: global()}},
					{action: Pass, source: {selector: has(projectcalico.org/orchestrator), namespaceSelector: all()}}],
				egress: [{action: Deny, protocol: TCP, destination: {nets: [192.0.2.0/24], notNets: [192.0.2.0/28], ports: [22, "8000:8100"]}},
					{action: Deny, protocol: SCTP, destination: {nets: [192.0.2.0/24], notNets: [192.0.2.0/28]}}]}`,
			"GlobalNetworkPolicy closed: spec": `{tier: default, selector: all(), namespaceSelector: "kubernetes.io/metadata.name == 'vault'", types: [Ingress]}`,
		},
	},
	row{
		name: "policy of a namespace",
		blocks: []corbel.Block{
			calico.NetworkSet{Name: "banks", Namespace: "shop", Labels: map[string]string{"net": "banks"}},
			calico.Policy{
				Name: "api", Namespace: "shop", Order: new(5.0),
				Pods: corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{
					{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{"api", "next"}}, {Key: "tier", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"db"}},
					{Key: "live", Operator: metav1.LabelSelectorOpExists}, {Key: "debug", Operator: metav1.LabelSelectorOpDoesNotExist},
				}},
				Ingress: []calico.Rule{{Action: calico.Allow, Peers: []cni.Peer{cni.Labelled("app", "web")}, Ports: []cni.Port{{Name: "http"}}}},
				Egress: []calico.Rule{
					{Action: calico.Allow, Peers: []cni.Peer{cni.Anywhere{}}, Ports: []cni.Port{cni.UDP(53)}},
					{Action: calico.Allow, Peers: []cni.Peer{calico.Sets{Selector: corbel.Label("net", "banks"), Namespace: "shop"}}, Ports: cni.AllPorts()},
				},
			},
			calico.Policy{Name: "quiet", Namespace: "shop", Tier: "team", Pods: corbel.Label("app", "db"), Isolate: cni.Ingress},
		},
		want: map[string]string{
			"NetworkSet shop/banks: metadata.labels": "{net: banks}",
			"NetworkPolicy shop/api: spec": `{tier: default, order: 5, types: [Ingress, Egress],
				selector: "app in {'api', 'next'} && tier not in {'db'} && has(live) && !has(debug)",
				ingress: [{action: Allow, protocol: TCP, source: {selector: "app == 'web' && has(projectcalico.org/orchestrator)"}, destination: {ports: [http]}}],
				egress: [{action: Allow, protocol: UDP, destination: {ports: [53]}}, {action: Allow, destination: {
					selector: "net == 'banks' && !has(projectcalico.org/orchestrator)", namespaceSelector: "kubernetes.io/metadata.name == 'shop'"}}]}`,
			"NetworkPolicy shop/team.quiet: spec.types": "[Ingress]",
		},
	},
)

func policyOnly(distribution corbel.Distribution, plugin calico.Plugin, provider string) row {
	return row{
		name: "policy only on " + provider, cluster: made(distribution, withPods.Network), blocks: installCalico(calico.Install{Plugin: plugin}),
		want: map[string]string{calicoValues + "installation": "{kubernetesProvider: " + provider + ", cni: {type: " + string(plugin) + "}}"},
	}
}
