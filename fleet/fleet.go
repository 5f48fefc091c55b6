// Package fleet describes many clusters at once: each has labels, and blocks
// and overrides choose their clusters by those.
//
// Package rollout checks and applies a fleet, package access finds its
// credentials, and package manifest exports its bundles to a GitOps engine.
package fleet

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Fleet is clusters, what they share, and the order in which a change reaches them.
type Fleet struct {
	// Members are the clusters, each with a name of its own.
	Members []Member
	// Groups add to the members that they choose. Their overrides and patches
	// are made in this order, so put the general before the particular.
	Groups []Group
	// Waves are applied one after another. A member is in the first that chooses
	// it, and those that none chooses come last, in a wave named "rest".
	Waves []Wave
}

// A Member is one cluster of a fleet.
type Member struct {
	// Cluster has the facts, and the blocks that only this cluster has.
	Cluster corbel.Cluster
	// Labels are what selectors see, besides the name that [Named] chooses by.
	Labels map[string]string
}

// A Group is what some members have in common.
type Group struct {
	// Selector chooses the members. It is required: use corbel.All for all of them.
	Selector corbel.Selector
	// Optional lets it choose none, which is otherwise taken for a mistyped label.
	Optional bool

	// Blocks are added to each.
	Blocks []corbel.Block
	// BlocksFor, if set, returns more blocks, for those that differ by member.
	BlocksFor func(Member) []corbel.Block
	// Provided is added to each cluster's.
	Provided []corbel.Need
	// Overrides change a member's blocks, wherever they came from.
	Overrides []Override
	// Patches are made before the cluster's own.
	Patches []corbel.Patch
}

// A Wave is the members that a change reaches together.
type Wave struct {
	// Name is for reports. It and Selector are required.
	Name     string
	Selector corbel.Selector
	// Optional lets it be empty, which is otherwise taken for a mistyped label.
	Optional bool
	// Concurrency is the most clusters that are worked on at once. Zero means the rollout's.
	Concurrency int
}

// Named chooses members by name. It is a selector of the label
// corbel.dev/cluster, which every member has.
func Named(name string, more ...string) corbel.Selector {
	return corbel.Selector{Expressions: []metav1.LabelSelectorRequirement{
		{Key: format.ClusterLabel, Operator: metav1.LabelSelectorOpIn, Values: append([]string{name}, more...)},
	}}
}

// Select returns the members that a selector chooses. One that is unset or malformed chooses none.
func (f Fleet) Select(selector corbel.Selector) []Member {
	chooses := matcher(selector)
	return slices.DeleteFunc(slices.Clone(f.Members), func(m Member) bool { return !chooses(m) })
}

func matcher(selector corbel.Selector) func(Member) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector.LabelSelector())
	return func(m Member) bool {
		all := labels.Set{}
		maps.Copy(all, m.Labels)
		all[format.ClusterLabel] = m.Cluster.Name
		return err == nil && parsed.Matches(all)
	}
}

func (f Fleet) validate() error {
	var errs valid.Errors
	if len(f.Members) == 0 {
		errs.Required(field.NewPath("Members"), "list the clusters")
	}
	first := map[string]int{}
	for i, m := range f.Members {
		at := field.NewPath("Members").Index(i)
		errs.Name(at.Child("Cluster", "Name"), m.Cluster.Name)
		if earlier, taken := first[m.Cluster.Name]; taken && m.Cluster.Name != "" {
			errs.Invalid(at.Child("Cluster", "Name"), m.Cluster.Name, "Members[%d] has this name; give each cluster its own", earlier)
		}
		first[m.Cluster.Name] = i
		errs.Labels(at.Child("Labels"), m.Labels)
	}
	for i, group := range f.Groups {
		at := field.NewPath("Groups").Index(i)
		f.validateSelector(&errs, at, group.Selector, group.Optional)
		for j, override := range group.Overrides {
			if override.edit == nil {
				errs.Required(at.Child("Overrides").Index(j), "make it with fleet.Edit and a function")
			}
		}
	}
	for i, wave := range f.Waves {
		at := field.NewPath("Waves").Index(i)
		errs.Label(at.Child("Name"), wave.Name)
		f.validateSelector(&errs, at, wave.Selector, wave.Optional)
		errs.NotNegative(at.Child("Concurrency"), wave.Concurrency)
		if slices.ContainsFunc(f.Waves[:i], func(w Wave) bool { return w.Name == wave.Name }) {
			errs.Invalid(at.Child("Name"), wave.Name, "an earlier wave has this name; give each its own")
		}
	}
	return errs.Err()
}

func (f Fleet) validateSelector(errs *valid.Errors, owner *field.Path, selector corbel.Selector, optional bool) {
	at := owner.Child("Selector")
	errs.RequiredSelector(at, selector.LabelSelector())
	parsed, err := metav1.LabelSelectorAsSelector(selector.LabelSelector())
	if err == nil && !selector.IsZero() && !optional && len(f.Members) > 0 && !slices.ContainsFunc(f.Members, matcher(selector)) {
		errs.Invalid(at, parsed.String(), "no member has such labels; correct it, or set Optional")
	}
}
