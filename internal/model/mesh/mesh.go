// Package mesh says which service mesh an input has, which pods are in it, and
// what its policies make of a call.
package mesh

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
)

// A Part is a piece of a mesh that is installed.
type Part struct {
	// Mesh is the product's name.
	Mesh string
	At   rule.Location
}

// ControlPlane returns the control plane of a mesh that works through proxies.
func ControlPlane(in *rule.Input) (Part, bool) {
	for _, istiod := range Istio(in, catalog.Istiod) {
		return Part{"Istio", istiod.At()}, true
	}
	return linkerd(in, catalog.LinkerdControlPlane)
}

// ChainedPlugin returns the mesh's CNI plugin, if it adds itself to the CNI's configuration.
func ChainedPlugin(in *rule.Input) (Part, bool) {
	for _, plugin := range Istio(in, catalog.IstioCNI) {
		// Under Multus, as on OpenShift, it has a configuration of its own.
		if !plugin.Value("chained").Is("false") && !plugin.Platform().Is("openshift") {
			return Part{"Istio", plugin.At()}, true
		}
	}
	return linkerd(in, catalog.LinkerdCNI)
}

func linkerd(in *rule.Input, name catalog.Chart) (Part, bool) {
	for _, install := range chart.Of(in, name) {
		return Part{"Linkerd", rule.AtValue(install.Release, "")}, true
	}
	return Part{}, false
}

var agentNames = map[catalog.Chart]string{catalog.IstioCNI: "istio-cni-node", catalog.Ztunnel: "ztunnel", catalog.LinkerdCNI: "linkerd-cni"}

// HasAgent reports whether the input has a chart of node agents, or the DaemonSet that it renders.
func HasAgent(in *rule.Input, name catalog.Chart) bool {
	return len(chart.Of(in, name)) > 0 || slices.ContainsFunc(in.Objects(gvk.DaemonSet), func(o corbel.Object) bool { return o.GetName() == agentNames[name] })
}

// hinted reports whether anything in the input speaks of a mesh.
func hinted(in *rule.Input) bool {
	type hint bool
	return bool(rule.Shared(in, func(in *rule.Input) hint {
		_, installed := ControlPlane(in)
		return hint(installed || slices.ContainsFunc(in.All(), func(o corbel.Object) bool {
			group := o.Ref().Group
			return group == SecurityGroup || group == LinkerdGroup
		}))
	}))
}
