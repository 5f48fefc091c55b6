package cluster

import (
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
)

// onlyCRDs are the manifests of corbel's own blocks, which define kinds and run nothing.
var onlyCRDs = []string{"gateway-api", "network-policy-api", "mcs-api", "envoy-gateway-crds", "calico-crds"}

// Unseen names, as a fact that is lacking, the content of a manifest or a chart that may
// hold anything, or returns "". The caller knows that some more charts are of no account.
func Unseen(in *rule.Input, harmless ...string) string {
	for _, manifest := range in.Manifests() {
		if !slices.Contains(onlyCRDs, manifest.Name) {
			return "what " + manifest.Ref().String() + " holds"
		}
	}
	for _, release := range in.Releases() {
		if catalog.Identify(release) == "" && !slices.Contains(harmless, release.Chart) && !Observed(in) {
			return "what " + release.Ref().String() + " installs"
		}
	}
	return ""
}
