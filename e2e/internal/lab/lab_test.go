package lab_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/kernel"
)

func harmless(t *testing.T, blocks ...corbel.Block) error {
	t.Helper()
	bundle, err := corbel.Cluster{Name: "lab", Blocks: blocks}.Render()
	require.NoError(t, err)
	return lab.Harmless(bundle)
}

func TestHarmlessAcceptsSysctlsOfANetworkNamespace(t *testing.T) {
	tuning := kernel.Tuning{PodNetwork: kernel.HostNetwork, Sysctls: map[string]string{"net.core.somaxconn": "8192", "net.ipv4.tcp_rmem": "4096 87380 6291456"}}
	assert.NoError(t, harmless(t, lab.Network(), lab.Policy(), tuning))
}

func TestHarmlessRefusesTheRest(t *testing.T) {
	for want, block := range map[string]corbel.Block{
		"vm.max_map_count": kernel.Tuning{PodNetwork: kernel.HostNetwork, Sysctls: map[string]string{"net.core.somaxconn": "8192", "vm.max_map_count": "262144"}},
		"rmem_max":         kernel.Tuning{Sysctls: map[string]string{"net.core.rmem_max": "1"}},
		"wireguard":        kernel.Tuning{Modules: []string{"wireguard"}},
		"nf_conntrack":     kernel.Tuning{Profile: kernel.ManyConnections{Connections: 500_000}},
		"is unknown": corbel.YAML{Text: `{apiVersion: v1, kind: Pod, metadata: {name: agent, namespace: default},
  spec: {containers: [{name: agent, image: agent, securityContext: {privileged: true}}]}}`},
	} {
		t.Run(want, func(t *testing.T) { assert.ErrorContains(t, harmless(t, block), want) })
	}
}

func TestPinsAgree(t *testing.T) {
	tag := func(image string) string { return image[strings.LastIndex(image, ":")+1:] }
	for file, pins := range map[string][]string{
		"install":            {"kubernetes=" + lab.Kubernetes + "\n", "traefik=" + strings.TrimPrefix(tag(lab.Traefik), "v") + "\n"},
		"network.yaml":       {lab.BusyBox},
		"../../tools/go.mod": {"github.com/cilium/cilium v" + lab.Cilium},
		"policy.yaml":        {lab.BusyBox, lab.NetworkPolicies},
		"../../tools/kube-network-policies/go.mod": {"kube-network-policies " + tag(lab.NetworkPolicies)},
	} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, pin := range pins {
			assert.Contains(t, string(text), pin, file)
		}
	}
}
