package mesh_test

import (
	"fmt"
	"testing"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

// member writes a cluster of the mesh "a", with more of istiod's global values and of its others.
func member(global, values string, more ...string) []string {
	return append(more, istiod("global: {meshID: a, "+global+"}, "+values))
}

func TestNameEdges(t *testing.T) {
	const east, west = "multiCluster: {clusterName: east}", "multiCluster: {clusterName: west}"
	domain := func(name, aliases string) string {
		return fmt.Sprintf("meshConfig: {trustDomain: %s, trustDomainAliases: [%s]}", name, aliases)
	}
	ztunnel := func(values string) string { return release("istio-system", "ztunnel", "values: {"+values+"}") }
	ruletest.Run(t, only("mesh/cluster-name", "mesh/mesh-id"), []ruletest.Case{
		{Name: "both unnamed", Input: member("", ""), Peer: member("", ""), Want: []string{"two clusters of the mesh are named Kubernetes"}},
		{Name: "in no one mesh", Input: []string{istiod("")}, Peer: []string{istiod("")}},
		{Name: "ztunnel is not told", Input: member(east, "", ztunnel("")), Want: []string{"ztunnel calls the cluster Kubernetes"}},
		{Name: "ztunnel takes the global key", Input: member(east, "", ztunnel("global: {"+east+"}"))},
		{Name: "ztunnel's own key wins", Input: member(east, "", ztunnel(west+", global: {"+east+"}")), Want: []string{"ztunnel calls the cluster west"}},
		{Name: "another domain", Input: member(east, domain("a", "")), Peer: member(west, ""), Want: []string{"^error .* the trust domain is a"}},
		{Name: "an alias", Input: member(east, domain("a", "cluster.local")), Peer: member(west, "")},
		{Name: "an alias that is a variable", Input: member(east, domain("a", "'${PEER}'")), Peer: member(west, "")},
		{Name: "aliases out of sight", Peer: member(west, ""), Input: []string{
			release("istio-system", "istiod", unseen+", values: {profile: default, istiodRemote: {enabled: false}, global: {meshID: a, "+east+"}, meshConfig: {trustDomain: a}}"),
		}},
		{Name: "a remote has its primary's", Input: member(east, domain("a", "")), Peer: member(west, "profile: remote")},
	})
}

func TestNetworkEdges(t *testing.T) {
	const one, two, terminates = "network: one", "network: two", hbone + ", tls: {mode: Terminate}"
	const labelled = "{apiVersion: v1, kind: Namespace, metadata: {name: istio-system, labels: {topology.istio.io/network: two}}}"
	eastWest := func(network, listener string) string {
		return gatewayOf("istio-east-west", "name: a, namespace: istio-system, labels: {topology.istio.io/network: "+network+"}", listener)
	}
	chart := func(spec string) string { return release("istio-system", "gateway", spec) }
	passes := istioObject("networking", "Gateway", "name: a, namespace: istio-system", "servers: [{tls: {mode: AUTO_PASSTHROUGH}}]")
	none := []string{`^warning .* "one" has no east-west gateway`}
	ruletest.Run(t, only("mesh/network-name", "mesh/east-west-gateway"), []ruletest.Case{
		{Name: "the label differs", Input: member(one, "", labelled), Want: []string{`the network is "two" here, and "one" to istiod`}},
		{Name: "the label alone", Input: member("", "", labelled)},
		{Name: "the gateway differs", Input: member(one, "", eastWest("two", terminates)), Want: []string{`the network is "two" here`}},
		{Name: "one network", Input: member(one, ""), Peer: member(one, "")},
		{Name: "no gateway", Input: member(one, ""), Peer: member(two, ""), Want: none},
		{Name: "ambient's", Input: member(one, "", eastWest("one", terminates)), Peer: member(two, "")},
		{Name: "it passes HBONE on", Input: member(one, "", eastWest("one", hbone+", tls: {mode: Passthrough}")), Want: []string{"no listener terminates HBONE"}},
		{Name: "the sidecars'", Input: member(one, "", chart("values: {networkGateway: one}"), passes), Peer: member(two, "")},
		{Name: "it exposes nothing", Input: member(one, "", chart("values: {networkGateway: one}")), Peer: member(two, ""), Want: none},
		{Name: "its values are out of sight", Input: member(one, "", chart(unseen), passes), Peer: member(two, "")},
		{Name: "no address", Input: member(one, "", chart("values: {networkGateway: one, service: {type: ClusterIP}}")), Want: []string{"no address outside"}},
		{Name: "an egress gateway with unseen values", Input: member(one, "", chart(unseen+", values: {service: {type: ClusterIP}}"))},
	})
}

func TestAmbientAcrossClustersEdges(t *testing.T) {
	const ambient = "profile: ambient"
	ruletest.Run(t, only("mesh/ambient-multi-network"), []ruletest.Case{
		{Name: "alone", Input: member("", ambient)},
		{Name: "sidecars", Input: member("", ""), Peer: member("", "")},
		{Name: "off", Input: member("", ambient), Peer: member("", ambient), Want: []string{"AMBIENT_ENABLE_MULTI_NETWORK is off"}},
		{Name: "on by its longer name", Input: member("", ambient+", pilot: {env: {AMBIENT_ENABLE_MULTI_NETWORK: 'true'}}"), Peer: member("", ambient)},
		{Name: "a remote", Input: member("", ambient+", istiodRemote: {enabled: true}"), Want: []string{"no control plane of its own"}},
	})
}

func TestRemoteSecretEdges(t *testing.T) {
	const read = "namespace: istio-system, labels: {istio/multiCluster: 'true'}"
	secret := func(name, metadata, host string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: istio-remote-secret-%s, %s},
 stringData: {west: "clusters: [{cluster: {server: 'https://%s:6443'}}]"}}`, name, metadata, host)
	}
	west, unread := member("multiCluster: {clusterName: west}", ""), []string{"istiod does not see this Secret"}
	ruletest.Run(t, only("mesh/remote-secret"), []ruletest.Case{
		{Name: "present", Input: member("", "", secret("a", read, "192.0.2.1")), Peer: west},
		{Name: "twice", Input: member("", "", secret("a", read, "192.0.2.1"), secret("b", read, "192.0.2.1")), Peer: west},
		{Name: "absent", Input: member("", ""), Peer: west, Want: []string{"^warning .* no remote secret has the key west"}},
		{Name: "absent from the whole cluster", Input: member("", ""), Peer: west, Complete: true, Want: []string{"^error "}},
		{Name: "an operator may make it", Peer: west, Input: member("", "", "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: a, namespace: istio-system}}")},
		{Name: "a remote needs none", Input: member("", "profile: remote"), Peer: west},
		{Name: "no label", Input: member("", "", secret("a", "namespace: istio-system", "192.0.2.1")), Peer: west, Want: unread},
		{Name: "another namespace", Input: member("", "", secret("a", "namespace: shop, labels: {istio/multiCluster: 'true'}", "192.0.2.1")), Want: unread},
		{Name: "loopback", Input: member("", "", secret("a", read, "[::1]")), Want: []string{"is a loopback address"}},
	})
}

func TestDriftEdges(t *testing.T) {
	const ambient, global = "profile: ambient", "istio.io/global: 'true'"
	on := func(namespace string, port int) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: api, namespace: %s}, spec: {ports: [{port: %d}]}}", namespace, port)
	}
	behind := member("", ambient, apiService(global, ""), shop(usesWaypoint))
	ruletest.Run(t, only("mesh/global-service-drift"), []ruletest.Case{
		{Name: "ports with sidecars", Input: member("", "", on("shop", 80)), Peer: member("", "", on("shop", 81)), Want: []string{"in its ports"}},
		{Name: "the cluster's own", Input: member("", "", on("kube-system", 80)), Peer: member("", "", on("kube-system", 81))},
		{Name: "local in ambient mode", Input: member("", ambient, on("shop", 80)), Peer: member("", ambient, on("shop", 81))},
		{Name: "global in one", Input: member("", ambient, apiService(global, "")), Peer: member("", ambient, apiService("", "")), Want: []string{"in the label istio.io/global"}},
		{Name: "a waypoint in one", Input: behind, Peer: member("", ambient, apiService(global, ""), shop("")), Want: []string{"in its waypoint"}},
		{Name: "the other's namespace is out of sight", Input: behind, Peer: member("", ambient, apiService(global, ""))},
	})
}
