package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// completeFlags gives the shell the values of a command's flags, and of those below it.
// It goes by name and type, so a new command needs nothing of its own.
func (s *session) completeFlags(command *cobra.Command) {
	byName := map[string]cobra.CompletionFunc{
		"acknowledge": s.completeRules("change/", ""),
		"cluster":     s.completeClusters,
		"context":     completeContexts,
		"ignore":      s.completeRules("", "="),
	}
	register := func(flag *pflag.Flag) {
		complete := byName[flag.Name]
		if choice, isChoice := flag.Value.(*choice); isChoice {
			complete = func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return offer(choice.allowed, typed)
			}
		}
		if complete != nil {
			_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // It fails only for a flag that has its own.
		}
	}
	command.LocalFlags().VisitAll(register)
	for _, child := range command.Commands() {
		s.completeFlags(child)
	}
}

// offer leaves out a word with a control character, which the shell would print.
func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == "" || !strings.HasPrefix(word, typed) || safe(word) != word
	}), cobra.ShellCompDirectiveNoFileComp
}

// completeRules offers the IDs in an area. After a suffix, the user goes on typing.
func (s *session) completeRules(area, suffix string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (ids []string, directive cobra.ShellCompDirective) {
		for _, r := range s.allRules() {
			if strings.HasPrefix(r.ID, area) && strings.HasPrefix(r.ID, typed) {
				ids = append(ids, cobra.CompletionWithDesc(safe(r.ID)+suffix, safe(summaryOf(r))))
			}
		}
		if suffix != "" {
			directive = cobra.ShellCompDirectiveNoSpace
		}
		return ids, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

func completeContexts(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	file, _ := command.Flags().GetString("kubeconfig")
	config, _ := kubeconfigAt(file, "").RawConfig() // A broken file offers nothing.
	return offer(tree.Keys(config.Contexts), typed)
}

func (s *session) completeClusters(command *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, cluster := range s.Clusters {
		names = append(names, cluster.Name)
	}
	for _, member := range s.Fleet.Members {
		names = append(names, member.Cluster.Name)
	}
	if files, err := command.Flags().GetStringArray("filename"); err == nil {
		paths = files
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if !s.describesOwn() && !slices.Contains(paths, "-") { // Standard input is the terminal.
		in, _ := s.read(paths) // What could be read is offered.
		for _, cluster := range in.clusters {
			names = append(names, cluster.Name)
		}
	}
	return offer(names, typed)
}
