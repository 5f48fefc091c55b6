package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/nearest"
)

func (s *session) rules() *cobra.Command {
	return &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the checker's rules, or describe one",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return s.completeRules("", "")(command, args, typed)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				s.listRules()
				return nil
			}
			r, err := s.rule(args[0])
			if err == nil {
				s.out.linef("%s (%s)\n\n%s", s.out.paint(bold, r.ID), cmp.Or(r.Severity, check.Warning), r.Doc)
			}
			return err
		},
	}
}

func (s *session) listRules() {
	rules, width := s.allRules(), 0
	for _, r := range rules {
		width = max(width, len(r.ID))
	}
	for _, r := range rules {
		severity := cmp.Or(r.Severity, check.Warning)
		s.out.linef("%-*s  %s  %s", width, safe(r.ID), s.out.paint(severityColours[severity], fmt.Sprintf("%-7s", severity)), safe(summaryOf(r)))
	}
}

func (s *session) allRules() []check.Rule { return slices.Concat(check.Rules(), s.Rules) }

func (s *session) rule(id string) (check.Rule, error) {
	var ids []string
	for _, r := range s.allRules() {
		if r.ID == id {
			return r, nil
		}
		ids = append(ids, r.ID)
	}
	if meant, found := nearest.Word(id, ids); found {
		return check.Rule{}, fmt.Errorf("there is no rule %q; did you mean %q?", id, meant)
	}
	return check.Rule{}, fmt.Errorf("there is no rule %q; the rules command lists them", id)
}

func summaryOf(r check.Rule) string {
	summary, _, _ := strings.Cut(r.Doc, "\n")
	return summary
}
