package cilium

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gatewaycrds"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/listening"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// GatewayAPI is Cilium's implementation of Gateway API.
type GatewayAPI struct {
	// HostNetwork has Gateways listen on the nodes, with no load balancer.
	HostNetwork bool
	// LocalTraffic keeps a connection on the node that took it.
	LocalTraffic bool
	// ALPN offers HTTP/2 to clients, and AppProtocol speaks what a Service's port declares.
	ALPN, AppProtocol bool
	// ProxyProtocol requires its header on every connection.
	ProxyProtocol bool

	_ grow.Room
}

func (g GatewayAPI) set(v fit.Values, _ *valid.Errors) {
	v.Set("gatewayAPI.enabled", true)
	// With "auto" the chart looks in a live cluster, so an export would lack the class.
	v.Set("gatewayAPI.gatewayClass.create", "true")
	v.Optional("gatewayAPI.hostNetwork.enabled", g.HostNetwork)
	v.Optional("gatewayAPI.enableAlpn", g.ALPN)
	v.Optional("gatewayAPI.enableAppProtocol", g.AppProtocol)
	v.Optional("gatewayAPI.enableProxyProtocol", g.ProxyProtocol)
	if g.LocalTraffic {
		v.Set("gatewayAPI.externalTrafficPolicy", "Local")
	}
}

func (c Install) declareGatewayAPI(d *corbel.Declaration) {
	api, crds := need.GatewayAPI{}, gatewaycrds.Block{Version: "1.3.0"}
	switch {
	case c.atLeast("1.20"):
		api.Version, crds.Version = "1.6.1", "1.6.3"
	case c.atLeast("1.19"):
		api.Version, crds.Version = "1.4.1", "1.4.1"
	}
	d.RequireOr(api, crds)
	d.Provide(need.GatewayClass{Name: "cilium"})
	d.Provide(need.Mesh{Product: need.Cilium}) // It follows routes whose parent is a Service, too.
}

// toListeners lets Envoy bind a low port on the nodes' network.
func (f fitting) toListeners() {
	key := corbel.Path("envoy.securityContext.capabilities.envoy")
	if !f.On("envoy.enabled") && f.Text("envoy.enabled") != "" {
		key = "securityContext.capabilities.ciliumAgent"
	}
	for _, port := range listening.Of(f.scope, "cilium") {
		if cause := port.Because("it listens on a port of the nodes below 1024"); f.On("gatewayAPI.hostNetwork.enabled") && port.Need.Number < 1024 {
			f.Derive("envoy.securityContext.capabilities.keepCapNetBindService", true, cause)
			if usual := tree.As[[]any](f.Get(key)); len(usual) > 0 {
				f.Default(key, append(slices.Clip(usual), "NET_BIND_SERVICE"), cause)
			}
		}
	}
}
