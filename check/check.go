// Package check finds what will not work in a bundle, offline. It never sees a
// builder, so it judges corbel's output and anyone's YAML alike.
package check

import (
	"cmp"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/change"
	"github.com/corbel-sdk/corbel/check/chart"
	"github.com/corbel-sdk/corbel/check/cni"
	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/check/gateway"
	"github.com/corbel-sdk/corbel/check/kernel"
	"github.com/corbel-sdk/corbel/check/mesh"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/check/schema"
	"github.com/corbel-sdk/corbel/check/storage"
	schemamodel "github.com/corbel-sdk/corbel/internal/model/schema"
	"github.com/corbel-sdk/corbel/internal/parallel"
)

// These are defined in package rule, which the areas' rules import.
type (
	// A Rule looks for one kind of fault.
	Rule = rule.Rule
	// A Pass is one rule's run over a bundle.
	Pass = rule.Pass
	// A Finding is one fault.
	Finding = rule.Finding
	// Severity is how sure a finding is to hurt.
	Severity = rule.Severity
)

// The severities, from least to worst.
const (
	Info    = rule.Info
	Warning = rule.Warning
	Error   = rule.Error
)

// Rules returns the built-in rules.
func Rules() []Rule {
	return slices.Concat(schema.Rules(), chart.Rules(), cni.Rules(), mesh.Rules(), gateway.Rules(), kernel.Rules(), storage.Rules(),
		fleet.Rules(), change.Rules(), []Rule{silenceWithoutReason})
}

// Options adjust a run. The zero value runs every built-in rule.
type Options struct {
	// Rules are the rules to run. Nil means Rules(); append to that to add your own.
	Rules []Rule
	// CRDs supply schemas, besides the CRDs in the bundle. Other objects are ignored.
	CRDs []corbel.Object
	// Complete says that the bundle is the whole cluster, so that a reference to
	// something that it lacks is an error.
	Complete bool
	// Platform is a bundle that the cluster has already. The bundle is checked
	// against it, and faults that lie in the platform alone are left out.
	Platform *corbel.Bundle
	// Previous is the bundle that this one replaces. With it, the rules of area
	// "change" report what would break the running cluster.
	Previous *corbel.Bundle
	// Peers are the bundles of other clusters. The bundle is checked against those
	// that it shares a mesh with, and only its own side of a fault is reported.
	Peers []*corbel.Bundle
	// AccessProviders are the names in the local provider file, to judge ClusterProfiles by. Nil means unknown.
	AccessProviders []string
	// Silences set findings aside. One is also how a change is acknowledged.
	Silences []Silence
}

// A Report is the result of a run.
type Report struct {
	// Findings are in order of file and line.
	Findings []Finding `json:"findings"`
	// Silenced are the findings that were set aside, with their reasons.
	Silenced []Silenced `json:"silenced,omitempty"`
	// Objects and Releases count what was checked.
	Objects  int `json:"objects"`
	Releases int `json:"releases"`
	// WithoutSchema counts, by kind, the objects for which no schema was known.
	WithoutSchema map[string]int `json:"withoutSchema,omitempty"`
	// MissingFacts would each let more rules run.
	MissingFacts []MissingFact `json:"missingFacts,omitempty"`
}

// A MissingFact is something that rules needed and the input does not say.
type MissingFact struct {
	Fact  string   `json:"fact"`
	Rules []string `json:"rules"`
}

// AtLeast returns the findings of a severity or worse.
func (r Report) AtLeast(severity Severity) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity < severity })
}

// Run checks a bundle. It changes nothing and uses no network.
func Run(b *corbel.Bundle, options Options) Report {
	return run(b, options, rule.NewPeers(options.Peers, options.Complete), parallel.Each)
}

// RunAll checks the bundles of several clusters, in parallel, each with the others
// among its peers. The reports are in the bundles' order. Options.Previous counts
// only for the bundle of the same cluster.
func RunAll(bundles []*corbel.Bundle, options Options) []Report {
	peers := rule.NewPeers(slices.Concat(bundles, options.Peers), options.Complete)
	reports := make([]Report, len(bundles))
	parallel.Each(len(bundles), func(i int) {
		own := options
		if own.Previous != nil && bundles[i] != nil && own.Previous.Facts.Name != bundles[i].Facts.Name {
			own.Previous = nil
		}
		reports[i] = run(bundles[i], own, peers, func(count int, do func(int)) {
			for rule := range count {
				do(rule)
			}
		})
	})
	return reports
}

func run(b *corbel.Bundle, options Options, peers *rule.Peers, each func(count int, do func(int))) Report {
	b = cmp.Or(b, &corbel.Bundle{})
	rules := options.Rules
	if rules == nil {
		rules = Rules()
	}
	in := rule.NewInput(onPlatform(b, options.Platform), rule.Context{
		CRDs: options.CRDs, Complete: options.Complete, Previous: options.Previous, Peers: peers, Self: b, AccessProviders: options.AccessProviders,
	})
	outcomes := make([]rule.Outcome, len(rules))
	each(len(rules), func(i int) { outcomes[i] = rules[i].Check(in) })

	report := Report{
		Findings:      []Finding{},
		Objects:       len(b.Objects) + len(b.Existing.Objects),
		Releases:      len(b.Releases) + len(b.Existing.Releases),
		WithoutSchema: schemamodel.Unchecked(in, slices.Concat(b.Objects, b.Existing.Objects)),
	}
	var findings []Finding
	for i, outcome := range outcomes {
		findings = append(findings, outcome.Findings...)
		for _, fact := range outcome.Lacks {
			report.noteMissing(fact, rules[i].ID)
		}
	}
	if options.Platform != nil {
		findings = involving(b, findings)
	}
	sortFindings(findings)
	silences := silencesOf(in, options.Silences)
	for _, finding := range findings {
		if reason := silences.reasonFor(finding); reason != "" {
			report.Silenced = append(report.Silenced, Silenced{Finding: finding, Reason: reason})
		} else {
			report.Findings = append(report.Findings, finding)
		}
	}
	return report
}

func (r *Report) noteMissing(fact, ruleID string) {
	i := slices.IndexFunc(r.MissingFacts, func(m MissingFact) bool { return m.Fact == fact })
	if i < 0 {
		i, r.MissingFacts = len(r.MissingFacts), append(r.MissingFacts, MissingFact{Fact: fact})
	}
	if !slices.Contains(r.MissingFacts[i].Rules, ruleID) {
		r.MissingFacts[i].Rules = append(r.MissingFacts[i].Rules, ruleID)
	}
}
