package sysctl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/sysctl"
)

func FuzzSysctl(f *testing.F) {
	f.Add("net.ipv4.tcp_rmem", "4096\t131072  6291456")
	f.Add("net/ipv4/conf/eth0.100/rp_filter", "0x2")
	f.Add("net.ipv4.ip_local_reserved_ports", "80,30000-32767")
	f.Add("net.ipv4.ip_local_port_range", "1024 65535")
	f.Fuzz(func(t *testing.T, name, value string) {
		require.Equal(t, sysctl.Tidy(value), sysctl.Tidy(sysctl.Tidy(value)))
		numbers, ok := sysctl.Parse(value)
		tidy, tidyOK := sysctl.Parse(sysctl.Tidy(value))
		require.Equal(t, ok, tidyOK)
		require.Equal(t, numbers, tidy)
		if ranges, ok := sysctl.PortRanges(value); ok {
			for _, ports := range ranges {
				require.True(t, 0 <= ports[0] && ports[0] <= ports[1] && ports[1] <= 65535, "%v", ports)
			}
		}
		require.NotPanics(t, func() {
			key := sysctl.Of(sysctl.Normal(name))
			_, _, _ = key.Fault(value), key.Printed(value), sysctl.Module(name, value)
			_, _, _ = sysctl.Path(name), sysctl.Interface(name), sysctl.Exposes(value, value, name)
		})
	})
}
