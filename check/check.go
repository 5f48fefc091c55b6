// Package check finds what will not work in a bundle, offline. It never sees a
// builder, so it judges corbel's output and anyone's YAML alike.
package check

import (
	"cmp"
	"slices"
	"strings"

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
		fleet.Rules(), change.Rules(), []Rule{silenceWithoutReason, unknownSilence(nil)})
}

// Options adjust a run. The zero value runs every built-in rule.
type Options struct {
	// Rules are your own, which run beside the built-in ones.
	Rules []Rule
	// NoBuiltIn runs only Rules, which may then be a choice of the built-in ones.
	NoBuiltIn bool
	// CRDs supply schemas, besides the CRDs in the bundle. Other objects are ignored.
	CRDs []corbel.Object
	// Complete says that the bundle is the whole cluster, so that a reference to
	// something that it lacks is an error.
	Complete bool
	// Live says that the bundle is a snapshot, and takes the place of Complete: what it lacks is absent
	// as far as the cluster was read. The rules of area "schema" do not run, as the server has judged that.
	Live *Live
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
	// Live is how much of the cluster was read, if the bundle is a snapshot.
	Live *Live `json:"live,omitempty"`
	// Broken are the IDs of your own rules that are malformed or panicked. An error among the findings says how.
	Broken []string `json:"broken,omitempty"`
	// Stale is what a baseline tolerates and is no longer found. [Baseline.Apply] fills it in.
	Stale []BaselineEntry `json:"stale,omitempty"`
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
	rules := options.rules()
	whole, own := onPlatform(b, options.Platform)
	input := func(complete bool) *rule.Input {
		return rule.NewInput(whole, rule.Context{
			CRDs: options.CRDs, Complete: complete, Previous: options.Previous, Peers: peers, Self: b, AccessProviders: options.AccessProviders,
		})
	}
	in := input(options.Complete || options.Live != nil)
	report := Report{
		Findings: []Finding{}, Live: options.Live,
		Objects: len(b.Objects) + len(b.Existing.Objects), Releases: len(b.Releases) + len(b.Existing.Releases),
	}
	findings, broken := report.judge(in, rules, each)
	switch {
	case options.Live == nil:
		report.WithoutSchema = schemamodel.Unchecked(in, slices.Concat(b.Objects, b.Existing.Objects))
	case !options.Live.Complete():
		ifPart, _ := report.judge(input(false), rules, each)
		findings = options.Live.asFarAsRead(in, findings, ifPart)
	}
	if options.Platform != nil {
		findings = involving(own, findings)
	}
	sortFindings(findings)
	for _, finding := range broken {
		report.Findings, report.Broken = append(report.Findings, finding), append(report.Broken, finding.Rule)
	}
	silences := silencesOf(in, options.Silences)
	for _, finding := range findings {
		if silenced := silences.of(finding); silenced.Reason != "" {
			report.Silenced = append(report.Silenced, silenced)
		} else {
			report.Findings = append(report.Findings, finding)
		}
	}
	return report
}

func (o Options) rules() []Rule {
	rules := slices.Clone(o.Rules)
	if !o.NoBuiltIn {
		rules = append(Rules(), rules...)
	}
	if i := slices.IndexFunc(rules, func(r Rule) bool { return r.ID == unknownSilenceID }); i >= 0 {
		rules[i].Run = unknownSilence(o.Rules).Run
	}
	return slices.DeleteFunc(rules, func(r Rule) bool { return o.Live != nil && builtIn()[r.ID] && strings.HasPrefix(r.ID, "schema/") })
}

// judge runs the rules, and notes the facts that they lack. Broken has a finding for each that could not run.
func (r *Report) judge(in *rule.Input, rules []Rule, each func(count int, do func(int))) (findings, broken []Finding) {
	outcomes, flaws := make([]rule.Outcome, len(rules)), flawsOf(rules)
	each(len(rules), func(i int) {
		if flaws[i] == "" {
			outcomes[i], flaws[i] = attempt(rules[i], in)
		}
	})
	for i, outcome := range outcomes {
		if findings = append(findings, outcome.Findings...); flaws[i] != "" {
			broken = append(broken, brokenRule(rules[i], flaws[i]))
		}
		for _, fact := range outcome.Lacks {
			r.noteMissing(fact, rules[i].ID)
		}
	}
	return findings, broken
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
