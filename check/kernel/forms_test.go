package kernel_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/kernel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestScriptsAreReadAsAShellReadsThem(t *testing.T) {
	found := lines{"^error kernel/forwarding-off "}
	script := func(text string) lines { return lines{nodeClass("al2023", "#!/bin/bash\n"+text, "")} }
	modern := pools(corbel.NodePool{Kernel: "6.12"})
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "escaped spaces", Input: script(`sysctl -w net.ipv4.tcp_rmem=1\ 2\ 3`)},
		{Name: "several words", Input: script(`echo 1 2 3 >/proc/sys/net/ipv4/tcp_rmem; echo net.ipv4.ip_forward = 0 >>/etc/sysctl.conf`), Want: found},
		{Name: "several lines", Input: script(`echo -e "vm.swappiness=1\nnet.ipv4.ip_forward=0" >/etc/sysctl.d/a.conf`), Want: found},
		{Name: "printf", Input: script(`printf 'vm.swappiness=1\nnet.ipv4.ip_forward=0\n' >/etc/sysctl.d/a.conf`), Want: found},
		{Name: "dollar quotes", Input: script(`sysctl -w $'net.ipv4.tcp_rmem=1\t2\t3'`)},
		{Name: "a remark after a number", Input: script(`echo 'vm.swappiness = 1 # rarely' >/etc/sysctl.conf`)},
		{Name: "another spelling", Input: script(`sysctl -w kernel.panic=0xa`)},
		{Name: "set again from a variable", Input: script(`sysctl -w kernel.panic=0; sysctl -w "kernel.panic=$N"`)},
		{Name: "a failure that is passed over", Input: lines{daemonSet("sh", "-ec", "sysctl kernel.sched_latency_ns=1 || true")}, Facts: modern, Want: lines{"^warning kernel/removed"}},
		{Name: "one that is not", Input: lines{daemonSet("sh", "-ec", "false || sysctl kernel.sched_latency_ns=1")}, Facts: modern, Want: lines{"^error kernel/removed"}},
		{Name: "a container's own file", Input: lines{daemonSet("sh", "-c", "echo net.ipv4.ip_forward=0 >/etc/sysctl.conf")}},
		{Name: "AL2023 loads nf_conntrack", Input: script(`echo net.netfilter.nf_conntrack_buckets=9 >/etc/sysctl.conf`)},
		{Name: "so does IPVS", Input: lines{nodeFile("", "/etc/sysctl.d/a.conf", "net.netfilter.nf_conntrack_buckets=9"), nodeFile("", "/etc/modules-load.d/a.conf", "ip-vs")}},
		{Name: "TOML that starts as a script does", Input: lines{nodeClass("bottlerocket", "#!/bin/bash\n[settings.kernel.sysctl]\n'net.ipv4.ip_forward' = '0'", "")}, Want: found},
		{Name: "a bare cloud-config", Input: lines{nodeClass("al2023", "#cloud-config\nruncmd: [date]", "")}, Want: lines{"takes this cloud-config for a NodeConfig"}},
	})
}

func TestAPodMayTuneItself(t *testing.T) {
	with := func(main string, init ...string) lines {
		text := tuner("hostNetwork: false", "securityContext: {privileged: true}", append(lines{"sysctl", "-w"}, init...)...)
		return lines{strings.Replace(text, "containers:", "containers: ["+main+"], initContainers:", 1)}
	}
	const idle = "{image: registry.k8s.io/pause}"
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "nothing else runs", Input: with(idle, "net.core.somaxconn=9"), Want: lines{"has its own network"}},
		{Name: "a client with no ports", Input: with("{image: example.com/load}", "net.ipv4.tcp_tw_reuse=1")},
		{Name: "a router", Input: with(idle, "net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1")},
		{Name: "it can mount /proc/sys again", Input: lines{tuner("hostNetwork: true", "securityContext: {capabilities: {add: [SYS_ADMIN]}}", "sysctl", "vm.swappiness=1")}},
	})
}

func TestAKubeletsSettingsAreTakenTogether(t *testing.T) {
	const unsafe, static = "net.core.somaxconn", "cpuManagerPolicy: static"
	nodeConfig := func(kubelet string) string { return "kind: NodeConfig\nspec: {kubelet: {" + kubelet + "}}" }
	kubeadm := func(args string) string {
		return "{apiVersion: kubeadm.k8s.io/v1beta4, kind: InitConfiguration, nodeRegistration: {kubeletExtraArgs: " + args + "}}"
	}
	dropIn := func(pool, name, fields string) string {
		return nodeFile(pool, name, "kind: KubeletConfiguration\n"+fields)
	}
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "kubeadm's flags", Input: lines{pod(unsafe, ""), kubelet(static), kubeadm("[{name: allowed-unsafe-sysctls, value: 'net.*'}, {name: kube-reserved, value: 'memory=1Gi,cpu=1'}]")}},
		{Name: "as a table", Input: lines{kubelet(static), kubeadm("{reserved-cpus: '0'}")}},
		{Name: "a fault in one", Input: lines{kubelet(""), kubeadm("{allowed-unsafe-sysctls: 'vm.*'}")}, Want: lines{"not-namespaced nodeRegistration.kubeletExtraArgs:"}},
		{Name: "a kind node's flags", Input: lines{pod(unsafe, ""), `{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, kubeadmConfigPatches: ["kind: KubeletConfiguration\nmaxPods: 9"],
 nodes: [{kubeadmConfigPatches: ["kind: InitConfiguration\nnodeRegistration: {kubeletExtraArgs: {allowed-unsafe-sysctls: net.*}}"]}]}`}},
		{Name: "nodeadm's flags", Input: lines{nodeClass("al2023", nodeConfig("config: {evictionSoft: {memory.available: 1Gi}}, flags: [--eviction-soft-grace-period, memory.available=1m]"), "")}},
		{Name: "two NodeConfigs", Input: lines{nodeFile("", "/user-data", nodeConfig("config: {reservedSystemCPUs: '0'}")+"\n---\n"+nodeConfig("config: {kubeReservedCgroup: '', systemReservedCgroup: ''}"))}},
		{Name: "two drop-ins", Input: lines{dropIn("", "/k/a.conf", static), dropIn("", "/k/b.conf", "kubeReserved: {cpu: 1}")}},
		{Name: "a pool's over all nodes'", Input: lines{dropIn("a", "/k/a.conf", static), dropIn("", "/k/b.conf", "kubeReserved: {cpu: 1}")}, Facts: pools(corbel.NodePool{}, corbel.NodePool{})},
		{Name: "kubeadm has no signals to merge with", Input: lines{dropIn("", "/kubeadm.yaml", "evictionHard: {memory.available: 1Gi}")}, Want: lines{"eviction-partial"}},
		{Name: "an unknown image may", Input: lines{nodeClass("al2", "", "kubelet: {evictionHard: {memory.available: 5%}}")}},
		{Name: "a class stops protecting", Input: lines{nodeClass("al2023", "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n#!/bin/sh\nsysctl kernel.panic=0\n--b\n\n"+
			nodeConfig("config: {protectKernelDefaults: false}")+"\n--b--", "")}, Want: lines{"^warning kernel/protect"}},
		{Name: "Talos reserves CPU", Input: lines{nodeFile("", "/a.yaml", "machine: {kubelet: {extraConfig: {"+static+"}}}")}},
		{Name: "a Talos control plane", Input: lines{nodeFile("", "/a.yaml", "machine: {kubelet: {extraConfig: {memoryManagerPolicy: Static, reservedMemory: [{limits: {memory: 612Mi}}]}}}")}},
		{Name: "one of Karpenter's expressions", Input: lines{nodeClass("al2023", nodeConfig("config: {"+static+"}"), "kubelet: {kubeReserved: {cpu: 'vcpus * 30'}}")}},
		{Name: "a vast amount", Input: lines{kubelet(static + ", kubeReserved: {cpu: '1e2000000000'}, systemReserved: {cpu: 1m}")}},
		{Name: "user namespaces' keys", Input: lines{kubelet("allowedUnsafeSysctls: [user.*, kernel.domainname]")}},
		{Name: "a list that is filled in later", Input: lines{pod(unsafe, ""), kubelet("allowedUnsafeSysctls: ['${KEYS}']")}},
		{Name: "kube-proxy's flags", Facts: corbel.Facts{Network: corbel.Network{KubeProxy: corbel.KubeProxyIPTables}}, Input: lines{
			setting("net.netfilter.nf_conntrack_max=1048576"),
			"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kube-proxy, namespace: kube-system}, spec: {template: {spec: {containers: [{args: [--conntrack-min, '1048576']}]}}}}",
		}},
	})
}

func TestVastInputIsPassedOver(t *testing.T) {
	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "a.b%d = 1\n", i)
	}
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "keys", Input: lines{nodeFile("", "/etc/sysctl.d/a.conf", many.String())}},
		{Name: "an amount", Input: lines{pod("kernel.shm_rmid_forced", "containers: [{resources: {requests: {hugepages-2Mi: '1e2000000000'}, limits: {hugepages-2Mi: 1m}}}]")}, Want: lines{"not its limit"}},
		{Name: "brackets", Input: lines{daemonSet("sh", "-c", strings.Repeat("( ", 20_000))}},
		{Name: "dots", Input: lines{nodeClass("bottlerocket", "settings."+strings.Repeat("a.", 15_000)+"a = 1", "")}},
	})
}
