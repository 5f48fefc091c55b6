package mesh

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An IstioCluster is an input with its istiod. Of several, it is the one that ztunnel follows, or else the last.
type IstioCluster struct {
	*rule.Input
	Istiod Release
}

// IstioOf returns an input that has istiod.
func IstioOf(in *rule.Input) (IstioCluster, bool) {
	all := Istio(in, catalog.Istiod)
	if len(all) == 0 {
		return IstioCluster{}, false
	}
	for _, ztunnel := range Istio(in, catalog.Ztunnel) {
		if i := slices.IndexFunc(all, func(r Release) bool { return r.Revision().Is(ztunnel.Revision().Text()) }); i >= 0 {
			return IstioCluster{in, all[i]}, true
		}
	}
	return IstioCluster{in, all[len(all)-1]}, true
}

// Name is what a message calls the cluster.
func (c IstioCluster) Name() string { return cmp.Or(c.Facts().Name, c.Istiod.ClusterName().Text()) }

// Reads reports whether istiod takes a Secret for the way to another cluster.
func (c IstioCluster) Reads(secret corbel.Object) bool {
	return secret.GetLabels()[meshkeys.RemoteCluster] == "true" && c.Beside(secret)
}

// Beside reports whether an object is, or may be put, in istiod's namespace.
func (c IstioCluster) Beside(object corbel.Object) bool {
	own, other := c.Istiod.Namespace, object.GetNamespace()
	return own == "" || other == "" || match.Equal(own, other) != match.No
}

// RemoteSecrets returns, by the name of the cluster that each leads to, the Secrets that istiod reads.
func (c IstioCluster) RemoteSecrets() map[string]corbel.Object {
	secrets := map[string]corbel.Object{}
	for _, object := range c.Objects(gvk.Secret) {
		if c.Reads(object) {
			for _, key := range SecretKeys(object) {
				secrets[key] = object
			}
		}
	}
	return secrets
}

// SecretKeys returns the keys of a Secret.
func SecretKeys(object corbel.Object) []string {
	return append(tree.Keys(tree.As[tree.Map](object.Object, "data")), tree.Keys(tree.As[tree.Map](object.Object, "stringData"))...)
}

// A tie is something that makes two clusters peers, of the mesh that Product stands for.
type tie[Product any] struct{ relation, name string }

// tiesOf ties a cluster to those that it names, to those that name it, and to those that share a group with it.
func tiesOf[Product any](own, named []string, group string) (has, seeks []tie[Product]) {
	add := func(names []string, held, sought string) {
		for _, name := range names {
			if name != "" {
				has, seeks = append(has, tie[Product]{held, name}), append(seeks, tie[Product]{sought, name})
			}
		}
	}
	add(own, "is", "names")
	add(named, "names", "is")
	add([]string{group}, "in", "in")
	return has, seeks
}

// Peers returns the clusters that share a mesh with this one: one reads the other, or they state the same ID.
func (c IstioCluster) Peers() []IstioCluster {
	return rule.Shared(c.Input, func(in *rule.Input) (peers []IstioCluster) {
		for _, other := range rule.PeersBy(in, istioTies) {
			peer, _ := IstioOf(other)
			peers = append(peers, peer)
		}
		return slices.Clip(peers)
	})
}

func istioTies(in *rule.Input) (has, seeks []tie[IstioCluster]) {
	c, hasIstio := IstioOf(in)
	if !hasIstio {
		return nil, nil
	}
	return tiesOf[IstioCluster]([]string{c.Istiod.ClusterName().Text(), c.Facts().Name}, tree.Keys(c.RemoteSecrets()), c.Istiod.Value("global.meshID").Text())
}

// A CiliumCluster is an input whose Cilium is in a ClusterMesh.
type CiliumCluster struct {
	*rule.Input
	Cilium cilium.Install
}

// ClusterMeshOf returns an input that is in one.
func ClusterMeshOf(in *rule.Input) (CiliumCluster, bool) {
	for _, c := range cilium.Of(in) {
		return CiliumCluster{in, c}, c.InClusterMesh()
	}
	return CiliumCluster{}, false
}

func (c CiliumCluster) listed() []string {
	clusters := c.Cilium.OptIn("clustermesh.config.clusters").Value
	names := tree.Keys(tree.As[tree.Map](clusters))
	for _, cluster := range tree.As[[]any](clusters) {
		names = append(names, tree.As[string](cluster, "name"))
	}
	return names
}

// Peers returns the clusters that it lists, that list it, or that list the same others.
func (c CiliumCluster) Peers() (peers []CiliumCluster) {
	for _, other := range rule.PeersBy(c.Input, ciliumTies) {
		peer, _ := ClusterMeshOf(other)
		peers = append(peers, peer)
	}
	return peers
}

func ciliumTies(in *rule.Input) (has, seeks []tie[CiliumCluster]) {
	c, meshed := ClusterMeshOf(in)
	if !meshed {
		return nil, nil
	}
	return tiesOf[CiliumCluster]([]string{c.Cilium.ClusterName().Text(), c.Facts().Name}, c.listed(), strings.Join(c.listed(), ","))
}

// Linked returns the clusters that this one has a Linkerd Link to, or that have one to it.
func Linked(in *rule.Input) []*rule.Input {
	type linkerd struct{}
	return rule.PeersBy(in, func(in *rule.Input) (has, seeks []tie[linkerd]) {
		var targets []string
		for _, link := range in.Objects(schema.GroupKind{Group: "multicluster.linkerd.io", Kind: "Link"}) {
			targets = append(targets, cmp.Or(tree.As[string](link.Object, "spec", "targetClusterName"), link.GetName()))
		}
		return tiesOf[linkerd]([]string{in.Facts().Name}, targets, "")
	})
}

// LinkerdPeers returns those of [Linked] that run Linkerd.
func LinkerdPeers(in *rule.Input) []*rule.Input {
	return slices.DeleteFunc(Linked(in), func(peer *rule.Input) bool { return len(chart.Of(peer, catalog.LinkerdControlPlane)) == 0 })
}
