package sysctl

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// The keys that code refers to.
const (
	Conntrack      = "net.netfilter.nf_conntrack_max"
	Buckets        = "net.netfilter.nf_conntrack_buckets"
	Established    = "net.netfilter.nf_conntrack_tcp_timeout_established"
	CloseWait      = "net.netfilter.nf_conntrack_tcp_timeout_close_wait"
	AcceptQueue    = "net.core.somaxconn"
	SYNQueue       = "net.ipv4.tcp_max_syn_backlog"
	Backlog        = "net.core.netdev_max_backlog"
	Qdisc          = "net.core.default_qdisc"
	Congestion     = "net.ipv4.tcp_congestion_control"
	PortRange      = "net.ipv4.ip_local_port_range"
	ReservedPorts  = "net.ipv4.ip_local_reserved_ports"
	Forwarding     = "net.ipv4.ip_forward"
	HugePages      = "vm.nr_hugepages"
	NeighbourLimit = "net.ipv4.neigh.default.gc_thresh"
)

// The files below /sys that tune memory.
const (
	THPFile        = "kernel/mm/transparent_hugepage/enabled"
	GiantPagesFile = "kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages"
)

// OfKubelet are set, or demanded, by the kubelet each time that it starts.
var OfKubelet = map[string]string{
	"vm.overcommit_memory":      "1",
	"vm.panic_on_oom":           "0",
	"kernel.panic":              "10",
	"kernel.panic_on_oops":      "1",
	"kernel.keys.root_maxkeys":  "1000000",
	"kernel.keys.root_maxbytes": "25000000",
}

// OfCilium are set by every one of its agents.
var OfCilium = map[string]string{
	"net.ipv4.fib_multipath_use_neigh": "1",
	"net.core.bpf_jit_enable":          "1",
	"kernel.unprivileged_bpf_disabled": "1",
	"kernel.timer_migration":           "0",
}

// OfKubeProxy are written by kube-proxy, from these fields of its conntrack settings.
var OfKubeProxy = map[string]string{Conntrack: "min", Established: "tcpEstablishedTimeout", CloseWait: "tcpCloseWaitTimeout"}

const (
	most      = math.MaxInt32
	bandwidth = "Cilium's bandwidth manager"
)

func number(name string, scope Scope, least, most int64, usual string) Key {
	return Key{Name: name, Scope: scope, Type: Numbers, Count: max(1, len(strings.Fields(usual))), Min: least, Max: most, Default: usual}
}

func (k Key) ascending() Key { k.Ascending = true; return k }

func (k Key) safe(kubernetes string) Key { k.Safe = kubernetes; return k }

func (k Key) since(linux string) Key { k.Since = linux; return k }

func (k Key) by(writers ...string) Key { k.Writers = writers; return k }

// An empty default is one that goes by the machine's memory.
var catalogue = []Key{
	number(AcceptQueue, Pod, 0, most, "4096").by(bandwidth),
	number(Backlog, Machine, 0, most, "1000").by(bandwidth),
	number("net.core.rmem_max", Machine, 1, most, "212992"),
	number("net.core.wmem_max", Machine, 1, most, "212992"),
	number("net.core.rmem_default", Machine, 1, most, "212992"),
	number("net.core.wmem_default", Machine, 1, most, "212992"),
	number("net.core.netdev_budget", Machine, 0, most, "300"),
	number("net.core.bpf_jit_enable", Machine, 0, 2, "1"),
	{Name: Qdisc, Scope: Machine, Type: Word, Default: "pfifo_fast", Since: "3.12", Writers: []string{bandwidth}},

	number("net.ipv4.tcp_rmem", Inherited, 1, most, "4096 131072 6291456").ascending().safe("1.32"),
	number("net.ipv4.tcp_wmem", Inherited, 1, most, "4096 16384 4194304").ascending().safe("1.32"),
	{Name: Congestion, Scope: Inherited, Type: Word, Default: "cubic", Writers: []string{bandwidth}},
	number(SYNQueue, Pod, 0, most, "").by(bandwidth),
	number("net.ipv4.tcp_syncookies", Pod, 0, 2, "1").safe("1.0"),
	number("net.ipv4.tcp_tw_reuse", Pod, 0, 2, "2"),
	number("net.ipv4.tcp_fin_timeout", Pod, 0, most, "60").safe("1.29"),
	number("net.ipv4.tcp_keepalive_time", Pod, 0, most, "7200").safe("1.29"),
	number("net.ipv4.tcp_keepalive_intvl", Pod, 0, most, "75").safe("1.29"),
	number("net.ipv4.tcp_keepalive_probes", Pod, 0, 255, "9").safe("1.29"),
	number("net.ipv4.tcp_slow_start_after_idle", Pod, 0, 1, "1").safe("1.37").by(bandwidth),
	number("net.ipv4.tcp_notsent_lowat", Pod, -1, math.MaxUint32, "4294967295").safe("1.37").since("3.12"),
	number("net.ipv4.tcp_max_tw_buckets", Pod, 0, most, ""),
	number("net.ipv4.tcp_syn_retries", Pod, 1, 127, "6"),
	number("net.ipv4.tcp_synack_retries", Pod, 0, 255, "5"),
	number("net.ipv4.tcp_retries2", Pod, 0, 255, "15"),
	number("net.ipv4.tcp_mtu_probing", Pod, 0, 2, "0"),
	number("net.ipv4.tcp_fastopen", Pod, 0, most, "1"),
	number("net.ipv4.tcp_abort_on_overflow", Pod, 0, 1, "0"),
	number("net.ipv4.tcp_no_metrics_save", Pod, 0, 1, "0"),
	number("net.ipv4.tcp_max_orphans", Machine, 0, most, ""),
	number(PortRange, Pod, 1, 65535, "32768 60999").ascending().safe("1.0"),
	{Name: ReservedPorts, Scope: Pod, Type: Ports, Safe: "1.27"},
	number("net.ipv4.ip_unprivileged_port_start", Pod, 0, 65535, "1024").safe("1.0").since("4.11").by("containerd"),
	number("net.ipv4.ping_group_range", Pod, 0, math.MaxUint32-1, "1 0").safe("1.0"),
	number(Forwarding, Inherited, 0, 1, "0").by("Calico", "Cilium", "kube-proxy in IPVS mode"),
	number("net.ipv4.conf.*.rp_filter", Inherited, 0, 2, "0").by("Calico", "Cilium"),
	number("net.ipv4.fib_multipath_use_neigh", Host, 0, 1, "0").since("4.7"),
	number(NeighbourLimit+"1", Machine, 0, most, "128"),
	number(NeighbourLimit+"2", Machine, 0, most, "512"),
	number(NeighbourLimit+"3", Machine, 0, most, "1024"),
	number("net.bridge.bridge-nf-call-iptables", Host, 0, 1, "1"),
	number("net.bridge.bridge-nf-call-ip6tables", Host, 0, 1, "1"),

	number(Conntrack, Machine, 0, most, ""),
	number(Buckets, Machine, 1, most, "").by("kube-proxy"),
	number(Established, Host, 0, most, "432000"),
	number(CloseWait, Host, 0, most, "60"),

	number("vm.max_map_count", Machine, 0, most, "65530"),
	number("vm.swappiness", Machine, 0, 200, "60"),
	number("vm.dirty_ratio", Machine, 0, 100, "20"),
	number("vm.dirty_background_ratio", Machine, 0, 100, "10"),
	number("vm.min_free_kbytes", Machine, 0, most, ""),
	number(HugePages, Machine, 0, most, "0"),
	number("vm.overcommit_memory", Machine, 0, 2, "0"),
	number("vm.panic_on_oom", Machine, 0, 2, "0"),
	number("fs.aio-max-nr", Machine, 0, math.MaxInt64, "65536"),
	number("fs.file-max", Machine, 0, math.MaxInt64, ""),
	number("fs.inotify.max_user_watches", Machine, 0, math.MaxInt64, ""),
	number("fs.inotify.max_user_instances", Machine, 0, math.MaxInt64, "128"),
	number("kernel.pid_max", Machine, 301, 1<<22, "32768"),
	number("kernel.panic", Machine, math.MinInt32, most, "0"),
	number("kernel.panic_on_oops", Machine, 0, 1, "0"),
	number("kernel.keys.root_maxkeys", Machine, 1, most, "1000000"),
	number("kernel.keys.root_maxbytes", Machine, 1, most, "25000000"),
	number("kernel.unprivileged_bpf_disabled", Machine, 0, 2, "2").since("4.4"),
	number("kernel.timer_migration", Machine, 0, 1, "1"),
	number("kernel.shm_rmid_forced", Pod, 0, 1, "0").safe("1.0"),

	{Name: "net.ipv4.tcp_tw_recycle", Scope: Pod, Removed: "4.12"},
	{Name: "net.ipv4.tcp_low_latency", Scope: Machine, Idle: "4.14"},
	{Name: "net.ipv4.tcp_adv_win_scale", Scope: Pod, Idle: "6.6"},
	{Name: "kernel.sched_latency_ns", Scope: Machine, Removed: "5.13"},
	{Name: "kernel.sched_min_granularity_ns", Scope: Machine, Removed: "5.13"},
	{Name: "kernel.sched_wakeup_granularity_ns", Scope: Machine, Removed: "5.13"},
	{Name: "kernel.sched_migration_cost_ns", Scope: Machine, Removed: "5.13"},
}

// All returns the catalogue, by name.
func All() (keys []Key) {
	for _, key := range byName() {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.Name, b.Name) })
	return keys
}

var byName = sync.OnceValue(func() map[string]Key {
	keys := map[string]Key{}
	for _, key := range catalogue {
		for writer, own := range map[string]map[string]string{"the kubelet": OfKubelet, "Cilium": OfCilium, "kube-proxy": OfKubeProxy} {
			if own[key.Name] != "" {
				key.Writers = append(key.Writers, writer)
			}
		}
		keys[key.Name] = key
	}
	return keys
})
