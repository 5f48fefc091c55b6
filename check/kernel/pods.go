package kernel

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const refusedByAPI = "the API server refuses the pod"

// inPod locates a field of a workload's pod spec.
func inPod(w *workload.Workload, steps ...string) rule.Location {
	_, template := podspec.Template(w.Object.Unstructured)
	return rule.At(w.Object, corbel.Path(tree.Join(slices.Concat(template, []string{"spec"}, steps)...)))
}

type podSysctl struct {
	corev1.Sysctl
	at func(field string) rule.Location
}

func onPods(in *rule.Input) iter.Seq2[*workload.Workload, podSysctl] {
	return func(yield func(*workload.Workload, podSysctl) bool) {
		for _, w := range workload.All(in) {
			if w.Pod.Spec.SecurityContext == nil {
				continue
			}
			for i, s := range w.Pod.Spec.SecurityContext.Sysctls {
				at := func(field string) rule.Location {
					return inPod(w, "securityContext", "sysctls", strconv.Itoa(i), field)
				}
				if !yield(w, podSysctl{s, at}) {
					return
				}
			}
		}
	}
}

// sharedWithHost returns the field that puts a key of the pod in the node's own namespace, or "".
func sharedWithHost(pod corev1.PodSpec, name string) string {
	switch {
	case pod.HostNetwork && sysctl.InNetwork(name):
		return "hostNetwork"
	case pod.HostIPC && sysctl.InIPC(name):
		return "hostIPC"
	}
	return ""
}

var hostNamespaceSysctl = rule.Rule{
	ID:       "kernel/host-namespace-sysctl",
	Severity: rule.Error,
	Doc: `A pod sets a sysctl of a namespace that it shares with the node.

Istio's gateways set net.ipv4.ip_unprivileged_port_start by default, so this follows from moving one to the host's network.`,
	Run: func(p *rule.Pass) {
		for w, s := range onPods(p.Input) {
			if field := sharedWithHost(w.Pod.Spec, s.Name); field != "" {
				p.Report(rule.Finding{
					At: s.at("name"), Message: fmt.Sprintf("a pod with %s cannot set %s", field, s.Name), Why: refusedByAPI,
					Fix: "remove it here, and set it on the node", Related: []rule.Related{inPod(w, field).Note("it shares the node's namespace")},
				})
			}
		}
	},
}

func ofMachine(name string) bool {
	return !sysctl.Namespaced(name) || sysctl.Of(name).Scope == sysctl.Machine
}

var nodeSysctlInPod = rule.Rule{
	ID:       "kernel/node-sysctl-in-pod",
	Severity: rule.Error,
	Doc: `A pod sets a sysctl of which the whole node has one.

A pod can set only those of its network and IPC namespaces, and some under net.* belong to neither.`,
	Run: func(p *rule.Pass) {
		for w, s := range onPods(p.Input) {
			if podSysctlName.MatchString(s.Name) && ofMachine(s.Name) && sharedWithHost(w.Pod.Spec, s.Name) == "" {
				p.Report(rule.Finding{
					At: s.at("name"), Message: s.Name + " is the whole node's, so a pod cannot set it", Why: "the pod never starts",
					Fix: "set it on the node, as with kernel.Tuning",
				})
			}
		}
	},
}

var unsafeSysctlNotAllowed = rule.Rule{
	ID:       "kernel/unsafe-sysctl-not-allowed",
	Severity: rule.Error,
	Doc: `A pod sets a sysctl that is not safe, and that a kubelet does not allow.

The scheduler does not know, so the pod lands and then fails with SysctlForbidden. It is a warning if only some of the nodes that it can land on refuse it.`,
	Run: func(p *rule.Pass) {
		for w, s := range onPods(p.Input) {
			if ofMachine(s.Name) || node.IsTemplate(s.Name) || sharedWithHost(w.Pod.Spec, s.Name) != "" || sysctl.Of(s.Name).IsSafe(cluster.Of(p.Input).Kubernetes) {
				continue
			}
			lands := node.Running(w.Pod.Spec)
			kubelets, others := kubeletsOf(p.Input, lands)
			refusing := slices.DeleteFunc(slices.Clone(kubelets), func(c node.Config) bool {
				allowed := c.Get("allowedUnsafeSysctls")
				return !allowed.Known || strings.Contains(allowed.Text(), "$") || sysctl.Admits(tree.Texts(allowed.Value), s.Name)
			})
			finding := rule.Finding{
				At: s.at("name"), Message: fmt.Sprintf("%s is not safe, and the kubelet does not allow it", s.Name),
				Why: "the pod is scheduled, and then fails with SysctlForbidden", Fix: "add it to the kubelet's allowedUnsafeSysctls",
			}
			someAllow := slices.ContainsFunc(kubelets, func(c node.Config) bool { return c.Get("allowedUnsafeSysctls").Known }) && len(refusing) < len(kubelets)
			switch {
			case slices.ContainsFunc(refusing, func(c node.Config) bool { return !c.Unknown }) && !someAllow && len(others) == 0:
				finding.Related = []rule.Related{refusing[0].At("allowedUnsafeSysctls").Note("the kubelet's list")}
			case someAllow && lands.IsAll() && len(refusing)+len(others) > 0:
				finding.Severity, finding.Message = rule.Warning, fmt.Sprintf("%s is not safe, and only some of the nodes are known to allow it", s.Name)
				finding.Fix = "keep the pods to those nodes with a nodeSelector"
			default:
				if !someAllow {
					p.Lacks(kubeletSettings)
				}
				continue
			}
			p.Report(finding)
		}
	},
}

// kubeletsOf returns the configurations that some nodes may have, and the machines among them whose is unknown.
func kubeletsOf(in *rule.Input, nodes node.Nodes) (kubelets []node.Config, others []cluster.Machines) {
	kubelets = slices.DeleteFunc(slices.Clone(node.Of(in).Kubelets), func(c node.Config) bool { return c.Apart(nodes) })
	if own := slices.DeleteFunc(slices.Clone(kubelets), func(c node.Config) bool { return c.IsAll() || !c.Covers(nodes) }); len(own) > 0 {
		return own, nil
	}
	return kubelets, slices.DeleteFunc((node.Nodes{}).Machines(in), func(m cluster.Machines) bool {
		return nodes.Apart(node.Among(m)) || slices.ContainsFunc(kubelets, func(c node.Config) bool { return c.Covers(node.Among(m)) })
	})
}

var podSecurity = rule.Rule{
	ID:       "kernel/pod-security",
	Severity: rule.Error,
	Doc: `A namespace's Pod Security level refuses a pod's sysctl, or a privileged tuner.

The levels baseline and restricted allow only the sysctls that are safe, whatever the kubelet allows.`,
	Run: func(p *rule.Pass) {
		report := func(w *workload.Workload, at rule.Location, what string) {
			if level, labelAt, refuses := w.Namespace.Enforced(p.Input); refuses {
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("namespace %s enforces the level %s, which refuses %s", w.Namespace.Name, level, what), Why: "no pod is made",
					Fix: "use a namespace whose " + workload.EnforceLabel + " is privileged", Related: []rule.Related{labelAt.Note("the namespace's level")},
				})
			}
		}
		for w, s := range onPods(p.Input) {
			pinned := strings.TrimSuffix(w.Namespace.Labels[workload.EnforceLabel+"-version"], "latest")
			if !node.IsTemplate(s.Name) && !sysctl.Of(s.Name).IsSafe(cmp.Or(pinned, cluster.Of(p.Input).Kubernetes)) {
				report(w, s.at("name"), s.Name)
			}
		}
		for _, w := range workload.All(p.Input) {
			if tuner := tunerOf(p.Input, w); len(tuner.Sysctls) > 0 && !tuner.Sysctls[0].Confined {
				report(w, rule.At(w.Object, ""), "a privileged tuner")
			}
		}
	},
}

var hugePagesRequest = rule.Rule{
	ID:       "kernel/hugepages-request",
	Severity: rule.Error,
	Doc: `A container asks for huge pages in a way that the API server refuses.

They cannot be overcommitted, so the request must equal the limit, and the container must ask for CPU or memory too.`,
	Run: func(p *rule.Pass) {
		for _, w := range workload.All(p.Input) {
			defaulted := slices.ContainsFunc(p.Objects(schema.GroupKind{Kind: "LimitRange"}), func(o corbel.Object) bool { return o.GetNamespace() == w.Namespace.Name })
			judge := func(list string, containers []corev1.Container) {
				for i, c := range containers {
					if message, fix := hugePagesFault(c.Resources, defaulted); message != "" {
						p.Report(rule.Finding{At: inPod(w, list, strconv.Itoa(i), "resources"), Message: message, Why: refusedByAPI, Fix: fix})
					}
				}
			}
			judge("initContainers", w.Pod.Spec.InitContainers)
			judge("containers", w.Pod.Spec.Containers)
		}
	},
}

func hugePagesFault(r corev1.ResourceRequirements, defaulted bool) (message, fix string) {
	names := slices.Concat(tree.Keys(r.Requests), tree.Keys(r.Limits))
	for _, name := range names {
		request, requested := r.Requests[name]
		switch limit, limited := r.Limits[name]; {
		case !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
		case requested && (!limited || !kubelet.Amount(request.String()).Equal(*kubelet.Amount(limit.String()))):
			return fmt.Sprintf("the request of %s is not its limit", name), fmt.Sprintf("set both to %s", &request)
		case !defaulted && !slices.Contains(names, corev1.ResourceCPU) && !slices.Contains(names, corev1.ResourceMemory):
			return fmt.Sprintf("the container asks for %s, and for neither CPU nor memory", name), "add a request of memory"
		}
	}
	return "", ""
}
