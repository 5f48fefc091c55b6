package calico

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Policy is Calico's NetworkPolicy. Its rules are tried in order. In a direction
// for which it has rules, what no policy of its tier decides goes by
// [Tier.Otherwise], which in the default tier is Deny.
type Policy struct {
	// Name and Namespace are required. The object's name starts with that of a Tier.
	Name      string
	Namespace string
	// Tier is empty for DefaultTier.
	Tier TierName
	// Order places it in its tier; a lower one goes first, and a Kubernetes
	// NetworkPolicy has 1,000. Nil means last.
	Order *float64
	// Pods chooses the pods of Namespace that the policy is for. It is required.
	Pods corbel.Selector
	// Ingress is for connections to the pods, and Egress for those from them.
	Ingress, Egress []Rule
	// Isolate also selects the pods in a direction that has no rules here.
	Isolate cni.Direction
}

// A GlobalPolicy is a GlobalNetworkPolicy: a [Policy] for the pods of many namespaces.
type GlobalPolicy struct {
	// Name is required.
	Name  string
	Tier  TierName
	Order *float64
	// Pods are those that the policy is for. They are required.
	Pods            cni.Pods
	Ingress, Egress []Rule
	Isolate         cni.Direction
}

var (
	_ corbel.Declarer = Policy{}
	_ corbel.Declarer = GlobalPolicy{}
)

// anyPolicy is either kind. One that is not global has Pods.Namespace as its own.
type anyPolicy struct {
	GlobalPolicy
	global bool
}

func (p Policy) either() anyPolicy {
	return anyPolicy{GlobalPolicy: GlobalPolicy{p.Name, p.Tier, p.Order, cni.Pods{Selector: p.Pods, Namespace: p.Namespace}, p.Ingress, p.Egress, p.Isolate}}
}

func (p GlobalPolicy) either() anyPolicy { return anyPolicy{p, true} }

// Object returns the policy as written, with nothing derived.
func (p Policy) Object() (*unstructured.Unstructured, error) { return p.either().object() }

// Object returns the policy as written, with nothing derived.
func (p GlobalPolicy) Object() (*unstructured.Unstructured, error) { return p.either().object() }

// Declare has the policy come after its tier, and after the network sets.
func (p Policy) Declare(d *corbel.Declaration) { p.either().Declare(d) }

// Declare has the policy come after its tier, and after the network sets.
func (p GlobalPolicy) Declare(d *corbel.Declaration) {
	d.Want(api{})
	d.Want(tiered{p.Tier})
	d.Want(addressSets{})
}

// Render adds the policy, with what an ambient mesh needs let through.
func (p Policy) Render(s *corbel.Scope) error { return p.either().render(s) }

// Render adds the policy, with what an ambient mesh needs let through.
func (p GlobalPolicy) Render(s *corbel.Scope) error { return p.either().render(s) }

type policySpec struct {
	Tier              TierName        `json:"tier"`
	Order             *float64        `json:"order,omitempty"`
	Selector          expression      `json:"selector"`
	NamespaceSelector expression      `json:"namespaceSelector,omitempty"`
	Types             []cni.Direction `json:"types"`
	Ingress           []ruleSpec      `json:"ingress,omitempty"`
	Egress            []ruleSpec      `json:"egress,omitempty"`
}

func (p anyPolicy) selects(direction cni.Direction, rules []Rule) bool {
	return len(rules) > 0 || p.Isolate == direction || p.Isolate == cni.Both
}

func (p anyPolicy) object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), p.Name)
	errs.OptionalLabel(field.NewPath("Tier"), string(p.Tier))
	valid.OneOf(&errs, field.NewPath("Isolate"), p.Isolate, cni.Ingress, cni.Egress, cni.Both)
	if len(p.Ingress)+len(p.Egress) == 0 && p.Isolate == "" {
		errs.Required(field.NewPath("Isolate"), "the policy has no rules; add one, or name the direction to close")
	}
	if p.Order != nil {
		validateOrder(&errs, *p.Order)
	}
	spec := policySpec{Tier: cmp.Or(p.Tier, DefaultTier), Order: p.Order, Selector: selecting(p.Pods.Selector.LabelSelector())}
	build := func(direction cni.Direction, rules []Rule) (built []ruleSpec) {
		for i, rule := range rules {
			built = append(built, rule.build(&errs, field.NewPath(string(direction)).Index(i), direction, p.global)...)
		}
		if p.selects(direction, rules) {
			spec.Types = append(spec.Types, direction)
		}
		return built
	}
	spec.Ingress, spec.Egress = build(cni.Ingress, p.Ingress), build(cni.Egress, p.Egress)

	name := p.Name
	if spec.Tier != DefaultTier { // Before 3.32 Calico refuses any other name.
		name = string(spec.Tier) + "." + name
	}
	if p.global {
		_, namespaces := policy.Pods(p.Pods).Selectors(&errs, field.NewPath("Pods"), true)
		spec.NamespaceSelector = selecting(namespaces) // Without one, it would select the nodes too.
		return custom.Kind[policySpec]{APIVersion: apiVersion, Name: "GlobalNetworkPolicy"}.New(&errs, "", name, spec)
	}
	errs.Label(field.NewPath("Namespace"), p.Pods.Namespace)
	errs.RequiredSelector(field.NewPath("Pods"), p.Pods.Selector.LabelSelector())
	return custom.Kind[policySpec]{APIVersion: apiVersion, Name: "NetworkPolicy"}.New(&errs, p.Pods.Namespace, name, spec)
}

func (p anyPolicy) render(s *corbel.Scope) error {
	if _, err := p.object(); err != nil {
		return err
	}
	adapted, adaptations, unseen := p.inMesh(s)
	adapted, forSidecars := adapted.withSidecars(s)
	object, err := adapted.object()
	if err := errors.Join(unseen, err); err != nil {
		return err
	}
	rules := slices.Concat(p.Ingress, p.Egress)
	if len(rules) == 0 || p.Pods.Selector.LabelSelector().Size() == 0 || slices.ContainsFunc(rules, func(r Rule) bool { return r.Action == Deny }) {
		s.Restrict(custom.Ref(object))
	}
	return s.Add(object, append(adaptations, forSidecars...)...)
}
