// Command multicluster is Istio in ambient mode over two clusters on two networks.
//
// It keeps its certificate authorities in ./pki, and is the corbel command over both
// clusters. Each reads a token from the other, so run these two side by side:
//
//	multicluster apply --cluster cluster1 --context kind-cluster1 --peer-context cluster2=kind-cluster2
//	multicluster apply --cluster cluster2 --context kind-cluster2 --peer-context cluster1=kind-cluster1
package main

import (
	_ "embed"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

//go:embed sample.yaml
var sample string

func clusters(keys mesh.KeyFolder) ([]corbel.Cluster, error) {
	whole := istio.MultiCluster{ID: "mesh1", Install: istio.Ambient{Version: "1.31.0", Namespaces: []string{"sample"}}}
	for _, name := range []string{"cluster1", "cluster2"} {
		issuer, err := keys.Issuer("root", name)
		if err != nil {
			return nil, err
		}
		whole.Members = append(whole.Members, istio.Member{Trust: issuer.Trust(), Cluster: corbel.Cluster{
			Name:     name,
			Provided: []corbel.Need{need.ChainedCNI{}, need.LoadBalancer{}},
			Blocks:   []corbel.Block{corbel.YAML{Name: "sample", Text: sample}},
		}})
	}
	return whole.Clusters()
}

func main() {
	both, err := clusters("pki")
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(both...)
}
