package mesh

import (
	"cmp"
	"slices"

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

// Peers returns the clusters that share a mesh with this one: one reads the other, or they state the same ID.
func (c IstioCluster) Peers() (peers []IstioCluster) {
	reads := func(a, b IstioCluster) bool {
		secrets := a.RemoteSecrets()
		_, byName := secrets[b.Istiod.ClusterName().Text()]
		_, byFacts := secrets[b.Facts().Name]
		return byName || byFacts
	}
	id := c.Istiod.Value("global.meshID").Text()
	for _, in := range c.Input.Peers() {
		if peer, hasIstio := IstioOf(in); hasIstio && (id != "" && peer.Istiod.Value("global.meshID").Is(id) || reads(c, peer) || reads(peer, c)) {
			peers = append(peers, peer)
		}
	}
	return peers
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
	lists := func(a, b CiliumCluster) bool {
		return slices.Contains(a.listed(), b.Cilium.ClusterName().Text()) || b.Facts().Name != "" && slices.Contains(a.listed(), b.Facts().Name)
	}
	for _, in := range c.Input.Peers() {
		peer, meshed := ClusterMeshOf(in)
		if meshed && (lists(c, peer) || lists(peer, c) || len(c.listed()) > 0 && slices.Equal(c.listed(), peer.listed())) {
			peers = append(peers, peer)
		}
	}
	return peers
}

// LinkerdPeers returns the clusters that this one has a Link to, or that have one to it.
func LinkerdPeers(in *rule.Input) []*rule.Input {
	links := func(a, b *rule.Input) bool {
		return slices.ContainsFunc(a.Objects(schema.GroupKind{Group: "multicluster.linkerd.io", Kind: "Link"}), func(link corbel.Object) bool {
			return cmp.Or(tree.As[string](link.Object, "spec", "targetClusterName"), link.GetName()) == b.Facts().Name
		})
	}
	return slices.DeleteFunc(slices.Clone(in.Peers()), func(peer *rule.Input) bool {
		return len(chart.Of(peer, catalog.LinkerdControlPlane)) == 0 || !links(in, peer) && !links(peer, in)
	})
}
