package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const kubeletExits = "the kubelet exits"

// eachKubelet runs a rule over each of the kubelet's configurations.
func eachKubelet(judge func(p *rule.Pass, c node.Config)) func(*rule.Pass) {
	return func(p *rule.Pass) {
		for _, c := range node.Of(p.Input).Kubelets {
			judge(p, c)
		}
	}
}

var allowListNotNamespaced = rule.Rule{
	ID:       "kernel/allowlist-not-namespaced",
	Severity: rule.Error,
	Doc: `allowedUnsafeSysctls names a sysctl that no pod can have for itself.

It takes net.*, kernel.shm*, kernel.msg*, kernel.sem and fs.mqueue.*, and in the latest releases user.* and kernel.domainname.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		for i, entry := range tree.Texts(c.Get("allowedUnsafeSysctls").Value) {
			if !sysctl.Namespaced(entry) && !node.IsTemplate(entry) {
				p.Report(rule.Finding{
					At: c.At(fmt.Sprintf("allowedUnsafeSysctls[%d]", i)), Message: entry + " is in none of a pod's namespaces", Why: kubeletExits,
					Fix: "remove it, and set the sysctl on the node",
				})
			}
		}
	}),
}

var staticCPUNoReserve = rule.Rule{
	ID:       "kernel/static-cpu-no-reserve",
	Severity: rule.Error,
	Doc: `The static CPU policy is chosen, and no CPU is reserved.

AL2023, Bottlerocket and Talos reserve some by themselves. It is a warning for a file that is laid over one which is not in the input.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		if policy := c.Get("cpuManagerPolicy"); policy.Is("static") && kubelet.ReservedCPU(c.Fields) == 0 && kubelet.Summable(c.Fields) {
			p.Report(rule.Finding{
				At: policy.At, Severity: ifWhole(c), Message: "the static CPU policy needs some CPU reserved, and none is", Why: kubeletExits,
				Fix: "set reservedSystemCPUs, or cpu in kubeReserved or systemReserved",
			})
		}
	}),
}

var reservedCPUsWithCgroup = rule.Rule{
	ID:       "kernel/reserved-cpus-with-cgroup",
	Severity: rule.Error,
	Doc: `reservedSystemCPUs stands beside systemReservedCgroup or kubeReservedCgroup.

AL2023 sets both of those by itself.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		groups := slices.DeleteFunc([]string{"kubeReservedCgroup", "systemReservedCgroup"}, func(field string) bool { return tree.As[string](c.Fields, field) == "" })
		if len(groups) > 0 && c.Fields["reservedSystemCPUs"] != nil && c.Fields["reservedSystemCPUs"] != "" {
			p.Report(rule.Finding{
				At: c.At("reservedSystemCPUs"), Message: "reservedSystemCPUs cannot be used with " + strings.Join(groups, " and "), Why: kubeletExits,
				Fix: `set kubeReservedCgroup and systemReservedCgroup to ""`,
			})
		}
	}),
}

var reservedMemoryMismatch = rule.Rule{
	ID:       "kernel/reserved-memory-mismatch",
	Severity: rule.Error,
	Doc: `With the static memory policy, reservedMemory does not add up to all that is reserved.

That is the memory of kubeReserved and systemReserved, and the hard eviction threshold, which is 100Mi unless it is set.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		want, known := kubelet.ReservedMemory(c.Fields, 0)
		_, imageStates := tree.Get(c.Fields, "kubeReserved", "memory")
		byRole := c.Made == corbel.Talos && c.Written["systemReserved"] == nil // Its control planes reserve more.
		if !c.Get("memoryManagerPolicy").Is("Static") || !known || c.OS != "" && !imageStates || byRole || !kubelet.Summable(c.Fields) {
			return
		}
		var have int64
		for _, reservation := range tree.As[[]any](c.Fields, "reservedMemory") {
			have += kubelet.Amount(tree.As[any](reservation, "limits", "memory")).Value()
		}
		if have != want {
			inAll := resource.NewQuantity(want, resource.BinarySI)
			p.Report(rule.Finding{
				At: c.At("reservedMemory"), Severity: ifWhole(c), Why: kubeletExits, Fix: fmt.Sprintf("make it add up to %s", inAll),
				Message: fmt.Sprintf("reservedMemory adds up to %s, but %s is reserved", resource.NewQuantity(have, resource.BinarySI), inAll),
			})
		}
	}),
}

var signals = []string{
	"memory.available", "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
	"containerfs.available", "containerfs.inodesFree", "pid.available",
}

var evictionInvalid = rule.Rule{
	ID:       "kernel/eviction-invalid",
	Severity: rule.Error,
	Doc: `An eviction setting names a signal that the kubelet lacks, or a threshold that is no amount.

A threshold is a quantity, such as 500Mi, or a percentage.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		for _, field := range []string{"evictionHard", "evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim"} {
			table := tree.As[tree.Map](c.Written, field)
			for _, signal := range tree.Keys(table) {
				amount, isText := table[signal].(string)
				finding := rule.Finding{At: c.At(tree.Join(field, signal)), Why: kubeletExits}
				switch {
				case node.IsTemplate(signal + amount):
					continue
				case !slices.Contains(signals, signal):
					finding.Message, finding.Fix = fmt.Sprintf("%q is no eviction signal", signal), "use one of "+strings.Join(signals, ", ")
					if meant, near := nearest.Word(signal, signals); near {
						finding.Fix = fmt.Sprintf("did you mean %q?", meant)
					}
				case isText && amount != "" && !isThreshold(amount) && field != "evictionSoftGracePeriod":
					finding.Message, finding.Fix = fmt.Sprintf("%s cannot be %q", signal, amount), `give a quantity such as "500Mi", or a percentage up to 100`
				default:
					continue
				}
				p.Report(finding)
			}
		}
	}),
}

func isThreshold(amount string) bool {
	if number, isShare := strings.CutSuffix(amount, "%"); isShare {
		percent, err := strconv.ParseFloat(number, 64)
		return err == nil && percent >= 0 && percent <= 100
	}
	quantity, err := resource.ParseQuantity(amount)
	return err == nil && quantity.Sign() >= 0
}

var evictionPartial = rule.Rule{
	ID:       "kernel/eviction-partial",
	Severity: rule.Warning,
	Doc: `evictionHard lists some signals, which switches off the others.

The defaults hold only if none is listed, or with mergeDefaultEvictionSettings.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		listed := tree.As[tree.Map](c.Written, "evictionHard")
		off := slices.DeleteFunc(slices.Clone(kubelet.DefaultSignals), func(signal string) bool { return listed[signal] != nil })
		if len(listed) > 0 && len(off) > 0 && !c.Merges && !c.Get("mergeDefaultEvictionSettings").On() {
			p.Report(rule.Finding{
				At: c.At("evictionHard"), Message: "evictionHard leaves out " + strings.Join(off, ", "),
				Why: "the kubelet evicts nothing when those run out", Fix: "list them, or set mergeDefaultEvictionSettings to true",
			})
		}
	}),
}

var evictionSoftNoGrace = rule.Rule{
	ID:       "kernel/eviction-soft-no-grace",
	Severity: rule.Error,
	Doc: `A soft eviction threshold has no grace period.

Each signal of evictionSoft needs an entry in evictionSoftGracePeriod.`,
	Run: eachKubelet(func(p *rule.Pass, c node.Config) {
		soft := tree.As[tree.Map](c.Fields, "evictionSoft")
		for _, signal := range tree.Keys(soft) {
			if _, has := tree.Get(c.Fields, "evictionSoftGracePeriod", signal); !has && soft[signal] != "0%" && soft[signal] != "100%" {
				p.Report(rule.Finding{
					At: c.At(tree.Join("evictionSoft", signal)), Severity: ifWhole(c), Message: signal + " has no grace period", Why: kubeletExits,
					Fix: fmt.Sprintf(`add %s to evictionSoftGracePeriod, with a time such as "1m"`, signal),
				})
			}
		}
	}),
}
