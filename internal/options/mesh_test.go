package options

import (
	"encoding/base64"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

var (
	webApp, apiApp = mesh.App("shop", "web"), mesh.App("shop", "api")
	apiService     = gateway.Service("api", 8080).In("shop")
)

func closing(flows ...mesh.Flow) []corbel.Block {
	return []corbel.Block{mesh.Flows{Namespaces: []string{"shop"}, Flows: flows}}
}

var _ = cover("mesh",
	row{
		name: "routes", cluster: meshed(withSidecar.Blocks[0], gateway.CRDs{Version: "1.6.3"}),
		blocks: []corbel.Block{
			mesh.ProducerRoute{Name: "all", Service: apiService, Rules: []gateway.Rule{gateway.Prefix("/v2").To(gateway.Service("api-next", 8080))}},
			mesh.ConsumerRoute{Name: "own", Namespace: "dev", Service: apiService, Rules: []gateway.Rule{gateway.Prefix("/").To(gateway.Service("stub", 80))}},
		},
		want: pairs{
			"HTTPRoute shop/all: spec.rules[1].backendRefs": "[{name: api, namespace: shop, port: 8080}]",
			"HTTPRoute dev/own: spec.parentRefs":            `[{group: "", kind: Service, namespace: shop, name: api, port: 8080}]`,
		},
	},
	row{
		name: "ShadowService",
		blocks: []corbel.Block{mesh.ShadowService{
			Name: "legacy", Namespace: "shop", Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")},
			Ports: []mesh.ShadowPort{{Name: "https", Number: 443}, {Name: "dns", Number: 53, Target: 5353, Protocol: corev1.ProtocolUDP}},
		}},
		want: pairs{
			"Service shop/legacy: spec.selector":        "null",
			"EndpointSlice shop/legacy-ipv4: ports":     "[{name: https, port: 443, protocol: TCP}, {name: dns, port: 5353, protocol: UDP}]",
			"EndpointSlice shop/legacy-ipv6: endpoints": `[{addresses: ["2001:db8::1"], conditions: {ready: true}}]`,
		},
	},
	row{
		name: "Flows with no mesh",
		blocks: []corbel.Block{mesh.Flows{Name: "own", Namespaces: []string{"shop"}, Flows: []mesh.Flow{
			{From: mesh.Workload{Namespace: "ops", Name: "agent", Pods: corbel.Label("role", "agent")}, To: apiApp, Port: 8125, Protocol: corev1.ProtocolUDP},
			apiApp.CallsHost("pay.example.com", 443),
		}}},
		want: pairs{
			"NetworkPolicy shop/own-api: spec.ingress": `[{ports: [{port: 8125, protocol: UDP}],
				from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ops}}, podSelector: {matchLabels: {role: agent}}}]}]`,
			"NetworkPolicy shop/own-api: spec.egress[1].to": `[{ipBlock: {cidr: 0.0.0.0/0}}, {ipBlock: {cidr: "::/0"}}]`,
		},
	},
	row{
		name: "Flows on Cilium", cluster: corbel.Cluster{Blocks: []corbel.Block{cilium.Install{Version: "1.20.5"}}},
		blocks: closing(webApp.Calls(apiApp, 8080).Only("GET", "/v1/*", "/a.b"), apiApp.CallsHost("pay.example.com", 443)),
		want: pairs{
			"NetworkPolicy shop/flows-api: spec.ingress":                           "null",
			"CiliumNetworkPolicy shop/flows-api: spec.ingress[0].toPorts[0].rules": `{http: [{method: GET, path: '/v1/.*|/a\.b(\?.*)?'}]}`,
			"CiliumNetworkPolicy shop/flows-api: spec.egress[1].toFQDNs":           "[{matchName: pay.example.com}]",
		},
	},
	row{
		name: "Flows through a waypoint", cluster: withWaypoint,
		blocks: closing(mesh.Flow{
			From: mesh.Workload{Namespace: "shop", Name: "web", ServiceAccount: "front"}, To: mesh.Workload{Namespace: "shop", Name: "api", Service: "backend"},
			Port: 8080, ServicePort: 80, Methods: []string{"GET"},
		}),
		want: pairs{
			"AuthorizationPolicy shop/flows-api.service: spec": `{targetRefs: [{group: "", kind: Service, name: backend}],
				rules: [{from: [{source: {principals: [cluster.local/ns/shop/sa/front]}}], to: [{operation: {ports: ["80"], methods: [GET]}}]}]}`,
			"AuthorizationPolicy shop/flows-api: spec.rules":          `[{from: [{source: {principals: [cluster.local/ns/shop/sa/waypoint]}}], to: [{operation: {ports: ["8080"]}}]}]`,
			"NetworkPolicy shop/flows-web: spec.egress[1].ports":      "[{port: 15008, protocol: TCP}]",
			"NetworkPolicy shop/flows-waypoint: spec.egress[1].ports": "[{port: 15012, protocol: TCP}]",
		},
	},
	row{
		name: "Flows with sidecars", cluster: meshed(istio.Sidecars{Version: istioVersion, Namespaces: []string{"shop"}, ClosedEgress: true}),
		blocks: closing(mesh.Workload{Namespace: "shop", Name: "old", Proxy: need.NoProxy}.Calls(apiApp, 8080), apiApp.CallsHost("pay.example.com", 443)),
		want: pairs{
			"PeerAuthentication shop/flows: spec":                   "{mtls: {mode: STRICT}}",
			"PeerAuthentication shop/flows-api: spec.portLevelMtls": `{"8080": {mode: PERMISSIVE}}`,
			"ServiceEntry shop/pay.example.com-443: spec.ports":     "[{name: tls, number: 443, protocol: TLS}]",
		},
	},
	row{
		name: "Flows on Linkerd", cluster: meshed(linkerd.Install{Version: "2026.8.3", Trust: istioCA.Trust(), Namespaces: []string{"shop"}}),
		blocks: closing(webApp.Calls(mesh.Workload{Namespace: "shop", Name: "api", Probes: []string{"/ready"}}, 8080).Only("GET", "/v1/*")),
		want: pairs{
			"Server shop/api-8080: spec":                                     "{podSelector: {matchLabels: {app: api}}, port: 8080}",
			"HTTPRoute shop/flows-api-8080-0: spec.rules":                    "[{matches: [{method: GET, path: {type: PathPrefix, value: /v1/}}]}]",
			"MeshTLSAuthentication shop/flows-api-8080-0: spec.identityRefs": "[{kind: ServiceAccount, namespace: shop, name: web}]",
			"NetworkAuthentication shop/flows-api-8080-1: spec.networks[0]":  "{cidr: 0.0.0.0/0}",
		},
	},
	row{
		name: "other issuers", cluster: forIstio,
		blocks: []corbel.Block{
			istio.Sidecars{Version: istioVersion, Trust: mesh.Trust{Issuer: mesh.CertManager{Issuer: "root"}}},
			linkerd.Install{Version: "2026.8.3", Trust: mesh.Trust{Roots: istioCA.Trust().Roots, Issuer: mesh.ExistingSecret{}}},
		},
		want: pairs{"Certificate istio-system/cacerts: spec.isCA": "true"},
	},
)

var _ = cover("cni/cilium",
	row{
		name: "Enrol", blocks: installCilium(cilium.Install{}, cilium.Enrol{Namespace: "shop"}),
		want: pairs{ciliumValues + "encryption": "{enabled: true, type: ztunnel}", "Namespace shop: metadata.labels": `{io.cilium/mtls-enabled: "true"}`},
	},
	row{
		name: "EnvoyConfig", blocks: installCilium(cilium.Install{}, cilium.EnvoyConfig{
			Name: "breaker", Namespace: "shop", Services: []string{"api"}, Backends: []cilium.Service{{Namespace: "shop", Name: "api-next"}},
			Resources: []corbel.Values{{"@type": "type.googleapis.com/envoy.config.cluster.v3.Cluster", "name": "shop/api"}},
		}),
		want: pairs{"CiliumEnvoyConfig shop/breaker: spec.services": "[{name: api, namespace: shop}]"}, config: pairs{"enable-envoy-config": "true"},
	},
	row{
		name: "Authenticated", blocks: installCilium(cilium.Install{}, cilium.Policy{
			Name: "api", Namespace: "shop", Pods: apiPods, Ingress: []cilium.Rule{{Peers: []cni.Peer{cni.Labelled("app", "web")}, Ports: []cni.Port{cni.TCP(8080)}, Authenticated: true}},
		}),
		want: pairs{"CiliumNetworkPolicy shop/api: spec.ingress[0].authentication": "{mode: required}"}, config: pairs{"mesh-auth-mutual-enabled": "true"},
	},
	row{
		name: "ClusterMesh CA", blocks: installCilium(cilium.Install{ClusterMesh: &cilium.ClusterMesh{Name: "east", ID: 1, CA: istioRoot}}),
		want: pairs{ciliumValues + "tls.ca.cert": base64.StdEncoding.EncodeToString([]byte(pki.Encode(istioRoot.Certificate())))},
	},
)
