package mesh_test

import (
	"testing"

	"github.com/corbel-sdk/corbel/check/mesh"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestFixtures(t *testing.T) { ruletest.Fixtures(t, mesh.Rules()...) }

const unseen = "valuesFrom: [{kind: ConfigMap, name: a}]"

func ciliumWith(spec string) string { return ruletest.Helm("cilium", "1.20.5", spec) }

func TestCNIExclusiveEdges(t *testing.T) {
	plugin, found := ruletest.Helm("istio-cni", "1.31.0", ""), []string{"^error mesh/cilium-cni-exclusive cni.exclusive: "}
	ruletest.Run(t, mesh.Rules(), []ruletest.Case{
		{Name: "no mesh", Input: []string{ciliumWith("")}},
		{Name: "no Cilium", Input: []string{plugin}},
		{Name: "Linkerd", Input: []string{ciliumWith(""), ruletest.Helm("linkerd2-cni", "1.0.0", "")}, Want: []string{"Linkerd's CNI plugin"}},
		{Name: "somebody else's cni chart", Input: []string{ciliumWith(""), ruletest.Helm("cni", "1.31.0", "")}},
		{Name: "plugin under Multus", Input: []string{ciliumWith(""), ruletest.Helm("istio-cni", "1.31.0", "values: {chained: false}")}},
		{Name: "custom configuration", Input: []string{ciliumWith("values: {cni: {customConf: true}}"), plugin}},
		{Name: "default removed", Input: []string{ciliumWith("values: {cni: {exclusive: null}}"), plugin}},
		{Name: "RKE2's default", Input: []string{ruletest.Helm("rke2-cilium", "1.20.100", ""), plugin}},
		{
			Name:  "RKE2 with no version",
			Input: []string{"{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: rke2-cilium}}", plugin},
			Lacks: "a version of chart rke2-cilium",
		},
		{Name: "unknown version", Input: []string{ruletest.Helm("cilium", "1.99.0", ""), plugin}, Lacks: "a version of chart cilium"},
		{Name: "stated in an unknown version", Input: []string{ruletest.Helm("cilium", "1.99.0", "values: {cni: {exclusive: true}}"), plugin}, Want: found},
		{Name: "partial values", Input: []string{ciliumWith(unseen), plugin}, Lacks: "all the values"},
		{Name: "stated over partial values", Input: []string{ciliumWith(unseen + ", values: {cni: {exclusive: true}}"), plugin}, Want: found},
	})
}

func TestSocketLBEdges(t *testing.T) {
	with := func(spec string) []string { return []string{ciliumWith(spec), ruletest.Helm("istiod", "1.31.0", "")} }
	ruletest.Run(t, mesh.Rules(), []ruletest.Case{
		{Name: "no mesh", Input: []string{ciliumWith("values: {kubeProxyReplacement: true}")}},
		{Name: "kube-proxy", Input: with("")},
		{Name: "as text", Input: with("values: {kubeProxyReplacement: 'true'}"), Want: []string{"^error mesh/cilium-socket-lb kubeProxyReplacement: "}},
		{Name: "socket LB alone", Input: with("values: {socketLB: {enabled: true}}"), Want: []string{"socket-lb socketLB.enabled: "}},
		{
			Name: "turned off in so many words", Input: with("values: {kubeProxyReplacement: true, socketLB: {hostNamespaceOnly: false}}"),
			Want: []string{"socket-lb socketLB.hostNamespaceOnly: "},
		},
		{Name: "Gateway API sets it", Input: with("values: {kubeProxyReplacement: true, gatewayAPI: {enabled: true}}")},
		{Name: "partial values", Input: with(unseen + ", values: {kubeProxyReplacement: true}"), Lacks: "all the values"},
		{Name: "safe over partial values", Input: with(unseen + ", values: {socketLB: {hostNamespaceOnly: true}}")},
	})
}

func TestHBONEEdges(t *testing.T) {
	const ambient, narrow = "istio.io/dataplane-mode: ambient", "ingress: [{ports: [{port: 80}]}]"
	with := func(namespaceLabels, podLabels, policy string, more ...string) []string {
		return append(more,
			"{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {"+namespaceLabels+"}}}",
			"{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop, labels: {"+podLabels+"}}, spec: {containers: [{ports: [{containerPort: 80, name: web}]}]}}",
			"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: shop}, spec: {"+policy+"}}")
	}
	ofCilium := func(port string) string {
		return `{apiVersion: cilium.io/v2, kind: CiliumClusterwideNetworkPolicy, metadata: {name: a},
 spec: {endpointSelector: {}, ingress: [{toPorts: [{ports: [{port: "` + port + `"}]}]}]}}`
	}
	found := []string{"^error mesh/netpol-hbone "}
	ruletest.Run(t, mesh.Rules(), []ruletest.Case{
		{Name: "by namespace", Input: with(ambient, "", narrow), Want: found},
		{Name: "by pod", Input: with("", ambient, narrow), Want: found},
		{Name: "named port", Input: with(ambient, "", "ingress: [{ports: [{port: web}]}]"), Want: found},
		{Name: "egress to a meshed pod", Input: with(ambient, "", "egress: [{to: [{podSelector: {}}], ports: [{port: 80}]}]"), Want: found},
		{Name: "open only to probes", Input: with(ambient, "", "ingress: [{ports: [{port: 80}]}, {from: [{ipBlock: {cidr: 169.254.7.127/32}}]}]"), Want: found},
		{Name: "not enrolled", Input: with("", "", narrow)},
		{Name: "opted out", Input: with(ambient, "istio.io/dataplane-mode: none", narrow)},
		{Name: "sidecar", Input: with(ambient, "sidecar.istio.io/inject: 'true'", narrow)},
		{Name: "selects other pods", Input: with(ambient, "", "podSelector: {matchLabels: {a: b}}, "+narrow)},
		{Name: "direction not in force", Input: with(ambient, "", "policyTypes: [Egress], "+narrow)},
		{Name: "default deny", Input: with(ambient, "", "policyTypes: [Ingress]")},
		{Name: "every port", Input: with(ambient, "", "ingress: [{from: [{podSelector: {}}]}]")},
		{Name: "range", Input: with(ambient, "", "ingress: [{ports: [{port: 15000, endPort: 15010}]}]")},
		{Name: "UDP", Input: with(ambient, "", "ingress: [{ports: [{port: 53, protocol: UDP}]}]")},
		{Name: "another rule opens it", Input: with(ambient, "", "ingress: [{ports: [{port: 80}]}, {ports: [{port: 15008}]}]")},
		{Name: "an address range may open it", Input: with(ambient, "", "ingress: [{ports: [{port: 80}]}, {from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]")},
		{Name: "peer outside the mesh", Input: with(ambient, "", "ingress: [{from: [{namespaceSelector: {matchLabels: {a: b}}}], ports: [{port: 80}]}]")},
		{Name: "egress to DNS and the internet", Input: with(ambient, "", "egress: [{ports: [{port: 80}]}, {to: [{namespaceSelector: {}}], ports: [{port: 53}]}]")},
		{Name: "another kind of policy opens it", Input: with(ambient, "", narrow, ofCilium("15008"))},
		{Name: "another kind of policy lacks it", Input: with(ambient, "", "podSelector: {matchLabels: {a: b}}", ofCilium("80")), Want: found},
	})
}
