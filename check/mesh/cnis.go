package mesh

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/awsvpc"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

var connectTimeLB = rule.Rule{
	ID:       "mesh/calico-connect-time-lb",
	Severity: rule.Error,
	Doc: `Calico's eBPF data plane resolves Services at the pod's socket, before the mesh's proxy sees them.

The proxy then sees a pod's address, and skips everything that is configured for the Service. Where the input has no FelixConfiguration, one may be elsewhere, so it is a warning.`,
	Run: func(p *rule.Pass) {
		controlPlane, meshed := model.ControlPlane(p.Input)
		for _, install := range calico.Of(p.Input) {
			balancing, older := install.Felix("bpfConnectTimeLoadBalancing"), install.Felix("bpfConnectTimeLoadBalancingEnabled")
			bpf := install.Dataplane().Is("BPF") || install.Felix("bpfEnabled").On()
			if !meshed || !bpf || !balancing.Known || balancing.Is("Disabled") || older.Is("false") {
				continue
			}
			finding := rule.Finding{
				At: balancing.At, Message: fmt.Sprintf("Calico's connect-time load balancing hides Service addresses from %s's proxies", controlPlane.Mesh),
				Why: "the mesh's routing and mTLS for the Service are skipped", Fix: "set bpfConnectTimeLoadBalancing to Disabled in the default FelixConfiguration",
				Related: see(controlPlane.At, "this release installs the mesh"),
			}
			if balancing.At == install.At {
				finding.Severity = ifAbsent(p)
			}
			p.Report(finding)
		}
	},
}

var podGroupProbes = rule.Rule{
	ID:       "mesh/aws-pod-sg-probes",
	Severity: rule.Error,
	Doc: `An ambient pod has a security group of its own in strict mode, and Istio does not route its probes.

Their answers leave by the pod's branch interface and are lost. Istio 1.31 routes them itself unless that is switched off. The mend may have reached later patches of 1.29 and 1.30, so those are left alone.`,
	Run: func(p *rule.Pass) {
		for _, plugin := range model.Istio(p.Input, catalog.IstioCNI) {
			routes := plugin.Value("env.AMBIENT_ENABLE_AWS_BRANCH_ENI_PROBE")
			if old := version.IsExact(plugin.Version) && !version.AtLeast(plugin.Version, "1.29"); !old && !routes.Is("false") {
				continue
			}
			for _, install := range awsvpc.Of(p.Input) {
				if mode := install.Env(awsvpc.PodENIMode).Default("strict"); mode.Is("strict") {
					reportGroups(p, mode.At, routes.At)
				}
			}
		}
	},
}

func reportGroups(p *rule.Pass, mode, routes rule.Location) {
	for _, policy := range p.Objects(awsvpc.SecurityGroupPolicy) {
		for _, w := range model.WorkloadsOf(p.Input).ByNamespace[policy.GetNamespace()] {
			if model.IsAmbient(p.Input, w) && len(probesOf(w)) > 0 && groupSelects(policy, w) {
				p.Report(rule.Finding{
					At: rule.At(policy, "spec.podSelector"), Message: fmt.Sprintf("%s is an ambient pod with a security group in strict mode", w.Object.Ref()),
					Why: "its probes fail", Fix: "set " + awsvpc.PodENIMode + " to standard, or use Istio 1.31 with its branch interface probes on",
					Related: append(see(mode, "the mode is set here"), routes.Note("this plugin does not route the probes")),
				})
				break
			}
		}
	}
}

func groupSelects(policy corbel.Object, w *workload.Workload) bool {
	var written *metav1.LabelSelector
	if tree.Decode(tree.As[any](policy.Object, "spec", "podSelector"), &written) != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	return err == nil && selector.Matches(labels.Set(w.Pod.Labels))
}
