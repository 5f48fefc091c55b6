package awsvpc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/awsvpc"
	"github.com/corbel-sdk/corbel/internal/blocktest"
)

var subnet = awsvpc.PodSubnet{Name: "eu-west-1a", Subnet: "subnet-01234567"}

func TestMistakes(t *testing.T) {
	for name, test := range map[string]struct {
		blocks []corbel.Block
		want   []string
	}{
		"fields": {
			[]corbel.Block{awsvpc.Install{Registry: "https://a", Role: "cni", Warm: awsvpc.Warm{ENIs: new(-1), MinimumIPs: 9}, MTU: 9216, NetworkPolicy: "on"}},
			[]string{"Version", "Registry", "Role", "Warm.ENIs", "Warm.IPs", "MTU", "NetworkPolicy"},
		},
		"subnets with IPv6":     {[]corbel.Block{awsvpc.Install{Version: version, IPv6: new(true)}, subnet}, []string{"CustomNetworking"}},
		"a forbidden subnet":    {[]corbel.Block{awsvpc.Install{Version: version, CustomNetworking: new(false)}, subnet}, []string{"env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"}},
		"IDs of the wrong kind": {[]corbel.Block{awsvpc.PodSubnet{Name: "a", Subnet: "sg-01234567", SecurityGroups: []string{"web"}}}, []string{"Subnet", "SecurityGroups[0]"}},
		"an empty policy":       {[]corbel.Block{awsvpc.SecurityGroupPolicy{}}, []string{"Name", "Namespace", "Pods", "SecurityGroups"}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ElementsMatch(t, test.want, blocktest.Fields(t, corbel.Cluster{}, test.blocks...))
		})
	}
}

func TestAnAddOnMustStateThatItEnforcesPolicy(t *testing.T) {
	addOn := func(mode awsvpc.Mode) corbel.Block {
		return corbel.External{Block: awsvpc.Install{Version: version, NetworkPolicy: mode}, ManagedBy: "the EKS add-on"}
	}
	deny := cni.DefaultDeny{Namespace: "shop"}
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, addOn(""), deny), "have the EKS add-on set it")
	assert.Empty(t, blocktest.Render(t, corbel.Cluster{}, addOn(awsvpc.Standard), deny).Releases)
}

// With custom networking the CNI is not ready until its node's ENIConfig is there.
func TestASubnetDoesNotWaitForTheCNI(t *testing.T) {
	assert.Empty(t, blocktest.Render(t, corbel.Cluster{}, awsvpc.Install{Version: version}, subnet).Edges)
}
