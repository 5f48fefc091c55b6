package fleet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/parallel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Clusters returns each member with what its groups give it, in the order of Members.
func (f Fleet) Clusters() ([]corbel.Cluster, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	clusters := make([]corbel.Cluster, len(f.Members))
	for i, m := range f.Members {
		clusters[i] = m.Cluster
		clusters[i].Blocks, clusters[i].Provided, clusters[i].Patches = slices.Clone(m.Cluster.Blocks), slices.Clone(m.Cluster.Provided), nil
	}
	for _, group := range f.Groups {
		for i, m := range f.chosen(group.Selector) {
			c := &clusters[i]
			c.Blocks, c.Provided, c.Patches = append(c.Blocks, group.Blocks...), append(c.Provided, group.Provided...), append(c.Patches, group.Patches...)
			if group.BlocksFor != nil {
				c.Blocks = append(c.Blocks, group.BlocksFor(m)...)
			}
		}
	}
	for i, m := range f.Members {
		clusters[i].Patches = append(clusters[i].Patches, m.Cluster.Patches...)
	}
	if err := f.override(clusters); err != nil {
		return nil, err
	}
	return clusters, nil
}

// chosen yields the members that a selector chooses, by index, each with labels of its own.
func (f Fleet) chosen(selector corbel.Selector) func(yield func(int, Member) bool) {
	chooses := matcher(selector)
	return func(yield func(int, Member) bool) {
		for i, m := range f.Members {
			if m.Labels = maps.Clone(m.Labels); chooses(m) && !yield(i, m) {
				return
			}
		}
	}
}

func (f Fleet) override(clusters []corbel.Cluster) error {
	var errs valid.Errors
	for g, group := range f.Groups {
		for o, override := range group.Overrides {
			chose, found := false, false
			for i, m := range f.chosen(group.Selector) {
				chose = true
				for b, block := range clusters[i].Blocks {
					if edited, matched := override.apply(block, m); matched {
						clusters[i].Blocks[b], found = edited, true
					}
				}
			}
			if chose && !found {
				errs.Invalid(field.NewPath("Groups").Index(g).Child("Overrides").Index(o), override.of.String(),
					"no member of the group has a block of this type; add one, or remove the override")
			}
		}
	}
	return errs.Err()
}

// Render renders every member, in parallel, and returns the bundles in the order of
// Members. Blocks and patches that members share are used by several at once.
//
// The error has every mistake, with the clusters that make it. One that many
// make is given once, and errors.As finds a corbel.Problem in it.
func (f Fleet) Render() ([]*corbel.Bundle, error) {
	clusters, err := f.Clusters()
	if err != nil {
		return nil, err
	}
	bundles, failures := make([]*corbel.Bundle, len(clusters)), make([]error, len(clusters))
	parallel.Each(len(clusters), func(i int) { bundles[i], failures[i] = clusters[i].Render() })

	var mistakes []error
	byText := map[string]*mistake{}
	for i, failure := range failures {
		problems, _ := errors.AsType[corbel.Problems](failure)
		for _, problem := range problems {
			m := byText[problem.Error()]
			if m == nil {
				m = &mistake{problem: problem}
				byText[problem.Error()], mistakes = m, append(mistakes, m)
			}
			m.clusters = append(m.clusters, clusters[i].Name)
		}
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return bundles, nil
}

// A mistake is one problem, with every cluster that has it.
type mistake struct {
	clusters []string
	problem  corbel.Problem
}

func (m *mistake) Error() string {
	const named = 3
	switch count := len(m.clusters); {
	case count == 1:
		return fmt.Sprintf("cluster %s: %s", m.clusters[0], m.problem)
	case count <= named:
		return fmt.Sprintf("clusters %s: %s", strings.Join(m.clusters, ", "), m.problem)
	default:
		return fmt.Sprintf("clusters %s and %d more: %s", strings.Join(m.clusters[:named], ", "), count-named, m.problem)
	}
}

func (m *mistake) Unwrap() error { return m.problem }
