package options

import (
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/need"
)

const switchesAt = "Release envoy-gateway-system/envoy-gateway: config.envoyGateway.extensionApis"

var (
	balanced = corbel.Cluster{Provided: []corbel.Need{need.LoadBalancer{}}}
	onWeb    = []gateway.Target{{Kind: gateway.KindHTTPRoute, Name: "web"}}
)

func ofTraffic(name string, p envoy.TrafficPolicy, field, want string) row {
	p.Name, p.Namespace, p.Targets = "a", "shop", onWeb
	return row{name: name, blocks: []corbel.Block{p}, want: pairs{"BackendTrafficPolicy shop/a: spec." + field: want}}
}

func ofSecurity(name string, p envoy.SecurityPolicy, field, want string) row {
	p.Name, p.Namespace, p.Targets = "a", "shop", onWeb
	return row{name: name, blocks: []corbel.Block{p}, want: pairs{"SecurityPolicy shop/a: spec." + field: want}}
}

var _ = cover("gateway/envoy",
	row{
		name: "release",
		blocks: []corbel.Block{envoy.Install{
			Version: "1.9.1", Name: "eg", Namespace: "eg", Source: corbel.Dir("chart"), CRDSource: corbel.Dir("crds"), Class: "own", Values: corbel.Values{"deployment": corbel.Values{"replicas": 2}},
			Proxies: envoy.Proxies{ServiceType: "ClusterIP", ServiceName: "all", Replicas: 2, Merge: true}, BesideGateways: true, Redis: "redis.data:6379", Backends: true, Patches: true, Lua: true,
		}},
		want: pairs{
			"Release eg/eg: config.envoyGateway": `{provider: {kubernetes: {deploy: {type: GatewayNamespace}}}, rateLimit: {backend: {type: Redis, redis: {url: 'redis.data:6379'}}},
				extensionApis: {enableBackend: true, enableEnvoyPatchPolicy: true, enableLua: true}}`,
			"GatewayClass own: spec.parametersRef.kind": "EnvoyProxy", "EnvoyProxy eg/own: spec.provider.kubernetes.envoyService": "{type: ClusterIP, name: all}",
		},
	},
	row{
		name: "a host outside", cluster: balanced,
		blocks: []corbel.Block{
			envoy.Install{Version: "1.9.1"}, envoy.Backend{Name: "pay", Namespace: "shop", Host: "pay.test", Port: 443},
			envoy.Backend{Name: "own", Namespace: "shop", Host: "own.test", Port: 443, CAs: []string{"own"}},
			envoy.Backend{Name: "old", Namespace: "shop", Host: "old.test", Port: 80, Plaintext: true},
			envoy.Proxy{Name: "a", Namespace: "edge", Proxies: envoy.Proxies{Replicas: 3}},
		},
		want: pairs{
			switchesAt: "{enableBackend: true}", "Backend shop/pay: spec.tls": "{sni: pay.test, wellKnownCACertificates: System}", "Backend shop/old: spec.tls": "null",
		},
	},
	row{
		name: "patches", cluster: balanced,
		blocks: []corbel.Block{
			envoy.Install{Version: "1.9.1"},
			envoy.PatchPolicy{Name: "a", Target: edge.Target(), Priority: -1, Patches: []envoy.Patch{
				{Resource: envoy.XDSCluster, Name: "a", Op: envoy.OpAdd, Value: pairs{"name": "a"}},
				{Resource: envoy.XDSListener, Name: "edge/public/http", Op: envoy.OpReplace, Path: "/enable_reuse_port", Value: false},
				{Resource: envoy.XDSRoutes, Name: "edge/public/http", Op: envoy.OpRemove, JSONPath: "..rate_limits"},
			}},
			envoy.PatchPolicy{Name: "merged", Namespace: "edge", Class: "envoy", Patches: []envoy.Patch{
				{Resource: envoy.XDSEndpoints, Name: "a", Op: envoy.OpCopy, From: "/endpoints/0", Path: "/endpoints/1"}, {Resource: envoy.XDSSecret, Name: "a", Op: envoy.OpMove, From: "/a", Path: "/b"},
				{Resource: envoy.XDSSecret, Name: "a", Op: envoy.OpTest, Path: "/name", Value: "a"},
			}},
		},
		want: pairs{
			switchesAt: "{enableEnvoyPatchPolicy: true}", "EnvoyPatchPolicy edge/merged: spec.targetRef.kind": "GatewayClass",
			"EnvoyPatchPolicy edge/a: spec.jsonPatches[0].operation": "{op: add, path: '', value: {name: a}}",
			"EnvoyPatchPolicy edge/a: spec.jsonPatches[1].operation": "{op: replace, path: /enable_reuse_port, value: false}",
			"EnvoyPatchPolicy edge/a: spec.jsonPatches[2].operation": "{op: remove, jsonPath: ..rate_limits}",
		},
	},
	row{
		name: "Lua", cluster: balanced,
		blocks: []corbel.Block{
			envoy.Install{Version: "1.9.1"},
			envoy.ExtensionPolicy{Name: "a", Namespace: "shop", Targets: onWeb, Replace: true, Lua: []envoy.Lua{
				{Code: "function envoy_on_request(handle) end"}, {ConfigMap: "script", Context: map[string]any{"limit": 5}},
			}},
		},
		want: pairs{switchesAt: "{enableLua: true}", "EnvoyExtensionPolicy shop/a: spec.lua": `[{type: Inline, inline: function envoy_on_request(handle) end},
			{type: ValueRef, valueRef: {group: '', kind: ConfigMap, name: script}, filterContext: {limit: 5}}]`},
	},
	row{
		name: "targets",
		blocks: []corbel.Block{envoy.TrafficPolicy{Name: "a", Namespace: "shop", Replace: true, Targets: []gateway.Target{
			webRoute().Target().On("cart"), {Kind: gateway.KindTCPRoute, Selector: corbel.Label("a", "b")}, {Kind: gateway.KindGateway, Name: "a"},
			{Kind: gateway.KindTLSRoute, Name: "a"}, {Kind: gateway.KindUDPRoute, Name: "a"},
		}}},
		want: pairs{"BackendTrafficPolicy shop/a: spec.targetSelectors": "[{group: gateway.networking.k8s.io, kind: TCPRoute, matchLabels: {a: b}}]"},
	},
	row{
		name:   "a target that says its namespace",
		blocks: []corbel.Block{envoy.ClientPolicy{Name: "a", Targets: []gateway.Target{edge.Target()}, AddressHeader: "X-Real-IP"}},
		want:   pairs{"ClientTrafficPolicy edge/a: spec.clientIPDetection": "{customHeader: {name: X-Real-IP}}"},
	},
	row{
		name: "clients",
		blocks: []corbel.Block{envoy.ClientPolicy{
			Name: "a", Namespace: "edge", Targets: []gateway.Target{{Kind: gateway.KindGateway, Name: "public"}}, OnlyTLS13: true, HTTP3: true, TrustedHops: 1, ProxyProtocol: true,
			ReceiveTimeout: time.Second, IdleTimeout: time.Minute,
		}},
		want: pairs{"ClientTrafficPolicy edge/a: spec.tls.minVersion": "'1.3'", "ClientTrafficPolicy edge/a: spec.http3": "{}"},
	},
	ofSecurity("basic auth adds to the Gateway's policy", envoy.SecurityPolicy{BasicAuth: "users"}, "mergeType", "StrategicMerge"),
	ofSecurity("CORS replaces it", envoy.SecurityPolicy{CORS: &cors, Replace: true}, "mergeType", "null"),
	ofSecurity("external auth", envoy.SecurityPolicy{ExternalAuth: &authOverHTTP}, "extAuth.http", "{backendRefs: [{name: web, port: 80}], path: /check, headersToBackend: [b]}"),
	ofSecurity("API keys", envoy.SecurityPolicy{APIKey: &envoy.APIKey{Secret: "keys", Header: "a", Param: "b", Cookie: "c"}}, "apiKeyAuth.extractFrom",
		"[{headers: [a]}, {params: [b]}, {cookies: [c]}]"),
	ofSecurity("OIDC", envoy.SecurityPolicy{OIDC: &envoy.OIDC{ //nolint:gosec // Token is an address.
		Issuer: "https://a.test", ClientID: "shop", ClientSecret: "login", Authorize: "https://a.test/a", Token: "https://a.test/t", RedirectURL: "https://b.test/back", Scopes: []string{"email"},
	}}, "oidc.clientSecret", "{name: login}"),
	ofSecurity("JWT and access", envoy.SecurityPolicy{
		JWT: []envoy.JWT{{Name: "staff", Issuer: "a", Keys: "https://a.test/keys", Audiences: []string{"shop"}, Headers: pairs{"X-User": "sub"}}},
		Access: []envoy.Access{
			{Deny: true, From: corbel.MustPrefixes("192.0.2.0/24"), Headers: map[string][]string{"a": {"b"}}},
			{Issuer: "staff", Scopes: []string{"read"}, Claims: map[string][]string{"team": {"a"}}},
		},
	}, "authorization", `{defaultAction: Deny, rules: [{action: Deny, principal: {clientCIDRs: [192.0.2.0/24], headers: [{name: a, values: [b]}]}},
		{action: Allow, principal: {jwt: {provider: staff, scopes: [read], claims: [{name: team, values: [a]}]}}}]}`),
	ofTraffic("rate limits", envoy.TrafficPolicy{RateLimits: []envoy.RateLimit{
		{Requests: 10, Per: time.Second, PerClient: true}, {Requests: 5, Per: time.Hour, Global: true, PerHeader: "X-User", Headers: team},
	}}, "rateLimit.global.rules", "[{limit: {requests: 5, unit: Hour}, clientSelectors: [{headers: [{name: team, value: a}, {name: X-User, type: Distinct}]}]}]"),
	ofTraffic("resilience", envoy.TrafficPolicy{
		Retry: &gateway.Retry{Attempts: 3, Codes: []int{503}}, Timeout: time.Minute, ConnectTimeout: time.Second,
		MaxConnections: 1, MaxRequests: 2, MaxPending: 3, HealthPath: "/healthz", EjectAfter: 4, Balance: envoy.RoundRobin,
	}, "circuitBreaker", "{maxConnections: 1, maxParallelRequests: 2, maxPendingRequests: 3}"),
	ofTraffic("least request", envoy.TrafficPolicy{Balance: envoy.LeastRequest}, "loadBalancer.type", "LeastRequest"),
	ofTraffic("random", envoy.TrafficPolicy{Balance: envoy.Random}, "loadBalancer.type", "Random"),
	ofTraffic("by source", envoy.TrafficPolicy{Balance: envoy.BySource}, "loadBalancer.consistentHash.type", "SourceIP"),
	ofTraffic("by header", envoy.TrafficPolicy{HashHeader: "X-User"}, "loadBalancer.consistentHash.headers", "[{name: X-User}]"),
)
