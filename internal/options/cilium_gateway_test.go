package options

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway"
)

var _ = cover("cni/cilium", row{
	name: "Gateways on the nodes", cluster: corbel.Cluster{Blocks: []corbel.Block{gateway.CRDs{Version: "1.6.3"}, edge}},
	blocks: []corbel.Block{cilium.Install{
		Version: "1.20.5", GatewayAPI: &cilium.GatewayAPI{HostNetwork: true, LocalTraffic: true, ALPN: true, AppProtocol: true, ProxyProtocol: true},
	}},
	want:   pairs{"Release kube-system/cilium: envoy.securityContext.capabilities": "{keepCapNetBindService: true, envoy: [NET_ADMIN, SYS_ADMIN, NET_BIND_SERVICE]}"},
	config: pairs{"enable-gateway-api-alpn": "true", "enable-gateway-api-proxy-protocol": "true"},
}, row{
	name: "a further class", cluster: anyClass,
	blocks: []corbel.Block{cilium.GatewayClass{Name: "lan", ServiceType: "LoadBalancer", LoadBalancerClass: cilium.L2Class, From: corbel.MustPrefixes("192.0.2.0/24")}},
	want:   pairs{"GatewayClass lan: spec.parametersRef": "{group: cilium.io, kind: CiliumGatewayClassConfig, name: lan, namespace: kube-system}"},
})
