// Package cilium says how an installation of Cilium behaves, from its values.
package cilium

import (
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/model/chart"
)

// An Install is one release of Cilium.
type Install struct {
	chart.Install

	in *rule.Input
}

// Of returns the input's installations: one, or none.
func Of(in *rule.Input) []Install {
	var installs []Install
	for _, install := range chart.Of(in, catalog.Cilium, catalog.RKE2Cilium) {
		// The preflight check is the same chart, with no agent.
		if !install.Get("agent").Is("false") {
			installs = append(installs, Install{install, in})
		}
	}
	return installs
}

// Exclusive is whether the agent removes the other plugins from the node's CNI
// configuration. The chart passes the key on only if it writes that file.
func (c Install) Exclusive() chart.Value {
	exclusive := c.Get("cni.exclusive")
	if c.Get("cni.install").Off() || c.Get("cni.customConf").On() {
		exclusive.Value, exclusive.Known = false, true
	}
	return exclusive
}

// SocketLB is whether Services are resolved at the socket, and the key that says so.
func (c Install) SocketLB() chart.Value {
	replacement, alone := c.KubeProxyReplacement(), c.Get("socketLB.enabled")
	if !replacement.On() && (alone.On() || !alone.Known) {
		return alone
	}
	return replacement
}

// SocketLBSparesPods is whether that is limited to the host's own sockets.
// From 1.20, turning on Gateway API makes the chart set it.
func (c Install) SocketLBSparesPods() chart.Value {
	spares, gatewayAPI := c.Get("socketLB.hostNamespaceOnly"), c.Get("gatewayAPI.enabled")
	if !spares.On() && !gatewayAPI.Off() && (c.Keys == nil || c.AtLeast("1.20")) {
		return gatewayAPI
	}
	return spares
}

// InClusterMesh reports whether it is known to join other clusters.
func (c Install) InClusterMesh() bool {
	return c.OptIn("clustermesh.useAPIServer").On() || c.OptIn("clustermesh.config.enabled").On()
}

// ClusterName tells it from the others of a ClusterMesh.
func (c Install) ClusterName() chart.Value { return c.OptIn("cluster.name").Or("default") }

// ClusterID does so in its identities.
func (c Install) ClusterID() chart.Value { return c.OptIn("cluster.id").Or(int64(0)) }
