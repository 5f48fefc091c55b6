package kernel_test

import (
	"fmt"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/kernel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

type lines = []string

func setting(assignments ...string) string {
	return daemonSet(append(lines{"sysctl", "-w"}, assignments...)...)
}

func kubelet(fields string) string {
	return "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, " + fields + "}"
}

func pod(name, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: edge}, spec: {securityContext: {sysctls: [{name: %q, value: "1"}]}, %s}}`, name, more)
}

func nodeClass(alias, userData, more string) string {
	return fmt.Sprintf("{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: %s}, spec: {amiSelectorTerms: [{alias: %[1]s@latest}], userData: %s, %s}}", alias, strconv.Quote(userData), more)
}

func nodeFile(pool, path, content string) string {
	return fmt.Sprintf("{apiVersion: corbel.dev/v1, kind: NodeFile, pool: %q, path: %s, content: %s}", pool, path, strconv.Quote(content))
}

func pools(pools ...corbel.NodePool) corbel.Facts {
	for i := range pools {
		pools[i].Name = string(rune('a' + i))
		pools[i].Labels = map[string]string{"pool": pools[i].Name}
	}
	return corbel.Facts{Kubernetes: "1.35", NodePools: pools}
}

func TestEveryWayOfWritingASysctlIsRead(t *testing.T) {
	const off = "net.ipv4.ip_forward = 0"
	found := lines{"^error kernel/forwarding-off "}
	script := func(text string) lines { return lines{nodeClass("al2023", "#!/bin/bash\n"+text, "")} }
	mime := func(header, body string) lines {
		return lines{nodeClass("al2023", "MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=\"//\"\r\n\r\n--//\r\n"+header+"\r\n\r\n"+body+"\r\n--//--", "")}
	}
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "appended", Input: script(`echo "` + off + `" >> /etc/sysctl.conf`), Want: found},
		{Name: "through tee", Input: script(`echo '` + off + `' | sudo tee -a /etc/sysctl.d/a.conf`), Want: found},
		{Name: "a here-document through tee", Input: script("cat <<EOF | tee /etc/sysctl.d/a.conf\n; note\n-" + off + "\nEOF"), Want: found},
		{Name: "into tee", Input: script("tee /etc/sysctl.d/a.conf <<'EOF'\n" + off + "\nEOF"), Want: found},
		{Name: "to another file", Input: script(`echo '` + off + `' >/etc/notes.txt`)},
		{Name: "commented out", Input: script(`echo '# ` + off + `' >/etc/sysctl.conf`)},
		{Name: "filled in later", Input: script("cat >/etc/sysctl.conf <<'EOF'\nvm.swappiness = ${N}\nEOF")},
		{Name: "in base64", Input: mime("Content-Transfer-Encoding: base64", "IyEvYmluL3NoCnN5c2N0bCBuZXQuaXB2NC5pcF9mb3J3YXJkPTAK"), Want: found},
		{Name: "cloud-init's list", Input: mime("Content-Type: text/cloud-config", "bootcmd: [[sysctl, net.ipv4.ip_forward=0]]"), Want: found},
		{Name: "Bottlerocket", Input: lines{nodeClass("bottlerocket", `settings.kernel.sysctl."net.ipv4.ip_forward" = "0"`, "")}, Want: found},
		{Name: "broken TOML", Input: lines{nodeClass("bottlerocket", "[settings.kernel\n=", "")}},
		{Name: "Talos", Input: lines{nodeFile("", "/a.yaml", "machine: {sysctls: {net.ipv4.ip_forward: 0}}")}, Want: found},
	})
}

func TestTunerEdges(t *testing.T) {
	const privileged, serving = "securityContext: {privileged: true}", "securityContext: {privileged: true}, ports: [{containerPort: 80}]"
	cilium := func(values string) string { return ruletest.Helm("cilium", "1.20.5", "values: {"+values+"}") }
	strict := func(file string) string { return nodeFile("", "/etc/sysctl.d/"+file, "net.ipv4.conf.*.rp_filter = 1") }
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "unprivileged", Input: lines{tuner("hostNetwork: true", "name: a", "sysctl", "vm.swappiness=1")}, Want: lines{"not privileged"}},
		{Name: "no network needed", Input: lines{tuner("hostNetwork: false", privileged, "sysctl", "vm.swappiness=1")}},
		{Name: "entering the node's network", Input: lines{tuner("hostPID: true", privileged, "nsenter", "-t", "1", "-n", "sysctl", "net.core.rmem_max=9")}},
		{Name: "a server tunes itself", Input: lines{tuner("hostNetwork: false", serving, "sysctl", "net.core.somaxconn=9", "net.ipv4.ip_local_port_range=1024 65535")}},
		{Name: "but not the machine", Input: lines{tuner("hostNetwork: false", serving, "sysctl", "net.core.rmem_max=9")}, Want: lines{"has its own network"}},
		{Name: "a server on the host's network", Input: lines{tuner("hostNetwork: true", serving, "sysctl", "net.core.somaxconn=9")}},
		{Name: "inherited", Input: lines{setting("net.ipv4.tcp_rmem=1 2 3", "net.bridge.bridge-nf-call-iptables=1")}},
		{Name: "in a restricted namespace", Input: lines{setting("vm.swappiness=1"), "{apiVersion: v1, kind: Namespace, metadata: {name: edge, labels: {pod-security.kubernetes.io/enforce: restricted}}}"}, Want: lines{"refuses a privileged tuner"}},
		{Name: "removed, on an unknown kernel", Input: lines{setting("kernel.sched_latency_ns=1")}, Want: lines{"^warning kernel/removed"}, Lacks: "kernels"},
		{Name: "not yet removed", Input: lines{setting("kernel.sched_latency_ns=1")}, Facts: pools(corbel.NodePool{Kernel: "5.10"})},
		{Name: "idle", Input: lines{setting("net.ipv4.tcp_low_latency=1")}, Facts: pools(corbel.NodePool{Kernel: "6.1"}), Want: lines{"^warning .*does nothing"}},
		{Name: "thresholds that fall", Input: lines{setting("net.ipv4.neigh.default.gc_thresh2=9", "net.ipv4.neigh.default.gc_thresh3=8")}, Want: lines{"^warning kernel/invalid-value"}},
		{Name: "hexadecimal", Input: lines{setting("vm.max_map_count=0x40000")}},
		{Name: "reserved in two parts", Input: lines{tuner("hostNetwork: true", serving, "sysctl", "net.ipv4.ip_local_port_range=1024 65535", "net.ipv4.ip_local_reserved_ports=29000-31000,31001-33000")}},
		{Name: "before Cilium's file", Input: lines{strict("10-a.conf"), cilium("")}, Want: lines{"^warning kernel/rp-filter"}},
		{Name: "after it", Input: lines{strict("zz.conf"), cilium("")}, Want: lines{"^error kernel/rp-filter"}},
		{Name: "with no such file", Input: lines{strict("10-a.conf"), cilium("sysctlfix: {enabled: false}")}, Want: lines{"^error kernel/rp-filter"}},
		{Name: "above Cilium's floor", Input: lines{setting("net.core.netdev_max_backlog=9000"), cilium("bandwidthManager: {enabled: true}")}},
		{Name: "below it", Input: lines{setting("net.core.netdev_max_backlog=900"), cilium("bandwidthManager: {enabled: true}")}, Want: lines{"Cilium sets 1000"}},
		{Name: "no bandwidth manager", Input: lines{setting("net.core.default_qdisc=cake"), cilium("")}},
		{Name: "AL2023 protects", Input: lines{setting("kernel.panic=0")}, Facts: pools(corbel.NodePool{OS: corbel.AL2023}), Want: lines{"^error kernel/protect"}},
		{Name: "another pool's does", Input: lines{nodeFile("b", "/etc/sysctl.d/a.conf", "kernel.panic=0")}, Facts: pools(corbel.NodePool{OS: corbel.AL2023}, corbel.NodePool{}), Want: lines{"^warning"}, Lacks: "kubelet"},
		{Name: "Talos protects", Input: lines{setting("kernel.panic=0")}, Facts: corbel.Facts{Distribution: corbel.Talos}, Want: lines{"^error kernel/protect"}},
	})
}

func TestKubeProxyEdges(t *testing.T) {
	on := func(kubernetes string, made corbel.Distribution, cores int) corbel.Facts {
		facts := pools(corbel.NodePool{CPUs: cores})
		facts.Kubernetes, facts.Distribution, facts.Network.KubeProxy = kubernetes, made, corbel.KubeProxyIPTables
		return facts
	}
	limit, timeout := lines{setting("net.netfilter.nf_conntrack_max=1048576")}, lines{setting("net.netfilter.nf_conntrack_tcp_timeout_established=7200")}
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "the same by the cores", Input: limit, Facts: on("1.35", corbel.EKS, 32)},
		{Name: "another by the cores", Input: limit, Facts: on("1.35", corbel.EKS, 64), Want: lines{"conntrack-overwritten"}},
		{Name: "k3s", Input: limit, Facts: on("1.35", corbel.K3s, 2)},
		{Name: "a timeout", Input: timeout, Facts: on("1.35", corbel.Talos, 2), Want: lines{"conntrack.tcpEstablishedTimeout to 7200s"}},
		{Name: "a timeout on k3s", Input: timeout, Facts: on("1.35", corbel.K3s, 2)},
		{Name: "EKS's ConfigMap", Facts: on("1.35", corbel.EKS, 2), Input: append(limit,
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-proxy-config, namespace: kube-system}, data: {config: "kind: KubeProxyConfiguration\nconntrack: {maxPerCore: 0}"}}`)},
		{Name: "the default is capped, and nobody asked for more", Input: lines{setting("vm.swappiness=1")}, Facts: on("1.36", corbel.EKS, 64)},
	})
}

func TestPodEdges(t *testing.T) {
	const unsafe, allowing = "net.core.somaxconn", "kind: KubeletConfiguration\nallowedUnsafeSysctls: [net.core.somaxconn]"
	two, ofA := pools(corbel.NodePool{}, corbel.NodePool{}), nodeFile("a", "/k/a.conf", allowing)
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "no kubelet known", Input: lines{pod(unsafe, "")}, Lacks: "kubelet"},
		{Name: "safe", Input: lines{pod("net.ipv4.tcp_syncookies", ""), kubelet("")}},
		{Name: "too few numbers", Input: lines{pod("net.ipv4.tcp_rmem", "")}, Want: lines{"write three numbers"}},
		{Name: "not safe yet", Input: lines{pod("net.ipv4.tcp_slow_start_after_idle", ""), kubelet("")}, Facts: corbel.Facts{Kubernetes: "1.36"}, Want: lines{"^error kernel/unsafe"}},
		{Name: "safe by now", Input: lines{pod("net.ipv4.tcp_slow_start_after_idle", ""), kubelet("")}, Facts: corbel.Facts{Kubernetes: "1.37"}},
		{Name: "with slashes", Input: lines{pod("net/core/somaxconn", ""), kubelet("allowedUnsafeSysctls: [net.core.somaxconn]")}},
		{Name: "kept to the pool", Input: lines{pod(unsafe, "nodeSelector: {pool: a}"), ofA, kubelet("")}, Facts: two},
		{Name: "free to land anywhere", Input: lines{pod(unsafe, ""), ofA}, Facts: two, Want: lines{"^warning .*only some"}},
		{Name: "kept to another", Input: lines{pod(unsafe, "nodeSelector: {pool: b}"), ofA, kubelet("")}, Facts: two, Want: lines{"^error kernel/unsafe"}},
		{Name: "a drop-in may have a base", Input: lines{pod(unsafe, ""), nodeFile("", "/k/a.conf", "kind: KubeletConfiguration\nmaxPods: 9")}, Lacks: "kubelet"},
		{Name: "by a flag", Input: lines{pod(unsafe, ""), nodeClass("al2023", "kind: NodeConfig\nspec: {kubelet: {flags: ['--allowed-unsafe-sysctls=net.*']}}", "")}},
		{Name: "beside a class there may be other nodes", Input: lines{pod(unsafe, ""), nodeClass("al2023", "", "")}, Lacks: "kubelet"},
		{Name: "kind", Input: lines{pod(unsafe, ""), `{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, kubeadmConfigPatches: ["kind: KubeletConfiguration\nmaxPods: 9"]}`}, Want: lines{"^error kernel/unsafe"}},
		{Name: "the machine's, under net", Input: lines{pod("net.core.rmem_max", ""), kubelet("allowedUnsafeSysctls: [net.*]")}, Want: lines{"node-sysctl-in-pod"}},
		{Name: "the host's IPC", Input: lines{pod("kernel.shm_rmid_forced", "hostIPC: true")}, Want: lines{"a pod with hostIPC"}},
		{Name: "a bad name", Input: lines{pod("Net.core", "")}, Want: lines{"is no name"}},
		{Name: "huge pages alone", Input: lines{pod("kernel.shm_rmid_forced", "containers: [{resources: {limits: {hugepages-1Gi: 1Gi}}}]")}, Want: lines{"neither CPU nor memory"}},
		{Name: "one amount in two units", Input: lines{pod("kernel.shm_rmid_forced", "containers: [{resources: {requests: {hugepages-2Mi: 1.5Gi, cpu: 1}, limits: {hugepages-2Mi: 1536Mi}}}]")}},
		{Name: "user namespaces", Input: lines{pod("kernel.shm_rmid_forced", "hostUsers: false")}, Facts: pools(corbel.NodePool{Kernel: "6.1"}), Want: lines{"needs Linux 6.3"}},
		{Name: "on the newer pool", Input: lines{pod("kernel.shm_rmid_forced", "hostUsers: false, nodeSelector: {pool: b}")}, Facts: pools(corbel.NodePool{Kernel: "6.1"}, corbel.NodePool{Kernel: "6.12"})},
	})
}

func TestKubeletEdges(t *testing.T) {
	dropIn := func(fields string) lines {
		return lines{nodeFile("", "/k/a.conf", "kind: KubeletConfiguration\n"+fields)}
	}
	small := pools(corbel.NodePool{CPUs: 2, Memory: resource.MustParse("4Gi")})
	ruletest.Run(t, kernel.Rules(), []ruletest.Case{
		{Name: "AL2023 reserves CPU", Input: lines{nodeClass("al2023", "kind: NodeConfig\nspec: {kubelet: {config: {cpuManagerPolicy: static}}}", "")}},
		{Name: "a drop-in's base may", Input: dropIn("cpuManagerPolicy: static"), Want: lines{"^warning kernel/static-cpu"}},
		{Name: "a drop-in's signals merge", Input: dropIn("evictionHard: {memory.available: 1Gi}")},
		{Name: "so do AL2023's", Input: lines{nodeClass("al2023", "", "kubelet: {evictionHard: {memory.available: 5%}}")}},
		{Name: "Bottlerocket's do not", Input: lines{nodeClass("bottlerocket", "", "kubelet: {evictionHard: {memory.available: 5%}}")}, Want: lines{"eviction-partial spec.kubelet.evictionHard:"}},
		{Name: "Bottlerocket drops its groups", Input: lines{nodeClass("bottlerocket", "[settings.kubernetes]\nreserved-cpus = '0-1'", "")}},
		{Name: "a share of an unknown memory", Input: lines{kubelet("memoryManagerPolicy: Static, evictionHard: {memory.available: 5%}, mergeDefaultEvictionSettings: true")}},
		{Name: "a value filled in later", Input: lines{kubelet("cpuManagerPolicy: static, kubeReserved: {cpu: '${CPU}'}")}},
		{Name: "IPC patterns", Input: lines{kubelet("allowedUnsafeSysctls: [kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.*, net.*]")}},
		{Name: "all of kernel", Input: lines{kubelet("allowedUnsafeSysctls: [kernel.*]")}, Want: lines{"allowlist-not-namespaced"}},
		{Name: "every core", Input: lines{kubelet("reservedSystemCPUs: 0-1")}, Facts: small, Want: lines{"2000m of CPU"}},
		{Name: "a vast list of cores", Input: lines{kubelet("reservedSystemCPUs: 0-99999999999")}, Facts: small},
		{Name: "huge pages", Input: lines{nodeFile("", "/etc/sysctl.d/a.conf", "vm.nr_hugepages = 2000")}, Facts: small, Want: lines{"4100 MiB"}},
		{Name: "unlimited swap", Input: lines{kubelet("memorySwap: {swapBehavior: UnlimitedSwap}")}, Want: lines{"swap-on"}},
		{Name: "cgroup v1 allowed", Input: lines{kubelet("failCgroupV1: false")}, Facts: pools(corbel.NodePool{CgroupV1: true})},
		{Name: "cgroup v1, kubelet unknown", Input: lines{setting("vm.swappiness=1")}, Facts: pools(corbel.NodePool{CgroupV1: true}), Want: lines{"^warning kernel/cgroup-v1"}, Lacks: "kubelet"},
		{Name: "bootstrap.sh", Input: lines{nodeClass("al2023", "#!/bin/bash\n/etc/eks/bootstrap.sh prod", "")}, Want: lines{"bootstrap.sh only fails"}},
		{Name: "MIME for Bottlerocket", Input: lines{nodeClass("bottlerocket", "MIME-Version: 1.0", "")}, Want: lines{"write it as TOML"}},
		{Name: "AL2 has one", Input: lines{nodeClass("al2", "#!/bin/bash\n/etc/eks/bootstrap.sh prod", "")}},
	})
}
