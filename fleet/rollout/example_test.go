package rollout_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/rollout"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

func ExampleCheck() {
	mesh := istio.Ambient{Version: "1.31.0", Istiod: istio.Component{Values: corbel.Values{"global": corbel.Values{"meshID": "shop"}}}}
	reports, err := rollout.Check(fleet.Fleet{
		Members: []fleet.Member{{Cluster: corbel.Cluster{Name: "east"}}, {Cluster: corbel.Cluster{Name: "west"}}},
		Groups:  []fleet.Group{{Selector: corbel.All(), Blocks: []corbel.Block{mesh}, Provided: []corbel.Need{need.ChainedCNI{}}}},
	}, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range check.Merge(reports).Findings {
		if finding.Rule == "mesh/cluster-name" {
			fmt.Println(finding.Clusters, finding.Message)
		}
	}
	// Output: [east west] two clusters of the mesh are named Kubernetes
}
