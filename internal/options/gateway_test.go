package options

import (
	"net/netip"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/need"
)

type pairs = map[string]string

const edgeAt, routeAt = "Gateway edge/public: ", "HTTPRoute shop/web: "

var (
	anyClass = corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{Version: "1.6.3", Experimental: true}, need.GatewayClass{Name: "any"}}}
	edge     = gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("")}}
	onEdge   = []gateway.Parent{edge.Parent()}
	web      = gateway.Service("web", 80)
	outside  = gateway.XBackend{Name: "a", Namespace: "maps", Host: "a.test", Port: 443}
	team     = pairs{"team": "a"}
)

func listening(listeners ...gateway.Listener) gateway.Gateway {
	g := edge
	g.Listeners = listeners
	return g
}

func webRoute(rules ...gateway.Rule) gateway.HTTPRoute {
	return gateway.HTTPRoute{Name: "web", Namespace: "shop", Parents: onEdge, Rules: rules}
}

// ofRule is the row of a route with one rule.
func ofRule(name string, rule gateway.Rule, field, want string) row {
	return row{name: name, cluster: anyClass, blocks: []corbel.Block{webRoute(rule)}, want: pairs{routeAt + "spec.rules[0]." + field: want}}
}

func ofFilter(name string, filter gateway.Filter, field, want string) row {
	return ofRule(name, gateway.Prefix("/").To(web).With(filter), "filters[0]."+field, want)
}

var _ = cover("gateway",
	row{
		name: "CRDs and a class",
		blocks: []corbel.Block{
			gateway.CRDs{Version: "1.6.3", Experimental: true},
			gateway.Class{Name: "own", Controller: "example.com/own", Parameters: gateway.Parameters{Group: "example.com", Kind: "Tuning", Name: "a", Namespace: "b"}},
		},
		want: pairs{"GatewayClass own: spec.parametersRef": "{group: example.com, kind: Tuning, name: a, namespace: b}"},
	},
	row{name: "CRDs from a folder", blocks: []corbel.Block{gateway.CRDs{Version: "1.6.3", Source: corbel.Dir("crds")}}, want: pairs{"Manifest gateway-api: Version": "1.6.3"}},
	row{
		name: "Gateway", cluster: anyClass,
		blocks: []corbel.Block{gateway.Gateway{
			Name: "public", Namespace: "edge", Class: "other", Labels: team, Annotations: team, Default: true, Sets: gateway.AllNamespaces{},
			Addresses:      []netip.Addr{netip.MustParseAddr("192.0.2.1")},
			Infrastructure: gateway.Infrastructure{Labels: team, Annotations: team, Parameters: gateway.Parameters{Kind: "ConfigMap", Name: "a"}},
			Clients:        []gateway.ClientCheck{{CAs: []string{"staff"}}, {Port: 8443, CAs: []string{"all"}, Optional: true}}, BackendCertificate: gateway.Secret("own").In("certs"),
			Listeners: []gateway.Listener{
				gateway.HTTP("a.test").Admit(gateway.SameNamespace{}), gateway.TCP(5432).Admit(gateway.Namespaces{"shop"}), gateway.UDP(53).Admit(gateway.NamespaceSelector{Labels: team}),
				{Name: "grpc", Protocol: "HTTPS", Port: 8443, Options: pairs{"example.com/ciphers": "modern"}, Kinds: []gateway.Kind{gateway.KindGRPCRoute}}, gateway.TLS("b.test"),
			},
		}},
		want: pairs{
			edgeAt + "spec.addresses": "[{type: IPAddress, value: 192.0.2.1}]", edgeAt + "spec.listeners[1].name": "tcp-5432", edgeAt + "spec.listeners[4].tls.mode": "Passthrough",
			edgeAt + "spec.tls.frontend.perPort[0].tls.validation.mode":                "AllowInsecureFallback",
			"ReferenceGrant certs/gateways-in-edge.secret-own: spec.from[0].namespace": "edge",
		},
	},
	row{
		name: "namespaces by selector", cluster: anyClass,
		blocks: []corbel.Block{listening(
			gateway.TCP(1).Admit(gateway.NamespaceSelector(corbel.All())),
			gateway.TCP(2).Admit(gateway.NamespaceSelector{Expressions: []metav1.LabelSelectorRequirement{{Key: "team", Operator: metav1.LabelSelectorOpExists}}}),
		)},
		want: pairs{
			edgeAt + "spec.listeners[0].allowedRoutes.namespaces":          "{from: Selector, selector: {}}",
			edgeAt + "spec.listeners[1].allowedRoutes.namespaces.selector": "{matchExpressions: [{key: team, operator: Exists}]}",
		},
	},
	row{
		name: "HTTPS with a redirect", cluster: anyClass,
		blocks: []corbel.Block{
			listening(gateway.Secure("*.shop.test", gateway.Secret("shop"))...), gateway.Certificate{Name: "shop", Namespace: "edge", ClusterIssuer: "acme"},
			gateway.Certificate{Name: "other", Namespace: "edge", Hosts: []string{"a.test"}, Issuer: "own"}, webRoute(gateway.Prefix("/").To(web)),
		},
		want: pairs{
			"HTTPRoute edge/public-http-wildcard.shop.test-redirect: spec.rules[0].filters[0].requestRedirect": "{scheme: https, statusCode: 301}",
			"Certificate edge/shop: spec": "{secretName: shop, dnsNames: ['*.shop.test'], issuerRef: {kind: ClusterIssuer, name: acme}}",
			routeAt + "spec.parentRefs":   "[{name: public, namespace: edge, sectionName: https-wildcard.shop.test}]", edgeAt + "spec.listeners[1].allowedRoutes": "null",
		},
	},
	row{
		name: "ListenerSet", cluster: anyClass,
		blocks: []corbel.Block{
			edge, gateway.ListenerSet{Name: "team", Namespace: "shop", Gateway: edge.Parent(), Listeners: []gateway.Listener{gateway.HTTPS("", gateway.Secret("a").In("certs"))}},
			gateway.HTTPRoute{
				Name: "web", Namespace: "shop", Labels: team, Annotations: team, Hosts: []string{"a.test"}, Rules: []gateway.Rule{gateway.Prefix("/").To(web)},
				Parents: []gateway.Parent{{Kind: gateway.KindListenerSet, Name: "team", Listener: "https", Port: 443}}, DefaultGateways: true,
			},
		},
		want: pairs{
			edgeAt + "spec.allowedListeners.namespaces.selector.matchExpressions[0].values": "[shop]",
			"ReferenceGrant certs/listenersets-in-shop.secret-a: spec.from[0].kind":         "ListenerSet",
		},
	},
	row{
		name: "a Service as the parent", cluster: anyClass,
		blocks: []corbel.Block{gateway.HTTPRoute{Name: "web", Namespace: "shop", Parents: []gateway.Parent{web.Parent()}, Rules: []gateway.Rule{gateway.Prefix("/").To(web.In("next"))}}},
		want:   pairs{routeAt + "spec.parentRefs": "[{group: '', kind: Service, name: web, port: 80}]"},
	},
	row{
		name: "layer 4", cluster: anyClass,
		blocks: []corbel.Block{
			listening(gateway.TLS(""), gateway.TCP(53), gateway.UDP(53)),
			gateway.TLSRoute{Name: "a", Namespace: "shop", Labels: team, Annotations: team, Parents: onEdge, Hosts: []string{"a.test"}, Backends: []gateway.Backend{web}},
			gateway.TCPRoute{Name: "a", Namespace: "blog", Labels: team, Annotations: team, Parents: onEdge, Backends: []gateway.Backend{web}},
			gateway.UDPRoute{Name: "a", Namespace: "edge", Labels: team, Annotations: team, Parents: onEdge, Backends: []gateway.Backend{web.In("dns")}},
		},
		want: pairs{
			edgeAt + "spec.listeners[1].allowedRoutes.namespaces.selector.matchExpressions[0].values": "[blog, edge]", edgeAt + "spec.listeners[2].allowedRoutes": "null",
			"ReferenceGrant dns/udproutes-in-edge.service-web: spec.to[0].name": "web",
		},
	},
	row{
		name: "gRPC", cluster: anyClass,
		blocks: []corbel.Block{gateway.GRPCRoute{Name: "a", Namespace: "shop", Labels: team, Annotations: team, Parents: onEdge, Hosts: []string{"a.test"}, Rules: []gateway.GRPCRule{{
			Name: "cart", Calls: []gateway.Call{{Service: "shop.*", Method: "Add", Regex: true, Headers: []gateway.Param{{Name: "a", Value: "b"}}}},
			Filters: []gateway.Filter{gateway.Mirror{To: web}}, Backends: []gateway.Backend{web}, Session: &gateway.Session{InHeader: true},
		}}}},
		want: pairs{"GRPCRoute shop/a: spec.rules[0].matches[0].method": "{service: shop.*, method: Add, type: RegularExpression}"},
	},
	row{
		name: "TLS to a backend", cluster: anyClass,
		blocks: []corbel.Block{gateway.BackendTLSPolicy{
			Name: "a", Namespace: "shop", Service: "web", PortName: "https", Host: "a.test", Names: []string{"spiffe://a/b", "b.test"}, CAs: []string{"own"},
		}},
		want: pairs{"BackendTLSPolicy shop/a: spec.validation.subjectAltNames": "[{type: URI, uri: 'spiffe://a/b'}, {type: Hostname, hostname: b.test}]"},
	},
	row{
		name: "hosts outside", cluster: anyClass,
		blocks: []corbel.Block{
			gateway.XBackend{
				Name: "pay", Namespace: "shop", Host: "pay.test", Port: 443, Protocol: "HTTP2", Names: []string{"b.test"}, CAs: []string{"own"}, Certificate: gateway.Secret("a").In("certs"),
			},
			gateway.XBackend{Name: "old", Namespace: "shop", Host: "old.test", Port: 80, Plaintext: true}, outside, webRoute(gateway.Prefix("/").To(outside.Backend())),
		},
		want: pairs{
			"XBackend shop/pay: spec.tls.mode": "ClientAndServer", "XBackend shop/old: spec": "{type: ExternalHostname, externalHostname: {hostname: old.test}, port: {port: 80}}",
			"XBackend maps/a: spec.tls": "{mode: ServerOnly, validation: {hostname: a.test, wellKnownCACertificates: System}}",
			"ReferenceGrant certs/xbackends-in-shop.secret-a: spec.from[0].group": "gateway.networking.x-k8s.io",
			"ReferenceGrant maps/httproutes-in-shop.xbackend-a: spec.to":          "[{group: gateway.networking.x-k8s.io, kind: XBackend, name: a}]",
		},
	},
	row{
		name: "retry budgets", cluster: anyClass,
		blocks: []corbel.Block{
			gateway.XBackendTrafficPolicy{Name: "a", Targets: []gateway.Target{outside.Target()}, Budget: &gateway.RetryBudget{}},
			gateway.XBackendTrafficPolicy{
				Name: "a", Namespace: "shop", Targets: []gateway.Target{{Kind: gateway.KindService, Name: "web"}}, Session: &gateway.Session{Name: "s"},
				Budget: &gateway.RetryBudget{Percent: new(0), Interval: time.Hour, Min: 3, Per: time.Minute},
			},
		},
		want: pairs{
			"XBackendTrafficPolicy maps/a: spec.retryConstraint": "{budget: {percent: 20, interval: 10s}, minRetryRate: {count: 10, interval: 1s}}",
			"XBackendTrafficPolicy shop/a: spec.retryConstraint": "{budget: {percent: 0, interval: 1h}, minRetryRate: {count: 3, interval: 1m}}",
		},
	},
	row{
		name: "a mesh", cluster: anyClass,
		blocks: []corbel.Block{gateway.XMesh{Name: "a", Controller: "example.com/mesh", Description: "ours", Parameters: gateway.Parameters{Kind: "ConfigMap", Name: "a", Namespace: "b"}}},
		want:   pairs{"XMesh a: spec": "{controllerName: example.com/mesh, description: ours, parametersRef: {group: '', kind: ConfigMap, name: a, namespace: b}}"},
	},
	ofRule("match", gateway.Rule{Name: "a", Backends: []gateway.Backend{web}, Matches: []gateway.Match{{
		Path: "/a", PathType: "Exact", Method: "POST", Headers: []gateway.Param{{Name: "a", Value: "b+", Regex: true}}, Query: []gateway.Param{{Name: "c", Value: "d"}},
	}}}, "matches", "[{path: {type: Exact, value: /a}, method: POST, headers: [{name: a, value: b+, type: RegularExpression}], queryParams: [{name: c, value: d}]}]"),
	ofRule("canary", gateway.Prefix("/").Canary(web, gateway.Backend{Group: "example.com", Kind: "Bucket", Name: "b"}.With(gateway.Rewrite{Host: "b.test"}), 10), "backendRefs",
		"[{name: web, port: 80, weight: 90}, {group: example.com, kind: Bucket, name: b, weight: 10, filters: [{type: URLRewrite, urlRewrite: {hostname: b.test}}]}]"),
	ofRule("timeouts, retry and session", gateway.Rule{
		Backends: []gateway.Backend{web}, Timeout: gateway.Forever, BackendTimeout: 90 * time.Second, Retry: &gateway.Retry{Attempts: 2, Codes: []int{503}, Backoff: time.Second},
		Session: &gateway.Session{Name: "s", Lifetime: time.Hour, Permanent: true},
	}, "timeouts", "{request: 0s, backendRequest: 1m30s}"),
	ofRule("redirect", gateway.Prefix("/a").Redirect(gateway.Redirect{Scheme: "https", Host: "b.test", Port: 8443, Prefix: "/b", Status: 308}), "filters[0].requestRedirect",
		"{scheme: https, hostname: b.test, port: 8443, statusCode: 308, path: {type: ReplacePrefixMatch, replacePrefixMatch: /b}}"),
	ofRule("redirect to a page", gateway.Exact("/a").Redirect(gateway.Redirect{Path: "/b"}), "filters[0].requestRedirect.path.replaceFullPath", "/b"),
	ofRule("rewrite a prefix", gateway.Prefix("/a").To(web).Rewrite("/"), "filters[0].urlRewrite.path.replacePrefixMatch", "/"),
	ofFilter("rewrite a path", gateway.Rewrite{Path: "/b"}, "urlRewrite.path.replaceFullPath", "/b"),
	ofFilter("request headers", gateway.RequestHeaders{Set: team, Add: pairs{"b": "c"}, Remove: []string{"d"}}, "requestHeaderModifier",
		"{set: [{name: team, value: a}], add: [{name: b, value: c}], remove: [d]}"),
	ofFilter("response headers", gateway.ResponseHeaders{Set: team, Add: pairs{"b": "c"}, Remove: []string{"d"}}, "responseHeaderModifier.remove", "[d]"),
	ofFilter("mirror", gateway.Mirror{To: web.In("test"), Percent: 0.5}, "requestMirror.fraction", "{numerator: 5000, denominator: 1000000}"),
	ofFilter("CORS", cors, "cors", "{allowOrigins: ['https://a.test'], allowMethods: [PUT], allowHeaders: [a], exposeHeaders: [b], allowCredentials: true, maxAge: 60}"),
	ofFilter("auth over HTTP", authOverHTTP, "externalAuth.http", "{path: /check, allowedHeaders: [a], allowedResponseHeaders: [b]}"),
	ofFilter("auth over gRPC", gateway.ExternalAuth{Service: web, GRPC: true}, "externalAuth.protocol", "GRPC"),
	ofFilter("extension", gateway.Extension{Group: "example.com", Kind: "Waf", Name: "a"}, "extensionRef", "{group: example.com, kind: Waf, name: a}"),
)

var (
	cors = gateway.CORS{
		Origins: []string{"https://a.test"}, Methods: []gatewayv1.HTTPMethod{"PUT"}, Headers: []string{"a"}, Expose: []string{"b"}, Credentials: true, MaxAge: time.Minute,
	}
	authOverHTTP = gateway.ExternalAuth{Service: web, Path: "/check", Headers: []string{"a"}, Forward: []string{"b"}, MaxBody: 1024}
)
