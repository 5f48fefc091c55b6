// Package gatewaycrds is the block behind gateway.CRDs, for the areas that may not import that.
package gatewaycrds

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/need"
)

// Block has the fields of gateway.CRDs.
type Block struct {
	Version      string
	Experimental bool
	Source       corbel.Source
}

// String is the name by which a user would list it.
func (Block) String() string { return "gateway.CRDs" }

// Declare offers the API.
func (b Block) Declare(d *corbel.Declaration) {
	d.Provide(need.GatewayAPI{Version: b.Version, Experimental: b.Experimental})
}

// Render adds the CRDs as the manifest "gateway-api".
func (b Block) Render(s *corbel.Scope) error {
	channel := "standard"
	if b.Experimental {
		channel = "experimental"
	}
	version := strings.TrimPrefix(b.Version, "v")
	published := fmt.Sprintf("https://github.com/kubernetes-sigs/gateway-api/releases/download/v%s/%s-install.yaml", version, channel)
	manifest := corbel.Manifest{Name: "gateway-api", Version: version, Source: cmp.Or[corbel.Source](b.Source, corbel.URL(published))}
	s.Retain(manifest.Ref(), "it holds Gateway API's CRDs, and the policy that guards their upgrades")
	return s.AddManifest(manifest)
}
