package gateway_test

import (
	"fmt"
	"testing"

	"github.com/corbel-sdk/corbel/check/gateway"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func inShop(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: %s, namespace: shop}, spec: {%s}}", kind, name, spec)
}

// What one implementation refuses, another serves. The expectations follow each one's source.
func TestImplementationsDiffer(t *testing.T) {
	by := func(controller string, more ...string) []string {
		return append(more, "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: a}, spec: {controllerName: "+controller+"}}",
			inShop("Gateway", "public", "gatewayClassName: a, listeners: [{name: http, port: 80, protocol: HTTP}, {name: https, port: 443, protocol: HTTPS, tls: {options: {a: b}}}]"))
	}
	route := func(kind, name, rule string) string {
		return inShop(kind, name, "parentRefs: [{name: public}], hostnames: [a.test], rules: [{"+rule+"}]")
	}
	const toWeb, other, cilium, envoy = "backendRefs: [{name: web, port: 80}]", "example.com/other", gatewayref.CiliumController, gatewayref.EnvoyController
	web, calls := route("HTTPRoute", "web", toWeb), route("GRPCRoute", "calls", toWeb+", matches: [{headers: [{name: Content-Type, value: application/grpc}]}]")
	redirect := route("HTTPRoute", "secure", "filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]")
	moved := inShop("HTTPRoute", "moved", "parentRefs: [{name: public, sectionName: https}], rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https, hostname: b.test}}]}]")
	regex := route("HTTPRoute", "regex", toWeb+", matches: [{path: {type: RegularExpression, value: '/v[0-9]+'}}]")
	budget := `{apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XBackendTrafficPolicy, metadata: {name: a, namespace: shop},
 spec: {targetRefs: [{group: '', kind: Service, name: web}], retryConstraint: {}}}`
	policy := func(kind, name, more string) string {
		return fmt.Sprintf(`{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: %s, metadata: {name: %s, namespace: shop},
 spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: web, %s}]}}`, kind, name, more)
	}
	auth, filtered := policy("SecurityPolicy", "a", ""), route("HTTPRoute", "web", "filters: [{type: ExtensionRef, extensionRef: {group: traefik.io, kind: Middleware, name: a}}]")
	ruletest.Run(t, gateway.Rules(), []ruletest.Case{
		{Name: "Envoy's policy on Cilium", Input: by(cilium, web, auth), Want: []string{"^error gateway/unsupported-feature .*reads no SecurityPolicy"}},
		{Name: "on a class that may be Envoy's", Input: by(other, web, auth)},
		{Name: "on a route with another parent", Input: by(cilium, auth, inShop("HTTPRoute", "web", "parentRefs: [{name: public}, {name: unseen}], rules: [{"+toWeb+"}]"))},
		{Name: "Traefik's filter on Envoy", Input: by(envoy, filtered), Want: []string{"^error gateway/unsupported-feature .*reads no Middleware"}},
		{Name: "on Cilium, once", Input: by(cilium, filtered), Want: []string{"^error gateway/unsupported-feature .*extension filters"}},
		{Name: "and on Traefik", Input: by(gatewayref.TraefikController, filtered)},
		{Name: "two policies on one route", Input: by(envoy, web, auth, policy("SecurityPolicy", "b", "")), Want: []string{"^warning gateway/eg-policy-overrides .*shop/a is on"}},
		{Name: "one of them on a rule", Input: by(envoy, route("HTTPRoute", "web", toWeb+", name: admin"), auth, policy("SecurityPolicy", "b", "sectionName: admin"))},
		{Name: "which is not there", Input: by(envoy, web, policy("SecurityPolicy", "b", "sectionName: admin")), Want: []string{"^warning gateway/policy-target-missing .*no rule named"}},
		{Name: "patches add up", Input: by(envoy, web, policy("EnvoyPatchPolicy", "a", ""), policy("EnvoyPatchPolicy", "b", ""))},
		{Name: "HTTP and gRPC on one host", Input: by(other, web, calls), Want: []string{"^warning gateway/route-conflict"}},
		{Name: "Cilium serves both", Input: by(cilium, web, calls)},
		{Name: "but not with one match", Input: by(envoy, web, route("GRPCRoute", "calls", toWeb)), Want: []string{"^warning gateway/route-conflict"}},
		{Name: "Cilium skips a redirect that would loop", Input: by(cilium, redirect, web)},
		{Name: "and one that would not", Input: by(cilium, moved), Want: []string{"^warning gateway/shadowed-route .*remove the redirect's scheme"}},
		{Name: "Cilium pools twins", Input: by(cilium, web, route("HTTPRoute", "twin", toWeb)), Want: []string{"^warning gateway/shadowed-route .*another route has PathPrefix / too"}},
		{Name: "an expression before Istio's catch-all", Input: by(gatewayref.IstioController, web, regex)},
		{Name: "and behind an ALB's", Input: by(gatewayref.ALBController, web, regex), Want: []string{"^warning gateway/shadowed-route .*RegularExpression"}},
		{
			Name: "XBackend", Input: by(envoy, route("HTTPRoute", "web", "backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: a}]")),
			Want: []string{"^error gateway/unsupported-feature .*XBackend"},
		},
		{Name: "a retry budget", Input: by(cilium, web, budget), Want: []string{"^error gateway/unsupported-feature spec.retryConstraint"}},
		{Name: "Istio has those", Input: by(gatewayref.IstioController, web, budget)},
	})
}

func TestLuaSwitches(t *testing.T) {
	with := func(version, switches string) []string {
		return []string{
			ruletest.Helm("gateway-helm", version, "values: {config: {envoyGateway: {extensionApis: {"+switches+"}}}}"),
			"{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: EnvoyExtensionPolicy, metadata: {name: a}, spec: {lua: [{}]}}",
		}
	}
	off := []string{"^error gateway/eg-feature-off spec.lua"}
	ruletest.Run(t, gateway.Rules(), []ruletest.Case{
		{Name: "off by default", Input: with("v1.9.1", ""), Want: off},
		{Name: "off by the older key", Input: with("v1.9.1", "disableLua: true"), Want: off},
		{Name: "on by the older key", Input: with("v1.9.1", "disableLua: false")},
		{Name: "on by default before 1.9", Input: with("v1.8.2", "")},
	})
}

func TestMergedGateways(t *testing.T) {
	with := func(merge, second string) []string {
		return []string{
			`{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: a}, spec: {controllerName: ` + gatewayref.EnvoyController + `,
 parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, name: a, namespace: shop}}}`,
			"{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: EnvoyProxy, metadata: {name: a, namespace: shop}, spec: {mergeGateways: " + merge + "}}",
			inShop("Gateway", "a", "gatewayClassName: a, listeners: [{name: first, port: 80, protocol: HTTP}]"),
			inShop("Gateway", "b", "gatewayClassName: a, listeners: [{name: second, port: 80, protocol: HTTP, "+second+"}]"),
		}
	}
	ruletest.Run(t, gateway.Rules(), []ruletest.Case{
		{Name: "twins", Input: with("true", ""), Want: []string{"^error gateway/listener-conflict .*second conflicts with first"}},
		{Name: "another host", Input: with("true", "hostname: a.test")},
		{Name: "proxies of their own", Input: with("false", "")},
	})
}
