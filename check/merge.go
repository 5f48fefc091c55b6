package check

import (
	"cmp"
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/tree"
)

type identity struct {
	rule, message string
	severity      Severity
	at            rule.Location
}

func identify(f Finding) identity { return identity{f.Rule, f.Message, f.Severity, f.At} }

// Merge joins the reports of several clusters, which are given by name. A finding that
// several have is there once, with their names. The counts are summed.
func Merge(reports map[string]Report) Report {
	merged := Report{Findings: []Finding{}}
	found, silenced := map[identity]int{}, map[identity]int{}
	for _, name := range tree.Keys(reports) {
		report := reports[name]
		note := func(f *Finding) {
			if name != "" && (len(f.Clusters) == 0 || f.Clusters[len(f.Clusters)-1] != name) {
				f.Clusters = append(f.Clusters, name)
			}
		}
		for _, f := range report.Findings {
			if _, seen := found[identify(f)]; !seen {
				found[identify(f)], merged.Findings = len(merged.Findings), append(merged.Findings, f)
			}
			note(&merged.Findings[found[identify(f)]])
		}
		for _, s := range report.Silenced {
			if _, seen := silenced[identify(s.Finding)]; !seen {
				silenced[identify(s.Finding)], merged.Silenced = len(merged.Silenced), append(merged.Silenced, s)
			}
			note(&merged.Silenced[silenced[identify(s.Finding)]].Finding)
		}
		merged.addCounts(report)
	}
	sortFindings(merged.Findings)
	return merged
}

func (r *Report) addCounts(other Report) {
	r.Objects, r.Releases = r.Objects+other.Objects, r.Releases+other.Releases
	r.Live = cmp.Or(r.Live, other.Live)
	r.Broken = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Broken, other.Broken))))
	for kind, count := range other.WithoutSchema {
		if r.WithoutSchema == nil {
			r.WithoutSchema = map[string]int{}
		}
		r.WithoutSchema[kind] += count
	}
	for _, missing := range other.MissingFacts {
		for _, id := range missing.Rules {
			r.noteMissing(missing.Fact, id)
		}
	}
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), a.At.Ref.Compare(b.At.Ref))
	})
}
