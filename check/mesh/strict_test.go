package mesh_test

import (
	"testing"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestStrictEdges(t *testing.T) {
	mode := func(namespace, name, spec string) string {
		return istioObject("security", "PeerAuthentication", "name: "+name+", namespace: "+namespace, spec)
	}
	strict, balanced := mode("istio-system", "a", "mtls: {mode: STRICT}"), apiService("", "type: LoadBalancer")
	with := func(namespaceLabels, annotations string, more ...string) []string {
		return append(more, shop(namespaceLabels), deployment("api", "", annotations), balanced, strict)
	}
	inside := func(more ...string) []string {
		return append(more, shop(injected), deployment("api", "", ""), apiService("", ""), strict)
	}
	const byLinkerd = "linkerd.io/inject: enabled, config.linkerd.io/default-inbound-policy: all-authenticated"
	ports := func(list string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: api, namespace: shop}, spec: {type: LoadBalancer, selector: {app: api}, ports: [" + list + "]}}"
	}
	const envoyClass = "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: envoy}, spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}}"
	const envoy = "{apiVersion: corbel.dev/v1, kind: Release, name: a, namespace: edge, chart: gateway-helm, version: 1.9.0}"
	edgeNamespace := func(labels string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: edge, labels: {" + labels + "}}}"
	}
	found, unmeshed := []string{"^error .* the load balancer is in no mesh"}, []string{"Gateway shop/edge is in no mesh"}
	ruletest.Run(t, only("mesh/strict-unmeshed-caller"), []ruletest.Case{
		{Name: "sidecar", Input: with(injected, ""), Want: found},
		{Name: "ambient", Input: with(inAmbient, ""), Want: found},
		{Name: "Linkerd", Input: with("", byLinkerd), Want: found},
		{Name: "in no mesh", Input: with("", "")},
		{Name: "the namespace is open", Input: with(injected, "", mode("shop", "b", "mtls: {mode: PERMISSIVE}"))},
		{Name: "the namespace inherits", Input: with(injected, "", mode("shop", "b", "mtls: {mode: UNSET}")), Want: found},
		{Name: "the pod's port is open", Input: with(injected, "", mode("shop", "b", "selector: {matchLabels: {app: api}}, portLevelMtls: {'8080': {mode: PERMISSIVE}}"))},
		{Name: "the Service's port is open", Input: with(injected, "", mode("shop", "b", "selector: {matchLabels: {app: api}}, portLevelMtls: {'80': {mode: PERMISSIVE}}")), Want: found},
		{Name: "a selector in the root namespace", Input: []string{
			shop(injected), deployment("api", "", ""), balanced, istiod("meshConfig: {rootNamespace: shop}"), mode("shop", "b", "selector: {matchLabels: {app: api}}, mtls: {mode: STRICT}"),
		}},
		{Name: "the port is excluded", Input: with(injected, "traffic.sidecar.istio.io/excludeInboundPorts: '8080'")},
		{Name: "istiod excludes it", Input: with(injected, "", istiod("global: {proxy: {excludeInboundPorts: '8080'}}"))},
		{Name: "no port is included", Input: with(injected, "traffic.sidecar.istio.io/includeInboundPorts: ''")},
		{Name: "the port is included", Input: with(injected, "traffic.sidecar.istio.io/includeInboundPorts: '80,8080'"), Want: found},
		{Name: "ztunnel lets it by", Input: with(inAmbient, "ambient.istio.io/bypass-inbound-capture: 'true'")},
		{Name: "a gateway with more templates", Input: with(injected, "inject.istio.io/templates: 'gateway,spire'")},
		{Name: "pods must ask for a sidecar", Input: with(injected, "", istiod("global: {proxy: {autoInject: disabled}}"))},
		{Name: "these pods never get one", Input: with(injected, "", istiod("sidecarInjectorWebhook: {neverInjectSelector: [{matchLabels: {app: api}}]}"))},
		{Name: "these pods always do", Want: found, Input: with(injected, "",
			istiod("global: {proxy: {autoInject: disabled}}, sidecarInjectorWebhook: {alwaysInjectSelector: [{matchLabels: {app: api}}]}"))},
		{Name: "the plugin leaves the namespace out", Input: with(inAmbient, "", release("istio-system", "cni", "values: {excludeNamespaces: [shop]}"))},
		{Name: "Linkerd skips the port", Input: with("", byLinkerd+", config.linkerd.io/skip-inbound-ports: 8000-8100")},
		{Name: "Linkerd's injector skips the namespace", Input: with("config.linkerd.io/admission-webhooks: disabled", byLinkerd)},
		{Name: "a gateway for other clusters", Input: []string{shop(""), deployment("api", "", byLinkerd), ports("{name: a, port: 4143}, {name: b, port: 4191}")}},
		{Name: "once for all ports", Input: []string{shop(""), deployment("api", "", byLinkerd), ports("{name: a, port: 80}, {name: b, port: 443}")}, Want: found},
		{Name: "Istio's Gateway", Input: inside(edge("istio"), routeToAPI)},
		{Name: "an unknown Gateway", Input: inside(edge("acme"), routeToAPI)},
		{Name: "Cilium's Gateway", Input: inside(ciliumWith("values: {gatewayAPI: {enabled: true}}"), edge("cilium"), routeToAPI), Want: unmeshed},
		{Name: "Envoy Gateway", Input: inside(envoyClass, envoy, edge("envoy"), routeToAPI, edgeNamespace("")), Want: unmeshed},
		{Name: "Envoy Gateway with sidecars", Input: inside(envoyClass, envoy, edge("envoy"), routeToAPI, edgeNamespace(injected))},
		{Name: "Envoy Gateway in a namespace out of sight", Input: inside(envoyClass, envoy, edge("envoy"), routeToAPI)},
		{Name: "a webhook", Want: []string{"the API server is in no mesh"}, Input: inside(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
 metadata: {name: a}, webhooks: [{clientConfig: {service: {namespace: shop, name: api, port: 80}}}]}`)},
	})
}

func TestControlPlaneEdges(t *testing.T) {
	with := func(opened string, more ...string) []string {
		policy := func(name, spec string) string {
			return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: " + name + ", namespace: shop}, spec: {policyTypes: [Egress], " + spec + "}}"
		}
		return append(more, policy("closed", ""), policy("open", "podSelector: {matchLabels: {"+opened+"}}, egress: [{}]"))
	}
	sidecar, linkerd := deployment("api", "sidecar.istio.io/inject: 'true'", ""), deployment("api", "", "linkerd.io/inject: enabled")
	waypoint := gatewayOf("istio-waypoint", "name: a, namespace: shop", hbone)
	ruletest.Run(t, only("mesh/netpol-control-plane"), []ruletest.Case{
		{Name: "closed to a sidecar", Input: with("a: b", sidecar), Want: []string{"from istiod on port 15012"}},
		{Name: "closed to a Gateway", Input: with("a: b", edge("istio")), Want: []string{"from istiod on port 15012"}},
		{Name: "closed to Linkerd", Input: with("a: b", linkerd), Want: []string{"from Linkerd's control plane"}},
		{Name: "closed to an ambient pod", Input: with("a: b", deployment("api", inAmbient, ""))},
		{Name: "a sidecar's label", Input: with("security.istio.io/tlsMode: istio", sidecar)},
		{Name: "a sidecar's canonical name", Input: with("service.istio.io/canonical-name: api", sidecar)},
		{Name: "Linkerd's label", Input: with("linkerd.io/control-plane-ns: linkerd", linkerd)},
		{Name: "a Gateway's label", Input: with("gateway.istio.io/managed: istio.io-gateway-controller", edge("istio"))},
		{Name: "a waypoint's label", Input: with("gateway.istio.io/managed: istio.io-mesh-controller", waypoint)},
	})
}
