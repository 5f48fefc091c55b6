package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

var web, api = corbel.Workload{Namespace: "front", Name: "web"}, corbel.Workload{Namespace: "back", Name: "api"}

// The ways in which a namespace is in a mesh.
const (
	unmeshed   = ""
	sidecar    = "labels: {istio-injection: enabled}"
	ambient    = "labels: {istio.io/dataplane-mode: ambient}"
	waypointed = "labels: {istio.io/dataplane-mode: ambient, istio.io/use-waypoint: way}"
	linkerd    = "annotations: {linkerd.io/inject: enabled}"
)

func twoApps(front, back string) (documents []string) {
	for w, enrolment := range map[corbel.Workload]string{web: front, api: back} {
		documents = append(documents, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, %s}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: %[1]s, name: %[3]s}, spec: {selector: {app: %[3]s}, ports: [{name: http, port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: %[1]s, name: %[3]s, labels: {app: %[3]s}},
 spec: {serviceAccountName: %[3]s, containers: [{name: a, ports: [{containerPort: 8080}]}]}}`, w.Namespace, enrolment, w.Name))
	}
	return documents
}

// ofKind returns a maker of objects, whose names are written "namespace/name" or "name".
func ofKind(apiVersion, kind string) func(name, spec string) string {
	return func(name, spec string) string {
		if namespace, rest, found := strings.Cut(name, "/"); found {
			name = rest + ", namespace: " + namespace
		}
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", apiVersion, kind, name, spec)
	}
}

// decision is the verdict, and then the first step that does not simply allow.
func decision(v explain.Verdict) string {
	i := slices.IndexFunc(v.Steps, func(s explain.Step) bool { return s.Verdict == explain.Deny })
	switch {
	case v.Allowed == nil:
		return "unknown"
	case *v.Allowed:
		return "allowed"
	}
	return strings.TrimSpace(fmt.Sprint(v.Steps[i].Layer, " ", v.Steps[i].Policy, " ", v.Steps[i].Rule))
}

// The expectations are from each project's reference for its policies.
func TestReachThroughEachLayer(t *testing.T) {
	network, cluster := ofKind("networking.k8s.io/v1", "NetworkPolicy"), ofKind("policy.networking.k8s.io/v1alpha2", "ClusterNetworkPolicy")
	cilium, calico := ofKind("cilium.io/v2", "CiliumNetworkPolicy"), ofKind("projectcalico.org/v3", "NetworkPolicy")
	peer, authorization := ofKind("security.istio.io/v1", "PeerAuthentication"), ofKind("security.istio.io/v1", "AuthorizationPolicy")
	server, grant := ofKind("policy.linkerd.io/v1beta3", "Server"), ofKind("policy.linkerd.io/v1alpha1", "AuthorizationPolicy")

	closed, strict := network("back/closed", "podSelector: {}"), peer("istio-system/all", "mtls: {mode: STRICT}")
	opens := func(port int) string {
		return network("back/open", fmt.Sprintf("podSelector: {}, ingress: [{ports: [{port: %d}]}]", port))
	}
	tier := func(tier, action string) string {
		return cluster("all", "tier: "+tier+", priority: 1, subject: {namespaces: {}}, ingress: [{action: "+action+", from: [{namespaces: {}}]}]")
	}
	const fromWeb, reading = "from: [{source: {principals: [cluster.local/ns/front/sa/web]}}]", "to: [{operation: {methods: [GET]}}]"
	const atService = "targetRefs: [{group: '', kind: Service, name: api}], "
	waypoint := ofKind("gateway.networking.k8s.io/v1", "Gateway")("back/way", "gatewayClassName: istio-waypoint, listeners: [{name: mesh, port: 15008, protocol: HBONE}]")
	served := server("back/api", "podSelector: {}, port: 8080")
	granted := grant("back/web", "targetRef: {group: policy.linkerd.io, kind: Server, name: api}, requiredAuthenticationRefs: [{kind: ServiceAccount, name: web, namespace: front}]")

	for _, c := range []struct {
		name, front, back, method string
		policies                  []string
		want                      string
	}{
		{"no policy", unmeshed, unmeshed, "", nil, "allowed"},
		{"isolated", unmeshed, unmeshed, "", []string{closed}, "^NetworkPolicy back/closed"},
		{"policies add up", unmeshed, unmeshed, "", []string{closed, opens(8080)}, "allowed"},
		{"the Service's port is not the pod's", unmeshed, unmeshed, "", []string{opens(80)}, "^NetworkPolicy back/open"},
		{"the caller's egress", unmeshed, unmeshed, "", []string{network("front/in", "podSelector: {}, policyTypes: [Egress]")}, "^NetworkPolicy front/in"},
		{"an administrator denies", unmeshed, unmeshed, "", []string{tier("Admin", "Deny"), opens(8080)}, `^ClusterNetworkPolicy all spec.ingress\[0\]`},
		{"an administrator accepts", unmeshed, unmeshed, "", []string{tier("Admin", "Accept"), closed}, "allowed"},
		{"an administrator passes", unmeshed, unmeshed, "", []string{tier("Admin", "Pass"), closed}, "^NetworkPolicy back/closed"},
		{"the baseline yields", unmeshed, unmeshed, "", []string{tier("Baseline", "Deny"), opens(8080)}, "allowed"},
		{"Cilium's denial wins", unmeshed, unmeshed, "", []string{cilium("back/shut", "endpointSelector: {}, ingressDeny: [{fromEntities: [cluster]}]"), opens(8080)}, "^CiliumNetworkPolicy back/shut spec.ingressDeny"},
		{"Cilium reads HTTP", unmeshed, unmeshed, "POST", []string{cilium("back/get", "endpointSelector: {}, ingress: [{fromEntities: [cluster], toPorts: [{ports: [{port: '8080'}], rules: {http: [{method: GET}]}}]}]")}, "^CiliumNetworkPolicy back/get"},
		{"Calico goes by order", unmeshed, unmeshed, "", []string{calico("back/shut", "order: 10, ingress: [{action: Deny}]"), opens(8080)}, "^CalicoNetworkPolicy back/shut"},
		{"Calico's late denial", unmeshed, unmeshed, "", []string{calico("back/shut", "order: 2000, ingress: [{action: Deny}]"), opens(8080)}, "allowed"},

		{"permissive", unmeshed, sidecar, "", nil, "allowed"},
		{"strict", unmeshed, sidecar, "", []string{strict}, "^mTLS istio-system/all"},
		{"strict, in the mesh", sidecar, sidecar, "", []string{strict}, "allowed"},
		{"a port's exception", unmeshed, sidecar, "", []string{strict, peer("back/api", "selector: {matchLabels: {app: api}}, portLevelMtls: {8080: {mode: PERMISSIVE}}")}, "allowed"},
		{"strict, with no proxy", unmeshed, unmeshed, "", []string{strict}, "allowed"},
		{"an empty policy denies", sidecar, sidecar, "", []string{authorization("back/none", "")}, "^AuthorizationPolicy back/none"},
		{"an empty rule allows", sidecar, sidecar, "", []string{authorization("back/all", "rules: [{}]")}, "allowed"},
		{"a denial goes first", sidecar, sidecar, "", []string{authorization("back/all", "rules: [{}]"), authorization("back/shut", "action: DENY, rules: [{"+fromWeb+"}]")}, `back/shut spec.rules\[0\]`},
		{"a principal", sidecar, sidecar, "", []string{authorization("back/web", "rules: [{"+fromWeb+"}]")}, "allowed"},
		{"a principal needs a certificate", unmeshed, sidecar, "", []string{authorization("back/web", "rules: [{"+fromWeb+"}]")}, "^AuthorizationPolicy back/web"},
		{"a method", sidecar, sidecar, "GET", []string{authorization("back/get", "rules: [{"+reading+"}]")}, "allowed"},
		{"no method given", sidecar, sidecar, "", []string{authorization("back/get", "rules: [{"+reading+"}]")}, "unknown"},
		{"an authorizer", sidecar, sidecar, "", []string{authorization("back/ask", "action: CUSTOM, provider: {name: a}, rules: [{}]")}, "unknown"},

		{"the tunnel is not the pod's port", ambient, ambient, "", []string{opens(8080)}, "^NetworkPolicy back/open"},
		{"the tunnel is open", ambient, ambient, "", []string{opens(15008)}, "allowed"},
		{"ztunnel never allows by HTTP", ambient, ambient, "GET", []string{authorization("back/get", "rules: [{"+reading+"}]")}, "^AuthorizationPolicy back/get"},
		{"ztunnel widens a denial", ambient, ambient, "POST", []string{authorization("back/get", "action: DENY, rules: [{"+reading+"}]")}, "^AuthorizationPolicy back/get"},
		{"a waypoint reads HTTP", ambient, waypointed, "POST", []string{waypoint, authorization("back/get", atService+"rules: [{"+reading+"}]")}, "^AuthorizationPolicy back/get"},
		{"a sidecar passes it by", sidecar, waypointed, "POST", []string{waypoint, authorization("back/get", atService+"rules: [{"+reading+"}]")}, "allowed"},
		{"the pod sees the waypoint", ambient, waypointed, "", []string{waypoint, authorization("back/web", "rules: [{"+fromWeb+"}]")}, "^AuthorizationPolicy back/web"},

		{"a Server closes", linkerd, linkerd, "", []string{served}, "back/api"},
		{"a grant opens", linkerd, linkerd, "", []string{served, granted}, "allowed"},
		{"a grant needs a certificate", unmeshed, linkerd, "", []string{served, granted}, "back/api"},
	} {
		t.Run(c.name, func(t *testing.T) {
			verdict, err := explain.Reach(ruletest.Read(t, append(twoApps(c.front, c.back), c.policies...)...), explain.Call{From: web, To: api, Port: 8080, Method: c.method})
			require.NoError(t, err)
			assert.Regexp(t, c.want, decision(verdict), "%+v", verdict)
		})
	}
}

func TestMistakenCalls(t *testing.T) {
	network := explain.NewNetwork(ruletest.Read(t, twoApps(unmeshed, unmeshed)...), explain.Options{})
	for want, call := range map[string]explain.Call{
		"did you mean back/api?":  {From: web, To: corbel.Workload{Namespace: "back", Name: "apy"}, Port: 80},
		"did you mean front/web?": {From: corbel.Workload{Namespace: "front", Name: "wbe"}, To: api, Port: 80},
		"and not both":            {From: web, To: api, Host: "example.com", Port: 80},
		"both ends are outside":   {Host: "example.com", Port: 80},
		"0 is no port":            {From: web, To: api},
		"is no protocol":          {From: web, To: api, Port: 80, Protocol: "ICMP"},
		"is no path":              {From: web, To: api, Port: 80, Path: "cart"},
	} {
		_, err := network.Reach(call)
		require.ErrorContains(t, err, want)
	}
	verdict, err := network.Reach(explain.Call{From: web, To: api, Port: 80})
	require.NoError(t, err)
	assert.Equal(t, []string{"80 is a port of Service back/api, which leads to the pods' port 8080"}, verdict.Notes)
}

func TestANameStaysTextInTheGraph(t *testing.T) {
	graph := explain.Matrix{Workloads: []corbel.Workload{{Namespace: "a", Name: "\"]\nclick"}}}.Mermaid()
	assert.Contains(t, graph, `w0["#34;#93;#10;click"]`)
}
