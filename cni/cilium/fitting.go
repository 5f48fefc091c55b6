package cilium

import (
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/need"
)

// A fitting adapts an Install. Its steps are beside the options that they concern.
type fitting struct {
	*fit.Fitting
	install Install
	scope   *corbel.Scope
	facts   corbel.Facts
}

// A setting is a value, with why it is needed.
type setting struct {
	key   corbel.Path
	value any
	why   string
}

// agents is the need of Cilium's objects for Cilium, which registers their kinds.
type agents struct{}

func (agents) Need() string { return "Cilium" }

// A switchedOn is an object's need for a key of the chart to be true.
type switchedOn struct {
	key corbel.Path
	why string
}

func (s switchedOn) Need() string { return "Cilium's " + string(s.key) }

// wantAgents declares one of Cilium's objects. It does not require an Install,
// which may be in the platform's bundle.
func wantAgents(d *corbel.Declaration, switches ...switchedOn) {
	d.Want(agents{})
	for _, s := range switches {
		d.Want(s)
	}
}

func (f fitting) toBlocks() {
	for _, demand := range corbel.Demands[switchedOn](f.scope) {
		f.Ensure(demand.Need.key, true, demand.Because(demand.Need.why))
	}
	for _, demand := range f.announcements() {
		f.Ensure("l2announcements.enabled", true, demand.Because("the agents ignore the policy without it"))
	}
	for _, demand := range corbel.Demands[need.ChainedCNI](f.scope) {
		f.Derive("cni.exclusive", false, demand.Because("its CNI plugin chains to Cilium's, and in exclusive mode Cilium removes other plugins"))
	}
	for _, demand := range corbel.Demands[need.PodLevelLoadBalancing](f.scope) {
		f.Derive("socketLB.hostNamespaceOnly", true, demand.Because("its proxies route by Service address, which Cilium would rewrite at the pod's socket"))
	}
	for _, demand := range corbel.Demands[tunnelled](f.scope) {
		cause := demand.Because("only ztunnel carries an enrolled namespace in mutual TLS")
		f.Derive("encryption.enabled", true, cause)
		f.Derive("encryption.type", "ztunnel", cause)
	}
	for _, demand := range corbel.Demands[need.ClusterNetworkPolicy](f.scope) {
		if f.install.atLeast("1.20") {
			f.Derive("k8sClusterNetworkPolicy.enabled", true, demand.Because("Cilium ignores ClusterNetworkPolicy unless told"))
		}
	}
}

// toAmbient follows the steps that can switch BPF host routing on.
func (f fitting) toAmbient() {
	if !f.On("kubeProxyReplacement") || !f.On("bpf.masquerade") && (f.masquerades(ipv4) || f.masquerades(ipv6)) {
		return
	}
	for _, demand := range corbel.Demands[need.NodeNetfilter](f.scope) {
		f.Derive("bpf.hostLegacyRouting", true, demand.Because("the kubelet's probes of its pods are marked in iptables, which BPF host routing skips"))
	}
}

func (f fitting) toCluster() {
	if pools := f.facts.NodePools; len(pools) == 1 && pools[0].Max == 1 {
		f.Default("operator.replicas", 1, corbel.Cause{By: "Cluster.NodePools", Why: "a second operator would need a second node"})
	}
	mirror := f.scope.Mirror()
	if mirror.Registry != "" {
		// RKE2's chart has none: its registry is a setting of the server.
		for _, key := range f.Defaults().All() {
			if image, ok := key.Default.(string); ok && strings.HasSuffix(key.Path, "mage.repository") {
				f.Default(corbel.Path(key.Path), mirror.Image(image), mirror.Cause())
			}
		}
	}
	if len(mirror.PullSecrets) > 0 {
		f.Default("imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause())
	}
}

// checkCombinations refuses what stops the agent, and no derived value can mend.
func (f fitting) checkCombinations() {
	if f.On("eni.enabled") && !f.native() || f.On("gke.enabled") && !f.native() {
		f.Refuse("Routing", "pods with the cloud's addresses are routed natively; leave Routing nil, or choose another IPAM and Platform")
	}
	if f.On("aksbyocni.enabled") && f.native() {
		f.Refuse("Routing", "Azure's network does not route the pods of a CNI that you bring; use a Tunnel")
	}
	if f.On("encryption.enabled") && f.Text("encryption.type") == "ipsec" {
		if f.On("hostFirewall.enabled") {
			f.Refuse("Encryption", "IPsec cannot be used with the host firewall, which a policy for nodes needs; use WireGuard")
		}
		if f.On("bandwidthManager.enabled") {
			f.Refuse("Encryption", "IPsec switches the bandwidth manager off; use WireGuard")
		}
	}
	if f.On("egressGateway.enabled") && (f.On("clustermesh.useAPIServer") || f.Text("identityAllocationMode") != string(InCRDs)) {
		f.Refuse("Features.EgressGateway", "an egress gateway works only with identities in CRDs, and with no ClusterMesh; drop one of the two")
	}
}
