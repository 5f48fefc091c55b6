package options

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

const (
	linkerdVersion = "2026.8.3"
	linkerdPlane   = "Release linkerd/linkerd-control-plane: "
	linkerdLinks   = "Release linkerd-multicluster/linkerd-multicluster: "
)

var (
	linkerdRoot, _ = mesh.NewRoot("root", 0)
	plainLinkerd   = linkerd.Install{Version: linkerdVersion, Trust: linkerdRoot.Trust(), Namespaces: []string{"shop"}, MultiCluster: &linkerd.Component{}}
	withLinkerd    = corbel.Cluster{Blocks: []corbel.Block{plainLinkerd, gateway.CRDs{Version: "1.6.3", Experimental: true}}}
	linkerdCallers = linkerd.MeshTLSAuthentication{
		Name: "callers", Namespace: "shop", ServiceAccounts: []linkerd.ServiceAccount{{Namespace: "edge", Name: "proxy"}}, Namespaces: []string{"billing"},
	}
	linkerdOffice = linkerd.NetworkAuthentication{
		Name: "office", Namespace: "shop", Networks: []linkerd.Network{{Range: netip.MustParsePrefix("10.8.0.0/16"), Except: corbel.MustPrefixes("10.8.9.0/24")}},
	}
)

func linkerdServer(name string, port int32, protocol linkerd.Protocol, otherwise linkerd.Access) linkerd.Server {
	return linkerd.Server{Name: name, Namespace: "shop", Pods: corbel.Label("app", "api"), Port: port, Protocol: protocol, Otherwise: otherwise}
}

var _ = cover("mesh/linkerd", row{
	name: "Install", cluster: corbel.Cluster{Provided: []corbel.Need{need.ChainedCNI{}, need.LoadBalancer{}}},
	blocks: []corbel.Block{linkerd.Install{
		Version: linkerdVersion, Namespace: "mesh", Source: corbel.Dir("charts"),
		Trust: mesh.Trust{Issuer: mesh.CertManager{ClusterIssuer: "root"}}, RootsElsewhere: true, TrustDomain: "example.com", ClusterDomain: "k8s.example",
		Namespaces: []string{"shop"}, DefaultAccess: linkerd.ClusterAuthenticated, Networks: corbel.MustPrefixes("10.0.0.0/8", "192.0.2.0/24"), HighAvailability: true,
		ProxyResources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}},
		CRDs:           linkerd.Component{Name: "crds"}, ControlPlane: linkerd.Component{Name: "plane", Values: corbel.Values{"disableHeartBeat": true}},
		CNI: &linkerd.Component{}, Viz: &linkerd.Component{}, MultiCluster: &linkerd.Component{Name: "links"},
		Gateway: &linkerd.Gateway{LoadBalancerClass: "example.com/lb", Annotations: map[string]string{"a": "b"}, From: corbel.MustPrefixes("192.0.2.0/24")},
	}},
	want: pairs{
		"Release mesh/plane: identity":                                               "{externalCA: true, issuer: {scheme: kubernetes.io/tls}}",
		"Release mesh/plane: clusterNetworks":                                        "10.0.0.0/8,192.0.2.0/24",
		"Release mesh/plane: proxy":                                                  "{defaultInboundPolicy: cluster-authenticated, resources: {memory: {limit: 1Gi}}}",
		"Release mesh/plane: cniEnabled":                                             "true",
		"Release mesh/plane: webhookFailurePolicy":                                   "Fail",
		"Release linkerd-viz/linkerd-viz: linkerdNamespace":                          "mesh",
		"Release linkerd-multicluster/links: identityTrustDomain":                    "example.com",
		"Certificate mesh/linkerd-identity-issuer: spec.commonName":                  "identity.mesh.example.com",
		"Namespace linkerd-cni: metadata.labels[pod-security.kubernetes.io/enforce]": "privileged",
		"Namespace shop: metadata.annotations":                                       "{linkerd.io/inject: enabled}",
	},
}, row{
	name: "Enrol", cluster: withLinkerd,
	blocks: []corbel.Block{
		linkerd.Enrol{Namespace: "edge", Proxy: linkerd.Proxy{
			Mode: linkerd.IngressProxy, DefaultAccess: linkerd.Audit, Opaque: []int32{25, 4222}, SkipInbound: []int32{443}, SkipOutbound: []int32{6379},
		}},
		linkerd.Enrol{Namespace: "jobs", Proxy: linkerd.Proxy{Mode: linkerd.NoProxy}},
	},
	want: pairs{ //nolint:gosec // None is a credential.
		"Namespace edge: metadata.annotations": `{linkerd.io/inject: ingress, config.linkerd.io/default-inbound-policy: audit, config.linkerd.io/opaque-ports: '25,4222',
			config.linkerd.io/skip-inbound-ports: '443', config.linkerd.io/skip-outbound-ports: '6379'}`,
		"Secret linkerd/linkerd-identity-issuer: type": "kubernetes.io/tls",
		linkerdPlane + "identity":                      "{issuer: {scheme: kubernetes.io/tls}}",
	},
}, row{
	name: "policy", cluster: withLinkerd,
	blocks: []corbel.Block{
		linkerd.Server{Name: "api", Namespace: "shop", Pods: corbel.Label("app", "api"), PortName: "http", Protocol: linkerd.HTTP1},
		linkerdServer("b", 81, linkerd.HTTP2, linkerd.AllAuthenticated), linkerdServer("c", 82, linkerd.GRPC, linkerd.AllUnauthenticated),
		linkerdServer("d", 83, linkerd.TLS, linkerd.ClusterUnauthenticated), linkerdServer("e", 84, linkerd.Opaque, linkerd.Deny),
		linkerdCallers, linkerdOffice, linkerd.MeshTLSAuthentication{Name: "meshed", Namespace: "shop", Identities: []string{"*"}},
		linkerd.Route{Name: "health", Namespace: "shop", Server: "api", Matches: []gateway.Match{gateway.Exact("/healthz")}},
		linkerd.AuthorizationPolicy{Name: "a", Namespace: "shop", Target: linkerd.Target{Kind: linkerd.KindServer, Name: "api"},
			Requires: []linkerd.Authentication{linkerdCallers.Authentication(), linkerdOffice.Authentication()}},
		linkerd.AuthorizationPolicy{Name: "b", Namespace: "shop", Target: linkerd.Target{Kind: linkerd.KindHTTPRoute, Name: "health"}, Anyone: true},
		linkerd.AuthorizationPolicy{Name: "c", Namespace: "shop", Target: linkerd.Target{Kind: linkerd.KindGRPCRoute, Name: "rpc"}, Anyone: true},
		linkerd.AuthorizationPolicy{Name: "d", Namespace: "shop", Target: linkerd.Target{Kind: linkerd.KindNamespace},
			Requires: []linkerd.Authentication{linkerd.ServiceAccount{Name: "admin"}.Authentication()}},
		linkerd.RateLimit{Server: "api", Namespace: "shop", Total: 100, PerCaller: 20, Overrides: []linkerd.Override{{PerSecond: 50, ServiceAccounts: []linkerd.ServiceAccount{{Name: "web"}}}}},
	},
	want: pairs{
		"Server shop/api: spec":                                 "{podSelector: {matchLabels: {app: api}}, port: http, proxyProtocol: HTTP/1}",
		"MeshTLSAuthentication shop/callers: spec.identityRefs": "[{kind: ServiceAccount, namespace: edge, name: proxy}, {kind: Namespace, name: billing}]",
		"NetworkAuthentication shop/office: spec.networks":      "[{cidr: 10.8.0.0/16, except: [10.8.9.0/24]}]",
		"HTTPRoute shop/health: spec.parentRefs":                "[{group: policy.linkerd.io, kind: Server, name: api}]",
		"AuthorizationPolicy shop/b: spec":                      "{targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: health}, requiredAuthenticationRefs: []}",
		"AuthorizationPolicy shop/d: spec":                      "{targetRef: {kind: Namespace, name: shop}, requiredAuthenticationRefs: [{kind: ServiceAccount, name: admin}]}",
		"HTTPLocalRateLimitPolicy shop/api: spec.overrides":     "[{requestsPerSecond: 50, clientRefs: [{kind: ServiceAccount, name: web}]}]",
	},
}, row{
	name: "Egress", cluster: withLinkerd,
	blocks: []corbel.Block{
		linkerd.Egress{Name: "all"},
		linkerd.Egress{Name: "out", Namespace: "shop", Networks: []linkerd.Network{{Range: netip.MustParsePrefix("192.0.2.0/24")}}, Closed: true, Allow: []linkerd.Destination{
			{Port: 443, Protocol: linkerd.TLS, Hosts: []string{"api.example.com"}}, {Port: 80, Protocol: linkerd.HTTP1}, {Port: 5432, Protocol: linkerd.Opaque},
		}},
	},
	want: pairs{
		"EgressNetwork linkerd-egress/all: spec":    "{trafficPolicy: Allow}",
		"EgressNetwork shop/out: spec":              "{trafficPolicy: Deny, networks: [{cidr: 192.0.2.0/24}]}",
		"TLSRoute shop/out-443-0: spec.hostnames":   "[api.example.com]",
		"TCPRoute shop/out-5432-0: spec.parentRefs": "[{group: policy.linkerd.io, kind: EgressNetwork, name: out, port: 5432}]",
	},
}, row{
	name: "Link", cluster: withLinkerd,
	blocks: []corbel.Block{
		linkerd.Link{
			Cluster: "east", APIServer: "east.example.com:6443", Gateway: &linkerd.RemoteGateway{Address: "192.0.2.9"},
			Namespace: "mesh", TrustDomain: "example.com", ClusterDomain: "k8s.example",
		},
		linkerd.Link{Cluster: "north", Flat: true, Pods: corbel.MustPrefixes("198.18.0.0/16")},
		linkerd.Link{Cluster: "south", Gateway: &linkerd.RemoteGateway{ByName: true}},
	},
	want: pairs{
		"Link linkerd-multicluster/east: spec.gatewayIdentity":          "linkerd-gateway.linkerd-multicluster.serviceaccount.identity.mesh.example.com",
		"Link linkerd-multicluster/north: spec.remoteDiscoverySelector": "{matchLabels: {mirror.linkerd.io/exported: remote-discovery}}",
		"Link linkerd-multicluster/north: spec.selector":                "null",
		"Secret linkerd/cluster-credentials-east: metadata.labels":      "{multicluster.linkerd.io/cluster-name: east}",
		linkerdLinks + "controllers[1]":                                 "{link: {ref: {name: north}}, gateway: {enabled: false}}",
		linkerdPlane + "clusterNetworks":                                "'10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fd00::/8,198.18.0.0/16'",
	},
})
