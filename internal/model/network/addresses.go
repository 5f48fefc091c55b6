package network

import (
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Pool is a range that pods' addresses come from.
type Pool struct {
	cluster.Range
	// Of is empty for the cluster's own range.
	Of Product
	// Name is that of one of Cilium's multi-pool pools.
	Name string
	// Block is the prefix length of a node's block, or 0 if that is unknown.
	Block   int
	BlockAt rule.Location
}

// Label names the pool in a message.
func (p Pool) Label() string {
	switch {
	case p.Of == "":
		return "the pod range " + p.Prefix.String()
	case p.Default:
		return string(p.Of) + "'s default pod pool " + p.Prefix.String()
	}
	return string(p.Of) + "'s pod pool " + p.Prefix.String()
}

type pools []Pool

// Pools returns the CNIs' own pools or, if they have none, the cluster's ranges.
func Pools(in *rule.Input) []Pool {
	return rule.Shared(in, func(in *rule.Input) pools {
		var found pools
		for _, c := range cilium.Of(in) {
			own, _ := c.PodPools()
			for _, p := range own {
				found = append(found, Pool{cluster.Range{Prefix: p.Prefix, At: p.At, Default: !p.Set}, Cilium, p.Name, p.Mask, p.MaskAt})
			}
		}
		for _, p := range calico.Pools(in) {
			if p.ForPods {
				found = append(found, Pool{p.Range, Calico, "", int(tree.As[int64](p.BlockSize.Value)), p.BlockSize.At})
			}
		}
		if len(found) > 0 {
			return found
		}
		for _, r := range cluster.Of(in).Pods {
			found = append(found, Pool{Range: r})
		}
		return found
	})
}

// MayShareNodeSubnets reports whether pods may get addresses of the nodes' own network.
func MayShareNodeSubnets(in *rule.Input) bool {
	facts := cluster.Of(in)
	return facts.OnEKS() || facts.Distribution == corbel.AKS ||
		slices.ContainsFunc(CNIs(in), func(cni CNI) bool { return cni.Name == AmazonVPC }) ||
		slices.ContainsFunc(calico.Of(in), func(c calico.Install) bool { return !c.CNI().Is("Calico") }) ||
		slices.ContainsFunc(cilium.Of(in), func(c cilium.Install) bool { return !c.OwnsAddresses() })
}

// Runs reports whether a chart, a DaemonSet or a Deployment has one of some words in its name.
func Runs(in *rule.Input, words ...string) bool {
	named := func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	return slices.ContainsFunc(in.Releases(), func(r corbel.Release) bool { return named(r.Chart) }) ||
		slices.ContainsFunc(slices.Concat(in.Objects(gvk.DaemonSet), in.Objects(gvk.Deployment)), func(o corbel.Object) bool {
			return named(o.GetNamespace() + "/" + o.GetName())
		})
}

// OnCloud reports whether there is a sign of a cloud's controller, which can make
// routes and load balancers.
func OnCloud(in *rule.Input) bool {
	facts := cluster.Of(in)
	return facts.OnEKS() || facts.Distribution == corbel.GKE || facts.Distribution == corbel.AKS || Runs(in, "cloud-controller", "cloud-provider", "ccm") ||
		slices.ContainsFunc(facts.Machines, func(m cluster.Machines) bool {
			provider := m.Provider()
			return provider != "" && provider != "kind" && provider != "k3s" && provider != "rke2" && provider != "talos"
		})
}

// OtherBalancers reports whether something but Cilium gives out, or announces, load balancers' addresses.
func OtherBalancers(in *rule.Input) bool {
	return Runs(in, "metallb", "kube-vip", "purelb", "loxilb", "svclb-") || len(in.Objects(cilium.LBIPPool)) == 0 && hasBalancedService(in)
}

// hasBalancedService is the only sign of a provider that runs outside the cluster.
func hasBalancedService(in *rule.Input) bool {
	return slices.ContainsFunc(in.Objects(gvk.Service), func(service corbel.Object) bool {
		return len(tree.As[[]any](service.Object, "status", "loadBalancer", "ingress")) > 0
	})
}
