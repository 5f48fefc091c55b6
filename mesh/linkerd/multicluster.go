package linkerd

import (
	"cmp"
	"crypto/x509"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/mesh"
)

// MultiCluster is clusters that mirror each other's exported Services. See [Export].
type MultiCluster struct {
	// Install goes into each cluster. It has no Trust of its own. Its Gateway, or
	// a plain one, goes only to the members that another network calls.
	Install Install
	// Members are the clusters. At least two are required.
	Members []Member
}

// A Member is a cluster of a [MultiCluster].
type Member struct {
	// Cluster is as you describe it, with no Linkerd. Its Network.APIServer is where the
	// others' pods reach it; without one, that is read from the cluster at apply time.
	Cluster corbel.Cluster
	// Network is shared by the clusters whose pods reach each other directly. Empty means one of its own.
	Network string
	// Trust is required. All must believe the same roots.
	Trust mesh.Trust
	// GatewayAddress is where the other networks reach its gateway. Empty means its
	// load balancer's address, or on EKS its name, read at apply time.
	GatewayAddress string
	// Calls names the members whose Services it mirrors. None means all, unless it CallsNone.
	Calls     []string
	CallsNone bool
}

func (m Member) calls(other Member) bool {
	return m.Cluster.Name != other.Cluster.Name && !m.CallsNone && (len(m.Calls) == 0 || slices.Contains(m.Calls, other.Cluster.Name))
}

func (m Member) sharesNetwork(other Member) bool {
	return m.Network != "" && m.Network == other.Network
}

// Clusters returns the members' clusters, each with its install and its links.
// Apply them together, with deploy.ApplyAll.
func (m MultiCluster) Clusters() ([]corbel.Cluster, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	var clusters []corbel.Cluster
	for _, member := range m.Members {
		install := m.Install
		install.Trust, install.MultiCluster, install.Gateway = member.Trust, cmp.Or(install.MultiCluster, &Component{}), nil
		cluster := member.Cluster
		cluster.Blocks = slices.Clone(cluster.Blocks)
		for _, other := range m.Members {
			if other.calls(member) && !other.sharesNetwork(member) {
				install.Gateway = cmp.Or(m.Install.Gateway, &Gateway{})
			}
			if member.calls(other) {
				cluster.Blocks = append(cluster.Blocks, m.link(member, other))
			}
		}
		cluster.Blocks = append(cluster.Blocks, install)
		clusters = append(clusters, cluster)
	}
	return clusters, nil
}

func (m MultiCluster) link(from, to Member) Link {
	link := Link{Cluster: to.Cluster.Name, APIServer: to.Cluster.Network.APIServer, Namespace: m.Install.Namespace, Flat: from.sharesNetwork(to)}
	link.ClusterDomain, link.TrustDomain = m.Install.domains()
	if link.Flat {
		link.Pods = to.Cluster.Network.Pods
	}
	// A gateway that is there for others also serves its own network, so that one export reaches all.
	if slices.ContainsFunc(m.Members, func(caller Member) bool { return caller.calls(to) && !caller.sharesNetwork(to) }) {
		onAWS := to.Cluster.Distribution == corbel.EKS || to.Cluster.Distribution == corbel.EKSAutoMode
		link.Gateway = &RemoteGateway{Address: to.GatewayAddress, ByName: onAWS && to.GatewayAddress == ""}
	}
	return link
}

func (m MultiCluster) validate() error {
	var errs valid.Errors
	if !m.Install.Trust.IsZero() {
		errs.Invalid(field.NewPath("Install", "Trust"), field.OmitValueType{}, "each cluster has an issuer of its own; set the Trust of each member")
	}
	if len(m.Members) < 2 {
		errs.Required(field.NewPath("Members"), "list at least two clusters")
	}
	named := func(members []Member, name string) bool {
		return slices.ContainsFunc(members, func(member Member) bool { return member.Cluster.Name == name })
	}
	for n, member := range m.Members {
		at, name := field.NewPath("Members").Index(n), member.Cluster.Name
		if validateLinkName(&errs, at.Child("Cluster", "Name"), name); named(m.Members[:n], name) {
			errs.Invalid(at.Child("Cluster", "Name"), name, "another member has this name; give each its own")
		}
		if member.Trust.IsZero() {
			errs.Required(at.Child("Trust"), "the clusters need a root in common; use the Trust of an issuer from a mesh.KeyFolder")
		}
		for c, callee := range member.Calls {
			if callee == name || member.CallsNone || !named(m.Members, callee) {
				errs.Invalid(at.Child("Calls").Index(c), callee, "name another member, and leave CallsNone off")
			}
		}
		for _, earlier := range m.Members[:n] {
			member.validateBeside(&errs, at, earlier)
		}
	}
	return errs.Err()
}

func (m Member) validateBeside(errs *valid.Errors, at *field.Path, other Member) {
	shared := slices.ContainsFunc(m.Trust.Roots, func(root *x509.Certificate) bool { return slices.ContainsFunc(other.Trust.Roots, root.Equal) })
	if !shared && len(m.Trust.Roots) > 0 && len(other.Trust.Roots) > 0 && (m.calls(other) || other.calls(m)) {
		errs.Invalid(at.Child("Trust", "Roots"), field.OmitValueType{}, "it has no root in common with %s; issue both from one", other.Cluster.Name)
	}
	for _, pods := range m.Cluster.Network.Pods {
		if m.sharesNetwork(other) && slices.ContainsFunc(other.Cluster.Network.Pods, pods.Overlaps) {
			errs.Invalid(at.Child("Network"), m.Network, "its pods' range %s overlaps that of %s; give it a network of its own", pods, other.Cluster.Name)
		}
	}
}
