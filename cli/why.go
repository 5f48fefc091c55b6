package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func (s *session) why() *cobra.Command {
	output := choiceOf("text", "json")
	command := &cobra.Command{
		Use:   s.use("why", "PATH...") + " [KEY]",
		Short: "Show each derived value and its cause",
		Long:  "Show each derived value and its cause. A KEY keeps those whose object, field, value or cause contains it.",
		RunE: func(_ *cobra.Command, args []string) error {
			paths, key := s.splitKey(args)
			bundle, err := s.load(paths)
			if err != nil {
				return err
			}
			found := slices.DeleteFunc(append([]corbel.Derivation{}, bundle.Derivations...), func(d corbel.Derivation) bool {
				return !strings.Contains(strings.ToLower(fmt.Sprintln(d.FieldRef, tree.Format(d.Value), d.By)), strings.ToLower(key))
			})
			switch {
			case output.value == "json":
				return s.out.json(struct {
					Derivations []corbel.Derivation `json:"derivations"`
				}{found})
			case len(found) == 0 && key != "":
				s.out.linef("Nothing derived matches %s.", safe(key))
			case len(found) == 0:
				s.out.line("Nothing was derived: every value is as it was written.")
			}
			s.out.derivations(found)
			return nil
		},
	}
	command.Flags().VarP(output, "output", "o", "the form of the answer")
	return command
}

// splitKey takes the last argument for the key, unless it is a path.
func (s *session) splitKey(args []string) (paths []string, key string) {
	if len(args) == 0 {
		return nil, ""
	}
	last := args[len(args)-1]
	if _, err := os.Stat(last); !s.describesOwn() && (len(args) == 1 || last == "-" || err == nil) {
		return args, ""
	}
	return args[:len(args)-1], last
}

func (p *printer) derivations(derivations []corbel.Derivation) {
	var last corbel.Derivation
	for _, d := range derivations {
		if d.Of != last.Of {
			p.line(p.paint(bold, d.Of))
		}
		what := "added"
		if d.Path != "" {
			what = fmt.Sprintf("%s = %s", d.Path, tree.Format(d.Value))
		}
		if d.FieldRef != last.FieldRef || tree.Format(d.Value) != tree.Format(last.Value) {
			if what = p.paint(green, what); d.WidensAccess {
				what += " " + p.paint(yellow, "(widens access)")
			}
			p.line("  " + what)
		}
		p.linef("    %s: %s", safe(d.By), safe(d.Why))
		last = d
	}
}
