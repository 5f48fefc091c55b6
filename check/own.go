package check

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/redact"
)

var wellFormedID = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*/[a-z0-9]+(-[a-z0-9]+)*$`)

var builtIn = sync.OnceValue(func() map[string]bool {
	ids := map[string]bool{}
	for _, r := range Rules() {
		ids[r.ID] = true
	}
	return ids
})

// flawsOf says of each rule why it cannot be run, or "".
func flawsOf(rules []Rule) []string {
	flaws, taken := make([]string, len(rules)), map[string]bool{}
	for i, r := range rules {
		switch {
		case !wellFormedID.MatchString(r.ID):
			flaws[i] = `its ID is not "area/kebab-name"; write it like "acme/no-node-ports"`
		case taken[r.ID]:
			flaws[i] = "another rule has its ID; give it an area of your own, as in acme/"
		case r.Run == nil:
			flaws[i] = "it has no Run function; give it one"
		case r.Severity < 0 || r.Severity > Error:
			flaws[i] = fmt.Sprintf("its severity is %d; use check.Info, Warning or Error", r.Severity)
		}
		taken[r.ID] = true
	}
	return flaws
}

// attempt runs a rule, and says where a user's own panicked. A built-in one is left
// unguarded, so that no test or fuzzer can miss its panic.
func attempt(r Rule, in *rule.Input) (outcome rule.Outcome, flaw string) {
	if !builtIn()[r.ID] {
		defer func() {
			if cause := recover(); cause != nil {
				flaw = fmt.Sprintf("it panicked at %s: %s; mend its Run function", panicSite(), redact.Text(fmt.Sprint(cause)))
			}
		}()
	}
	return r.Check(in), ""
}

// panicSite is called from a deferred function, while the panicking frames are still on the stack.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}

// brokenRule is an error among the findings, so that nothing which heeds only those takes the run for clean.
func brokenRule(r Rule, flaw string) Finding {
	cause, fix := flaw, ""
	if i := strings.LastIndex(flaw, "; "); i >= 0 {
		cause, fix = flaw[:i], flaw[i+2:]
	}
	return Finding{
		Rule: r.ID, Severity: Error, At: rule.Location{Kind: "Rule", Name: r.ID},
		Message: fmt.Sprintf("rule %q could not run: %s", r.ID, cause), Why: "what it looks for was not checked", Fix: fix,
	}
}
