package flux_test

import (
	"fmt"
	"log"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/flux"
)

// Flux installs the release, and the checker still sees it.
func ExampleHelmRelease() {
	web := corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0", Source: corbel.OCI("oci://ghcr.io/stefanprodan/charts")}
	bundle, err := corbel.Cluster{Name: "demo", Blocks: []corbel.Block{
		flux.HelmRelease{Name: "web", Release: web, Drift: flux.CorrectDrift},
	}}.Render()
	if err != nil {
		log.Fatal(err)
	}
	release := bundle.Existing.Releases[0]
	fmt.Println(release.Ref(), "by", release.Origin.Carrier)
	// Output: Release shop/web by HelmRelease flux-system/web
}
