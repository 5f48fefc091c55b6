package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// IgnoreAnnotation silences findings at the object that carries it, or at the
// release that the object describes. Each of its lines is "rule-id: reason".
const IgnoreAnnotation = format.Group + "/ignore"

// A Silence sets aside the findings of one rule.
type Silence struct {
	// Rule is the rule's ID.
	Rule string
	// Reason says why the finding is acceptable. With none, nothing is silenced.
	Reason string
	// At limits it to one object or release. Zero means everywhere.
	At corbel.Ref
}

// ParseSilence reads "rule-id: reason". An equals sign may stand for the colon.
func ParseSilence(text string) (Silence, error) {
	end := strings.IndexAny(text, ":=")
	if end < 0 || strings.TrimSpace(text[:end]) == "" || strings.TrimSpace(text[end+1:]) == "" {
		return Silence{}, fmt.Errorf(`%q is not "rule-id: reason"`, strings.TrimSpace(text))
	}
	return Silence{Rule: strings.TrimSpace(text[:end]), Reason: strings.TrimSpace(text[end+1:])}, nil
}

// Silenced is a finding that was set aside.
type Silenced struct {
	Finding
	Reason string `json:"reason"`
	// InSource says that the reason is written in the input, and is not an option or a baseline's.
	InSource bool `json:"inSource,omitempty"`
}

var silenceWithoutReason = Rule{
	ID:       "check/silence-without-reason",
	Severity: Warning,
	Doc: `A ` + IgnoreAnnotation + ` annotation gives no reason.

A finding is silenced only with a reason, so that the next reader can tell whether it still holds.`,
	Run: func(p *Pass) {
		for _, object := range p.All() {
			for _, line := range ignoreLines(object) {
				if _, err := ParseSilence(line); err != nil {
					p.Report(Finding{
						At:      rule.At(object, corbel.Path(tree.Join("metadata", "annotations", IgnoreAnnotation))),
						Message: err.Error() + ", so it silences nothing",
						Why:     "without a reason, nobody can tell later whether it still holds",
						Fix:     "add a colon and the reason after the rule's ID",
					})
				}
			}
		}
	},
}

const unknownSilenceID = "check/unknown-silence"

// unknownSilence knows the built-in rules and some more.
func unknownSilence(more []Rule) Rule {
	return Rule{
		ID:       unknownSilenceID,
		Severity: Warning,
		Doc: `A ` + IgnoreAnnotation + ` annotation names a rule that does not exist.

An ID of an unknown area may be that of another program's rule, and is reported only if it is close to a known one.`,
		Run: func(p *Pass) {
			known := sync.OnceValue(func() (ids []string) {
				for _, r := range slices.Concat(Rules(), more) {
					ids = append(ids, r.ID)
				}
				return ids
			})
			for _, object := range p.All() {
				for _, line := range ignoreLines(object) {
					silence, err := ParseSilence(line)
					if err != nil || slices.Contains(known(), silence.Rule) {
						continue
					}
					if fix := fixForID(silence.Rule, known()); fix != "" {
						p.Report(Finding{
							At:      rule.At(object, corbel.Path(tree.Join("metadata", "annotations", IgnoreAnnotation))),
							Message: fmt.Sprintf("there is no rule %q", silence.Rule), Why: "the line silences nothing", Fix: fix,
						})
					}
				}
			}
		},
	}
}

// fixForID is empty for an ID that may be another program's.
func fixForID(id string, known []string) string {
	if meant, found := nearest.Word(id, known); found {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	if i := slices.IndexFunc(known, func(other string) bool { return path.Base(other) == id }); i >= 0 {
		return fmt.Sprintf("did you mean %q?", known[i])
	}
	if !wellFormedID.MatchString(id) || slices.ContainsFunc(known, func(other string) bool { return path.Dir(other) == path.Dir(id) }) {
		return "take the ID from the finding, or remove the line"
	}
	return ""
}

func ignoreLines(object corbel.Object) []string {
	text := tree.As[string](object.Object, "metadata", "annotations", IgnoreAnnotation)
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

type silenceKey struct {
	rule string
	at   corbel.Ref
}

// silences holds reasons: those written in the input, and those given beside it.
type silences struct{ written, given map[silenceKey]string }

func silencesOf(in *rule.Input, given []Silence) silences {
	s := silences{map[silenceKey]string{}, map[silenceKey]string{}}
	for _, silence := range given {
		if reason := strings.TrimSpace(silence.Reason); reason != "" {
			s.given[silenceKey{silence.Rule, silence.At}] = reason
		}
	}
	add := func(at corbel.Ref, lines ...string) {
		for _, line := range lines {
			if silence, err := ParseSilence(line); err == nil {
				s.written[silenceKey{silence.Rule, at}] = silence.Reason
			}
		}
	}
	for _, object := range in.All() {
		add(object.Ref(), ignoreLines(object)...)
	}
	for _, release := range in.Releases() {
		if carrier, found := in.Object(release.Origin.Carrier); found {
			add(release.Ref(), ignoreLines(carrier)...)
		}
	}
	return s
}

// of returns a finding with its reason, which is empty if nothing silences it.
func (s silences) of(f Finding) Silenced {
	here := silenceKey{f.Rule, f.At.Ref}
	if reason := cmp.Or(s.written[here], commentOn(f)); reason != "" {
		return Silenced{Finding: f, Reason: reason, InSource: true}
	}
	return Silenced{Finding: f, Reason: cmp.Or(s.given[here], s.given[silenceKey{rule: f.Rule}])}
}

// commentOn reads the reason from a comment at the end of a finding's line. That serves
// where no annotation can go, as in a values file or an entry of helmCharts.
func commentOn(f Finding) string {
	for _, comment := range strings.Split(f.At.Text, "# "+IgnoreAnnotation+":")[1:] {
		if silence, err := ParseSilence(comment); err == nil && silence.Rule == f.Rule {
			return silence.Reason
		}
	}
	return ""
}
