// Command gatewaypool is a pool of EKS nodes that are tuned for a busy proxy, and made by Karpenter.
//
// One tuning sizes kube-proxy's table, gives the proxy's pods their accept queue, and has
// the pool's kubelets allow that. It is the corbel command over that cluster: try "why".
package main

import (
	_ "embed"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/kernel"
)

//go:embed edge.yaml
var edge string

func cluster() corbel.Cluster {
	tuning := kernel.Tuning{
		Pool: "gateway",
		Profile: kernel.Profiles{
			kernel.ManyConnections{Connections: 500_000},
			kernel.HighThroughput{Mbps: 1000, RoundTrip: 100 * time.Millisecond, Lossy: true},
		},
		PodNetwork: kernel.OwnNetwork,
		Via:        []kernel.Delivery{kernel.Karpenter{AMI: "al2023@v20260901", Role: "prod-node"}, kernel.KubeProxyConfigMap{}},
	}
	return corbel.Cluster{
		Name: "prod", Kubernetes: "1.35", Distribution: corbel.EKS, Network: corbel.Network{KubeProxy: corbel.KubeProxyIPTables},
		NodePools: []corbel.NodePool{
			{Name: "general", Labels: map[string]string{"karpenter.sh/nodepool": "general"}},
			{Name: "gateway", Labels: map[string]string{"karpenter.sh/nodepool": "gateway"}, Kernel: "6.12", CPUs: 8, Memory: resource.MustParse("15Gi")},
		},
		Blocks:  []corbel.Block{tuning, corbel.YAML{Name: "edge", Text: edge}},
		Patches: []corbel.Patch{tuning.OnDeployment("edge/proxy")},
	}
}

func main() { cli.Main(cluster()) }
