package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/aws"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/gateway/knative"
	"github.com/corbel-sdk/corbel/gateway/traefik"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/need"
)

func TestMistakesNameTheirFields(t *testing.T) {
	c := corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{Experimental: true}, need.GatewayClass{Name: "any"}}}
	web := gateway.Service("web", 80)
	all, parents, target := gateway.Prefix("/").To(web), route("shop").Parents, []gateway.Target{route("shop").Target()}
	for fields, block := range map[string]corbel.Block{
		"Rules[0].Backends":                      withRules(all.With(gateway.Redirect{Scheme: "https"})),
		"Rules[0].Filters[0].Prefix":             withRules(gateway.Exact("/a").To(web).Rewrite("/")),
		"Rules[0].Filters[1]":                    withRules(all.Rewrite("/").Rewrite("/a")),
		"Rules[0].Filters[0]":                    withRules(all.With(nil)),
		"Rules[0].Filters[0].Set[a]":             withRules(all.With(gateway.RequestHeaders{Set: map[string]string{"a": "b\r\nc: d"}})),
		"Rules[0].Filters[0].Origins[0]":         withRules(all.With(gateway.CORS{Origins: []string{"shop.test"}})),
		"Rules[0].Matches[0].Headers[1].Name":    withRules(gateway.Prefix("/").WithHeader("a", "1").WithHeader("A", "2").To(web)),
		"Rules[0].Matches[0].Path":               withRules(gateway.Regex("(").To(web)),
		"Rules[0].Backends[0].Share":             withRules(gateway.Prefix("/").Canary(web, web, 101)),
		"Rules[0].BackendTimeout":                withRules(gateway.Rule{Backends: all.Backends, Timeout: time.Second, BackendTimeout: time.Minute}),
		"Hosts Backends":                         gateway.TLSRoute{Name: "a", Namespace: "a", Parents: parents},
		"Rules[0].Calls[0].Service":              gateway.GRPCRoute{Name: "a", Namespace: "a", Parents: parents, Rules: []gateway.GRPCRule{gateway.Call{Service: "/a"}.Split(web)}},
		"Listeners[1].Port":                      public(gateway.HTTP(""), gateway.TCP(80)),
		"Hosts ClusterIssuer":                    gateway.Certificate{Name: "a", Namespace: "a"},
		"Targets[0].Namespace":                   envoy.SecurityPolicy{Name: "a", Namespace: "edge", Targets: target},
		"CORS.Origins Access[0]":                 envoy.SecurityPolicy{Name: "a", Targets: target, CORS: &gateway.CORS{}, Access: []envoy.Access{{}}},
		"RateLimits[0].Per":                      envoy.TrafficPolicy{Name: "a", Targets: target, RateLimits: []envoy.RateLimit{{Requests: 1, Per: 2 * time.Second}}},
		"Targets[0].Kind":                        envoy.ClientPolicy{Name: "a", Targets: target},
		"Host Protocol":                          gateway.XBackend{Name: "a", Namespace: "a", Host: "web.a.svc.cluster.local", Port: 80, Protocol: "H2C"},
		"Port Plaintext":                         gateway.XBackend{Name: "a", Namespace: "a", Host: "a.test", Plaintext: true, CAs: []string{"a"}},
		"Targets[0].Kind Budget":                 gateway.XBackendTrafficPolicy{Name: "a", Targets: target},
		"Targets Budget.Percent Budget.Interval": gateway.XBackendTrafficPolicy{Name: "a", Namespace: "a", Budget: &gateway.RetryBudget{Percent: new(101), Interval: time.Millisecond}},
		"Controller":                             gateway.XMesh{Name: "a", Controller: "mesh"},
		"Lua[0].Code Lua[1].ConfigMap":           envoy.ExtensionPolicy{Name: "a", Targets: target, Lua: []envoy.Lua{{Code: "return"}, {Code: "a", ConfigMap: "a"}}},
		"Target Patches":                         envoy.PatchPolicy{Name: "a", Target: public().Target().On("http")},
		"Patches[0].Path Patches[0].From Patches[1].Value": envoy.PatchPolicy{Name: "a", Target: public().Target(), Patches: []envoy.Patch{
			{Resource: envoy.XDSCluster, Name: "a", Op: envoy.OpMove}, {Resource: envoy.XDSCluster, Name: "a", Op: envoy.OpAdd, Value: func() {}},
		}},
		"Does":                    traefik.Middleware{Name: "a", Namespace: "a"},
		"Allow[0].Principals[0]":  aws.AuthPolicy{Name: "a", Namespace: "shop", Target: target[0], Allow: []aws.Caller{{Principals: []string{"*"}}}},
		"Container.Image Traffic": knative.Service{Name: "a", Namespace: "a", Traffic: []knative.Share{{Percent: 90}}},
	} {
		assert.ElementsMatch(t, strings.Fields(fields), blocktest.Fields(t, c, block), fields)
	}

	all.Retry = &gateway.Retry{}
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, gateway.CRDs{Version: "1.6.3"}, withRules(all)), "experimental channel")
	global := envoy.TrafficPolicy{Name: "a", Targets: target, RateLimits: []envoy.RateLimit{{Requests: 1, Per: time.Second, Global: true}}}
	require.ErrorContains(t, blocktest.Problems(t, c, envoy.Install{Version: "1.9.1", Proxies: envoy.Proxies{ServiceType: "NodePort"}}, global), "Redis: Required value")
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, traefik.Install{Version: "41.3.0", ServiceType: "NodePort", Class: public().Class}, public(gateway.TCP(5432))), "experimental channel")
	_, err := envoy.Users("a", "a", map[string]string{"a:b\nc": "hunter2"})
	require.ErrorContains(t, err, "no colon")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestExperimentalKindsNeedTheirChannel(t *testing.T) {
	outside := gateway.XBackend{Name: "a", Namespace: "a", Host: "a.test", Port: 443}
	for _, block := range []corbel.Block{
		outside, gateway.XMesh{Name: "a", Controller: "example.com/mesh"},
		gateway.XBackendTrafficPolicy{Name: "a", Targets: []gateway.Target{outside.Target()}, Budget: &gateway.RetryBudget{}},
	} {
		require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, gateway.CRDs{Version: "1.6.3"}, block), "experimental channel")
		b := blocktest.Render(t, corbel.Cluster{}, gateway.CRDs{Version: "1.6.3", Experimental: true}, block)
		report := check.Run(b, check.Options{CRDs: realCRDs(t, true)})
		assert.Empty(t, report.AtLeast(check.Warning))
		assert.Empty(t, report.WithoutSchema)
	}
}

func TestMistakesBetweenBlocksNameTheOneAtFault(t *testing.T) {
	c := corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{}, need.GatewayClass{Name: "any"}}}
	edge := public(gateway.Secure("*.shop.test", gateway.Secret("wildcard"))...)
	typo, elsewhere := route("shop"), route("shop")
	typo.Hosts, elsewhere.Parents = []string{"www.shpo.test"}, []gateway.Parent{edge.Parent().On("web")}
	for want, block := range map[string]corbel.Block{
		`^gateway.HTTPRoute shop/web: Hosts: .*"www.shpo.test": Gateway edge/public listens only for \*.shop.test;`: typo,
		`^gateway.HTTPRoute shop/web: Parents\[0\]: .* has https-wildcard.shop.test \(HTTPS on 443\)`:               elsewhere,
		`^gateway.Certificate certs/wildcard: Namespace: .* uses edge/wildcard;`:                                    gateway.Certificate{Name: "wildcard", Namespace: "certs", Issuer: "a"},
	} {
		problems := blocktest.Problems(t, c, edge, block)
		require.Len(t, problems, 1)
		assert.Regexp(t, want, problems[0].Error())
	}
	require.ErrorContains(t, blocktest.Problems(t, c, public(gateway.Secure("a.test")...)), "aws.HTTPS")
	assert.Regexp(t, `^aws.TargetGroup shop: Service: Required`, blocktest.Problems(t, c, aws.TargetGroup{Namespace: "shop"}).Error())
}
