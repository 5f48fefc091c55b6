package kernel_test

import (
	"fmt"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/kernel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestFixtures(t *testing.T) { ruletest.Fixtures(t, kernel.Rules()...) }

func daemonSet(command ...string) string {
	return tuner("hostNetwork: true", "securityContext: {privileged: true}", command...)
}

func tuner(pod, container string, command ...string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a, namespace: edge}, spec: {template: {spec: {%s, containers: [{%s, command: %s}]}}}}", pod, container, tree.Format(command))
}

func TestProtectKernelDefaultsEdges(t *testing.T) {
	const kubelet = "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, protectKernelDefaults: %t}"
	running := func(command ...string) []string { return []string{daemonSet(command...), fmt.Sprintf(kubelet, true)} }
	script := func(text string) []string { return running("/bin/bash", "-euc", text) }
	found := []string{"^error kernel/protect-kernel-defaults .*kernel.panic is set to 0, but the kubelet wants 10"}
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "no shell", Input: running("/sbin/sysctl", "-w", "vm.swappiness=1", "kernel/panic=0"), Want: found},
		{Name: "wrapped", Input: running("nsenter", "-t", "1", "-m", "--", "sh", "-c", `chroot /host sysctl "kernel.panic = 0"`), Want: found},
		{Name: "through /proc", Input: script("true && echo 0 > /host/proc/sys/kernel/panic"), Want: found},
		{Name: "as the kubelet wants", Input: script("sysctl -w kernel.panic=10")},
		{Name: "set back", Input: script("sysctl -w kernel.panic=0; sysctl -w kernel.panic=10")},
		{Name: "only read", Input: script("sysctl kernel.panic; cat /proc/sys/kernel/panic")},
		{Name: "comment", Input: script("# sysctl -w kernel.panic=0")},
		{Name: "only printed", Input: script("echo sysctl -w kernel.panic=0")},
		{Name: "shell variable", Input: script(`sysctl -w kernel.panic=1"$N"; echo $N > /proc/sys/kernel/panic`)},
		{Name: "variable in the name", Input: script(`echo 1 > /proc/sys/kernel/panic$SUFFIX`)},
		{Name: "kubelet variable", Input: running("sysctl", "-w", "kernel.panic=$(N)")},
		{Name: "broken script", Input: script("sysctl -w kernel.panic=0; (")},
		{Name: "not protected", Input: []string{daemonSet("sysctl", "kernel.panic=0"), fmt.Sprintf(kubelet, false)}, Want: []string{"^warning "}},
		{Name: "kubelet unknown", Input: []string{daemonSet("sysctl", "kernel.panic=0")}, Want: []string{"^warning "}, Lacks: "KubeletConfiguration"},
	})
}

func TestConntrackEdges(t *testing.T) {
	with := func(config string) []string {
		return []string{daemonSet("sysctl", "-w", "net.netfilter.nf_conntrack_max=1048576"), config}
	}
	proxy := func(mode corbel.KubeProxy) corbel.Facts {
		return corbel.Facts{Network: corbel.Network{KubeProxy: mode}}
	}
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "declared", Input: with(""), Facts: proxy(corbel.KubeProxyNFTables), Want: []string{"^warning kernel/conntrack-overwritten "}},
		{Name: "no kube-proxy", Input: with(""), Facts: proxy(corbel.NoKubeProxy)},
		{Name: "unknown", Input: with(""), Lacks: "whether kube-proxy runs"},
		{Name: "same floor", Input: with("{apiVersion: kubeproxy.config.k8s.io/v1alpha1, kind: KubeProxyConfiguration, conntrack: {min: 1048576}}")},
		{Name: "disabled in kubeadm", Input: with("{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, proxy: {disabled: true}}")},
		{Name: "kind", Input: with("{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster}")},
	})
}
