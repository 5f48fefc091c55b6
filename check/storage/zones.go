package storage

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var karpenterPool = schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}

var zoneWithoutNodes = rule.Rule{
	ID:       "storage/zone-without-nodes",
	Severity: rule.Warning,
	Doc: `A class confines its volumes to zones in which the cluster has no nodes.

It is judged by the declared pools, if each lists its zones and Karpenter has none. Nodes are no guide, as an autoscaler may add one. A zone's ID, such as use1-az1, and a driver's own zones are passed over.`,
	Run: func(p *rule.Pass) {
		facts, pools := cluster.Of(p.Input), p.Facts().NodePools
		if !all(pools, func(pool corbel.NodePool) bool { return len(pool.Zones) > 0 }) || len(p.Objects(karpenterPool)) > 0 {
			return
		}
		var have []string
		for _, zone := range facts.Zones {
			have = append(have, zone.Name)
		}
		for _, class := range model.Of(p.Input).Classes {
			zones := tree.Keys(class.Zones)
			if !class.OwnZones && all(zones, func(zone string) bool {
				return known(zone) && !strings.Contains(zone, "-az") && !slices.Contains(have, zone)
			}) {
				p.Report(rule.Finding{
					At: class.At("allowedTopologies"), Message: fmt.Sprintf("class %s makes volumes only in %s, where there are no nodes", class.Name, strings.Join(zones, ", ")),
					Why: "no pod can mount one, so its claims stay Pending", Fix: "use one of the nodes' zones: " + strings.Join(have, ", "),
					Related: []rule.Related{facts.Zones[0].At.Note("the nodes are here")},
				})
			}
		}
	},
}
