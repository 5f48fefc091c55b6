package gateway

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gatewaycrds"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/need"
)

// CRDs is Gateway API's CRDs. An implementation's block brings them if nothing
// else does, so list this only to choose the version, channel or source.
type CRDs struct {
	// Version is Gateway API's version, such as "1.6.3". It is required.
	Version string
	// Experimental installs the experimental channel instead of the standard one.
	Experimental bool
	// Source is where the CRDs are. Nil means the release on GitHub.
	Source corbel.Source

	_ grow.Room
}

var _ corbel.Declarer = CRDs{}

// Declare offers the API.
func (c CRDs) Declare(d *corbel.Declaration) { c.block().Declare(d) }

// Render adds the CRDs as the manifest "gateway-api".
func (c CRDs) Render(s *corbel.Scope) error { return c.block().Render(s) }

// baseAPI is the oldest release whose standard channel has the fields that most objects use.
var baseAPI = need.GatewayAPI{Version: "1.2"}

func (c CRDs) block() gatewaycrds.Block {
	return gatewaycrds.Block{Version: c.Version, Experimental: c.Experimental, Source: c.Source}
}
