package repocheck

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/internal/golden"
)

const generated = "<!-- Written by make record. Edit the Go source instead. -->\n\n"

type command struct{ name, help string }

var (
	subcommands = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	firstWord   = regexp.MustCompile(`(?m)^  (\S+)`)
)

// withFleet has every flag that only a program of one's own has.
var withFleet = cli.App{Fleet: fleet.Fleet{Members: []fleet.Member{{}}}}

// commands returns a command and those below it, as --help shows them.
func commands(t *testing.T, app cli.App, words ...string) []command {
	t.Helper()
	var help strings.Builder
	app.Stdout = &help
	require.Zero(t, app.Run(t.Context(), slices.Concat(words, []string{"--help"})...))
	all := []command{{strings.Join(slices.Concat([]string{"corbel"}, words), " "), help.String()}}
	if listed := subcommands.FindStringSubmatch(help.String()); listed != nil && !slices.Contains(words, "completion") {
		for _, below := range firstWord.FindAllStringSubmatch(listed[1], -1) {
			if below[1] != "help" {
				all = append(all, commands(t, app, slices.Concat(words, below[1:])...)...)
			}
		}
	}
	return all
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	page := generated + "# Commands\n\nThis is each command's `--help`. [The command](../command.md) has the exit statuses and the JSON.\n"
	for _, c := range commands(t, cli.App{}) {
		page += fmt.Sprintf("\n## %s\n\n```console\n%s```\n", c.name, c.help)
	}
	more := ""
	for _, c := range commands(t, withFleet) {
		for _, flag := range flagLine.FindAllStringSubmatch(c.help, -1) {
			if !strings.Contains(page+more, flag[2]+" ") {
				more += flag[0] + "\n"
			}
		}
	}
	page += "\n## With a fleet\n\nA program that has [a fleet](../fleet.md) takes no paths, and has these flags too.\n\n```console\n" + more + "```\n"
	golden.Match(t, root+"/docs/reference/commands.md", page)
}

// asText keeps a rule's words from being read as Markdown.
var asText = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", "&lt;", "[", `\[`, "|", `\|`, "$", `\$`)

func TestTheRuleReferenceIsCurrent(t *testing.T) {
	var areas []string
	tables, details := map[string]string{}, map[string]string{}
	for _, r := range check.Rules() {
		area := path.Dir(r.ID)
		if !slices.Contains(areas, area) {
			areas = append(areas, area)
		}
		summary, _, _ := strings.Cut(r.Doc, "\n")
		tables[area] += fmt.Sprintf("| [%s](#%s) | %s | %s |\n", r.ID, strings.ReplaceAll(r.ID, "/", ""), r.Severity, asText.Replace(summary))
		details[area] += fmt.Sprintf("\n### %s\n\n%s\n", r.ID, asText.Replace(r.Doc))
	}
	page := generated + fmt.Sprintf("# Rules\n\nThere are %d, as `corbel rules` lists them. A finding may be milder than its rule. "+
		"[Checking](../checking.md) says how to silence one.\n\n", len(check.Rules()))
	for _, area := range areas {
		page += fmt.Sprintf("- [%s](#%[1]s)\n", area)
	}
	for _, area := range areas {
		page += fmt.Sprintf("\n## %s\n\n| Rule | Severity | Finds |\n| --- | --- | --- |\n%s%s", area, tables[area], details[area])
	}
	golden.Match(t, root+"/docs/reference/rules.md", page)
}
