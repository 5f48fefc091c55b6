package awsvpc

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A PodSubnet is an ENIConfig: where the pods of some nodes get their addresses.
// Once there is one, every node needs one, and nodes that run must be replaced.
type PodSubnet struct {
	// Name is the nodes' zone, or their value of [Install.SubnetLabel]. It is required.
	Name string
	// Subnet is an ID, such as "subnet-0123456789abcdef0". It is required, and must be in the nodes' zone.
	Subnet string
	// SecurityGroups are the IDs of those of the pods' interfaces. Empty means the node's.
	SecurityGroups []string
}

var resourceID = regexp.MustCompile(`^([a-z]+)-([0-9a-f]{8}|[0-9a-f]{17})$`)

func validateID[ID ~string](errs *valid.Errors, at *field.Path, id ID, kind string) {
	if match := resourceID.FindStringSubmatch(string(id)); match == nil || match[1] != kind {
		errs.Invalid(at, id, `write an ID, such as "%s-0123456789abcdef0"`, kind)
	}
}

var _ corbel.Declarer = PodSubnet{}

type eniConfigSpec struct {
	Subnet         string   `json:"subnet"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
}

var eniConfigKind = custom.Kind[eniConfigSpec]{APIVersion: "crd.k8s.amazonaws.com/v1alpha1", Name: "ENIConfig"}

// Object returns the ENIConfig.
func (p PodSubnet) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), p.Name)
	validateID(&errs, field.NewPath("Subnet"), p.Subnet, "subnet")
	for i, group := range p.SecurityGroups {
		validateID(&errs, field.NewPath("SecurityGroups").Index(i), group, "sg")
	}
	return eniConfigKind.New(&errs, "", p.Name, eniConfigSpec{p.Subnet, p.SecurityGroups})
}

// customNetworking is a subnet's need for the switch. Nothing provides it, so that
// the subnet does not wait for the CNI, which is not ready without it.
type customNetworking struct{}

func (customNetworking) Need() string { return "the VPC CNI's custom networking" }

// Declare asks the CNI for custom networking.
func (p PodSubnet) Declare(d *corbel.Declaration) { d.Want(customNetworking{}) }

// Render adds the ENIConfig.
func (p PodSubnet) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }
