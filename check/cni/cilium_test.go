package cni_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestValuesEdges(t *testing.T) {
	older := func(version, values string) string { return ruletest.Helm("cilium", version, "values: {"+values+"}") }
	run(t, all("removed-value", "hubble-chain", "operator-replicas"),
		c{Name: "a version that has them", Input: all(older("1.13.4", "tunnel: vxlan, kubeProxyReplacement: strict"))},
		c{Name: "a later version", Input: all(older("1.99.0", "enableCiliumEndpointSlice: true")), Want: all("use ciliumEndpointSlice.enabled")},
		c{Name: "one that is false", Input: all(cilium("enableCiliumEndpointSlice: false, kubeProxyReplacement: 'true'"))},
		c{Name: "a variable", Input: all(cilium("kubeProxyReplacement: '${KPR}'"))},
		c{Name: "a relay on RKE2", Input: all(ruletest.Helm("rke2-cilium", "1.19.400", "values: {hubble: {relay: {enabled: true}}}")), Want: all("hubble.enabled is not")},
		c{Name: "a standalone UI", Input: all(cilium("hubble: {ui: {enabled: true, standalone: {enabled: true}}}"))},
		c{Name: "one of many nodes", Input: all(cilium(""), node("", ""))},
		c{Name: "the only node", Input: all(cilium(""), node("", "")), Complete: true, Want: all("cni/operator-replicas")},
		c{Name: "a pool of unknown size", Input: all(cilium("")), Facts: pools(corbel.NodePool{Name: "a", Max: 1}, corbel.NodePool{Name: "b"})},
	)
}

func TestRoutingEdges(t *testing.T) {
	const native, direct, replaces = "routingMode: native, ", "autoDirectNodeRoutes: true, ", "kubeProxyReplacement: true, "
	const routed, chained = native + "ipv4NativeRoutingCIDR: 10.0.0.0/8, ", native + "cni: {chainingMode: aws-cni, exclusive: false}, enableIPv4Masquerade: false, "
	run(t, all("native-routing-cidr", "routing-conflict", "native-no-routes", "dsr-tunnel", "chaining-settings"),
		c{Name: "no masquerading", Input: all(cilium(native + direct + "enableIPv4Masquerade: false"))},
		c{Name: "from the pool", Input: all(cilium(native + direct + "nativeRoutingCIDRFromClusterPool: true"))},
		c{Name: "by an extra option", Input: all(cilium(native + direct + "extraConfig: {ipv4-native-routing-cidr: 10.0.0.0/8}"))},
		c{Name: "out of sight", Input: all(partly(native))},
		c{Name: "IPv6", Input: all(cilium(routed + direct + "ipv6: {enabled: true}")), Want: all("ipv6NativeRoutingCIDR is not set")},
		c{Name: "GKE implies native", Input: all(cilium("gke: {enabled: true}, ipam: {mode: kubernetes}")), Want: all("ipv4NativeRoutingCIDR is not set")},
		c{Name: "ENI", Input: all(cilium("eni: {enabled: true}"))},
		c{Name: "ENI in a tunnel", Input: all(cilium("eni: {enabled: true}, routingMode: tunnel")), Want: all("^error cni/routing-conflict eni.enabled")},
		c{Name: "AKS with no tunnel", Input: all(cilium(routed + direct + "aksbyocni: {enabled: true}")), Want: all("needs routingMode tunnel")},
		c{Name: "BGP", Input: all(cilium(routed + "bgpControlPlane: {enabled: true}"))},
		c{Name: "a cloud's routes", Input: all(cilium(routed+"ipam: {mode: kubernetes}"), node("", "spec: {providerID: 'hcloud://1'}"))},
		c{Name: "native DSR", Input: all(cilium(routed + direct + replaces + "loadBalancer: {mode: dsr}"))},
		c{Name: "native DSR in Geneve", Input: all(cilium(routed + direct + replaces + "loadBalancer: {mode: hybrid, dsrDispatch: geneve}")), Want: all("tunnelProtocol is vxlan")},
		c{Name: "chained with IPsec", Input: all(cilium(chained + "encryption: {enabled: true}")), Want: all("uses IPsec")},
		c{
			Name: "chained with HTTP", Input: all(cilium(chained), cnp("ingress: [{toPorts: [{ports: [{port: '80'}], rules: {http: [{}]}}]}]")),
			Want: all("a policy inspects at layer 7"),
		},
	)
}

func TestFeatureEdges(t *testing.T) {
	const ready, ipsec = "kubeProxyReplacement: true, bpf: {masquerade: true}, ", "encryption: {enabled: true, type: ipsec}"
	secret := func(apiVersion, kind string) string {
		return object(apiVersion, kind, "cilium-ipsec-keys, namespace: kube-system", "")
	}
	run(t, all("needs-kpr", "feature-disabled", "egress-gateway-prereqs", "needs-host-routing", "ipsec-prereqs"),
		c{Name: "egress gateway", Input: all(cilium("egressGateway: {enabled: true}, bpf: {masquerade: true}")), Want: all("^error cni/needs-kpr egressGateway.enabled")},
		c{Name: "node ports alone, in 1.18", Input: all(ruletest.Helm("cilium", "1.18.4", "values: {l2announcements: {enabled: true}, nodePort: {enabled: true}}"))},
		c{
			Name: "every kind",
			Input: all(cilium("enableLBIPAM: false"), ofCilium("CiliumBGPClusterConfig", "a", ""), ofCilium("CiliumEgressGatewayPolicy", "a", ""),
				ofCilium("CiliumPodIPPool", "a", ""), ofCilium("CiliumLoadBalancerIPPool", "a", ""), ofCilium("CiliumClusterwideNetworkPolicy", "a", "nodeSelector: {}")),
			Want: all("bgpControlPlane.enabled", "egressGateway.enabled", "ipam.mode to be multi-pool", "enableLBIPAM", "hostFirewall.enabled"),
		},
		c{Name: "a switch out of sight", Input: all(partly(""), ofCilium("CiliumBGPClusterConfig", "a", ""), ofCilium("CiliumPodIPPool", "a", ""))},
		c{
			Name:  "all that an egress gateway cannot have",
			Input: all(cilium(ready + "egressGateway: {enabled: true}, identityAllocationMode: kvstore, ciliumEndpointSlice: {enabled: true}, clustermesh: {useAPIServer: true}")),
			Want:  all("not in CRDs", "CiliumEndpointSlices", "ClusterMesh"),
		},
		c{Name: "BBR for the host only", Input: all(cilium("bandwidthManager: {enabled: true, bbr: true, bbrHostNamespaceOnly: true}"))},
		c{Name: "netkit if it can", Input: all(cilium("bpf: {datapathMode: auto}"))},
		c{
			Name: "RKE2's portmap", Input: all(ruletest.Helm("rke2-cilium", "1.19.400", "values: {"+ready+"bandwidthManager: {enabled: true, bbr: true}}")),
			Want: all("because of bpf.hostLegacyRouting"),
		},
		c{Name: "no key in files", Input: all(cilium(ipsec)), Want: all("^warning cni/ipsec-prereqs")},
		c{Name: "no key in the cluster", Input: all(cilium(ipsec)), Complete: true, Want: all("^error cni/ipsec-prereqs")},
		c{Name: "a key", Input: all(cilium(ipsec), secret("v1", "Secret")), Complete: true},
		c{Name: "a key to come", Input: all(cilium(ipsec), secret("bitnami.com/v1alpha1", "SealedSecret"))},
	)
}

func TestPoolEdges(t *testing.T) {
	const multi = "bpf: {masquerade: true}, ipam: {mode: multi-pool}, "
	pool := func(name, selectors string) string {
		return ofCilium("CiliumPodIPPool", name, "ipv4: {maskSize: 24, cidrs: [10.1.0.0/16]}, "+selectors)
	}
	shop := func(annotations string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a}, annotations: {" + annotations + "}}}"
	}
	base, byTeam, byApp := all(cilium(multi), pool("default", "")), pool("a", "namespaceSelector: {matchLabels: {team: a}}"), pool("b", "podSelector: {matchLabels: {app: web}}")
	run(t, all("multi-pool-masquerade", "pod-pool-unresolved", "pod-pool-unused"),
		c{Name: "interfaces", Input: all(cilium("ipam: {mode: multi-pool}, egressMasqueradeInterfaces: eth0"), pool("default", ""))},
		c{Name: "ENI that masquerades", Input: all(cilium("eni: {enabled: true}, enableIPv4Masquerade: true")), Want: all("with IPAM mode eni")},
		c{Name: "no default pool", Input: all(cilium(multi)), Want: all(`no pod pool "default"`)},
		c{Name: "another default", Input: all(cilium(multi+"extraConfig: {ipam-default-ip-pool: main}"), pool("main", ""))},
		c{Name: "pools out of sight", Input: all(partly(multi)), Lacks: "all the values"},
		c{Name: "two pools select a pod", Input: append(all(byTeam, byApp, shop(""), pod("web", "")), base...), Want: all("a and b both select")},
		c{Name: "an annotation decides", Input: append(all(byTeam, byApp, shop("ipam.cilium.io/ip-pool: a"), pod("web", "")), base...)},
		c{Name: "named in a chart's values", Input: append(all(pool("a", ""), ruletest.Helm("app", "1.0.0", "values: {podAnnotations: {ipam.cilium.io/ipv4-pool: a}}")), base...)},
	)
}

func TestLoadBalancerEdges(t *testing.T) {
	pool := func(more string) string {
		return ofCilium("CiliumLoadBalancerIPPool", "lan", "blocks: [{cidr: 192.0.2.0/30}], "+more)
	}
	service := func(name, spec string) string { return inShop("v1", "Service", name, "type: LoadBalancer, "+spec) }
	three := all(service("a", ""), service("b", ""), service("c", ""))
	const edge = "serviceSelector: {matchLabels: {io.kubernetes.service.namespace: edge}}"
	run(t, all("lb-no-address"),
		c{Name: "enough", Input: append(all(pool("")), three...)},
		c{Name: "the ends are kept", Input: append(all(pool("allowFirstLastIPs: 'No'")), three...), Want: all("shop/c is one too many for the 2 addresses of lan")},
		c{Name: "disabled", Input: all(pool("disabled: true"), three[0]), Want: all("no pool selects")},
		c{Name: "outside its pool", Input: all(pool(""), service("a, annotations: {lbipam.cilium.io/ips: '192.0.2.1,192.0.2.9'}", "")), Want: all("asks for 192.0.2.9")},
		c{Name: "another class", Input: all(pool(edge), service("a", "loadBalancerClass: example.com/lb"))},
		c{Name: "MetalLB", Input: all(pool(edge), three[0], ruletest.Helm("metallb", "0.15.0", ""))},
		c{Name: "Cilium's class beside MetalLB", Input: all(pool(edge), service("a", "loadBalancerClass: io.cilium/l2-announcer"), ruletest.Helm("metallb", "0.15.0", "")), Want: all("no pool")},
		c{Name: "no pools in files", Input: all(cilium(""), three[0])},
		c{Name: "no pools in the cluster", Input: all(cilium(""), three[0]), Complete: true, Want: all("no pool selects")},
	)

	gateway := func(spec string) []string {
		const api = "gateway.networking.k8s.io/v1"
		return all(cilium("gatewayAPI: {enabled: true}"), object(api, "GatewayClass", "cilium", "controllerName: io.cilium/gateway-controller"),
			inShop(api, "Gateway", "public", "gatewayClassName: cilium, listeners: [{name: http, port: 80, protocol: HTTP}], "+spec))
	}
	run(t, all("lb-no-address"),
		c{Name: "a Gateway", Input: append(gateway(""), pool(""))},
		c{Name: "a Gateway in another namespace", Input: append(gateway(""), pool(edge)), Want: all("no pool selects the Service of Gateway shop/public")},
		c{Name: "a Gateway's labels are unknown", Input: append(gateway(""), pool("serviceSelector: {matchLabels: {exposed: lan}}"))},
		c{Name: "a Gateway's address", Input: append(gateway("addresses: [{value: 192.0.2.9}]"), pool("")), Want: all("Gateway shop/public asks for 192.0.2.9")},
	)

	podRoutes := ofCilium("CiliumBGPAdvertisement", "a", "advertisements: [{advertisementType: CiliumPodIPPool, selector: {matchLabels: {io.cilium.podippool.name: red}}}]")
	podPool := func(name string) []string {
		return all(cilium("ipam: {mode: multi-pool}"), podRoutes, ofCilium("CiliumPodIPPool", name, "ipv4: {maskSize: 24, cidrs: [10.1.0.0/16]}"))
	}
	peer := func(addresses ...string) string {
		return ofCilium("CiliumBGPClusterConfig", "a", "bgpInstances: [{peers: [{peerAddress: '"+strings.Join(addresses, "'}, {peerAddress: '")+"'}]}]")
	}
	run(t, all("bgp-dangling"),
		c{Name: "an advertised pod pool", Input: podPool("red")},
		c{Name: "another pod pool", Input: podPool("blue"), Want: all("^warning .*selects no pod pool; select one of blue")},
	)
	run(t, all("bgp-duplicate-peer", "lb-pool-overlap"),
		c{Name: "one link-local address on two interfaces", Input: all(peer("fe80::1", "fe80::1"))},
		c{Name: "a pool over a peer", Input: all(pool(""), peer("192.0.2.1")), Want: all("^warning .*the BGP peer at 192.0.2.1")},
		c{Name: "a pool over the API server", Input: all(pool("")), Facts: on(corbel.Network{APIServer: "192.0.2.1:6443"}), Want: all("the API server at 192.0.2.1")},
		c{
			Name: "a Service in front of the API server", Facts: on(corbel.Network{APIServer: "192.0.2.1:6443"}),
			Input: all(pool(""), service("api", "loadBalancerIP: 192.0.2.1")),
		},
	)

	announce := func(spec string) string {
		return ofCilium("CiliumL2AnnouncementPolicy", "a", "loadBalancerIPs: true, "+spec)
	}
	advertise := func(more string) string {
		return ofCilium("CiliumBGPAdvertisement", "a", "advertisements: [{advertisementType: Service, service: {addresses: [LoadBalancerIP]}, "+more+"}]")
	}
	local := service("a", "externalTrafficPolicy: Local, selector: {app: a}")
	var many []string
	for i := range 51 {
		many = append(many, service(fmt.Sprint("s", i), ""))
	}
	l2 := all(cilium("l2announcements: {enabled: true}"), announce(""))
	run(t, all("lb-not-announced", "l2-local-traffic", "l2-client-qps", "bgp-dangling"),
		c{Name: "another tenant's policy", Input: all(cilium(""), pool(edge), announce("serviceSelector: {matchLabels: {io.kubernetes.service.namespace: shop}}")), Want: all("lb-not-announced")},
		c{Name: "a policy by label", Input: all(cilium(""), pool(edge), announce("serviceSelector: {matchLabels: {exposed: lan}}"))},
		c{Name: "BGP", Input: all(cilium(""), pool(""), advertise("selector: {}"))},
		c{Name: "BGP with no selector selects nothing", Input: all(cilium(""), pool(""), advertise("")), Want: all("lb-not-announced")},
		c{Name: "Local, and not announced", Input: all(local, announce(edge))},
		c{Name: "Local on every node", Input: all(local, announce(""), inShop("apps/v1", "DaemonSet", "a", "template: {metadata: {labels: {app: a}}}"))},
		c{Name: "50 Services", Input: append(many[:50:50], l2...)},
		c{Name: "51 Services", Input: append(many, l2...), Want: all("51 Services .* take 10.2 calls")},
		c{Name: "no peer configuration", Input: all(ofCilium("CiliumBGPClusterConfig", "a", "bgpInstances: [{peers: [{peerConfigRef: {name: tor}}]}]")), Want: all("no CiliumBGPPeerConfig tor")},
	)
}

func TestClusterMeshEdges(t *testing.T) {
	member := func(release, values string) string {
		return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", release, "chart: {spec: {chart: cilium, version: 1.20.5}}, values: {"+values+"}")
	}
	const mesh = "clustermesh: {useAPIServer: true}, "
	run(t, all("clustermesh-identity"),
		c{Name: "no mesh", Input: all(cilium(""))},
		c{Name: "above the limit", Input: all(cilium(mesh + "cluster: {name: a, id: 256}")), Want: all("ID is 256")},
		c{Name: "a higher limit", Input: all(cilium("clustermesh: {useAPIServer: true, maxConnectedClusters: 511}, cluster: {name: a, id: 256}"))},
		c{Name: "on AWS", Input: all(cilium("eni: {enabled: true}, cluster: {name: a, id: 128}")), Want: all("packet mark")},
		c{Name: "listed twice", Input: all(cilium("clustermesh: {config: {enabled: true, clusters: [{name: b}, {name: b}]}}, cluster: {name: a, id: 1}")), Want: all("listed as b")},
		c{
			Name: "two clusters", Input: all(member("east", mesh+"cluster: {name: a, id: 1}"), member("west", mesh+"cluster: {name: b, id: 1}, routingMode: native")),
			Want: all("cluster.id 1", "routing mode", "overlaps another cluster's"),
		},
	)
}
