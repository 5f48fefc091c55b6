package corbel

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A Cluster is what is true of one Kubernetes cluster, and what to install on
// it. Only Name is required: a fact left empty is unknown, and nothing is
// derived from it or checked against it.
type Cluster struct {
	// Name identifies the cluster.
	Name string
	// Kubernetes is the cluster's version, such as "1.34".
	Kubernetes string
	// Distribution is what made the cluster, such as [EKS] or [Talos].
	Distribution Distribution
	// Network is how the cluster is addressed.
	Network Network
	// NodePools are the cluster's groups of like nodes.
	NodePools []NodePool
	// Provided lists the needs that are met by something outside Blocks, such
	// as the cloud's load balancers.
	Provided []Need

	// Blocks are what to install, in any order.
	Blocks []Block
	// Patches edit the rendered objects, in order.
	Patches []Patch
	// Mirror redirects every image and chart. Zero leaves them upstream.
	Mirror Mirror

	// Owner tells apart bundles that share the cluster, such as a platform's
	// and an application team's. Empty means Namespace, or else "platform".
	Owner string
	// Namespace confines the bundle, so that it can be applied with rights in
	// that namespace alone. Anything rendered outside it is an error.
	Namespace string
}

func (c Cluster) validate() error {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	if c.Kubernetes != "" && version.Minor(c.Kubernetes) == "" {
		errs.Invalid(field.NewPath("Kubernetes"), c.Kubernetes, `write a version such as "1.34"`)
	}
	valid.OneOf(&errs, field.NewPath("Distribution"), c.Distribution, Kubeadm, Kind, K3s, RKE2, Talos, EKS, EKSAutoMode, GKE, AKS)
	errs.OptionalLabel(field.NewPath("Owner"), c.Owner)
	errs.OptionalLabel(field.NewPath("Namespace"), c.Namespace)
	c.Network.validate(&errs, field.NewPath("Network"))
	validatePools(&errs, field.NewPath("NodePools"), c.NodePools)
	c.Mirror.validate(&errs, field.NewPath("Mirror"))
	for i, need := range c.Provided {
		if valid.IsNil(need) {
			errs.Required(field.NewPath("Provided").Index(i), "remove the nil need")
		}
	}
	for i, block := range c.Blocks {
		if _, isGroup := unwrap(block).block.(Blocks); !isGroup && valid.IsNil(unwrap(block).block) {
			errs.Required(field.NewPath("Blocks").Index(i), "remove the nil block")
		}
	}
	return errs.Err()
}

// facts returns a copy, so that no block can change the caller's cluster.
func (c Cluster) facts() Facts {
	return Facts{Name: c.Name, Kubernetes: c.Kubernetes, Distribution: c.Distribution, Network: c.Network, NodePools: c.NodePools}.clone()
}
