package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/corbel-sdk/corbel/check"
)

// These are the escapes of GitHub's workflow commands.
var (
	githubData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	githubLevels   = map[check.Severity]string{check.Error: "error", check.Warning: "warning", check.Info: "notice"}
)

// annotations prints a report as workflow commands, after what kept the check from being whole.
func (p *printer) annotations(report check.Report, failure error) {
	annotate := func(level, properties string, lines ...string) {
		for i, line := range lines {
			lines[i] = safe(line)
		}
		p.raw(fmt.Sprintf("::%s %s::%s\n", level, properties, githubData.Replace(strings.Join(lines, "\n"))))
	}
	for _, line := range linesOf(failure) {
		annotate("error", "title=corbel", line)
	}
	for _, f := range report.Findings {
		properties := "title=" + githubProperty.Replace(safe(f.Rule))
		if file, inside := inWorkspace(f.At.File); isFile(f.At.File) {
			if !inside {
				file = f.At.File
			}
			properties = fmt.Sprintf("file=%s,line=%d,%s", githubProperty.Replace(safe(file)), max(f.At.Line, 1), properties)
		}
		annotate(cmp.Or(githubLevels[f.Severity], "warning"), properties, account(f)...)
	}
	if lines := caveats(report); len(lines) > 0 {
		annotate("notice", "title=corbel", lines...)
	}
}
