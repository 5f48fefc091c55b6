package gateway

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gatewaycrds"
	"github.com/corbel-sdk/corbel/need"
)

// CRDs is Gateway API's CRDs. An implementation's block brings them if nothing
// else does, so list this only to choose the version, channel or source.
type CRDs struct {
	// Version is Gateway API's version. It is required.
	Version string
	// Experimental installs the experimental channel instead of the standard one.
	Experimental bool
	// Source is where the CRDs are. Nil means the release on GitHub.
	Source corbel.Source
}

var _ corbel.Declarer = CRDs{}

// Declare offers the API.
func (c CRDs) Declare(d *corbel.Declaration) { gatewaycrds.Block(c).Declare(d) }

// Render adds the CRDs as the manifest "gateway-api".
func (c CRDs) Render(s *corbel.Scope) error { return gatewaycrds.Block(c).Render(s) }

// baseAPI is the oldest release whose standard channel has the fields that most objects use.
var baseAPI = need.GatewayAPI{Version: "1.2"}
