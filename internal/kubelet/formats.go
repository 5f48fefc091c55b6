package kubelet

import (
	"reflect"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// BottlerocketKeys gives each field's key under settings.kubernetes.
var BottlerocketKeys = map[string]string{
	"allowedUnsafeSysctls":            "allowed-unsafe-sysctls",
	"containerLogMaxFiles":            "container-log-max-files",
	"containerLogMaxSize":             "container-log-max-size",
	"cpuCFSQuota":                     "cpu-cfs-quota-enforced",
	"cpuManagerPolicy":                "cpu-manager-policy",
	"cpuManagerReconcilePeriod":       "cpu-manager-reconcile-period",
	"eventBurst":                      "event-burst",
	"eventRecordQPS":                  "event-qps",
	"evictionHard":                    "eviction-hard",
	"evictionMaxPodGracePeriod":       "eviction-max-pod-grace-period",
	"evictionSoft":                    "eviction-soft",
	"evictionSoftGracePeriod":         "eviction-soft-grace-period",
	"imageGCHighThresholdPercent":     "image-gc-high-threshold-percent",
	"imageGCLowThresholdPercent":      "image-gc-low-threshold-percent",
	"kubeAPIBurst":                    "kube-api-burst",
	"kubeAPIQPS":                      "kube-api-qps",
	"kubeReserved":                    "kube-reserved",
	"maxPods":                         "max-pods",
	"memoryManagerPolicy":             "memory-manager-policy",
	"memorySwap.swapBehavior":         "memory-swap-behavior",
	"podPidsLimit":                    "pod-pids-limit",
	"registryBurst":                   "registry-burst",
	"registryPullQPS":                 "registry-qps",
	"reservedSystemCPUs":              "reserved-cpus",
	"seccompDefault":                  "seccomp-default",
	"shutdownGracePeriod":             "shutdown-grace-period",
	"shutdownGracePeriodCriticalPods": "shutdown-grace-period-for-critical-pods",
	"singleProcessOOMKill":            "single-process-oom-kill",
	"systemReserved":                  "system-reserved",
	"topologyManagerPolicy":           "topology-manager-policy",
	"topologyManagerScope":            "topology-manager-scope",
}

// BottlerocketNUMA is its key for reservedMemory, which it has as a table by NUMA node.
const BottlerocketNUMA = "memory-manager-reserved-memory"

// PoolLabel says which of a cluster's pools an EC2NodeClass makes.
const PoolLabel = "corbel.dev/pool"

// KubeadmFile is where a bundle has the configuration of every kubelet, for kubeadm.
const KubeadmFile = "/kubeadm.yaml"

// KindFile is where a bundle has the patches for a kind cluster.
const KindFile = "/kind.yaml"

// Written returns the fields of a configuration that are not zero. Its type writes
// some that are, such as "0s" for every duration, which would replace a node's own.
func Written[Config any](config Config) (tree.Map, error) {
	set, err := tree.MapFrom(config)
	if err != nil {
		return nil, err
	}
	zero, err := tree.MapFrom(*new(Config))
	dropEqual(set, zero)
	return set, err
}

func dropEqual(set, zero tree.Map) {
	for key, unset := range zero {
		if reflect.DeepEqual(set[key], unset) {
			delete(set, key)
		} else if inner, isMap := unset.(tree.Map); isMap {
			dropEqual(tree.As[tree.Map](set, key), inner)
		}
	}
}
