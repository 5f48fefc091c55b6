// Package kernel holds the rules about node tuning.
package kernel

import (
	"iter"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/node"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		conntrackOverwritten, conntrackCapped, conntrackMemory, ipvsDeprecated,
		invalidValue, sysctlTypo, removedSysctl, moduleMissing, notInherited, tunerWithoutHostNetwork, forwardingOff, portRangeNodePorts,
		protectKernelDefaults, rpFilterCilium, ciliumOverwrites,
		hostNamespaceSysctl, nodeSysctlInPod, unsafeSysctlNotAllowed, podSecurity, hugePagesRequest,
		allowListNotNamespaced, staticCPUNoReserve, reservedCPUsWithCgroup, reservedMemoryMismatch, evictionInvalid, evictionPartial, evictionSoftNoGrace,
		noAllocatable, swapOn, cgroupV1, featureNeedsKernel, userDataFormat,
	}
}

// onNodes yields each sysctl that reaches some nodes.
func onNodes(in *rule.Input) iter.Seq2[*node.Setup, node.Sysctl] {
	return func(yield func(*node.Setup, node.Sysctl) bool) {
		for _, setup := range node.Of(in).Setups {
			for _, written := range setup.OnNode() {
				if !yield(setup, written) {
					return
				}
			}
		}
	}
}

// ifWhole is the severity of something that a configuration lacks, and one below it may have.
func ifWhole(c node.Config) rule.Severity {
	if c.Whole {
		return rule.Error
	}
	return rule.Warning
}

const (
	kubeletSettings = "the kubelet's settings (a KubeletConfiguration)"
	nodeKernels     = "the nodes' kernels (Node objects, or NodePool.Kernel)"
	kubernetes      = "the Kubernetes version (Node objects, or Cluster.Kubernetes)"
)
