// Package rule is what a check is written with. A rule of your own is a [Rule]
// value, added to check.Options.Rules beside the built-in ones.
package rule

import (
	"cmp"
	"fmt"
	"slices"
)

// A Rule looks for one kind of fault. A false alarm costs more than a miss, so
// a rule that lacks a fact says so with [Pass.Lacks] and reports nothing.
type Rule struct {
	// ID is "area/kebab-name".
	ID string
	// Severity is that of its findings, unless one says otherwise.
	Severity Severity
	// Doc is a line of summary, then a blank line and a few more.
	Doc string
	// Run reports the rule's findings. It must not change its input.
	Run func(*Pass)
}

// Severity is how sure a finding is to hurt. Higher is worse.
type Severity int

// The severities.
const (
	// Info is worth knowing.
	Info Severity = iota + 1
	// Warning is probably wrong.
	Warning
	// Error will not work.
	Error
)

var severityNames = []string{Info: "info", Warning: "warning", Error: "error"}

func (s Severity) String() string {
	if s < Info || s > Error {
		return fmt.Sprintf("Severity(%d)", int(s))
	}
	return severityNames[s]
}

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads "info", "warning" or "error".
func (s *Severity) UnmarshalText(text []byte) error {
	index := slices.Index(severityNames, string(text))
	if index < int(Info) {
		return fmt.Errorf("%q is not a severity; use info, warning or error", text)
	}
	*s = Severity(index)
	return nil
}

// A Pass is one rule's run over an input.
type Pass struct {
	*Input
	rule    Rule
	outcome Outcome
}

// An Outcome is what one rule made of an input.
type Outcome struct {
	Findings []Finding
	// Lacks lists the facts that would have let it judge more.
	Lacks []string
}

// Check runs the rule.
func (r Rule) Check(in *Input) Outcome {
	pass := Pass{Input: in, rule: r}
	if r.Run != nil {
		r.Run(&pass)
	}
	return pass.outcome
}

// Report adds a finding, unless its field has an unknown value. A ${VARIABLE} is one, and so is what SOPS has encrypted.
func (p *Pass) Report(f Finding) {
	if f.Rule = p.rule.ID; !p.restsOnUnknown(f) {
		p.ReportUnknown(f)
	}
}

// ReportUnknown adds a finding whose fault is that its field's value is not known.
func (p *Pass) ReportUnknown(f Finding) {
	f.Rule, f.Severity = p.rule.ID, cmp.Or(f.Severity, p.rule.Severity, Warning)
	p.outcome.Findings = append(p.outcome.Findings, f)
}

// Lacks notes that the rule had something to judge and could not. The fact
// completes "more rules would run given", such as "the nodes' addresses".
func (p *Pass) Lacks(fact string) {
	if !slices.Contains(p.outcome.Lacks, fact) {
		p.outcome.Lacks = append(p.outcome.Lacks, fact)
	}
}
