package mesh_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
)

// Each namespace is in the mesh in another way.
var namespaces = []string{"plain", "ambient", "waypoint", "sidecar", "injected"}

func platform(t *testing.T) corbel.Cluster {
	t.Helper()
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	return corbel.Cluster{Blocks: []corbel.Block{
		cilium.Install{Version: "1.20.5"}, gateway.CRDs{Version: "1.6.3"},
		istio.Ambient{Version: "1.31.0", Namespaces: []string{"ambient", "waypoint"}, Config: istio.Config{TrustDomain: "shop.example"}},
		istio.Waypoint{Namespace: "waypoint"}, istio.Enrol{Namespace: "sidecar", Mode: istio.SidecarMode},
		linkerd.Install{Version: "2026.8.3", Trust: root.Trust(), Namespaces: []string{"injected"}},
	}}
}

func running(apps []mesh.Workload) corbel.Block {
	var text strings.Builder
	for _, app := range apps {
		fmt.Fprintf(&text, `---
{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, spec: {selector: {app: %[2]s}, ports: [{name: http, port: 8080}, {name: http-admin, port: 9090}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: %[1]s, name: %[2]s, labels: {app: %[2]s}},
 spec: {serviceAccountName: %[2]s, containers: [{name: a, image: a, readinessProbe: {httpGet: {port: 8080, path: /ready}}}]}}
`, app.Namespace, app.Name)
	}
	return corbel.YAML{Name: "apps", Text: text.String()}
}

func idOf(w mesh.Workload) corbel.Workload {
	return corbel.Workload{Namespace: w.Namespace, Name: w.Name}
}

// declares is the meaning of a list of flows, written with no regard to policy.
func declares(flows []mesh.Flow, call explain.Call) bool {
	return slices.ContainsFunc(flows, func(f mesh.Flow) bool {
		onPath := slices.ContainsFunc(f.Paths, func(p string) bool { return p == call.Path || p == "/v1/*" && strings.HasPrefix(call.Path, "/v1/") })
		return idOf(f.From) == call.From && idOf(f.To) == call.To && f.Port == call.Port &&
			(len(f.Methods) == 0 || slices.Contains(f.Methods, call.Method)) && (len(f.Paths) == 0 || onPath)
	})
}

func sameMesh(a, b string) bool {
	ofIstio := func(namespace string) bool { return namespace != "plain" && namespace != "injected" }
	return ofIstio(a) && ofIstio(b) || a == "injected" && b == a
}

func randomFlows(random *rand.Rand, apps []mesh.Workload) (flows []mesh.Flow) {
	for range 25 {
		from, to := apps[random.IntN(len(apps))], apps[random.IntN(len(apps))]
		flow := from.Calls(to, []int32{8080, 9090}[random.IntN(2)])
		// Among callers with no certificate only the network tells one from another, and it reads no HTTP for a meshed pod.
		reads := to.Namespace == "plain" || sameMesh(from.Namespace, to.Namespace) &&
			(to.Namespace == "sidecar" || to.Namespace == "injected" || to.Namespace == "waypoint" && from.Namespace != "sidecar")
		if reads && random.IntN(3) > 0 {
			flow.Methods = [][]string{nil, {"GET"}, {"GET", "POST"}}[random.IntN(3)]
			flow.Paths = [][]string{nil, {"/v1/*"}, {"/v1/admin"}, {"/other", "/v1/admin"}}[random.IntN(4)]
		}
		flows = append(flows, flow)
	}
	return flows
}

// The builder and the evaluator share no code, so each holds the other to the flows' meaning.
func TestFlowsAllowWhatIsDeclaredAndNoMore(t *testing.T) {
	var apps []mesh.Workload
	for _, namespace := range namespaces {
		apps = append(apps, mesh.Workload{Namespace: namespace, Name: "a", Probes: []string{"/ready"}}, mesh.Workload{Namespace: namespace, Name: "b", Probes: []string{"/ready"}})
	}
	cluster, allowed := platform(t), 0
	for seed := range uint64(25) {
		flows := randomFlows(rand.New(rand.NewPCG(seed, 1)), apps) //nolint:gosec // The same on every run.
		bundle := blocktest.Render(t, cluster, running(apps), mesh.Flows{Namespaces: namespaces, Flows: flows})
		report := check.Run(bundle, check.Options{})
		require.Empty(t, report.AtLeast(check.Warning), "seed %d", seed)

		network := explain.NewNetwork(bundle, explain.Options{Complete: true})
		for _, cell := range network.Matrix().Cells {
			for _, request := range []string{"GET /v1/cart", "POST /v1/cart", "GET /v1/admin", "DELETE /v1/admin", "POST /other", "GET /"} {
				call := explain.Call{From: cell.From, To: cell.To, Port: cell.Number}
				call.Method, call.Path, _ = strings.Cut(request, " ")
				verdict, err := network.Reach(call)
				require.NoError(t, err)
				require.NotNil(t, verdict.Allowed, "seed %d: %+v: %+v", seed, call, verdict)
				if want := declares(flows, call); want || !widened(flows, call) {
					require.Equal(t, want, *verdict.Allowed, "seed %d: %+v: %+v", seed, call, verdict)
				}
				if *verdict.Allowed {
					allowed++
				}
			}
		}
	}
	assert.Greater(t, allowed, 1000)
}

// widened is the one gap, which docs/mesh.md states: Linkerd cannot admit only the callers that have no
// certificate, so a port that is open to one is open to every caller that the network lets in.
func widened(flows []mesh.Flow, call explain.Call) bool {
	onPort := func(is func(mesh.Flow) bool) bool {
		return slices.ContainsFunc(flows, func(f mesh.Flow) bool { return idOf(f.To) == call.To && is(f) })
	}
	return call.To.Namespace == "injected" && onPort(func(f mesh.Flow) bool { return f.Port == call.Port && f.From.Namespace != "injected" }) &&
		onPort(func(f mesh.Flow) bool { return f.Port == call.Port && idOf(f.From) == call.From })
}

func TestWhatCannotBeEnforcedIsRefused(t *testing.T) {
	reading := func(from, to string) mesh.Flows {
		return mesh.Flows{Namespaces: []string{to}, Flows: []mesh.Flow{mesh.App(from, "a").Calls(mesh.App(to, "b"), 80).Only("GET")}}
	}
	require.ErrorContains(t, blocktest.Problems(t, platform(t), reading("ambient", "ambient")), "add an istio.Waypoint for ambient")
	require.ErrorContains(t, blocktest.Problems(t, platform(t), reading("sidecar", "waypoint")), "this caller passes it by")
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, reading("plain", "plain")), "nothing here reads HTTP")
	assert.ErrorContains(t, blocktest.Problems(t, platform(t), mesh.Flows{Namespaces: []string{"istio-system"}}), "would cut every pod off")
}

func TestMistakesInFlows(t *testing.T) {
	web, api := mesh.App("shop", "web"), mesh.App("shop", "api")
	assert.ElementsMatch(t, []string{
		"Namespaces[0]", "Flows[0].Port", "Flows[1].Methods[0]", "Flows[1].Paths[0]", "Flows[2]", "Flows[3].From", "Flows[4].From.Pods", "Flows[5].From.Namespace", "Flows[5].From.Name",
	}, blocktest.Fields(t, corbel.Cluster{}, mesh.Flows{Namespaces: []string{"Shop"}, Flows: []mesh.Flow{
		web.Calls(api, 0), web.Calls(api, 80).Only("get", "/a/*/b"), web.CallsHost("example.com", 80).Only("GET"),
		mesh.Workload{Namespace: "shop", Name: "web", ServiceAccount: "other"}.Calls(api, 80),
		mesh.Workload{Namespace: "shop", Name: "all", Pods: corbel.All()}.Calls(api, 80), {Host: "example.com", Port: 80},
	}}))
}

func TestAWrongLabelOrAccountCutsTheFlow(t *testing.T) {
	a, b := mesh.App("sidecar", "a"), mesh.App("sidecar", "b")
	for _, mistaken := range []mesh.Workload{{Namespace: "sidecar", Name: "a", ServiceAccount: "default"}, {Namespace: "sidecar", Name: "a", Pods: corbel.Label("name", "a")}} {
		flows := mesh.Flows{Namespaces: []string{"sidecar"}, Flows: []mesh.Flow{mistaken.Calls(b, 8080)}}
		assert.Equal(t, []string{"mesh/flow-cut"}, ruletest.Broken(t, platform(t), running([]mesh.Workload{a, b}), flows))
	}
}

func TestAllowsAreOrderedBeforeWhatCloses(t *testing.T) {
	b := blocktest.Render(t, platform(t), mesh.Flows{Namespaces: []string{"sidecar"}, Flows: []mesh.Flow{mesh.App("plain", "a").Calls(mesh.App("sidecar", "b"), 80)}})
	var edges []string
	for _, edge := range b.Edges {
		edges = append(edges, edge.First.String()+" < "+edge.Then.String())
	}
	assert.Subset(t, edges, []string{
		"NetworkPolicy sidecar/flows-b < NetworkPolicy sidecar/flows", "AuthorizationPolicy sidecar/flows-b < AuthorizationPolicy sidecar/flows",
		"PeerAuthentication sidecar/flows-b < PeerAuthentication sidecar/flows", "Block istio.Enrol sidecar < Block mesh.Flows",
	})
	assert.Contains(t, b.Restrictions, corbel.Ref{Group: "security.istio.io", Kind: "PeerAuthentication", Namespace: "sidecar", Name: "flows"})
}

func TestATeamDerivesFromThePlatformThatItDescribes(t *testing.T) {
	install := istio.Sidecars{Version: "1.31.0", Namespaces: []string{"shop"}}
	shared := blocktest.Render(t, corbel.Cluster{}, install, istio.AuthorizationPolicy{Name: "closed", Namespace: "istio-system", Pods: corbel.All()})
	apps := []mesh.Workload{mesh.App("shop", "web"), mesh.App("shop", "api")}
	cut := func(more ...corbel.Block) (rules []string) {
		team := corbel.Cluster{Namespace: "shop", Blocks: []corbel.Block{running(apps), mesh.Flows{Namespaces: []string{"shop"}, Flows: []mesh.Flow{apps[0].Calls(apps[1], 8080)}}}}
		for _, f := range check.Run(blocktest.Render(t, team, more...), check.Options{Platform: shared}).AtLeast(check.Warning) {
			rules = append(rules, f.Rule)
		}
		return rules
	}
	assert.Empty(t, cut(corbel.External{Block: install, ManagedBy: "the platform"}))
	assert.Subset(t, cut(), []string{"mesh/flow-cut", "mesh/netpol-control-plane"})
}

func TestViaSetsOnlyTheServicesPort(t *testing.T) {
	from, to := mesh.App("shop", "web"), mesh.App("shop", "api")
	assert.Equal(t, mesh.Flow{From: from, To: to, Port: 8080, ServicePort: 80}, from.Calls(to, 8080).Via(80))
}
