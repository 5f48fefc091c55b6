package options

import (
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/traefik"
)

func ofMiddleware(name string, action traefik.Action, want string) row {
	return row{name: name, blocks: []corbel.Block{traefik.Middleware{Name: "a", Namespace: "shop", Does: action}}, want: pairs{"Middleware shop/a: spec": want}}
}

var _ = cover("gateway/traefik",
	row{
		name: "entry points", cluster: corbel.Cluster{Blocks: []corbel.Block{gateway.CRDs{Version: "1.6.3", Experimental: true}}},
		blocks: []corbel.Block{
			traefik.Install{
				Version: "41.3.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Class: "own", ServiceType: "NodePort", Replicas: 2, Values: corbel.Values{"priorityClassName": "high"},
			},
			listening(gateway.HTTP(""), gateway.HTTPS("", gateway.Secret("a")).OnPort(8443), gateway.TCP(5432)),
		},
		want: pairs{
			"Release b/a: ports": "{web: {port: 80}, tcp-5432: {port: 5432, exposedPort: 5432, expose: {default: true}}}", edgeAt + "spec.gatewayClassName": "own",
			"Release b/a: podSecurityContext.sysctls[0].name": "net.ipv4.ip_unprivileged_port_start",
		},
	},
	ofMiddleware("basic auth", traefik.BasicAuth{Secret: "users"}, "{basicAuth: {secret: users}}"),
	ofMiddleware("forward auth", traefik.ForwardAuth{URL: "http://auth", Forward: []string{"a"}}, "{forwardAuth: {address: 'http://auth', authResponseHeaders: [a]}}"),
	ofMiddleware("rate limit", traefik.RateLimit{Requests: 5, Per: time.Minute, Burst: 2}, "{rateLimit: {average: 5, period: 1m, burst: 2}}"),
	ofMiddleware("headers", traefik.Headers{HSTS: time.Hour, Origins: []string{"*"}, Methods: []gatewayv1.HTTPMethod{"GET"}},
		"{headers: {stsSeconds: 3600, accessControlAllowOriginList: ['*'], accessControlAllowMethods: [GET]}}"),
)
