package explain_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func object(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: %s, namespace: app}, spec: {%s}}", kind, name, spec)
}

func class(controller string) string {
	return "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: any}, spec: {controllerName: " + controller + "}}"
}

func shop(t *testing.T, more ...string) *corbel.Bundle {
	t.Helper()
	text, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(t, err)
	return ruletest.Read(t, append(more, string(text))...)
}

// ask takes "METHOD URL NAME=VALUE...".
func ask(t *testing.T, b *corbel.Bundle, line string) explain.Answer {
	t.Helper()
	words := strings.Fields(line)
	q := explain.Query{Method: words[0], URL: words[1], Header: http.Header{}}
	for _, word := range words[2:] {
		name, value, _ := strings.Cut(word, "=")
		q.Header[name] = append(q.Header[name], value)
	}
	a, err := explain.Request(b, q)
	require.NoError(t, err)
	return a
}

func outcome(a explain.Answer) string {
	words := []string{fmt.Sprint(a.Status), a.Location}
	for _, b := range a.Backends {
		words = append(words, b.Name, b.Refused)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestTheSpecification(t *testing.T) {
	b := shop(t)
	for request, want := range map[string]string{
		"GET http://a.b.shop.test/cart/7":               "200 cart",
		"GET http://www.shop.test/cartoon":              "200 web",
		"POST http://www.shop.test/cart/sum":            "200 sum",
		"POST http://www.shop.test/cart x-beta=1":       "200 write",
		"GET http://www.shop.test:80/cart/ X-BETA=1":    "200 beta",
		"GET http://WWW.shop.test/Cart":                 "200 web",
		"GET http://eu.shop.test/cart/sum":              "200 eu",
		"GET http://eu.shop.test/about":                 "200 web",
		"GET http://pay.shop.test/":                     "404",
		"GET http://shop.test/":                         "404",
		"GET http://www.shop.test/ship":                 "200 ship ship RefNotPermitted",
		"GET https://www.shop.test/ Host=pay.shop.test": "421",
		"GET https://www.shop.test/ Host=other.test":    "404",
		"GET https://other.test/":                       "0",
		"GET http://www.shop.test:81/":                  "0",
	} {
		assert.Equal(t, want, outcome(ask(t, b, request)), request)
	}
	assert.InDelta(t, 75, ask(t, b, "GET http://www.shop.test/ship").Backends[0].Percent, 0)
}

func TestWhyRivalsLost(t *testing.T) {
	reasons := func(a explain.Answer) (all []string) {
		for _, r := range a.Rivals {
			all = append(all, fmt.Sprintf("%s %d: %s", r.Route, r.Rule, r.Why))
		}
		return all
	}
	cart := ask(t, shop(t), "GET http://www.shop.test/cart/7")
	assert.False(t, cart.Undecided)
	assert.Equal(t, []string{
		"app/late 0: the winner's route is older", "app/base 0: the winner has a longer path",
		"app/base 3: it needs the method POST", "app/base 4: it needs the header X-Beta: 1",
	}, reasons(cart))
	assert.Equal(t, []string{
		"app/stray 0: its parent refuses it with NotAllowedByListeners", "app/base 0: it is on listener wild, and only the routes of pay count",
	}, reasons(ask(t, shop(t), "GET http://pay.shop.test/")))

	ageless := shop(t)
	for _, o := range ageless.Objects {
		o.SetCreationTimestamp(metav1.Time{})
	}
	cart = ask(t, ageless, "GET http://www.shop.test/cart/7")
	assert.True(t, cart.Undecided)
	assert.Contains(t, cart.Rivals[0].Why, "created first")
}

func TestTheCheckerAgrees(t *testing.T) {
	var found []string
	for _, f := range check.Run(shop(t), check.Options{}).AtLeast(check.Warning) {
		found = append(found, f.Rule+" "+f.At.Name)
	}
	assert.Equal(t, []string{
		"gateway/shadowed-route late", "gateway/backend-ref-not-permitted late", "gateway/route-not-allowed stray", "gateway/hostname-mismatch apex",
	}, found)
}

func TestImplementationsDiffer(t *testing.T) {
	more := object("HTTPRoute", "more", `parentRefs: [{name: edge, namespace: infra}], rules: [
		{matches: [{path: {type: RegularExpression, value: "/ship/.*"}}], backendRefs: [{name: regex, port: 80}]},
		{matches: [{path: {value: /cart}, headers: [{name: a, value: a}, {name: b, value: b}]}], backendRefs: [{name: two, port: 80}]}]`)
	more = strings.ReplaceAll(more, "\t", " ")
	for request, want := range map[string][4]string{ // Envoy Gateway, Istio, Cilium, Traefik
		"GET http://www.shop.test/ship/1":               {"regex", "ship", "regex", "regex"},
		"GET http://www.shop.test/old/ship/1":           {"web", "web", "web", "regex"},
		"POST http://www.shop.test/cart a=a b=b":        {"two", "write", "write", "write"},
		"GET http://eu.shop.test/about":                 {"404", "404", "404", "web"},
		"GET http://eu.shop.test/cart/sum":              {"eu", "eu", "eu", "sum"},
		"GET http://pay.shop.test/":                     {"404", "404", "404", "web"},
		"GET https://www.shop.test/ Host=pay.shop.test": {"404", "404", "404", "404"},
	} {
		for i, controller := range []string{gatewayref.EnvoyController, gatewayref.IstioController, gatewayref.CiliumController, gatewayref.TraefikController} {
			assert.Contains(t, strings.Fields(outcome(ask(t, shop(t, class(controller), more), request))), want[i], "%s by %s", request, controller)
		}
	}
}

// The winners are those of sortHTTPRoutes and SortVHostRoutes in Istio 1.31, SortableRoute
// in Cilium 1.20, and SortAllRulesByPrecedence in the Load Balancer Controller 3.5.
func TestOrderOfPaths(t *testing.T) {
	const regex, header = "path: {type: RegularExpression, value: '/a/.*'}", ", headers: [{name: h, value: v}]"
	for matches, want := range map[[2]string][3]string{ // Istio, Cilium, ALB
		{"path: {value: /}", regex}:                                  {"second", "second", "first"},
		{"path: {value: /}" + header, regex}:                         {"first", "second", "first"},
		{"path: {value: /a}", regex}:                                 {"first", "second", "first"},
		{"path: {value: /a/}", "path: {value: /a}" + header}:         {"second", "second", "first"},
		{"path: {type: RegularExpression, value: '.*'}", "path: {}"}: {"second", "first", "second"},
	} {
		route := object("HTTPRoute", "r", fmt.Sprintf("parentRefs: [{name: g}], rules: [{matches: [{%s}], backendRefs: [{name: first, port: 80}]},"+
			" {matches: [{%s}], backendRefs: [{name: second, port: 80}]}]", matches[0], matches[1]))
		for i, controller := range []string{gatewayref.IstioController, gatewayref.CiliumController, gatewayref.ALBController} {
			b := ruletest.Read(t, class(controller), object("Gateway", "g", listeners), route)
			assert.Equal(t, "200 "+want[i], outcome(ask(t, b, "GET http://a.test/a/b h=v")), "%s by %s", matches, controller)
		}
	}
}

// These are in extractRoutes and envoyHTTPRoutes of Cilium 1.20.
func TestCiliumDeparts(t *testing.T) {
	b := shop(t, class(gatewayref.CiliumController), object("HTTPRoute", "secure",
		"parentRefs: [{name: edge, namespace: infra}], rules: [{matches: [{path: {value: /login}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]"))
	assert.Equal(t, "200 cart cart2", outcome(ask(t, b, "GET http://www.shop.test/cart")))
	assert.Equal(t, "302 https://www.shop.test/login", outcome(ask(t, b, "GET http://www.shop.test/login")))
	ship := ask(t, b, "GET http://www.shop.test/ship").Backends
	assert.Equal(t, []float64{100, 0}, []float64{ship[0].Percent, ship[1].Percent})
	secure := ask(t, b, "GET https://www.shop.test/login")
	assert.Empty(t, secure.Location)
	assert.Contains(t, fmt.Sprint(secure.Rivals), "Cilium skips a redirect")
}

func TestChoiceOfGateway(t *testing.T) {
	const rules = "rules: [{backendRefs: [{name: web, port: 80}]}]"
	inside, outside := object("Gateway", "inside", listeners), object("Gateway", "outside", listeners)
	both := ask(t, ruletest.Read(t, inside, outside, object("HTTPRoute", "r", "parentRefs: [{name: inside}, {name: outside}], "+rules)), "GET http://a.test:8080")
	assert.Equal(t, "app/inside", both.Gateway)
	assert.Equal(t, []string{"The same rule takes it on app/outside, where other policies may hold."}, both.Notes)

	unplaced := ruletest.Read(t, strings.Replace(inside, ", namespace: app", "", 1), outside)
	a, err := explain.Request(unplaced, explain.Query{URL: "http://a.test", Gateway: "edge/inside"})
	require.NoError(t, err)
	assert.Equal(t, "inside", a.Gateway)
}

func TestWhatA404LeavesOut(t *testing.T) {
	passthrough := object("TLSRoute", "db", "parentRefs: [{name: edge, namespace: infra, sectionName: gone}], hostnames: [pay.shop.test], rules: [{}]")
	a := ask(t, shop(t, passthrough, ruletest.Helm("pay", "1.0.0", "values: {route: {parentRefs: [{name: edge}]}}"), ruletest.Helm("db", "1.0.0", "")), "GET https://pay.shop.test")
	assert.Equal(t, http.StatusNotFound, a.Status)
	assert.Contains(t, fmt.Sprint(a.Rivals), "app/db TLSRoute")
	assert.Equal(t, []string{"The routes that charts make are not seen, and these releases set parentRefs: pay."}, a.Notes)
}

const listeners = `gatewayClassName: any, allowedListeners: {namespaces: {from: Same}}, listeners: [{name: http, port: 8080, protocol: HTTP},
 {name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}, {name: db, port: 5432, protocol: TCP}]`

func TestRewritesAndRedirects(t *testing.T) {
	with := func(match, filter, path string) explain.Answer {
		return ask(t, ruletest.Read(t, object("Gateway", "g", listeners), object("HTTPRoute", "r",
			fmt.Sprintf("parentRefs: [{name: g}], rules: [{matches: [{path: {value: %s}}], filters: [{%s}]}]", match, filter))), "GET http://a.test"+path)
	}
	// The table of ReplacePrefixMatch in the specification: path, prefix, replacement, result.
	for _, row := range [][4]string{
		{"/foo/bar", "/foo", "/xyz", "/xyz/bar"}, {"/foo/bar", "/foo", "/xyz/", "/xyz/bar"}, {"/foo/bar", "/foo/", "/xyz", "/xyz/bar"},
		{"/foo", "/foo", "/xyz", "/xyz"}, {"/foo/", "/foo", "/xyz", "/xyz/"}, {"/foo/bar", "/foo", "", "/bar"},
		{"/foo/", "/foo", "", "/"}, {"/foo", "/foo", "", "/"}, {"/foo/", "/foo", "/", "/"}, {"/foo", "/foo", "/", "/"},
	} {
		assert.Equal(t, row[3], with(row[1], fmt.Sprintf("type: URLRewrite, urlRewrite: {path: {replacePrefixMatch: %q}}", row[2]), row[0]).Path, row)
	}
	for redirect, want := range map[string]string{
		"scheme: https, statusCode: 308": "308 https://a.test/a?b=c",
		"hostname: b.test":               "302 http://b.test:8080/a?b=c",
		"scheme: https, port: 8443":      "302 https://a.test:8443/a?b=c",
	} {
		assert.Equal(t, want, outcome(with("/", "type: RequestRedirect, requestRedirect: {"+redirect+"}", "/a?b=c")))
	}
}

func TestOtherKinds(t *testing.T) {
	to := func(name string) string { return "backendRefs: [{name: " + name + ", port: 1}]" }
	b := ruletest.Read(t, object("Gateway", "g", listeners),
		object("ListenerSet", "team", "parentRef: {name: g}, listeners: [{name: own, port: 8080, protocol: HTTP, hostname: team.test}]"),
		object("HTTPRoute", "team", "parentRefs: [{kind: ListenerSet, name: team}], rules: [{"+to("team")+"}]"),
		object("TLSRoute", "wide", "parentRefs: [{name: g}], hostnames: ['*.a.test'], rules: [{"+to("wide")+"}]"),
		object("TLSRoute", "one", "parentRefs: [{name: g}], hostnames: [x.a.test], rules: [{"+to("one")+"}]"),
		object("TCPRoute", "db", "parentRefs: [{name: g, sectionName: db}], rules: [{"+to("db")+"}]"),
		object("GRPCRoute", "cart", "parentRefs: [{name: g}], rules: [{matches: [{method: {method: Add}}], "+to("add")+"},"+
			" {matches: [{method: {service: shop.Cart}}], "+to("cart")+"}]"))
	for url, want := range map[string]string{
		"http://team.test/": "200 team", "tls://x.a.test": "200 one", "https://y.a.test/page": "200 wide", "tls://b.test": "0", "tcp://a.test:5432": "200 db",
		"http://a.test/shop.Cart/Add": "200 cart", "http://a.test/shop.List/Add": "200 add", "http://a.test/shop.List/Drop": "404",
	} {
		assert.Equal(t, want, outcome(ask(t, b, "POST "+url)), url)
	}
	assert.Equal(t, "app/team", ask(t, b, "GET http://team.test/").ListenerSet)
}

func TestPolicies(t *testing.T) {
	policy := func(name, namespace, kind, target, more string) string {
		return fmt.Sprintf(`{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: SecurityPolicy, metadata: {name: %s, namespace: %s},
 spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: %s, name: %s}], %s}}`, name, namespace, kind, target, more)
	}
	b := shop(t, policy("all", "infra", "Gateway", "edge", ""), policy("own", "app", "HTTPRoute", "base", ""), policy("merged", "app", "HTTPRoute", "eu", "mergeType: JSONMerge"))
	replaced := ask(t, b, "GET http://www.shop.test/").Policies
	require.Len(t, replaced, 2)
	assert.Equal(t, []string{"own", "all", "own"}, []string{replaced[0].Policy.Name, replaced[1].Policy.Name, replaced[1].ReplacedBy.Name})
	assert.Zero(t, ask(t, b, "GET http://eu.shop.test/cart").Policies[1].ReplacedBy)
}

func TestAnotherImplementationsKinds(t *testing.T) {
	const policy = `{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: SecurityPolicy, metadata: {name: a, namespace: app},
 spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: r}]}}`
	by := func(controller, rule string, complete bool) explain.Answer {
		b := ruletest.Read(t, class(controller), policy, object("Gateway", "g", listeners), object("HTTPRoute", "r", "parentRefs: [{name: g}], rules: [{"+rule+"}]"))
		a, err := explain.NewRouter(b, explain.Options{Complete: complete}).Request(explain.Query{URL: "http://a.test:8080"})
		require.NoError(t, err)
		return a
	}
	const filtered = "backendRefs: [{name: web, port: 80}], filters: [{type: ExtensionRef, extensionRef: {group: traefik.io, kind: Middleware, name: m}}]"
	own := by(gatewayref.TraefikController, filtered, false)
	assert.Equal(t, "200 web", outcome(own))
	assert.Empty(t, own.Policies)
	assert.Equal(t, []string{"SecurityPolicy app/a does not hold, as Traefik does not read it."}, own.Notes)
	assert.Equal(t, "the filter Middleware app/m cannot be resolved", by(gatewayref.TraefikController, filtered, true).Why)
	assert.Equal(t, "500", outcome(by(gatewayref.EnvoyController, filtered, false)))
	assert.Equal(t, "500 pay InvalidKind", outcome(by(gatewayref.TraefikController, "backendRefs: [{group: gateway.envoyproxy.io, kind: Backend, name: pay}]", false)))
}

func TestWhatCannotBeExplained(t *testing.T) {
	second := shop(t, object("Gateway", "g", listeners), object("HTTPRoute", "r", "parentRefs: [{name: g}]"))
	for want, q := range map[string]explain.Query{
		"needs a scheme and a host":       {URL: "shop.test/cart"},
		`no listener speaks "ftp"`:        {URL: "ftp://shop.test"},
		"needs a port":                    {URL: "tcp://shop.test"},
		"the input has app/g, infra/edge": {URL: "http://www.shop.test", Gateway: "a/b"},
		"choose one of app/g, infra/edge": {URL: "http://www.shop.test"},
	} {
		_, err := explain.Request(second, q)
		require.ErrorContains(t, err, want)
	}
	_, err := explain.Request(nil, explain.Query{URL: "http://a.test"})
	require.ErrorContains(t, err, "has no Gateway")
}
