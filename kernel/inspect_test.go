package kernel_test

import (
	"context"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/kernel"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	root := fstest.MapFS{"proc/uptime": {Data: []byte("60.00 1.00")}}
	for name, text := range f {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func inspect(t *testing.T, options kernel.InspectOptions) *kernel.Report {
	t.Helper()
	report, err := kernel.Inspect(t.Context(), options)
	require.NoError(t, err)
	return report
}

func TestTwoCopiesShowOnlyWhatRoseBetweenThem(t *testing.T) {
	report := inspect(t, kernel.InspectOptions{Root: os.DirFS("testdata/busy"), Earlier: os.DirFS("testdata/earlier")})
	assert.Equal(t, kernel.Node{Kernel: "6.12.40", Memory: 16_000_000 << 10}, report.Node)
	assert.InDelta(t, 10, report.Seconds, 0)
	require.Len(t, report.Bottlenecks, 1)
	assert.Equal(t, []string{"conntrack.drop rose by 500", "262144 of 262144 entries are in use"}, report.Bottlenecks[0].Evidence)

	settings, err := kernel.Tuning{Profile: report.Bottlenecks[0].Profile}.Settings(corbel.Facts{})
	require.NoError(t, err)
	assert.Contains(t, listed(settings), "sysctl net.netfilter.nf_conntrack_max=524288", "the suggestion doubles the table")

	_, err = kernel.Inspect(t.Context(), kernel.InspectOptions{Root: os.DirFS("testdata/earlier"), Earlier: os.DirFS("testdata/busy")})
	assert.ErrorContains(t, err, "swap the two")
}

func TestEachBottleneckByItsCounters(t *testing.T) {
	const pod = "sys/fs/cgroup/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1.slice/cri-a.scope/cpu.stat"
	for resource, c := range map[kernel.Resource]struct {
		calm, short files
		evidence    string
	}{
		kernel.AcceptQueue: {
			files{"proc/net/netstat": "TcpExt: ListenDrops ListenOverflows\nTcpExt: 3 0"}, files{"proc/net/netstat": "TcpExt: ListenDrops ListenOverflows\r\nTcpExt: 3 2\r"},
			"TcpExt.ListenOverflows rose by 2",
		},
		kernel.Neighbours: {
			files{"proc/net/stat/arp_cache": "entries table_fulls\n00000400 00000000"}, files{"proc/net/stat/arp_cache": "\ufeffentries table_fulls\n00000400 0000000a\n00000400 00000010"},
			"arp_cache.table_fulls rose by 26",
		},
		kernel.ReceiveBacklog: {files{"proc/net/softnet_stat": "ff 00 09"}, files{"proc/net/softnet_stat": "ff 01 00\nff 0f 00"}, "softnet.dropped rose by 16"},
		kernel.UDPBuffers:     {files{"proc/net/snmp": "Udp: RcvbufErrors\nUdp: 0"}, files{"proc/net/snmp": "Udp: RcvbufErrors\nUdp: 5"}, "Udp.RcvbufErrors rose by 5"},
		kernel.Memory:         {files{"proc/vmstat": "oom_kill 0"}, files{"proc/vmstat": "nr_dirty 9\noom_kill 1"}, "vmstat.oom_kill rose by 1"},
		kernel.SourcePorts: {
			files{"proc/net/sockstat": "TCP: inuse 9 orphan 0 tw 100", "proc/sys/net/ipv4/ip_local_port_range": "32768\t60999"},
			files{"proc/net/sockstat": "TCP: inuse 9 orphan 0 tw 28000", "proc/sys/net/ipv4/ip_local_port_range": "32768\t60999"}, "28000 of 28232",
		},
		kernel.OpenFiles: {files{"proc/sys/fs/file-nr": "548\t0\t9223372036854775807"}, files{"proc/sys/fs/file-nr": "990\t0\t1000"}, "990 of 1000"},
		kernel.Processes: {
			files{"proc/loadavg": "0.1 0.1 0.1 3/151 32000", "proc/sys/kernel/pid_max": "32768"}, files{"proc/loadavg": "0.1 0.1 0.1 3/32000 9", "proc/sys/kernel/pid_max": "32768"}, "32000 of 32768",
		},
		kernel.NetworkCard: {
			files{"sys/class/net/eth0/device": "", "sys/class/net/eth0/statistics/rx_dropped": "0", "sys/class/net/veth1/statistics/rx_dropped": "7"},
			files{"sys/class/net/eth0/device": "", "sys/class/net/eth0/statistics/rx_dropped": "4"}, "nic.eth0.rx_dropped rose by 4",
		},
		kernel.NetworkPath: {files{"proc/net/snmp": "Tcp: OutSegs RetransSegs\nTcp: 9000 9"}, files{"proc/net/snmp": "Tcp: OutSegs RetransSegs\nTcp: 9000 450"}, "450 of 9000"},
		kernel.CPULimit:    {files{pod: "nr_periods 500\nnr_throttled 2"}, files{pod: "nr_periods 500\nnr_throttled 200"}, "cri-a.scope was throttled in 200 of 500"},
		kernel.CPU:         {files{"proc/pressure/cpu": "some avg10=1.00 avg60=90.00"}, files{"proc/pressure/cpu": "some avg10=57.39 avg60=1.00"}, "cpu 57%"},
		kernel.Disk:        {files{"proc/pressure/io": "some avg10=0.00\nfull avg10=0.00"}, files{"proc/pressure/io": "some avg10=30.00"}, "io 30%"},
	} {
		t.Run(string(resource), func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, inspect(t, kernel.InspectOptions{Root: files{}.fs()}).Unknown, resource, "a missing file is no zero")
			calm := inspect(t, kernel.InspectOptions{Root: c.calm.fs()})
			assert.Empty(t, calm.Bottlenecks)
			assert.NotContains(t, calm.Unknown, resource)

			short := inspect(t, kernel.InspectOptions{Root: c.short.fs()})
			assert.True(t, short.SinceBoot)
			require.Len(t, short.Bottlenecks, 1)
			assert.Equal(t, resource, short.Bottlenecks[0].Resource)
			assert.Contains(t, short.Bottlenecks[0].Evidence[0], c.evidence)
			_, err := kernel.Tuning{Profile: short.Bottlenecks[0].Profile}.Settings(corbel.Facts{})
			assert.NoError(t, err)
		})
	}
}

func TestDrift(t *testing.T) {
	expected, err := kernel.Tuning{
		Modules: []string{"ip-vs", "wireguard", "overlay", "tcp_bbr"}, THP: kernel.THPNever,
		Sysctls: map[string]string{"net.ipv4.tcp_rmem": "1 2 3", "vm.swappiness": "1", "net/ipv4/conf/eth0.9/rp_filter": "0", "vm.gone": "1", "net.netfilter.nf_conntrack_max": "1000"},
	}.Settings(corbel.Facts{Network: corbel.Network{KubeProxy: corbel.KubeProxyIPTables}})
	require.NoError(t, err)
	var drifted []string
	for _, d := range inspect(t, kernel.InspectOptions{Expected: expected, Root: files{
		"proc/modules": "ip_vs 1 0\nwireguard_x 1 0", "sys/module/overlay/version": "", "sys/kernel/mm/transparent_hugepage/enabled": "always [madvise] never",
		"proc/sys/kernel/osrelease": "6.12.1", "lib/modules/6.12.1/modules.builtin": "kernel/net/ipv4/tcp_bbr.ko",
		"proc/sys/net/ipv4/tcp_rmem": "1\t2\t3", "proc/sys/vm/swappiness": "60", "proc/sys/net/ipv4/conf/eth0.9/rp_filter": "0", "proc/sys/net/netfilter/nf_conntrack_max": "2000",
	}.fs()}).Drift {
		drifted = append(drifted, d.Name+"="+d.Found)
	}
	assert.Equal(t, []string{"wireguard=not loaded", "vm.gone=", "vm.swappiness=60", "kernel/mm/transparent_hugepage/enabled=madvise"}, drifted)
}

func TestInspectEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := kernel.Inspect(ctx, kernel.InspectOptions{Root: files{}.fs()})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestACopyWithNoUptimeCoversAnUnknownTime(t *testing.T) {
	timed, untimed := files{}.fs(), fstest.MapFS{"proc/vmstat": {Data: []byte("oom_kill 0")}}
	assert.Zero(t, inspect(t, kernel.InspectOptions{Root: timed, Earlier: untimed}).Seconds)
	assert.Zero(t, inspect(t, kernel.InspectOptions{Root: untimed, Earlier: timed}).Seconds)
}
