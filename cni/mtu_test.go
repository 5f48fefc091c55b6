package cni_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/cni"
)

// The overheads are those of Cilium's pkg/mtu and of Felix's defaults.
func TestMTU(t *testing.T) {
	for stack, want := range map[cni.Stack]int{
		{Dataplane: cni.Cilium}:                                               1500,
		{Dataplane: cni.Cilium, Tunnel: cni.VXLAN}:                            1450,
		{Dataplane: cni.Cilium, Tunnel: cni.Geneve}:                           1450,
		{Dataplane: cni.Cilium, Tunnel: cni.VXLAN, IPv6: true}:                1430,
		{Dataplane: cni.Cilium, Encryption: cni.WireGuard}:                    1405,
		{Dataplane: cni.Cilium, Encryption: cni.WireGuard, Tunnel: cni.VXLAN}: 1355,
		{Dataplane: cni.Cilium, Encryption: cni.IPsec}:                        1423,
		{Dataplane: cni.Cilium, Encryption: cni.IPsec, Tunnel: cni.VXLAN}:     1373,

		{Dataplane: cni.Calico}:                                              1500,
		{Dataplane: cni.Calico, Tunnel: cni.IPIP}:                            1480,
		{Dataplane: cni.Calico, Tunnel: cni.VXLAN}:                           1450,
		{Dataplane: cni.Calico, Tunnel: cni.VXLAN, IPv6: true}:               1430,
		{Dataplane: cni.Calico, Encryption: cni.WireGuard}:                   1440,
		{Dataplane: cni.Calico, Encryption: cni.WireGuard, Tunnel: cni.IPIP}: 1440,
		{Dataplane: cni.Calico, Encryption: cni.WireGuard, IPv6: true}:       1420,
		{Dataplane: cni.CalicoEBPF}:                                          1450,
		{Dataplane: cni.CalicoEBPF, Tunnel: cni.IPIP}:                        1450,
	} {
		mtu, err := stack.MTU(1500)
		require.NoError(t, err)
		assert.Equal(t, want, mtu, "%+v", stack)
	}
}

func TestMTUOfAStackThatCannotBe(t *testing.T) {
	for stack, want := range map[cni.Stack]string{
		{}: "Dataplane",
		{Dataplane: cni.Cilium, Tunnel: cni.IPIP}:              "Tunnel",
		{Dataplane: cni.Calico, Encryption: cni.IPsec}:         "Encryption",
		{Dataplane: cni.Calico, Tunnel: cni.IPIP, IPv6: true}:  "carries only IPv4",
		{Dataplane: cni.Cilium, Tunnel: cni.VXLAN, IPv6: true}: "must be at least 1350",
	} {
		_, err := stack.MTU(1300)
		assert.ErrorContains(t, err, want)
	}
}
