package importer

import (
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/need"
	"github.com/corbel-sdk/corbel/storage"
)

// gatewayAPIs are the versions at which some block's need changes, oldest first.
var gatewayAPIs = []string{"1.2", "1.3", "1.4", "1.4.1", "1.5", "1.6", "1.6.1"}

// mayBeProvided lists all that typed blocks could require. The input works, so its cluster has what they do.
func (j *job) mayBeProvided() []corbel.Need {
	needs := []corbel.Need{need.LoadBalancer{}, need.ChainedCNI{}}
	hasCRDs := false
	for _, p := range j.proposals {
		_, is := p.block.(gateway.CRDs)
		hasCRDs = hasCRDs || is
		if _, is := p.block.(storage.SnapshotClass); is && !slices.Contains(needs, corbel.Need(need.VolumeSnapshots{})) {
			needs = append(needs, need.VolumeSnapshots{})
		}
		for _, field := range []string{"provisioner", "driver"} {
			if driver := (need.CSIDriver{Name: volume.DriverOf(text(p.items[0].object, field))}); driver.Name != "" && !slices.Contains(needs, corbel.Need(driver)) {
				needs = append(needs, driver)
			}
		}
	}
	if api, _ := j.gatewayAPI(); !hasCRDs {
		needs = append(needs, api)
	}
	return needs
}

// gatewayAPI returns the version that the input installs, or else one that suits every block.
func (j *job) gatewayAPI() (api need.GatewayAPI, stated bool) {
	for _, it := range j.items {
		if p := gatewayCRDs(it); p != nil && it.manifest.Version != "" {
			crds, _ := p.block.(gateway.CRDs)
			return need.GatewayAPI{Version: crds.Version, Experimental: crds.Experimental}, true
		}
		annotations := tree.As[tree.Map](it.object, "metadata", "annotations")
		if version := tree.As[string](annotations, gvk.GatewayGroup+"/bundle-version"); it.is(gvk.CRD) && version != "" {
			return need.GatewayAPI{Version: strings.TrimPrefix(version, "v"), Experimental: annotations[gvk.GatewayGroup+"/channel"] == "experimental"}, true
		}
	}
	return need.GatewayAPI{Version: gatewayAPIs[len(gatewayAPIs)-1], Experimental: true}, false
}

// narrowProvided keeps only the needs that no block meets, and claims the least of Gateway API that will do.
func (j *job) narrowProvided() {
	_, stated := j.gatewayAPI()
	for i, offered := range slices.Backward(slices.Clone(j.cluster.Provided)) {
		options := [][]corbel.Need{nil}
		if _, isAPI := offered.(need.GatewayAPI); isAPI && !stated {
			for _, experimental := range []bool{false, true} {
				for _, version := range gatewayAPIs {
					options = append(options, []corbel.Need{need.GatewayAPI{Version: version, Experimental: experimental}})
				}
			}
		}
		for _, option := range options {
			if less := slices.Replace(slices.Clone(j.cluster.Provided), i, i+1, option...); j.try(j.proposals, less).passed() {
				j.cluster.Provided = less
				break
			}
		}
	}
	var needs []string
	for _, provided := range j.cluster.Provided {
		needs = append(needs, provided.Need())
	}
	if len(needs) > 0 {
		j.note(nil, "Cluster.Provided says that the cluster has what the typed blocks need and none of them installs: %s", listed(needs))
	}
}

func listed(names []string) string { return strings.Join(names, ", ") }
