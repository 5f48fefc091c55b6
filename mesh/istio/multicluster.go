package istio

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/mesh"
)

// MultiCluster is one mesh over several clusters. Only endpoints cross between
// them: apply Services, routes and policies in each.
type MultiCluster struct {
	// ID names the mesh. It is required.
	ID string
	// Install goes into each cluster. It is required, and has no Trust of its own.
	Install Install
	// Members are the clusters. At least two are required.
	Members []Member
}

// A Member is a cluster of a [MultiCluster].
type Member struct {
	// Cluster is as you describe it, with no Istio. Its Network.APIServer is where the
	// others' pods reach it; without one, that is read from the cluster at apply time.
	Cluster corbel.Cluster
	// Network is shared by the clusters whose pods reach each other directly.
	// Empty means one of its own, named as the cluster is.
	Network string
	// Trust is required, unless it has a Primary. All must believe the same roots.
	Trust mesh.Trust
	// Primary is the member whose control plane serves it. Empty means its own. It needs [Sidecars].
	Primary string
	// EastWestValues is as in a [Membership].
	EastWestValues corbel.Values
}

func (m Member) network() string { return cmp.Or(m.Network, m.Cluster.Name) }

// Clusters returns the members' clusters, each with its install and its [Membership].
// Apply them together, with deploy.ApplyAll.
func (m MultiCluster) Clusters() ([]corbel.Cluster, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	var clusters []corbel.Cluster
	for i, member := range m.Members {
		membership := Membership{Mesh: m.ID, Mode: m.Install.installation().mode, Network: member.network(), Primary: member.Primary, EastWestValues: member.EastWestValues}
		for _, other := range slices.Concat(m.Members[:i], m.Members[i+1:]) {
			membership.Peers = append(membership.Peers, Peer{
				Name: other.Cluster.Name, Network: other.network(), APIServer: other.Cluster.Network.APIServer, Primary: other.Primary,
			})
		}
		cluster := member.Cluster
		cluster.Blocks = slices.Concat(cluster.Blocks, []corbel.Block{m.Install.trusting(member.Trust), membership})
		clusters = append(clusters, cluster)
	}
	return clusters, nil
}

func (m MultiCluster) validate() error {
	var errs valid.Errors
	errs.Label(field.NewPath("ID"), m.ID)
	switch {
	case valid.IsNil(m.Install):
		errs.Required(field.NewPath("Install"), "give an istio.Ambient or an istio.Sidecars")
	case !m.Install.installation().Trust.IsZero():
		errs.Invalid(field.NewPath("Install", "Trust"), field.OmitValueType{}, "each cluster has an issuer of its own; set the Trust of each member")
	}
	if len(m.Members) < 2 {
		errs.Required(field.NewPath("Members"), "list at least two clusters")
	}
	for i, member := range m.Members {
		at := field.NewPath("Members").Index(i)
		if errs.Label(at.Child("Cluster", "Name"), member.Cluster.Name); slices.ContainsFunc(m.Members[:i], func(o Member) bool { return o.Cluster.Name == member.Cluster.Name }) {
			errs.Invalid(at.Child("Cluster", "Name"), member.Cluster.Name, "another member has this name; give each its own")
		}
		errs.OptionalLabel(at.Child("Network"), member.Network)
		switch {
		case member.Primary == "" && member.Trust.IsZero():
			errs.Required(at.Child("Trust"), "the clusters need a root in common; use the Trust of an issuer from a mesh.KeyFolder")
		case member.Primary != "" && !member.Trust.IsZero():
			errs.Invalid(at.Child("Trust"), field.OmitValueType{}, "its Primary signs for it; remove this")
		case member.Primary != "" && !slices.ContainsFunc(m.Members, func(o Member) bool { return o.Cluster.Name == member.Primary && o.Primary == "" }):
			errs.Invalid(at.Child("Primary"), member.Primary, "name a member that has a control plane of its own")
		}
	}
	return errs.Err()
}
