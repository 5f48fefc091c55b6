package network

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/awsvpc"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/version"
)

// An Engine is a CNI or a controller that might enforce network policy.
type Engine struct {
	Name Product
	At   rule.Location
	// NetworkPolicy and ClusterNetworkPolicy are On if it is known to enforce
	// Kubernetes' kind of that name, Off if it is known not to, and otherwise
	// neither. Their At is the setting that decides, if there is one.
	NetworkPolicy, ClusterNetworkPolicy chart.Value
}

type engines []Engine

// Engines returns every CNI and policy controller in the input, those that
// enforce nothing too. If there is none, nothing is known.
func Engines(in *rule.Input) []Engine {
	return rule.Shared(in, func(in *rule.Input) engines {
		var found engines
		for _, cni := range CNIs(in) {
			found = append(found, engineOf(in, cni))
		}
		// A pod that runs one of these enforces policy for a CNI that does not.
		for _, daemonSet := range in.Objects(gvk.DaemonSet) {
			if slices.ContainsFunc(podspec.Containers(daemonSet.Unstructured), func(c podspec.Container) bool {
				return c.Fields["name"] == "kube-network-policies" || c.Fields["name"] == "kube-router" || c.Fields["name"] == "azure-npm"
			}) {
				found = append(found, Engine{Name: Product(daemonSet.GetName()), At: rule.At(daemonSet, "")}.unknown())
			}
		}
		for _, release := range in.Releases() {
			if release.Chart == "kube-network-policies" || release.Chart == "kube-router" {
				found = append(found, Engine{Name: Product(release.Chart), At: rule.AtValue(release, "")}.unknown())
			}
		}
		return append(found, k3sController(cluster.Of(in))...)
	})
}

func (e Engine) unknown() Engine {
	e.NetworkPolicy, e.ClusterNetworkPolicy = chart.Value{At: e.At}, chart.Value{At: e.At}
	return e
}

func known(enforces bool, at rule.Location) chart.Value {
	return chart.Value{Value: enforces, Known: true, At: at}
}

func engineOf(in *rule.Input, cni CNI) Engine {
	e := Engine{Name: cni.Name, At: cni.At}.unknown()
	switch cni.Name {
	case Cilium:
		for _, c := range cilium.Of(in) {
			e.NetworkPolicy = ciliumEnforces(c, c.Written("k8sNetworkPolicy.enabled").Default(true))
			e.ClusterNetworkPolicy = ciliumEnforces(c, c.Written("k8sClusterNetworkPolicy.enabled"))
		}
	case Calico:
		e.NetworkPolicy = known(true, e.At)
		for _, c := range calico.Of(in) {
			if c.Chart != nil && version.Minor(c.Chart.Version) != "" {
				e.ClusterNetworkPolicy = known(version.AtLeast(version.Minor(c.Chart.Version), "3.32"), e.At)
			}
		}
	case AmazonVPC:
		// AWS has a ClusterNetworkPolicy of its own, in another group.
		e.ClusterNetworkPolicy = known(false, e.At)
		for _, v := range awsvpc.Of(in) {
			e.NetworkPolicy = v.NetworkPolicy()
		}
	case Flannel:
		e.ClusterNetworkPolicy = known(false, e.At)
		// Talos and flannel's own chart can each add a controller.
		if cluster.Of(in).Distribution != corbel.Talos && !cni.addsPolicy {
			e.NetworkPolicy = known(false, e.At)
		} else {
			e = e.unknown()
		}
	case Canal, Kindnet, DataplaneV2:
		e.NetworkPolicy = known(true, e.At)
	}
	return e
}

func ciliumEnforces(c cilium.Install, kind chart.Value) chart.Value {
	mode := c.Written("policyEnforcementMode")
	switch {
	case mode.Is("never"):
		mode.Value = false
		return mode
	case !mode.Known && kind.On():
		return mode
	}
	return kind
}

// k3sController runs unless it is switched off, whichever the CNI.
func k3sController(facts *cluster.Facts) []Engine {
	if facts.Distribution != corbel.K3s || facts.NoK3sPolicy {
		return nil
	}
	e := Engine{Name: K3sController, At: facts.DistributionAt}.unknown()
	switch {
	case facts.K3sPolicy:
		e.At, e.NetworkPolicy = facts.K3sPolicyAt, known(true, facts.K3sPolicyAt)
	case facts.BuiltInCNI == corbel.Flannel:
		e.NetworkPolicy = known(true, e.At)
	}
	e.ClusterNetworkPolicy = known(false, e.At)
	return []Engine{e}
}

// MayEnforce reports whether network policy is not known to be ignored.
func MayEnforce(in *rule.Input) bool {
	engines := Engines(in)
	return len(engines) == 0 || slices.ContainsFunc(engines, func(e Engine) bool { return !e.NetworkPolicy.Off() })
}
