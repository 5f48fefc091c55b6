package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var actions = []struct {
	action        deploy.Action
	tone          colour
	planned, done string
}{
	{deploy.Create, green, "to create", "created"},
	{deploy.Update, yellow, "to update", "updated"},
	{deploy.Remove, red, "to remove", "removed"},
	{deploy.Keep, blue, "to keep", "kept"},
	{deploy.Skip, red, "refused", "not applied"},
	{deploy.Unchanged, faint, "unchanged", "unchanged"},
}

// result prints what changes or is not ready, then a count of everything.
func (p *printer) result(op operation, result *deploy.Result) {
	for _, change := range notable(result) {
		p.change(change, "", !op.writes)
	}
	p.linef("%s %s.", p.paint(bold, strings.ToUpper(op.name[:1])+op.name[1:]+":"), tallies(op, result))
}

func notable(result *deploy.Result) []deploy.Change {
	return slices.DeleteFunc(slices.Clone(result.Changes), func(c deploy.Change) bool {
		return c.Action == deploy.Unchanged && c.Reason == "" && len(c.PendingRestarts) == 0
	})
}

func tallies(op operation, result *deploy.Result) string {
	var counts []string
	tally := func(label string, matches func(deploy.Change) bool) {
		if n := len(slices.DeleteFunc(slices.Clone(result.Changes), func(c deploy.Change) bool { return !matches(c) })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, label))
		}
	}
	for _, a := range actions {
		label := a.planned
		if op.writes {
			label = a.done
		}
		tally(label, func(c deploy.Change) bool { return c.Action == a.action && c.State != deploy.Failed })
	}
	for _, state := range []deploy.State{deploy.Failed, deploy.Pending, deploy.NotReady} {
		tally(string(state), func(c deploy.Change) bool { return c.State == state })
	}
	if len(counts) == 0 {
		return "nothing to do"
	}
	return strings.Join(counts, ", ")
}

func (p *printer) headline(change deploy.Change) string {
	label, tone := string(change.Action), red
	for _, a := range actions {
		if a.action == change.Action {
			tone = a.tone
		}
	}
	if change.State == deploy.Failed {
		label, tone = string(change.State), red
	}
	return p.paint(tone, fmt.Sprintf("%-9s", label)) + " " + safe(change.Ref)
}

func (p *printer) change(change deploy.Change, indent string, detailed bool) {
	var remarks []string
	if change.State == deploy.Pending || change.State == deploy.NotReady {
		remarks = append(remarks, string(change.State))
	}
	if change.Reason != "" && change.State != deploy.Failed { // The error comes last, on standard error.
		remarks = append(remarks, change.Reason)
	}
	if line := indent + p.headline(change); remarks == nil {
		p.line(line)
	} else {
		p.line(line + " " + p.paint(faint, "("+strings.Join(remarks, ": ")+")"))
	}
	indent += "    "
	for _, field := range change.Diff {
		if detailed {
			p.field(field, indent)
		}
	}
	for _, part := range change.Parts {
		if detailed && change.Action == deploy.Update || part.Action == deploy.Keep {
			p.change(part, indent, detailed)
		}
	}
	for _, workload := range change.PendingRestarts {
		p.linef("%s%s %s keeps its old configuration until you restart it", indent, p.paint(yellow, "restart pending:"), safe(workload))
	}
}

func (p *printer) field(field deploy.FieldChange, indent string) {
	from, to := tree.Format(field.From), tree.Format(field.To)
	switch {
	case strings.Contains(from+to, "\n"):
		p.line(indent + p.paint(yellow, "~ "+field.Path+":"))
		p.lines(tree.As[string](field.From), tree.As[string](field.To), indent+"    ")
	case field.From == nil:
		p.line(indent + p.paint(green, fmt.Sprintf("+ %s: %s", field.Path, to)))
	case field.To == nil:
		p.line(indent + p.paint(red, fmt.Sprintf("- %s: %s", field.Path, from)))
	default:
		p.line(indent + p.paint(yellow, fmt.Sprintf("~ %s: %s -> %s", field.Path, from, to)))
	}
}

// lines shows only the lines of a long text that differ.
func (p *printer) lines(from, to, indent string) {
	before, after := strings.Split(from, "\n"), strings.Split(to, "\n")
	for _, edit := range difflib.NewMatcher(before, after).GetOpCodes() {
		if edit.Tag == 'e' {
			continue
		}
		for _, line := range before[edit.I1:edit.I2] {
			p.line(indent + p.paint(red, "- "+line))
		}
		for _, line := range after[edit.J1:edit.J2] {
			p.line(indent + p.paint(green, "+ "+line))
		}
	}
}
