package importer

import (
	"net"
	"net/netip"
	"slices"

	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func ciliumInstall(it *item) lifter {
	c := &cilium.Install{Version: it.release.Version}
	l := liftInto(it, c, &c.Name, &c.Namespace, &c.Source, &c.Values)
	l.mayPin = "gatewayAPI.gatewayClass.create"
	v := l.values
	choose(l, &c.IPAM, ciliumIPAM(l))
	switch text(v, "routingMode") {
	case "native":
		choose[cilium.Routing](l, &c.Routing, cilium.Native{
			IPv4Range: read[netip.Prefix](v, "ipv4NativeRoutingCIDR"), IPv6Range: read[netip.Prefix](v, "ipv6NativeRoutingCIDR"), DirectRoutes: l.on("autoDirectNodeRoutes"),
		})
	case "tunnel":
		choose[cilium.Routing](l, &c.Routing, cilium.Tunnel{Protocol: read[cni.Tunnel](v, "tunnelProtocol"), Port: read[int32](v, "tunnelPort")})
	}
	if l.on("bpf.masquerade") {
		choose[cilium.Masquerade](l, &c.Masquerade, cilium.BPFMasquerade{Except: read[[]netip.Prefix](v, "ipMasqAgent.config.nonMasqueradeCIDRs")})
	} else if has(v, "enableIPv4Masquerade") {
		choose[cilium.Masquerade](l, &c.Masquerade, cilium.NoMasquerade{})
	}
	choose(l, &c.Encryption, map[string]cilium.Encryption{
		"wireguard": cilium.WireGuard{Nodes: l.on("encryption.nodeEncryption")},
		"ipsec":     cilium.IPsec{Secret: text(v, "encryption.ipsec.secretName")},
		"ztunnel":   cilium.Ztunnel{},
	}[text(v, "encryption.type")])
	if l.on("ipv6.enabled") {
		choose(l, &c.Families, cilium.IPv6)
		choose(l, &c.Families, cilium.DualStack)
	}
	if port, stated := v["k8sServicePort"]; stated {
		choose(l, &c.APIServer, net.JoinHostPort(text(v, "k8sServiceHost"), tree.Format(port)))
	}
	if l.on("gatewayAPI.enabled") {
		choose(l, &c.GatewayAPI, &cilium.GatewayAPI{
			HostNetwork: l.on("gatewayAPI.hostNetwork.enabled"), LocalTraffic: text(v, "gatewayAPI.externalTrafficPolicy") == "Local",
			ALPN: l.on("gatewayAPI.enableAlpn"), AppProtocol: l.on("gatewayAPI.enableAppProtocol"), ProxyProtocol: l.on("gatewayAPI.enableProxyProtocol"),
		})
	}
	if legacy := read[*bool](v, "bpf.hostLegacyRouting"); legacy != nil {
		choose(l, &c.Datapath.HostRouting, new(!*legacy))
	}
	choose(l, &c.Services.Maglev, text(v, "loadBalancer.algorithm") == "maglev")
	lift(l, &c.Exclusive, "cni.exclusive")
	lift(l, &c.KubeProxyReplacement, "kubeProxyReplacement")
	lift(l, &c.Operators, "operator.replicas")
	lift(l, &c.Identities, "identityAllocationMode")
	lift(l, &c.Datapath.MTU, "MTU")
	lift(l, &c.Datapath.Devices, "devices")
	lift(l, &c.Datapath.Link, "bpf.datapathMode")
	lift(l, &c.Datapath.Bandwidth, "bandwidthManager.enabled")
	lift(l, &c.Datapath.BBR, "bandwidthManager.bbr")
	lift(l, &c.Services.Forwarding, "loadBalancer.mode")
	lift(l, &c.Services.Dispatch, "loadBalancer.dsrDispatch")
	lift(l, &c.Services.SparePodSockets, "socketLB.hostNamespaceOnly")
	lift(l, &c.Features.BGP, "bgpControlPlane.enabled")
	lift(l, &c.Features.L2Announcements, "l2announcements.enabled")
	lift(l, &c.Features.EgressGateway, "egressGateway.enabled")
	lift(l, &c.Features.LoadBalancerPools, "enableLBIPAM")
	lift(l, &c.Features.HostFirewall, "hostFirewall.enabled")
	lift(l, &c.Features.NodeLabels, "nodeSelectorLabels")
	lift(l, &c.Features.L7, "l7Proxy")
	lift(l, &c.Features.ClusterNetworkPolicy, "k8sClusterNetworkPolicy.enabled")
	lift(l, &c.Enforcement.Mode, "policyEnforcementMode")
	lift(l, &c.Enforcement.Audit, "policyAuditMode")
	lift(l, &c.Hubble.Enabled, "hubble.enabled")
	lift(l, &c.Hubble.Relay, "hubble.relay.enabled")
	lift(l, &c.Hubble.UI, "hubble.ui.enabled")
	lift(l, &c.Hubble.Metrics, "hubble.metrics.enabled")
	return l
}

func ciliumIPAM(l lifter) cilium.IPAM {
	const pool = "ipam.operator.clusterPool"
	addresses := cilium.Addresses{
		Ranges:    slices.Concat(read[[]netip.Prefix](l.values, pool+"IPv4PodCIDRList"), read[[]netip.Prefix](l.values, pool+"IPv6PodCIDRList")),
		IPv4Block: read[int](l.values, pool+"IPv4MaskSize"), IPv6Block: read[int](l.values, pool+"IPv6MaskSize"),
	}
	switch mode := text(l.values, "ipam.mode"); {
	case mode == "kubernetes":
		return cilium.NodeRanges{}
	case mode == "multi-pool":
		own := read[any](l.values, "ipam.operator.autoCreateCiliumPodIPPools.default")
		return cilium.MultiPool{Default: podAddresses(own)}
	case mode == "eni":
		return cilium.ENI{Prefixes: l.on("eni.awsEnablePrefixDelegation"), ReleaseExcess: l.on("eni.awsReleaseExcessIPs"), Role: text(l.values, "eni.iamRole")}
	case mode == "cluster-pool", len(addresses.Ranges) > 0:
		return cilium.ClusterPool{Addresses: addresses}
	}
	return nil
}
