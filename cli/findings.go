package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var severityColours = map[check.Severity]colour{check.Error: red, check.Warning: yellow, check.Info: blue}

// findings prints each as a compiler would: what, where, the line, why and the fix.
func (p *printer) findings(findings []check.Finding) {
	for _, f := range findings {
		tone := severityColours[f.Severity]
		p.linef("%s: %s", p.paint(tone, fmt.Sprintf("%s[%s]", f.Severity, f.Rule)), p.paint(bold, f.Message))
		p.linef("  %s %s", p.paint(blue, "-->"), place(f.At))
		p.excerpt(f.At, tone)
		for _, part := range [][2]string{{"for", listed(f.Clusters, 5)}, {"why", f.Why}, {"fix", f.Fix}} {
			if part[1] != "" {
				p.linef("  %s %s", p.paint(bold, part[0]+":"), safe(part[1]))
			}
		}
		for _, related := range f.Related {
			p.linef("  %s %s: %s", p.paint(bold, "see:"), place(related.Location), safe(related.Message))
		}
		p.line("")
	}
}

func place(at rule.Location) string {
	switch {
	case at.File != "":
		return safe(fmt.Sprintf("%s (%s)", corbel.Position{File: at.File, Line: at.Line}, at.Subject()))
	case at.Block != "":
		return safe(fmt.Sprintf("%s (%s)", at.Block, at.Subject()))
	}
	return safe(at.Subject())
}

// excerpt shows the offending line, or a window on it if it is long, as in minified JSON.
func (p *printer) excerpt(at rule.Location, tone colour) {
	const window = 120
	text := []rune(strings.ReplaceAll(at.Text, "\t", " "))
	if len(strings.TrimSpace(at.Text)) == 0 {
		return
	}
	start := at.Column - 1
	if start < 0 || start >= len(text) {
		start = len(text) - utf8.RuneCountInString(strings.TrimLeft(string(text), " "))
	}
	before, rest := string(text[:start]), string(text[start:min(len(text), start+window)])
	if start > window {
		before = "..." + string(text[start-window/4:start])
	}
	marked := rest
	if end := strings.IndexAny(rest, ",}]"); at.Column > 0 && end > 0 && !strings.ContainsAny(rest[:end], "{[") {
		marked = rest[:end]
	}
	if start+window < len(text) {
		rest += "..."
	}
	width := func(text string) int { return utf8.RuneCountInString(safe(text)) }
	number := strconv.Itoa(at.Line)
	p.linef("  %s %s", p.paint(blue, number+" |"), safe(before+rest))
	p.linef("  %s %s%s", p.paint(blue, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", width(before)),
		p.paint(tone, strings.Repeat("^", width(strings.TrimRight(marked, " ")))))
}

func (p *printer) summary(report check.Report, in input) {
	errors, warnings := len(report.AtLeast(check.Error)), len(report.AtLeast(check.Warning))
	verdict := []string{count(errors, "error"), count(warnings-errors, "warning")}
	if notes := len(report.Findings) - warnings; notes > 0 {
		verdict = append(verdict, count(notes, "note"))
	}
	if len(report.Silenced) > 0 {
		verdict = append(verdict, fmt.Sprintf("%d silenced", len(report.Silenced)))
	}
	clusters := ""
	if len(in.clusters) > 1 {
		clusters = fmt.Sprintf(" in %s (%s)", count(len(in.clusters), "cluster"), safe(in.names()))
	}
	p.linef("Checked %s and %s%s: %s.", count(report.Objects, "object"), count(report.Releases, "release"), clusters, p.paint(bold, strings.Join(verdict, ", ")))

	for _, line := range caveats(report) {
		p.line(p.paint(yellow, line))
	}
	if in.passedOver > 0 {
		p.line(p.paint(faint, fmt.Sprintf("Passed over %s with no Kubernetes objects to apply.", count(in.passedOver, "path"))))
	}
	if len(report.WithoutSchema) > 0 {
		var kinds []string
		total := 0
		for _, kind := range tree.Keys(report.WithoutSchema) {
			short, _, _ := strings.Cut(kind, ".")
			kinds, total = append(kinds, short), total+report.WithoutSchema[kind]
		}
		p.line(p.paint(faint, fmt.Sprintf("%s had no schema (%s); give the CRDs with --crds or --vendor.", count(total, "object"), strings.Join(kinds, ", "))))
	}
	for _, missing := range report.MissingFacts {
		p.line(p.paint(faint, fmt.Sprintf("%s could judge more, given %s.", strings.Join(missing.Rules, ", "), missing.Fact)))
	}
}

// account is a finding in lines, for the forms that show it away from the report.
func account(f check.Finding) []string {
	lines := []string{f.At.Subject() + ": " + f.Message}
	for _, part := range [][2]string{{"For", listed(f.Clusters, 5)}, {"Why", f.Why}, {"Fix", f.Fix}} {
		if part[1] != "" {
			lines = append(lines, part[0]+": "+part[1])
		}
	}
	return lines
}

// caveats are what every form must say besides the findings.
func caveats(report check.Report) []string {
	return append(unreadLines(report.Live), staleLines(report.Stale)...)
}

func linesOf(err error) (lines []string) {
	if err == nil {
		return nil
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
