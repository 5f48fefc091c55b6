package options

import (
	"net/netip"
	"slices"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

var (
	apiPods      = corbel.Label("app", "api")
	onAPI        = []gateway.Target{istio.ServiceTarget("api")}
	withWaypoint = meshed(append(slices.Clone(withAmbient.Blocks), istio.Waypoint{Namespace: "shop"})...)
	anyCaller    = []istio.Caller{istio.Anyone{}}
)

func ofIstio(name string, block corbel.Block, place, want string) row {
	return row{name: name, cluster: withSidecar, blocks: []corbel.Block{block}, want: pairs{place: want}}
}

func ofAuthorization(name string, p istio.AuthorizationPolicy, field, want string) row {
	p.Name, p.Namespace, p.Pods = "api", "shop", apiPods
	return ofIstio(name, p, "AuthorizationPolicy shop/api: "+field, want)
}

func ofIstioRoute(name string, route istio.Route, field, want string) row {
	if route.To == nil {
		route.To = []istio.Destination{{Host: "api"}}
	}
	r := ofIstio(name, istio.VirtualService{Name: "api", Namespace: "shop", Hosts: []string{"api"}, Routes: []istio.Route{route}}, "VirtualService shop/api: spec.http[0]."+field, want)
	r.blocks = append(r.blocks, istio.DestinationRule{Name: "api", Namespace: "shop", Host: "api", Subsets: istio.Versions("v1", "v2")})
	return r
}

func ofDestination(name string, rule istio.DestinationRule, field, want string) row {
	rule.Name, rule.Namespace, rule.Host = "api", "shop", "api"
	return ofIstio(name, rule, "DestinationRule shop/api: spec.trafficPolicy."+field, want)
}

func ofEntry(name string, entry istio.ServiceEntry, field, want string) row {
	entry.Name, entry.Namespace = "outside", "shop"
	if entry.Ports == nil {
		entry.Ports = []istio.Port{{Number: 443, Protocol: istio.TLS}}
	}
	return ofIstio(name, entry, "ServiceEntry shop/outside: spec."+field, want)
}

var _ = cover("mesh/istio",
	ofIstio("PeerAuthentication", istio.PeerAuthentication{
		Name: "api", Namespace: "shop", Pods: apiPods, Mode: istio.Permissive, Ports: map[int32]istio.MutualTLS{8080: istio.Strict, 9090: istio.Disabled},
	}, "PeerAuthentication shop/api: spec", `{selector: {matchLabels: {app: api}}, mtls: {mode: PERMISSIVE}, portLevelMtls: {"8080": {mode: STRICT}, "9090": {mode: DISABLE}}}`),
	ofIstio("allow nothing", istio.AuthorizationPolicy{Name: "closed", Namespace: "shop", Pods: corbel.All()}, "AuthorizationPolicy shop/closed: spec", "{}"),
	ofAuthorization("allow all", istio.AuthorizationPolicy{Action: istio.Allow, Rules: []istio.Rule{{From: anyCaller}}}, "spec.rules", "[{}]"),
	ofAuthorization("callers", istio.AuthorizationPolicy{Rules: []istio.Rule{{From: []istio.Caller{
		istio.ServiceAccount{Namespace: "shop", Name: "cart"}, istio.Namespace("ops"), istio.Principal("other.example/*"),
		istio.Addresses{Range: netip.MustParsePrefix("192.0.2.0/24"), Forwarded: true},
	}}}}, "spec.rules[0].from", `[{source: {principals: [cluster.local/ns/shop/sa/cart]}}, {source: {namespaces: [ops]}},
		{source: {principals: [other.example/*]}}, {source: {remoteIpBlocks: [192.0.2.0/24]}}]`),
	ofAuthorization("deny", istio.AuthorizationPolicy{Action: istio.Deny, DryRun: true, Rules: []istio.Rule{{
		From: anyCaller, Except: []istio.Caller{istio.Namespace("ops")}, Ports: []int32{8080}, Methods: []string{"POST"}, Paths: []string{"/admin/*"}, Hosts: []string{"*.test"},
		ExceptMethods: []string{"GET"}, ExceptPaths: []string{"*/health"}, Tokens: []string{"issuer/*"},
		When: []istio.Condition{{Key: "request.auth.claims[groups]", Values: []string{"dev"}, Except: []string{"admin"}}},
	}}}, "spec.rules", `[{from: [{source: {notNamespaces: [ops], requestPrincipals: [issuer/*]}}],
		to: [{operation: {ports: ["8080"], methods: [POST], paths: [/admin/*], hosts: ["*.test"], notMethods: [GET], notPaths: ["*/health"]}}],
		when: [{key: "request.auth.claims[groups]", values: [dev], notValues: [admin]}]}]`),
	ofAuthorization("audit", istio.AuthorizationPolicy{Action: istio.Audit, Rules: []istio.Rule{{From: anyCaller}}}, "spec.action", "AUDIT"),
	ofAuthorization("ask", istio.AuthorizationPolicy{Action: istio.Ask, Authorizer: "opa", Rules: []istio.Rule{{From: anyCaller}}}, "spec.provider", "{name: opa}"),
	row{
		name: "at a waypoint", cluster: withWaypoint,
		blocks: []corbel.Block{
			istio.AuthorizationPolicy{Name: "read", Namespace: "shop", Targets: onAPI, Rules: []istio.Rule{{From: anyCaller, Tokens: []string{"*"}}}},
			istio.JWT{Name: "api", Namespace: "shop", Targets: onAPI, Issuers: []istio.Issuer{{Name: "https://login.example.com"}}, Optional: true},
			istio.Telemetry{Name: "log", Namespace: "shop", Targets: []gateway.Target{istio.Waypoint{Namespace: "shop"}.Target()}, AccessLog: &istio.AccessLog{}},
		},
		want: pairs{
			"AuthorizationPolicy shop/read: spec.targetRefs": "[{kind: Service, name: api}]",
			"Telemetry shop/log: spec.targetRefs":            "[{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]",
		},
	},
	ofIstio("JWT", istio.JWT{Name: "api", Namespace: "shop", Pods: apiPods, Ports: []int32{8080}, OpenPaths: []string{"/healthz"}, Issuers: []istio.Issuer{{
		Name: "https://login.example.com", Keys: "https://login.example.com/keys", Audiences: []string{"api"}, Header: "x-token", Cookie: "token", Forward: true,
	}}}, "AuthorizationPolicy shop/api: spec", `{selector: {matchLabels: {app: api}}, action: DENY,
		rules: [{from: [{source: {notRequestPrincipals: ["https://login.example.com/*"]}}], to: [{operation: {ports: ["8080"], notPaths: [/healthz]}}]}]}`),

	ofIstioRoute("split", istio.Route{Name: "canary", To: []istio.Destination{{Host: "api", Subset: "v1", Port: 8080, Weight: 90}, {Host: "api", Subset: "v2", Weight: 10}}},
		"route", "[{destination: {host: api, subset: v1, port: {number: 8080}}, weight: 90}, {destination: {host: api, subset: v2}, weight: 10}]"),
	ofIstioRoute("match", istio.Route{Matches: []gateway.Match{gateway.Prefix("/v1"), gateway.Regex("/v[2-9]").WithMethod("GET").WithHeader("X-Beta", "1").WithQuery("a", "b")}},
		"match", `[{uri: {prefix: /v1/}}, {uri: {exact: /v1}}, {uri: {regex: "/v[2-9]"}, method: {exact: GET}, headers: {x-beta: {exact: "1"}}, queryParams: {a: {exact: b}}}]`),
	ofIstioRoute("retry", istio.Route{Timeout: 5 * time.Second, Retry: &istio.Retry{Attempts: 2, Timeout: 1500 * time.Millisecond, Backoff: time.Second, Codes: []int{503}, On: []istio.Failure{
		istio.ServerError, istio.GatewayError, istio.ConnectFailure, istio.Reset, istio.RefusedStream, istio.GRPCUnavailable, istio.GRPCCancelled, istio.GRPCDeadline, istio.GRPCExhausted,
	}}}, "retries", `{attempts: 2, perTryTimeout: 1.500s, backoff: 1s,
		retryOn: "5xx,gateway-error,connect-failure,reset,refused-stream,unavailable,cancelled,deadline-exceeded,resource-exhausted,503"}`),
	ofIstioRoute("no retry", istio.Route{Retry: &istio.Retry{}}, "retries", "{}"),
	ofIstioRoute("mirror", istio.Route{Mirrors: []istio.Mirror{{To: istio.Destination{Host: "api", Subset: "v2"}, Percent: 12.5}}},
		"mirrors", "[{destination: {host: api, subset: v2}, percentage: {value: 12.5}}]"),
	ofIstioRoute("fault", istio.Route{Fault: &istio.Fault{Delay: time.Second, DelayPercent: 5, Status: 503, StatusPercent: 1}},
		"fault", "{delay: {fixedDelay: 1s, percentage: {value: 5}}, abort: {httpStatus: 503, percentage: {value: 1}}}"),

	ofDestination("limits", istio.DestinationRule{Limits: istio.Limits{Connections: 1, Pending: 2, Requests: 3, Retries: 4, ConnectTimeout: time.Second}},
		"connectionPool", "{tcp: {maxConnections: 1, connectTimeout: 1s}, http: {http1MaxPendingRequests: 2, http2MaxRequests: 3, maxRetries: 4}}"),
	ofDestination("outliers", istio.DestinationRule{Outliers: &istio.Outliers{Errors: 3, Interval: time.Second, Ejection: time.Minute, MaxPercent: 40, MinHealthyPercent: 10}},
		"outlierDetection", "{consecutive5xxErrors: 3, interval: 1s, baseEjectionTime: 60s, maxEjectionPercent: 40, minHealthPercent: 10}"),
	ofDestination("budget", istio.DestinationRule{RetryBudget: &istio.RetryBudget{Percent: 10, Min: 5}}, "retryBudget", "{percent: 10, minRetryConcurrency: 5}"),
	ofDestination("least request", istio.DestinationRule{Balance: istio.LeastRequest}, "loadBalancer", "{simple: LEAST_REQUEST}"),
	ofDestination("round robin", istio.DestinationRule{Balance: istio.RoundRobin}, "loadBalancer", "{simple: ROUND_ROBIN}"),
	ofDestination("random", istio.DestinationRule{Balance: istio.Random}, "loadBalancer", "{simple: RANDOM}"),
	ofDestination("by address", istio.DestinationRule{Balance: istio.Hash{}}, "loadBalancer.consistentHash", "{useSourceIp: true}"),
	ofDestination("by header", istio.DestinationRule{Balance: istio.Hash{Header: "x-user"}}, "loadBalancer.consistentHash", "{httpHeaderName: x-user}"),
	ofDestination("by query", istio.DestinationRule{Balance: istio.Hash{Query: "user"}}, "loadBalancer.consistentHash", "{httpQueryParameterName: user}"),
	ofDestination("by cookie", istio.DestinationRule{Balance: istio.Hash{Cookie: "pod", Lifetime: time.Hour}}, "loadBalancer.consistentHash", "{httpCookie: {name: pod, ttl: 3600s}}"),
	ofDestination("failover", istio.DestinationRule{Locality: &istio.Locality{Failover: map[string]string{"eu": "us"}}}, "outlierDetection", "{consecutive5xxErrors: 5, maxEjectionPercent: 50}"),
	ofDestination("priority", istio.DestinationRule{Locality: &istio.Locality{Priority: []string{"topology.istio.io/network"}}}, "loadBalancer.localityLbSetting", "{failoverPriority: [topology.istio.io/network]}"),
	ofDestination("distribute", istio.DestinationRule{Locality: &istio.Locality{Distribute: map[string]map[string]int{"eu/a/*": {"eu/a/*": 80, "eu/b/*": 20}}}},
		"loadBalancer.localityLbSetting.distribute", "[{from: eu/a/*, to: {eu/a/*: 80, eu/b/*: 20}}]"),
	// DISABLE is the zero of Istio's type, and so is left out.
	ofDestination("plain text", istio.DestinationRule{TLS: &istio.ClientTLS{Mode: istio.PlainText}}, "tls", "{}"),
	ofDestination("server TLS", istio.DestinationRule{TLS: &istio.ClientTLS{Mode: istio.ServerTLS, ServerName: "api.test"}}, "tls", "{mode: SIMPLE, sni: api.test}"),
	ofDestination("client certificate", istio.DestinationRule{TLS: &istio.ClientTLS{Mode: istio.ClientCertificate, Secret: "client"}}, "tls", "{mode: MUTUAL, credentialName: client}"),
	ofDestination("mesh TLS", istio.DestinationRule{TLS: &istio.ClientTLS{Mode: istio.MeshTLS}}, "tls", "{mode: ISTIO_MUTUAL}"),

	ofEntry("originate", istio.ServiceEntry{Hosts: []string{"api.example.com"}, Ports: []istio.Port{{Number: 80, Protocol: istio.HTTP}}, OriginateTLS: true, Shared: true, Resolution: istio.DNS},
		"ports", "[{name: http-80, number: 80, protocol: HTTP, targetPort: 443}]"),
	ofEntry("static", istio.ServiceEntry{
		Hosts: []string{"db.example.com"}, Ports: []istio.Port{{Number: 5432, Protocol: istio.TCP}}, Resolution: istio.Static,
		Ranges: corbel.MustPrefixes("192.0.2.1/32"), Endpoints: []netip.Addr{netip.MustParseAddr("198.51.100.1")},
	}, "endpoints", "[{address: 198.51.100.1}]"),
	ofEntry("first of DNS", istio.ServiceEntry{Hosts: []string{"api.example.com"}, Resolution: istio.FirstOfDNS, Ports: []istio.Port{{Number: 81, Protocol: istio.HTTP2}, {Number: 82, Protocol: istio.GRPC}}},
		"resolution", "DNS_ROUND_ROBIN"),
	ofEntry("as dialled", istio.ServiceEntry{Hosts: []string{"*.example.com"}, Resolution: istio.AsDialled}, "exportTo", `["."]`),
	ofEntry("dynamic", istio.ServiceEntry{Hosts: []string{"*.example.com"}, Resolution: istio.DynamicDNS}, "resolution", "DYNAMIC_DNS"),
	ofIstio("SidecarScope", istio.SidecarScope{Name: "api", Namespace: "shop", Pods: apiPods, Namespaces: []string{"istio-system"}, ClosedEgress: true},
		"Sidecar shop/api: spec", "{workloadSelector: {labels: {app: api}}, egress: [{hosts: [./*, istio-system/*]}], outboundTrafficPolicy: {}}"),
	ofIstio("Machines", istio.Machines{
		Name: "db", Namespace: "shop", Labels: map[string]string{"app": "db"}, ServiceAccount: "db", Network: "office", Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1")},
	}, "WorkloadEntry shop/db-c0000201: spec", "{address: 192.0.2.1, labels: {app: db}, serviceAccount: db, network: office}"),
	ofIstio("Telemetry", istio.Telemetry{
		Name: "api", Namespace: "shop", Pods: apiPods, AccessLog: &istio.AccessLog{Provider: "logs", Filter: "response.code >= 400"},
		Traces: &istio.Traces{Provider: "traces", Percent: 5}, Metrics: &istio.Metrics{DropLabels: []string{"request_protocol"}},
	}, "Telemetry shop/api: spec.tracing", "[{providers: [{name: traces}], randomSamplingPercentage: 5}]"),
	ofIstio("no telemetry", istio.Telemetry{Name: "api", Namespace: "shop", Pods: corbel.All(), AccessLog: &istio.AccessLog{Off: true}, Metrics: &istio.Metrics{Off: true}},
		"Telemetry shop/api: spec.accessLogging", "[{providers: [{name: envoy}], disabled: true}]"),
	ofIstio("LocalRateLimit", istio.LocalRateLimit{Name: "api", Namespace: "shop", Pods: apiPods, Gateway: true, Requests: 50, Per: 10 * time.Second, Burst: 80},
		"EnvoyFilter shop/api: spec.configPatches[0].patch.value.typed_config.token_bucket", "{max_tokens: 80, tokens_per_fill: 50, fill_interval: 10s}"),
	ofIstio("GlobalRateLimit", istio.GlobalRateLimit{
		Name: "api", Namespace: "shop", Pods: apiPods, Gateway: true, Host: "limits.ops.svc.cluster.local", Port: 8081, Domain: "shop", Header: "x-user", Timeout: time.Second, FailClosed: true,
	}, "EnvoyFilter shop/api: spec.configPatches[0].patch.value.typed_config.rate_limit_service.grpc_service.envoy_grpc.cluster_name", `"outbound|8081||limits.ops.svc.cluster.local"`),
)
