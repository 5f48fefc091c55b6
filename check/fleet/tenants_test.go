package fleet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func tenantRule(name string) []check.Rule {
	return slices.DeleteFunc(fleet.Rules(), func(r check.Rule) bool { return r.ID != "fleet/"+name })
}

// tenantAt writes a HelmRelease in a namespace of its name. Spec holds more of its fields.
func tenantAt(name, version, spec string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: %[1]s},
 spec: {chart: {spec: {chart: vcluster, version: %q}}, %s}}`, name, version, spec)
}

func tenantWith(name, values string) string { return tenantAt(name, "0.36.1", "values: {"+values+"}") }

const tenantUnseen = "valuesFrom: [{kind: Secret, name: more}]"

func TestVClusterLicence(t *testing.T) {
	const etcd = "backingStore: {etcd: {embedded: {enabled: true}}}"
	on := func(plan, values string) []string {
		return []string{tenantWith("a", "controlPlane: {statefulSet: {annotations: {corbel.dev/vcluster-plan: "+plan+"}}}, "+values)}
	}
	unstated := tenantWith("a", "controlPlane: {"+etcd+"}")
	ruletest.Run(t, tenantRule("vcluster-licence"), []ruletest.Case{
		{Name: "native Gateway sync is open source", Input: on("open-source", "sync: {toHost: {gatewayApi: {enabled: true}}}")},
		{Name: "empty and off", Input: on("open-source", "sleep: {auto: {}}, networking: {resolveDNS: []}, sync: {toHost: {customResources: {a.b.io: {enabled: false}}}}")},
		{Name: "custom resources", Input: on("open-source", "sync: {toHost: {customResources: {a.b.io: {enabled: true}}}}"), Want: []string{"custom resources takes the plan free"}},
		{Name: "a patch", Input: on("open-source", "sync: {toHost: {pods: {patches: [{path: a, expression: b}]}}}"), Want: []string{"pods.patches: a sync patch"}},
		{Name: "a patch of a kind that is off", Input: on("open-source", "sync: {toHost: {ingresses: {patches: [{path: a, expression: b}]}}}")},
		{Name: "a plan includes those below", Input: on("prod", "sleep: {auto: {afterInactivity: 1h}}, integrations: {istio: {enabled: true}}")},
		{Name: "and none above", Input: on("prod", "integrations: {kubeVirt: {enabled: true}}"), Want: []string{"takes the plan scale, and a has prod"}},
		{Name: "a plan of another name", Input: on("gold", "privateNodes: {enabled: true}"), Lacks: "the plan"},
		{Name: "no plan stated", Input: []string{unstated}, Lacks: "the plan"},
		{Name: "no Platform in the whole cluster", Input: []string{unstated}, Complete: true, Want: []string{"connect the tenant"}},
		{Name: "a key to a Platform", Complete: true, Lacks: "the plan", Input: []string{unstated, "{apiVersion: v1, kind: Secret, metadata: {name: vcluster-platform-api-key, namespace: a}}"}},
		{Name: "a Platform", Complete: true, Lacks: "the plan", Input: []string{unstated, ruletest.Helm("vcluster-platform", "4.11.0", "")}},
		{Name: "the open-source image", Input: []string{tenantWith("a", "controlPlane: {statefulSet: {image: {repository: loft-sh/vcluster-oss}}, "+etcd+"}")}, Want: []string{"vcluster-pro"}},
	})
}

func TestVClusterHAStore(t *testing.T) {
	const three = "statefulSet: {highAvailability: {replicas: 3}}"
	ruletest.Run(t, tenantRule("vcluster-ha-store"), []ruletest.Case{
		{Name: "one replica", Input: []string{tenantWith("a", "")}},
		{Name: "named outright", Input: []string{tenantWith("a", "controlPlane: {"+three+", backingStore: {database: {embedded: {enabled: true}}}}")}, Want: []string{"3 replicas"}},
		{Name: "a version with no table", Input: []string{tenantAt("a", "0.37.0", "values: {controlPlane: {"+three+"}}")}, Want: []string{"3 replicas"}},
		{Name: "external etcd", Input: []string{tenantWith("a", "controlPlane: {"+three+", backingStore: {etcd: {external: {enabled: true}}}}")}},
		{Name: "values out of sight", Input: []string{tenantAt("a", "0.36.1", tenantUnseen+", values: {controlPlane: {"+three+"}}")}, Lacks: "all the values"},
	})
}

func TestVClusterRoutePatches(t *testing.T) {
	const (
		gateways = "gateways.gateway.networking.k8s.io: {enabled: true}, "
		bare     = "httproutes.gateway.networking.k8s.io/v1: {enabled: true}"
		backends = `httproutes.gateway.networking.k8s.io: {enabled: true, patches: [{path: "spec.rules[*].backendRefs[*]", reference: {apiVersion: v1, kind: Service, namePath: name}}]}`
	)
	copying := func(resources, more string) []string {
		return []string{tenantWith("a", "sync: {toHost: {customResources: {"+resources+"}, "+more+"}}")}
	}
	ruletest.Run(t, tenantRule("vcluster-route-patches"), []ruletest.Case{
		{Name: "neither", Input: copying(gateways+bare, ""), Want: []string{"the parentRefs and backendRefs of"}},
		{Name: "its own Gateways", Input: copying(gateways+backends, ""), Want: []string{"the parentRefs of"}},
		{Name: "the host's Gateways", Input: copying(backends, "")},
		{Name: "off", Input: copying(strings.Replace(bare, "true", "false", 1), "")},
		{Name: "names are kept", Input: copying(bare, "namespaces: {enabled: true}")},
		{Name: "values out of sight", Input: []string{tenantAt("a", "0.36.1", tenantUnseen+", values: {sync: {toHost: {customResources: {"+bare+"}}}}")}, Lacks: "all the values"},
	})
}

func TestVClusterHostRestricted(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {pod-security.kubernetes.io/enforce: restricted}}}"
	as := func(user string) string {
		return tenantWith("a", "controlPlane: {statefulSet: {security: {containerSecurityContext: {runAsUser: "+user+"}}}}")
	}
	ruletest.Run(t, tenantRule("vcluster-host-restricted"), []ruletest.Case{
		{Name: "root by name", Input: []string{namespace, as("0")}, Want: []string{"runs as root"}},
		{Name: "another user", Input: []string{namespace, as("12345")}},
		{Name: "the default removed", Input: []string{namespace, as("null")}},
		{Name: "only a warning", Input: []string{strings.Replace(namespace, "enforce", "warn", 1), as("0")}},
		{Name: "0.37", Input: []string{namespace, tenantAt("a", "0.37.0", "")}, Want: []string{"runs as root"}},
		{Name: "a later version", Input: []string{namespace, tenantAt("a", "0.40.0", "")}, Lacks: "a version"},
		{Name: "values out of sight", Input: []string{namespace, tenantAt("a", "0.36.1", tenantUnseen)}, Lacks: "all the values"},
	})
}

func tenantPolicy(namespace, spec string) string {
	return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: " + namespace + "}, spec: {" + spec + "}}"
}

func TestVClusterAPIEgress(t *testing.T) {
	egress := func(rules string) string {
		return tenantPolicy("a", "podSelector: {}, policyTypes: [Egress], egress: ["+rules+"]")
	}
	plain := tenantWith("a", "")
	ruletest.Run(t, tenantRule("vcluster-api-egress"), []ruletest.Case{
		{Name: "no policy", Input: []string{plain}},
		{Name: "every namespace is not enough", Input: []string{plain, egress("{to: [{namespaceSelector: {}}]}")}, Want: []string{"cannot reach the host's API server"}},
		{Name: "by port", Input: []string{plain, egress("{ports: [{port: 6443}]}")}},
		{Name: "by the cluster's own port", Input: []string{plain, egress("{ports: [{port: 7443}]}")}, Facts: corbel.Facts{Network: corbel.Network{APIServer: "api:7443"}}},
		{Name: "by an address that may be the server's", Input: []string{plain, egress("{to: [{ipBlock: {cidr: 10.0.0.1/32}}]}")}},
		{Name: "other pods", Input: []string{plain, tenantPolicy("a", "podSelector: {matchLabels: {app: web}}, policyTypes: [Egress]")}},
		{Name: "the chart's policy allows it", Input: []string{tenantWith("a", "policies: {networkPolicy: {enabled: true}}"), egress("")}},
		{Name: "and may be on", Input: []string{tenantAt("a", "0.36.1", tenantUnseen), egress("")}},
		{Name: "left to the rule of area cni", Input: []string{plain, egress(""), "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a, namespace: a}, spec: {template: {spec: {}}}}"}},
	})
}

func TestVClusterUnisolated(t *testing.T) {
	a, b := tenantWith("a", ""), tenantWith("b", "")
	closed := func(namespace, rules string) string {
		return tenantPolicy(namespace, "podSelector: {}, ingress: ["+rules+"]")
	}
	keptIn := func(namespace string) string {
		return tenantPolicy(namespace, "podSelector: {}, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]")
	}
	ruletest.Run(t, tenantRule("vcluster-unisolated"), []ruletest.Case{
		{Name: "alone", Input: []string{a}},
		{Name: "both", Input: []string{a, b}, Want: []string{"pods of a", "pods of b"}},
		{Name: "one closed", Input: []string{a, b, closed("a", "")}, Want: []string{"pods of b"}},
		{Name: "a published port", Input: []string{a, b, closed("a", ""), closed("b", "{ports: [{port: 443}]}")}},
		{Name: "a policy that admits all", Input: []string{a, b, closed("a", ""), closed("b", "{from: [{namespaceSelector: {}}]}")}, Want: []string{"pods of b"}},
		{Name: "neither can call out", Input: []string{a, b, keptIn("a"), keptIn("b")}},
		{Name: "private nodes", Input: []string{a, tenantWith("b", "privateNodes: {enabled: true}")}},
		{Name: "values out of sight", Input: []string{a, tenantAt("b", "0.36.1", tenantUnseen), closed("a", "")}, Lacks: "all the values"},
	})
}

func TestTenantPoolOverlap(t *testing.T) {
	const named = "{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {ipam.cilium.io/ip-pool: own}}}"
	pods := func(name, cidr, more string) string {
		return "{apiVersion: cilium.io/v2alpha1, kind: CiliumPodIPPool, metadata: {name: " + name + "}, spec: {ipv4: {cidrs: ['" + cidr + "'], maskSize: 27}, " + more + "}}"
	}
	metalLB := func(name, addresses string) string {
		return "{apiVersion: metallb.io/v1beta1, kind: IPAddressPool, metadata: {name: " + name + "}, spec: {addresses: [" + addresses + "], serviceAllocation: {namespaces: [" + name + "]}}}"
	}
	a, own, wide := tenantWith("a", ""), pods("own", "10.20.0.0/20", ""), pods("default", "10.20.0.0/16", "")
	withCilium := ruletest.Helm("cilium", "1.20.0", "values: {ipam: {mode: multi-pool}}")
	ruletest.Run(t, tenantRule("tenant-pool-overlap"), []ruletest.Case{
		{Name: "named by its namespace", Input: []string{a, named, own, wide}, Want: []string{`10.20.0.0/20, a range of the tenant a, overlaps 10.20.0.0/16 of CiliumPodIPPool default`}},
		{
			Name: "selecting its namespace", Want: []string{"tenant a"},
			Input: []string{a, wide, pods("own", "10.20.0.0/20", "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: a}}")},
		},
		{Name: "nobody's", Input: []string{a, own, wide}},
		{Name: "side by side", Input: []string{a, named, own, pods("default", "10.20.16.0/20", "")}},
		{Name: "a variable", Input: []string{a, named, own, pods("default", "${pods}", "")}},
		{Name: "left to the rules of area cni", Input: []string{a, named, own, wide, withCilium}},
		{Name: "MetalLB", Input: []string{a, metalLB("a", "10.0.0.80-10.0.0.91"), metalLB("b", "10.0.0.91 - 10.0.0.95")}, Want: []string{"overlaps 10.0.0.91-10.0.0.95"}},
		{Name: "MetalLB in a pod pool", Input: []string{a, withCilium, wide, metalLB("a", "10.20.0.8/29")}, Want: []string{"10.20.0.8/29, a range of the tenant a"}},
	})
}
