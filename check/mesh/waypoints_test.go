package mesh_test

import (
	"testing"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

const (
	hbone        = "port: 15008, protocol: HBONE"
	usesWaypoint = "istio.io/use-waypoint: way"
	forAPI       = "targetRefs: [{group: '', kind: Service, name: api}]"
)

func waypointWith(labels string) string {
	return gatewayOf("istio-waypoint", "name: way, namespace: shop, labels: {"+labels+"}", hbone)
}

func TestAWaypointGoesByTheServicesPort(t *testing.T) {
	admitting := func(port string) []string {
		return []string{
			"{apiVersion: corbel.dev/v1, kind: Bundle, flows: [{from: {namespace: shop, name: web}, to: {namespace: shop, name: api}, port: 8080}]}",
			shop(inAmbient), waypointWith(""), apiService(usesWaypoint, ""), deployment("web", "", ""), deployment("api", "", ""),
			authorization(forAPI + ", rules: [{to: [{operation: {ports: ['" + port + "']}}]}]"),
		}
	}
	ruletest.Run(t, only("mesh/flow-cut"), []ruletest.Case{
		{Name: "the Service's", Input: admitting("80")},
		{Name: "the pods'", Input: admitting("8080"), Want: []string{`goes by the Service's port, 80.*Flow.Via\(80\)`}},
		{Name: "neither", Input: admitting("81"), Want: []string{"no rule matches"}},
	})
}

func TestWaypointRefEdges(t *testing.T) {
	service, pods := apiService(usesWaypoint, ""), deployment("api", usesWaypoint, "")
	elsewhere := func(namespaces string) []string {
		return []string{
			shop("team: a, istio.io/use-waypoint-namespace: infra, " + usesWaypoint),
			gatewayOf("istio-waypoint", "name: way, namespace: infra", hbone+", allowedRoutes: {namespaces: {"+namespaces+"}}"),
		}
	}
	const class = "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: istio-waypoint, labels: {istio.io/waypoint-for: all}}}"
	refused := []string{"does not admit namespace shop"}
	ruletest.Run(t, only("mesh/waypoint-ref"), []ruletest.Case{
		{Name: "absent", Input: []string{service}, Want: []string{"^warning .* does not exist"}},
		{Name: "absent from the whole cluster", Input: []string{service}, Complete: true, Want: []string{"^error .* does not exist"}},
		{Name: "a chart may make it", Input: []string{service, release("shop", "api", "")}, Complete: true},
		{Name: "in a namespace out of sight", Input: elsewhere("")[:1]},
		{Name: "none", Input: []string{apiService("istio.io/use-waypoint: none", "")}},
		{Name: "for Services unless told", Input: []string{pods, waypointWith("")}, Want: []string{"not for traffic of the kind workload"}},
		{Name: "for pods", Input: []string{service, pods, waypointWith("istio.io/waypoint-for: workload")}, Want: []string{"not for traffic of the kind service"}},
		{Name: "a namespace takes either", Input: []string{shop(usesWaypoint), waypointWith("istio.io/waypoint-for: workload")}},
		{Name: "for all by its class", Input: []string{service, pods, waypointWith(""), class}},
		{Name: "its own label wins", Input: []string{service, waypointWith("istio.io/waypoint-for: none"), class}, Want: []string{"not for traffic"}},
		{Name: "another's class", Input: []string{service, gatewayOf("acme", "name: way, namespace: shop", hbone)}},
		{Name: "its own namespace", Input: elsewhere(""), Want: refused},
		{Name: "all namespaces", Input: elsewhere("from: All")},
		{Name: "selected", Input: elsewhere("from: Selector, selector: {matchLabels: {team: a}}")},
		{Name: "not selected", Input: elsewhere("from: Selector, selector: {matchLabels: {team: b}}"), Want: refused},
	})
}

func TestWithoutWaypointEdges(t *testing.T) {
	ambient, service, policy := shop(inAmbient), apiService("", ""), authorization(forAPI)
	steers := func(spec string) string {
		return istioObject("networking", "VirtualService", "name: a, namespace: shop", "hosts: [api], "+spec)
	}
	found := []string{"^error .* Service shop/api has no waypoint"}
	ruletest.Run(t, only("mesh/l7-without-waypoint"), []ruletest.Case{
		{Name: "a policy", Input: []string{ambient, service, policy}, Want: found},
		{Name: "a VirtualService", Input: []string{ambient, service, steers("")}, Want: found},
		{Name: "a gateway's VirtualService", Input: []string{ambient, service, steers("gateways: [edge]")}},
		{Name: "sidecars", Input: []string{shop(injected), service, steers("")}},
		{Name: "its pods have sidecars", Input: []string{ambient, service, steers(""), deployment("api", "sidecar.istio.io/inject: 'true'", "")}},
		{Name: "the namespace's", Input: []string{shop(inAmbient + ", " + usesWaypoint), service, policy, waypointWith("")}},
		{Name: "opted out", Input: []string{shop(inAmbient + ", " + usesWaypoint), apiService("istio.io/use-waypoint: none", ""), policy, waypointWith("")}, Want: found},
		{Name: "a Service out of sight", Input: []string{ambient, policy}, Want: []string{"^warning "}},
		{Name: "it may name the waypoint", Input: []string{ambient, policy, waypointWith("")}},
		{Name: "a chart may make both", Input: []string{ambient, policy, release("shop", "api", "")}},
	})
}

func TestZtunnelEdges(t *testing.T) {
	const get = "rules: [{to: [{operation: {methods: [GET]}}]}]"
	ambient, pods, chart := shop(inAmbient), deployment("api", "", ""), release("shop", "gateway", "")
	filter := istioObject("networking", "EnvoyFilter", "name: a, namespace: shop", "")
	found := []string{"^error mesh/l7-on-ztunnel "}
	ruletest.Run(t, only("mesh/l7-on-ztunnel", "mesh/ambient-ignored"), []ruletest.Case{
		{Name: "a namespace", Input: []string{ambient, authorization(get)}, Want: found},
		{Name: "a negated field", Input: []string{ambient, authorization("rules: [{from: [{source: {notRemoteIpBlocks: [10.0.0.0/8]}}]}]")}, Want: found},
		{Name: "a header", Input: []string{ambient, authorization("rules: [{when: [{key: 'request.headers[a]', values: [b]}]}]")}, Want: found},
		{Name: "a port", Input: []string{ambient, authorization("rules: [{when: [{key: destination.port, values: ['80']}]}]")}},
		{Name: "a Service", Input: []string{ambient, pods, authorization(forAPI + ", " + get)}},
		{Name: "pods out of sight", Input: []string{ambient, authorization("selector: {matchLabels: {app: api}}, " + get)}},
		{Name: "a Gateway alone", Input: []string{ambient, edge("istio"), authorization(get)}},
		{Name: "a gateway's chart alone", Input: []string{ambient, chart, authorization(get), filter}},
		{Name: "a gateway and pods", Input: []string{ambient, chart, pods, authorization(get), filter}, Want: found},
		{Name: "a filter", Input: []string{ambient, pods, filter}, Want: []string{"ambient mode ignores this EnvoyFilter"}},
	})
}

func TestWaypointIdentityEdges(t *testing.T) {
	admitting := func(source string, more ...string) []string {
		return append(more, shop(inAmbient+", "+usesWaypoint), waypointWith(""), apiService("", ""), deployment("api", "", ""),
			authorization("selector: {matchLabels: {app: api}}, rules: [{from: [{source: {"+source+"}}]}]"))
	}
	const web = "principals: [cluster.local/ns/shop/sa/web]"
	found := []string{"^error .* admit ServiceAccount shop/way"}
	ruletest.Run(t, only("mesh/waypoint-identity"), []ruletest.Case{
		{Name: "an ambient caller", Input: admitting(web, deployment("web", "", "")), Want: found},
		{Name: "one out of sight", Input: admitting(web), Want: found},
		{Name: "one by its account", Input: admitting("serviceAccounts: [web]"), Want: found},
		{Name: "the waypoint", Input: admitting("principals: [cluster.local/ns/shop/sa/way]")},
		{Name: "its namespace", Input: admitting("namespaces: [shop]")},
		{Name: "a sidecar", Input: admitting(web, deployment("web", "sidecar.istio.io/inject: 'true'", ""))},
		{Name: "a Gateway", Input: admitting("principals: [cluster.local/ns/shop/sa/edge-istio]", edge("istio"))},
		{Name: "a gateway out of sight", Input: admitting("principals: [cluster.local/ns/ingress/sa/gateway]")},
	})
}

func TestWaypointBypassedEdges(t *testing.T) {
	with := func(labels string, more ...string) []string {
		return append(more, shop(inAmbient+", "+usesWaypoint+", "+labels), waypointWith(""), apiService("", ""), deployment("api", "", ""), edge("istio"), routeToAPI)
	}
	guard := istioObject("security", "AuthorizationPolicy", "name: b, namespace: shop", "selector: {matchLabels: {app: api}}")
	ruletest.Run(t, only("mesh/waypoint-bypassed"), []ruletest.Case{
		{Name: "a policy is skipped", Input: with("", authorization(forAPI)), Want: []string{"^warning .* the Gateway calls Service shop/api without its waypoint"}},
		{Name: "no policy", Input: with("")},
		{Name: "the namespace's label", Input: with("istio.io/ingress-use-waypoint: 'true'", authorization(forAPI))},
		{Name: "the pods guard themselves", Input: with("", authorization(forAPI), guard)},
	})
}
