package mesh

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// usesCNI returns whether the control plane of a kind of proxy leaves redirection to its CNI plugin.
func usesCNI(in *rule.Input, proxy model.Proxy) chart.Value {
	if c, installed := model.IstioOf(in); installed && proxy == model.Sidecar {
		return c.Istiod.UsesCNI()
	}
	for _, install := range chart.Of(in, catalog.LinkerdControlPlane) {
		if proxy == model.Linkerd {
			return install.Written("cniEnabled")
		}
	}
	return chart.Value{}
}

// members returns each way in which a namespace's pods are enrolled, by it or by themselves.
func members(in *rule.Input, namespace string) []model.Member {
	var found []model.Member
	if !model.OnlyGateways(in, namespace) {
		found = append(found, model.NamespaceProxy(in, namespace))
	}
	for _, w := range model.WorkloadsOf(in).ByNamespace[namespace] {
		if m := model.MemberOf(in, w); !slices.ContainsFunc(found, func(other model.Member) bool { return other.Proxy == m.Proxy }) {
			found = append(found, m)
		}
	}
	return found
}

var initVersusPodSecurity = rule.Rule{
	ID:       "mesh/init-vs-pod-security",
	Severity: rule.Error,
	Doc: `A namespace's pods get a sidecar with an init container that its Pod Security level refuses.

Without the mesh's CNI plugin, each pod redirects its own traffic, which takes NET_ADMIN and NET_RAW. Talos enforces baseline where no label says otherwise.`,
	Run: func(p *rule.Pass) {
		for _, namespace := range p.Objects(gvk.Namespace) {
			level, at, refuses := workload.NamespaceOf(p.Input, namespace.GetName()).Enforced(p.Input)
			for _, m := range members(p.Input, namespace.GetName()) {
				if plugin := usesCNI(p.Input, m.Proxy); refuses && plugin.Off() {
					p.Report(rule.Finding{
						At: at, Message: fmt.Sprintf("the level %s refuses the init container of a pod that is %s", level, m.Proxy),
						Why: "no such pod can be made", Fix: fmt.Sprintf("install the mesh's CNI plugin, and set %s", plugin.At.Field),
						Related: see(plugin.At, "this leaves the plugin off"),
					})
				}
			}
		}
	},
}

var agentPodSecurity = rule.Rule{
	ID:       "mesh/agent-pod-security",
	Severity: rule.Error,
	Doc: `A mesh's CNI plugin or ztunnel is in a namespace whose Pod Security level refuses it.

They mount the node's folders and need its capabilities. Talos enforces baseline where no label says otherwise.`,
	Run: func(p *rule.Pass) {
		var reported []string
		for _, agent := range chart.Of(p.Input, catalog.IstioCNI, catalog.Ztunnel, catalog.LinkerdCNI) {
			if level, at, refuses := workload.NamespaceOf(p.Input, agent.Namespace).Enforced(p.Input); refuses && !slices.Contains(reported, agent.Namespace) {
				reported = append(reported, agent.Namespace)
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("the level %s refuses the pods of %s", level, agent.Ref()),
					Why: "no node gets its agent", Fix: "set " + workload.EnforceLabel + " to privileged", Related: see(rule.AtValue(agent.Release, ""), "it runs there"),
				})
			}
		}
	},
}

var agentMissing = rule.Rule{
	ID:       "mesh/agent-missing",
	Severity: rule.Error,
	Doc: `Pods need a part of the mesh that is not installed, or not switched on.

A sidecar whose control plane expects the CNI plugin waits for it. Ambient pods need istiod and the plugin in ambient mode, and ztunnel. A release that is merely absent is a warning, unless the input is complete.`,
	Run: func(p *rule.Pass) {
		for _, needs := range []struct {
			proxy  model.Proxy
			plugin catalog.Chart
		}{{model.Sidecar, catalog.IstioCNI}, {model.Linkerd, catalog.LinkerdCNI}} {
			if expects := usesCNI(p.Input, needs.proxy); expects.On() && !model.HasAgent(p.Input, needs.plugin) {
				p.Report(rule.Finding{
					Severity: ifAbsent(p), At: expects.At, Message: fmt.Sprintf("the control plane expects the CNI plugin, and chart %s is not installed", needs.plugin),
					Why: "every pod with a sidecar stays in its init phase", Fix: "install the plugin, or unset " + string(expects.At.Field),
				})
			}
		}
		for _, namespace := range p.Objects(gvk.Namespace) {
			for _, m := range members(p.Input, namespace.GetName()) {
				if m.Proxy == model.Ambient {
					reportAmbientParts(p, m.At)
					return
				}
			}
		}
	},
}

func reportAmbientParts(p *rule.Pass, enrolled rule.Location) {
	const why = "the pods are not captured, so they speak plain text and no policy holds"
	c, installed := model.IstioOf(p.Input)
	parts := model.Istio(p.Input, catalog.IstioCNI)
	if installed {
		parts = append(parts, c.Istiod)
	}
	for _, part := range parts {
		if ambient := part.Ambient(); ambient.Off() {
			p.Report(rule.Finding{
				At: ambient.At, Message: fmt.Sprintf("%s is not in ambient mode", part.Ref()), Why: why, Fix: "set profile to ambient", Related: see(enrolled, "these pods are"),
			})
		}
	}
	for _, agent := range []catalog.Chart{catalog.IstioCNI, catalog.Ztunnel} {
		if (installed || p.Complete()) && !model.HasAgent(p.Input, agent) {
			p.Report(rule.Finding{
				Severity: ifAbsent(p), At: enrolled, Message: fmt.Sprintf("pods are in ambient mode, and %s is not installed", agent), Why: why, Fix: "install its chart",
			})
		}
	}
}

var agentPlacement = rule.Rule{
	ID:       "mesh/agent-placement",
	Severity: rule.Error,
	Doc: `A pod needs the mesh's agents, and runs on nodes that have none.

That is so on Fargate, which runs no DaemonSet, and where the pod's nodeSelector rules out an agent's own selector or affinity.`,
	Run: func(p *rule.Pass) {
		for _, w := range workload.All(p.Input) {
			member, agents := model.MemberOf(p.Input, w), []catalog.Chart{catalog.IstioCNI}
			switch {
			case member.Proxy == model.Ambient:
				agents = append(agents, catalog.Ztunnel)
			case !usesCNI(p.Input, member.Proxy).On():
				continue
			case member.Proxy == model.Linkerd:
				agents = []catalog.Chart{catalog.LinkerdCNI}
			}
			finding := rule.Finding{At: rule.At(w.Object, ""), Why: "its traffic is not captured, or it never starts", Related: see(member.At, "this enrols it")}
			nodes := w.Pod.Spec.NodeSelector
			if nodes["eks.amazonaws.com/compute-type"] == cluster.Fargate || w.Pod.Labels["eks.amazonaws.com/fargate-profile"] != "" {
				finding.Message, finding.Fix = "the pods run on Fargate, which has no agent of the mesh", "take them out of the mesh, or off Fargate"
				p.Report(finding)
				continue
			}
			for _, agent := range chart.Of(p.Input, agents...) {
				if placement, apart := keepsOff(model.Release{Install: agent}, nodes); apart {
					finding.Message, finding.Fix = fmt.Sprintf("the pods run on nodes that %s keeps off", agent.Ref()), "let the agent run on those nodes, or take the pods out of the mesh"
					finding.Related = append(finding.Related, placement.Note("this places the agent"))
					p.Report(finding)
					break
				}
			}
		}
	},
}

// keepsOff reports whether an agent is sure not to run on nodes that have some labels.
func keepsOff(agent model.Release, node map[string]string) (rule.Location, bool) {
	selector := agent.Value("nodeSelector")
	for key, want := range tree.As[tree.Map](selector.Value) {
		if have, stated := node[key]; stated && have != tree.Format(want) {
			return selector.At, true
		}
	}
	fails := func(expression any) bool {
		have, stated := node[tree.As[string](expression, "key")]
		listed, operator := slices.Contains(tree.Texts(expression, "values"), have), tree.As[string](expression, "operator")
		return stated && (operator == "In" && !listed || operator == "NotIn" && listed || operator == "DoesNotExist")
	}
	affinity := agent.Value("affinity")
	terms := tree.As[[]any](affinity.Value, "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	return affinity.At, len(terms) > 0 && !slices.ContainsFunc(terms, func(term any) bool {
		return !slices.ContainsFunc(tree.As[[]any](term, "matchExpressions"), fails)
	})
}

var platformUnset = rule.Rule{
	ID:       "mesh/platform-unset",
	Severity: rule.Error,
	Doc: `Istio's CNI plugin is installed for a plain cluster, on a platform that needs its own profile.

k3s, k3d, MicroK8s, minikube and OpenShift keep their CNI elsewhere, unless another CNI replaces theirs. GKE admits the plugin's pods outside kube-system only with a quota.`,
	Run: func(p *rule.Pass) {
		platform, at := platformOf(p.Input)
		for _, plugin := range model.Istio(p.Input, catalog.IstioCNI) {
			stated := func(key corbel.Path) bool { return !plugin.Value(key).Off() }
			byHand := stated("cniBinDir") || stated("cniConfDir") || stated("cniNetnsDir") || plugin.Value("profile").Is("openshift")
			if platform == "gke" {
				byHand = stated("resourceQuotas.enabled") || plugin.Namespace == "kube-system"
			}
			if platform != "" && plugin.Platform().Off() && !byHand {
				p.Report(rule.Finding{
					At: plugin.Platform().At, Message: fmt.Sprintf("the cluster is %s, and the plugin is not told so", platform),
					Why: "the plugin is never loaded, so no pod is captured", Fix: "set global.platform to " + platform, Related: see(at, "this tells the platform"),
				})
			}
		}
	},
}

func platformOf(in *rule.Input) (string, rule.Location) {
	facts := cluster.Of(in)
	if facts.Distribution == corbel.GKE {
		return "gke", facts.DistributionAt
	}
	if slices.ContainsFunc(network.CNIs(in), func(c network.CNI) bool { return c.Primary && c.Name != network.Flannel }) {
		return "", rule.Location{}
	}
	marks := map[string]string{"minikube.k8s.io/name": "minikube", "microk8s.io/cluster": "microk8s", "node.openshift.io/os_id": "openshift"}
	for _, machines := range facts.Machines {
		for _, label := range tree.Keys(marks) {
			if machines.Labels[label] != "" {
				return marks[label], machines.At
			}
		}
	}
	if facts.Distribution == corbel.K3s {
		return "k3s", facts.DistributionAt
	}
	return "", rule.Location{}
}

var ztunnelNamespace = rule.Rule{
	ID:       "mesh/ztunnel-namespace",
	Severity: rule.Error,
	Doc: `ztunnel runs in a namespace that istiod does not trust.

istiod gives other pods' certificates only to the ztunnel of trustedZtunnelNamespace, which is its own unless set.`,
	Run: func(p *rule.Pass) {
		c, installed := model.IstioOf(p.Input)
		for _, ztunnel := range model.Istio(p.Input, catalog.Ztunnel) {
			if !installed || !c.Istiod.Value("env.CA_TRUSTED_NODE_ACCOUNTS").Off() {
				return
			}
			usual := c.Istiod.Namespace
			if c.Istiod.Platform().Is("openshift") {
				usual = "kube-system"
			}
			if trusted := c.Istiod.Value("trustedZtunnelNamespace").Default(usual); trusted.Text() != "" && !trusted.Is(cmp.Or(ztunnel.Namespace, trusted.Text())) {
				p.Report(rule.Finding{
					At: trusted.At, Message: fmt.Sprintf("istiod trusts the ztunnel of %s, and it runs in %s", trusted.Text(), ztunnel.Namespace),
					Why: "ambient pods get no certificates", Fix: "set trustedZtunnelNamespace to " + ztunnel.Namespace, Related: see(ztunnel.At(), "it is installed here"),
				})
			}
		}
	},
}
