package kernel

import (
	"fmt"
	"math"
	"strings"

	"github.com/corbel-sdk/corbel/internal/counters"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Bottleneck is something that a node is short of.
type Bottleneck struct {
	Resource Resource `json:"resource"`
	// Effect is what that does to the workload.
	Effect string `json:"effect"`
	// Evidence are the counters that say so.
	Evidence []string `json:"evidence"`
	// Advice says what to try. Profile is the one that it names, or nil if none would help.
	Advice  string  `json:"advice"`
	Profile Profile `json:"-"`
}

// A Resource is what a node can be short of. Later releases may add more.
type Resource string

// The resources.
const (
	ConnectionTracking Resource = "conntrack"
	AcceptQueue        Resource = "accept-queue"
	Neighbours         Resource = "neighbours"
	ReceiveBacklog     Resource = "receive-backlog"
	UDPBuffers         Resource = "udp-buffers"
	Memory             Resource = "memory"
	SourcePorts        Resource = "source-ports"
	OpenFiles          Resource = "open-files"
	Processes          Resource = "processes"
	NetworkCard        Resource = "network-card"
	NetworkPath        Resource = "network-path"
	CPULimit           Resource = "cpu-limit"
	CPU                Resource = "cpu"
	Disk               Resource = "disk"
)

// A span is two samples. With no first, it starts at boot.
type span struct{ before, after counters.Sample }

// rise is zero for a counter that has wrapped, or that only one sample has.
func (s span) rise(name string) float64 {
	if _, had := s.before[name]; !had && s.before != nil {
		return 0
	}
	return max(0, s.after[name]-s.before[name])
}

func (s span) has(name string) bool {
	_, has := s.after[name]
	return has
}

// rose lists those of some counters that did.
func (s span) rose(names ...string) (evidence []string) {
	for _, name := range names {
		if rise := s.rise(name); rise > 0 {
			evidence = append(evidence, fmt.Sprintf("%s rose by %.0f", name, rise))
		}
	}
	return evidence
}

// full has evidence if something is at 80% of its limit.
func full(what string, used, limit float64) []string {
	if limit <= 0 || used < 0.8*limit {
		return nil
	}
	return []string{fmt.Sprintf("%.0f of %.0f %s", used, limit, what)}
}

// stalled has evidence if some task waited for a share of the last ten seconds.
func (s span) stalled(resource string, percent float64) []string {
	if share := s.after["pressure."+resource+".some.avg10"]; share >= percent {
		return []string{fmt.Sprintf("tasks waited for %s %.0f%% of the last ten seconds", resource, share)}
	}
	return nil
}

// connections is a size for [ManyConnections]: twice the connections that the table holds now.
func (s span) connections() int {
	return int(min(max(s.after["nf_conntrack_count"], 2*s.after["sockstat.TCP.inuse"], 1000), 1<<28))
}

// probes are in the order of a report. Each says whether it could read its counters.
var probes = []struct {
	resource Resource
	look     func(span) (Bottleneck, bool)
}{
	{ConnectionTracking, func(s span) (Bottleneck, bool) {
		profile := ManyConnections{Connections: max(s.connections(), int(min(s.after["nf_conntrack_max"], 1<<28)))}
		return Bottleneck{
			Effect:   "a full table drops new connections, with no error",
			Evidence: append(s.rose("conntrack.drop", "conntrack.early_drop"), full("entries are in use", s.after["nf_conntrack_count"], s.after["nf_conntrack_max"])...),
			Advice:   fmt.Sprintf("try kernel.ManyConnections{Connections: %d}", profile.Connections), Profile: profile,
		}, s.has("conntrack.drop") || s.has("nf_conntrack_count")
	}},
	{AcceptQueue, func(s span) (Bottleneck, bool) {
		profile := ManyConnections{Connections: s.connections(), Backlog: int(min(max(16384, 4*s.after["somaxconn"]), math.MaxInt32))}
		return Bottleneck{
			Effect:   "connections are dropped before a server accepts them, and their clients try again a second later",
			Evidence: s.rose("TcpExt.ListenOverflows", "TcpExt.TCPReqQFullDrop", "TcpExt.SyncookiesSent"),
			Advice: fmt.Sprintf("raise the server's own backlog, and if that is at net.core.somaxconn try kernel.ManyConnections{Connections: %d, Backlog: %d} with PodNetwork set",
				profile.Connections, profile.Backlog), Profile: profile,
		}, s.has("TcpExt.ListenOverflows")
	}},
	{Neighbours, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "packets to a new neighbour are dropped", Evidence: s.rose("arp_cache.table_fulls"), Advice: "try kernel.ManyPods{}", Profile: ManyPods{},
		}, s.has("arp_cache.table_fulls")
	}},
	{ReceiveBacklog, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "packets arrive faster than the kernel takes them, and are dropped", Evidence: s.rose("softnet.dropped"),
			Advice: "try kernel.HighThroughput with your path's speed and round trip, and see that interrupts are spread over the cores",
		}, s.has("softnet.dropped")
	}},
	{UDPBuffers, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "datagrams are dropped before a server reads them", Evidence: s.rose("Udp.RcvbufErrors"),
			Advice: "have the server ask for a larger buffer, and raise net.core.rmem_max to allow it",
		}, s.has("Udp.RcvbufErrors")
	}},
	{Memory, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "processes are killed, or wait while memory is reclaimed", Evidence: append(s.rose("vmstat.oom_kill"), s.stalled("memory", 10)...),
			Advice: "compare the pods' limits with their use, and reserve memory for the system in Tuning.Kubelet",
		}, s.has("vmstat.oom_kill") || s.has("pressure.memory.some.avg10")
	}},
	{SourcePorts, func(s span) (Bottleneck, bool) {
		profile := ManyConnections{Connections: s.connections()}
		return Bottleneck{
			Effect:   "new connections to a busy destination may find no source port",
			Evidence: full("ports' worth of sockets are in TIME_WAIT", s.after["sockstat.TCP.tw"], s.after["ports.last"]-s.after["ports.first"]+1),
			Advice:   fmt.Sprintf("reuse connections, or try kernel.ManyConnections{Connections: %d} with PodNetwork set", profile.Connections), Profile: profile,
		}, s.has("sockstat.TCP.tw") && s.has("ports.last")
	}},
	{OpenFiles, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "opening a file or a socket will fail", Evidence: full("files are open", s.after["files.open"], s.after["files.max"]),
			Advice: "find what holds them, or raise fs.file-max",
		}, s.has("files.max")
	}},
	{Processes, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "starting a process or a thread will fail", Evidence: full("process IDs are in use", s.after["tasks"], s.after["pid_max"]),
			Advice: "try kernel.ManyPods{}", Profile: ManyPods{},
		}, s.has("tasks") && s.has("pid_max")
	}},
	{NetworkCard, func(s span) (Bottleneck, bool) {
		cards := s.names("nic.", "")
		return Bottleneck{
			Effect: "the card drops packets, though it also counts those of protocols that nothing speaks", Evidence: s.rose(cards...),
			Advice: "see ethtool -S for which, and the card's ring sizes or the instance's allowance",
		}, len(cards) > 0
	}},
	{NetworkPath, func(s span) (found Bottleneck, known bool) {
		if again, all := s.rise("Tcp.RetransSegs"), s.rise("Tcp.OutSegs"); all >= 1000 && again >= all/100 {
			found = Bottleneck{
				Effect: "segments are lost and sent again, which slows their connections", Evidence: []string{fmt.Sprintf("%.0f of %.0f segments were sent again", again, all)},
				Advice: "find where they are lost; over a long path try kernel.HighThroughput with Lossy",
			}
		}
		return found, s.has("Tcp.RetransSegs")
	}},
	{CPULimit, func(s span) (found Bottleneck, known bool) {
		found = Bottleneck{Effect: "a pod is paused when it has used its CPU limit", Advice: "match its thread count to the limit, or raise the limit; then try kernel.LowLatency{}", Profile: LowLatency{}}
		groups := s.names("cgroup.", ".nr_periods")
		for _, periods := range groups {
			group := strings.TrimSuffix(periods, ".nr_periods")
			if paused, all := s.rise(group+".nr_throttled"), s.rise(periods); all >= 10 && paused >= all/10 {
				found.Evidence = append(found.Evidence, fmt.Sprintf("%s was throttled in %.0f of %.0f periods", strings.Replace(group, ".", " ", 1), paused, all))
			}
		}
		return found, len(groups) > 0
	}},
	{CPU, func(s span) (Bottleneck, bool) {
		return Bottleneck{Effect: "tasks wait for a core", Evidence: s.stalled("cpu", 40), Advice: "raise the pods' requests, so that fewer share the node"}, s.has("pressure.cpu.some.avg10")
	}},
	{Disk, func(s span) (Bottleneck, bool) {
		return Bottleneck{
			Effect: "tasks wait for the disk", Evidence: s.stalled("io", 10),
			Advice: "compare the volume's limits with its use; if it stalls in bursts try kernel.Database{}", Profile: Database{},
		}, s.has("pressure.io.some.avg10")
	}},
}

func (s span) names(prefix, suffix string) (names []string) {
	for _, name := range tree.Keys(s.after) {
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
	}
	return names
}
