package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const baselineKind = "Baseline"

// A Baseline lists the findings that are tolerated for now, so that only new ones fail a check.
type Baseline struct {
	Entries []BaselineEntry
}

// A BaselineEntry stands for like findings at one field. It has no file, line or
// message: those change while the fault stays, and a message may quote a value.
type BaselineEntry struct {
	Rule string `json:"rule"`
	// Severity is the worst that is tolerated.
	Severity  Severity    `json:"severity"`
	Kind      string      `json:"kind,omitempty"`
	Namespace string      `json:"namespace,omitempty"`
	Name      string      `json:"name,omitempty"`
	Field     corbel.Path `json:"field,omitempty"`
	// Count is how many there are.
	Count int `json:"count"`
}

type storedBaseline struct {
	format.Header
	Findings []BaselineEntry `json:"findings"`
}

func entryOf(f Finding) BaselineEntry {
	return BaselineEntry{
		Rule: f.Rule, Severity: f.Severity, Kind: f.At.Kind, Namespace: f.At.Namespace, Name: f.At.Name,
		Field: corbel.Path(redact.Text(string(f.At.Field))), // An unknown key may be a whole mistyped line.
	}
}

// loosely is what stays of an entry when items are added to a list, or reordered.
func (e BaselineEntry) loosely() BaselineEntry {
	steps := slices.DeleteFunc(tree.Split(e.Field), func(step string) bool { return strings.Trim(step, "0123456789") == "" })
	e.Field, e.Severity, e.Count = corbel.Path(tree.Join(steps...)), 0, 0
	return e
}

// NewBaseline tolerates all of a report's findings.
func NewBaseline(report Report) Baseline {
	counts := map[BaselineEntry]int{}
	for _, f := range report.Findings {
		if !slices.Contains(report.Broken, f.Rule) {
			counts[entryOf(f)]++
		}
	}
	baseline := slices.AppendSeq([]BaselineEntry{}, maps.Keys(counts))
	for i, entry := range baseline {
		baseline[i].Count = counts[entry]
	}
	slices.SortFunc(baseline, func(a, b BaselineEntry) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Severity, b.Severity))
	})
	return Baseline{baseline}
}

// Apply returns the report with the tolerated findings among the silenced, and
// with the entries that no finding needs as stale. Apply it after [Merge].
func (b Baseline) Apply(report Report) Report {
	left, alike := slices.Clone(b.Entries), map[BaselineEntry][]int{}
	for i, entry := range left {
		alike[entry.loosely()] = append(alike[entry.loosely()], i)
	}
	tolerated := make([]bool, len(report.Findings))
	// Exact matches go first, so that of two like findings the new one is shown.
	for _, exactly := range []bool{true, false} {
		for i, f := range report.Findings {
			own := entryOf(f)
			for _, j := range alike[own.loosely()] {
				fits := left[j].Severity >= own.Severity && (!exactly || left[j].Field == own.Field && left[j].Severity == own.Severity)
				if fits && !tolerated[i] && left[j].Count > 0 {
					tolerated[i] = true
					left[j].Count--
				}
			}
		}
	}
	findings := report.Findings
	report.Findings, report.Silenced = []Finding{}, slices.Clone(report.Silenced)
	for i, f := range findings {
		if tolerated[i] {
			report.Silenced = append(report.Silenced, Silenced{Finding: f, Reason: "it is in the baseline"})
		} else {
			report.Findings = append(report.Findings, f)
		}
	}
	report.Stale = slices.DeleteFunc(left, func(e BaselineEntry) bool { return e.Count <= 0 })
	return report
}

// Encode returns the baseline as a YAML file. The same findings always give the same bytes.
func (b Baseline) Encode() ([]byte, error) {
	document, err := tree.MapFrom(storedBaseline{format.New(baselineKind), append([]BaselineEntry{}, b.Entries...)})
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = yamldoc.Encode(&text, document)
	return text.Bytes(), err
}

// ParseBaseline reads what [Baseline.Encode] wrote. The file's name is for errors.
func ParseBaseline(name string, data []byte) (Baseline, error) {
	documents, err := yamldoc.Parse(name, data)
	if err != nil {
		return Baseline{}, err
	}
	if len(documents) != 1 {
		return Baseline{}, fmt.Errorf("%s: it has %d documents, and a baseline is one; write it again", name, len(documents))
	}
	document := documents[0]
	for _, entry := range document.At("findings").Items() {
		if count, isText := entry.At("count").Value.(string); isText {
			return Baseline{}, entry.Errorf("count", "the count %q is text; write a number, with no quotes", count)
		}
	}
	var stored storedBaseline
	if err := format.Decode(document.Value, baselineKind, &stored); err != nil {
		path := ""
		if field, ok := errors.AsType[*format.FieldError](err); ok {
			path = field.Path
		}
		return Baseline{}, document.Errorf(path, "%v", err)
	}
	var errs []error
	for i, entry := range stored.Findings {
		if entry.Rule == "" || entry.Severity == 0 || entry.Count < 1 {
			errs = append(errs, document.Errorf(fmt.Sprintf("findings[%d]", i), "an entry needs a rule, a severity and a count of 1 or more; complete it or remove it"))
		}
	}
	if len(errs) > 0 {
		return Baseline{}, errors.Join(errs...)
	}
	return Baseline{stored.Findings}, nil
}
