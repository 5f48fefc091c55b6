package mesh_test

import (
	"testing"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestSubsetEdges(t *testing.T) {
	const inShop, unplaced, whole = "name: a, namespace: shop", "name: a", "api.shop.svc.cluster.local"
	to := func(metadata, host string) string {
		return istioObject("networking", "VirtualService", metadata, "hosts: [a], http: [{route: [{destination: {host: "+host+", subset: v2}}]}]")
	}
	defines := func(metadata, host, subset string) string {
		return istioObject("networking", "DestinationRule", metadata, "host: '"+host+"', subsets: ["+subset+"]")
	}
	withPods := func(labels string, more ...string) []string {
		return append(more, to(inShop, "api"), defines(inShop, "api", "{name: v2, labels: {"+labels+"}}"), apiService("", ""), deployment("api", "version: v1", ""))
	}
	absent, empty := []string{"^warning .* no DestinationRule for api.shop.svc has"}, []string{"^warning .* no pod of Service shop/api is in subset v2"}
	ruletest.Run(t, only("mesh/subset-missing"), []ruletest.Case{
		{Name: "short and whole names", Input: []string{to(inShop, "api"), defines("name: a, namespace: other", whole, "{name: v2}")}},
		{Name: "a short name of another namespace", Input: []string{to(inShop, "api"), defines("name: a, namespace: other", "api", "{name: v2}")}, Want: absent},
		{Name: "a route with no namespace yet", Input: []string{to(unplaced, "api"), defines(unplaced, whole, "{name: v2}")}},
		{Name: "a rule with no namespace yet", Input: []string{to(inShop, "api"), defines(unplaced, "api", "{name: v2}")}},
		{Name: "no namespace and no rule", Input: []string{to(unplaced, "api")}, Want: []string{"no DestinationRule for api has"}},
		{Name: "a host that is a variable", Input: []string{to(inShop, "api"), defines(inShop, "${APP}", "{name: v2}")}},
		{Name: "a wildcard defines it", Input: []string{to(inShop, "api"), defines(inShop, "*.shop.svc.cluster.local", "{name: v2}")}},
		{Name: "only a rule for the whole mesh", Input: []string{to(inShop, "api"), defines(inShop, "*.local", "")}, Want: absent},
		{Name: "other subsets", Input: []string{to(inShop, "api"), defines(inShop, "api", "{name: v1}")}, Want: []string{"^error "}},
		{Name: "the whole cluster", Input: []string{to(inShop, "api")}, Complete: true, Want: []string{"^error "}},
		{Name: "a chart may define it", Input: []string{to(inShop, "api"), release("shop", "api", "")}, Complete: true},
		{Name: "no share", Input: []string{istioObject("networking", "VirtualService", inShop,
			"http: [{route: [{destination: {host: api}, weight: 100}, {destination: {host: api, subset: v2}, weight: 0}]}]")}},
		{Name: "a mirror", Input: []string{istioObject("networking", "VirtualService", inShop, "http: [{mirror: {host: api, subset: v2}}]")}, Want: absent},
		{Name: "pods", Input: withPods("version: v1")},
		{Name: "no pods", Input: withPods("version: v2"), Want: empty},
		{Name: "a chart may run them", Input: withPods("version: v2", release("shop", "api", ""))},
		{Name: "machines may be in it", Input: withPods("version: v2", istioObject("networking", "WorkloadEntry", inShop, "labels: {app: api, version: v2}"))},
		{Name: "another cluster may run them", Input: withPods("version: v2"), Peer: []string{shop("")}},
		{Name: "a controller's label", Input: withPods("statefulset.kubernetes.io/pod-name: api-0")},
		{Name: "the injector's label", Input: withPods("service.istio.io/canonical-revision: v1")},
		{Name: "a node's label beside a wrong one", Input: withPods("topology.kubernetes.io/zone: a, version: v2"), Want: empty},
	})
}

func TestOverlapEdges(t *testing.T) {
	steers := func(namespace, spec string) string {
		return istioObject("networking", "VirtualService", "name: a, namespace: "+namespace, "hosts: [example.com], "+spec)
	}
	const http = "http: [{}]"
	ruletest.Run(t, only("mesh/route-overlap"), []ruletest.Case{
		{Name: "both for HTTP", Input: []string{steers("a", http), steers("b", http)}, Want: []string{"^warning "}},
		{Name: "one for TLS", Input: []string{steers("a", http), steers("b", "tls: [{}]")}},
		{Name: "one for a gateway", Input: []string{steers("a", http), steers("b", "gateways: [edge], "+http)}},
		{Name: "each for its namespace", Input: []string{steers("a", "exportTo: [.], "+http), steers("b", "exportTo: [.], "+http)}},
		{Name: "the mesh exports nothing", Input: []string{steers("a", http), steers("b", http), istiod("meshConfig: {defaultVirtualServiceExportTo: [.]}")}},
	})
}

func TestShadowEdges(t *testing.T) {
	service := func(spec string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: api, namespace: shop}, spec: {ports: [{port: 80}], " + spec + "}}"
	}
	slice := func(family, address string) string {
		return `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: a, namespace: shop, labels: {kubernetes.io/service-name: api}},
 addressType: ` + family + ", ports: [{port: 80}], endpoints: [{addresses: [" + address + "]}]}"
	}
	const other = "{apiVersion: v1, kind: Service, metadata: {name: b, namespace: shop}, spec: {selector: {a: b}, clusterIP: 10.96.0.9}}"
	ruletest.Run(t, only("mesh/shadow-slice"), []ruletest.Case{
		{Name: "a name", Input: []string{service(""), slice("FQDN", "example.com")}, Want: []string{"addresses of the type FQDN"}},
		{Name: "a name that a Gateway resolves", Input: []string{service(""), slice("FQDN", "example.com"), routeToAPI}},
		{Name: "a cluster IP", Input: []string{service(""), slice("IPv4", "10.96.0.9"), other}, Want: []string{"is a cluster IP"}},
		{Name: "a cluster IP that DNS hands out", Input: []string{service("clusterIP: None"), slice("IPv4", "10.96.0.9"), other}},
		{Name: "loopback behind a Gateway", Input: []string{service(""), slice("IPv4", "127.0.0.1"), routeToAPI}, Want: []string{"is loopback"}},
		{Name: "no slice", Input: []string{service("")}, Complete: true, Want: []string{"no selector and no EndpointSlice"}},
		{Name: "a chart may write it", Input: []string{service(""), release("shop", "api", "")}, Complete: true},
	})
}
