package kernel

import (
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
)

// ManyConnections is for nodes that run a busy proxy. It sizes connection tracking,
// and with [Tuning.PodNetwork] the proxy's accept queue and source ports.
type ManyConnections struct {
	// Connections is the most client connections that one node holds at once.
	// It is required.
	Connections int
	// Backlog is the connections that may wait to be accepted. Zero means 16,384.
	// The server must ask for as many when it listens.
	Backlog int
}

func (m ManyConnections) tune(p *plan, at *field.Path) {
	const mostConnections, lowestPort = 1 << 28, 10240
	if p.errs.Between(at.Child("Connections"), m.Connections, 1, mostConnections); m.Connections == 0 {
		p.errs.Required(at.Child("Connections"), "give the most that one node holds at once")
	}
	p.errs.Between(at.Child("Backlog"), m.Backlog, 0, math.MaxInt32)

	usual := nodemath.KernelConntrack(p.pool.Memory.Value())
	entries := usual
	for entries < 2*int64(min(m.Connections, mostConnections)) {
		entries *= 2
	}
	buckets := nodemath.Buckets(usual, entries)
	p.set(NodeSysctl, sysctl.Conntrack, entries, fmt.Sprintf(
		"a proxy holds two entries for each of %d connections, and a full table, of about %d MiB, drops new ones",
		m.Connections, nodemath.ConntrackMemory(entries, buckets)>>20))
	if buckets > usual {
		p.set(NodeSysctl, sysctl.Buckets, buckets, "four entries to a bucket keep lookups short")
	}

	backlog := int64(m.Backlog)
	if backlog == 0 {
		backlog = 16384
	}
	p.set(NodeSysctl, sysctl.AcceptQueue, backlog, "a burst waits here to be accepted, and beyond it is dropped")
	p.set(NodeSysctl, sysctl.SYNQueue, backlog, "as many handshakes may be under way")
	p.set(NodeSysctl, sysctl.PortRange, fmt.Sprint(lowestPort, " ", math.MaxUint16), fmt.Sprintf(
		"these source ports allow %d new connections a second to one backend, where the usual ones allow %d",
		nodemath.ConnectionRate(math.MaxUint16-lowestPort+1), nodemath.ConnectionRate(60999-32768+1)))
}

// HighThroughput lets one connection fill a fast path. Within a region the usual
// buffers mostly do, and it then leaves them alone.
type HighThroughput struct {
	// Mbps is what one connection should carry, in megabits a second. It and RoundTrip are required.
	Mbps      int
	RoundTrip time.Duration
	// Lossy is for a path that drops packets though it is not full, as the internet does.
	Lossy bool
}

func (h HighThroughput) tune(p *plan, at *field.Path) {
	if p.errs.Between(at.Child("Mbps"), h.Mbps, 1, 1_600_000); h.Mbps == 0 {
		p.errs.Required(at.Child("Mbps"), "give what one connection should carry")
	}
	if h.RoundTrip <= 0 {
		p.errs.Required(at.Child("RoundTrip"), "give the path's round-trip time")
	}
	inFlight := math.Round(nodemath.InFlight(int64(h.Mbps)*1e6, h.RoundTrip))
	if memory := p.pool.Memory.AsApproximateFloat64(); 2*inFlight > math.MaxInt32 || memory > 0 && 2*inFlight > memory/16 {
		p.errs.Invalid(at, fmt.Sprintf("%.0f bytes in flight", inFlight), "one connection's buffer cannot be twice that here; lower Mbps, and use several connections")
		return
	}
	for _, name := range []string{"net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"} {
		if usual, _ := sysctl.Parse(sysctl.Of(name).Default); int64(2*inFlight) > usual[2] {
			p.set(NodeSysctl, name, fmt.Sprint(usual[0], usual[1], int64(2*inFlight)), fmt.Sprintf(
				"%d Mbit/s over %s keeps %.0f bytes in flight, and a buffer spends up to half of itself on bookkeeping", h.Mbps, h.RoundTrip, inFlight))
		}
	}
	p.set(NodeSysctl, sysctl.Backlog, int64(16384), "packets that arrive faster than the kernel takes them wait here, and beyond it are dropped")
	if h.Lossy {
		p.set(NodeSysctl, sysctl.Congestion, "bbr", "it goes by delay, where cubic slows at every loss")
		p.set(NodeSysctl, sysctl.Qdisc, "fq", "it paces the packets for BBR")
	}
}

// LowLatency gives whole cores to Guaranteed pods, and keeps queues short. First see that the
// application's thread count matches its CPU limit. Changing the CPU policy needs new nodes.
type LowLatency struct {
	// SystemCPUs are the first cores, which are kept for all else. Zero means 2.
	SystemCPUs int
}

func (l LowLatency) tune(p *plan, at *field.Path) {
	p.errs.Between(at.Child("SystemCPUs"), l.SystemCPUs, 0, 1024)
	cores, list := l.SystemCPUs, "0"
	if cores == 0 {
		cores = 2
	}
	if cores > 1 {
		list = fmt.Sprint("0-", cores-1)
	}
	if p.pool.CPUs > 0 && cores >= p.pool.CPUs {
		p.errs.Invalid(at.Child("SystemCPUs"), cores, "a node has %d, so none would be left for pods; keep fewer, or use larger nodes", p.pool.CPUs)
	}
	p.set(Kubelet, "cpuManagerPolicy", "static", "a Guaranteed container that asks for whole cores then shares them with none")
	p.set(Kubelet, reservedCores, list, "the system and the kubelet stay off the pods' cores")
	p.set(NodeSysctl, sysctl.Qdisc, "fq_codel", "it keeps queues short")
	p.set(Sysfs, sysctl.THPFile, string(THPAdvised), "compacting memory for huge pages stalls a process that did not ask for them")
}
