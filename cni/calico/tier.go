package calico

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A TierName names a [Tier].
type TierName string

// DefaultTier holds Kubernetes' NetworkPolicies too. Its order is 1,000,000.
const DefaultTier TierName = "default"

// A Tier is a group of policies that is decided before those of a higher Order.
type Tier struct {
	// Name is required.
	Name TierName
	// Order is required. ClusterNetworkPolicy's Admin tier has 1,000, and its
	// Baseline tier 10,000,000.
	Order float64
	// Otherwise is Pass or Deny: what happens if a policy of the tier selects a pod
	// and no rule decides. It is required, since with Deny a policy that means to
	// deny one thing denies everything.
	Otherwise Action

	_ grow.Room
}

var _ corbel.Declarer = Tier{}

type tierSpec struct {
	Order         float64 `json:"order"`
	DefaultAction Action  `json:"defaultAction"`
}

var tierKind = custom.Kind[tierSpec]{APIVersion: apiVersion, Name: "Tier"}

// Object returns the tier.
func (t Tier) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	if errs.Label(field.NewPath("Name"), string(t.Name)); slices.Contains([]TierName{DefaultTier, "kube-admin", "kube-baseline"}, t.Name) {
		errs.Invalid(field.NewPath("Name"), t.Name, "Calico makes this tier itself; choose another name")
	}
	if validateOrder(&errs, t.Order); t.Order == 0 {
		errs.Required(field.NewPath("Order"), "give a number; a lower one goes first")
	}
	valid.RequiredOneOf(&errs, field.NewPath("Otherwise"), t.Otherwise, Pass, Deny)
	return tierKind.New(&errs, "", string(t.Name), tierSpec{t.Order, t.Otherwise})
}

func validateOrder(errs *valid.Errors, order float64) {
	if math.IsNaN(order) || math.IsInf(order, 0) {
		errs.Invalid(field.NewPath("Order"), field.OmitValueType{}, "give a finite number")
	}
}

// tiered is a policy's need for its tier, without which Calico refuses it.
type tiered struct{ name TierName }

func (t tiered) Need() string { return "Calico's tier " + string(t.name) }

// Declare has the tier come before its policies.
func (t Tier) Declare(d *corbel.Declaration) {
	d.Want(api{})
	d.Provide(tiered{t.Name})
}

// Render adds the tier.
func (t Tier) Render(s *corbel.Scope) error { return custom.Add(s, t.Object) }
