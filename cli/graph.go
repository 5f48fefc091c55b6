package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
)

func (s *session) graph() *cobra.Command {
	var vendor string
	output := choiceOf("text", "mermaid", "dot", "json")
	command := &cobra.Command{
		Use:   s.use("graph", "PATH..."),
		Short: "Draw the order in which the bundle is installed",
		RunE: func(command *cobra.Command, paths []string) error {
			bundle, err := s.load(paths)
			if err != nil {
				return err
			}
			steps, err := deploy.Order(command.Context(), bundle, deploy.Options{Vendor: vendor})
			if err != nil {
				return err
			}
			switch output.value {
			case "json":
				return s.out.json(struct {
					Steps []deploy.Step `json:"steps"`
				}{steps})
			case "mermaid":
				s.out.line("flowchart LR")
				s.out.drawing(steps, "  n%d[%s]", "  n%d --> n%d", mermaidLabel)
			case "dot":
				s.out.line("digraph corbel {\n  rankdir=LR;\n  node [shape=box];")
				s.out.drawing(steps, "  n%d [label=%s];", "  n%d -> n%d;", strconv.Quote)
				s.out.line("}")
			default:
				s.out.waves(steps)
			}
			return nil
		},
	}
	command.Flags().VarP(output, "output", "o", "the form of the drawing")
	command.Flags().StringVar(&vendor, "vendor", "", "a vendor `DIR`, to see inside the charts and manifests")
	return command
}

func (p *printer) waves(steps []deploy.Step) {
	for i, step := range steps {
		if i == 0 || step.Wave != steps[i-1].Wave {
			p.line(p.paint(bold, "Wave "+strconv.Itoa(step.Wave+1)))
		}
		p.line("  " + safe(step.Ref))
		for _, edge := range step.After {
			p.line(p.paint(faint, "    after "+edge.First.String()+": "+edge.Why))
		}
	}
}

// drawing numbers the nodes, so that no name has to be a valid identifier.
func (p *printer) drawing(steps []deploy.Step, node, edge string, quote func(string) string) {
	numbers := map[corbel.Ref]int{}
	for i, step := range steps {
		numbers[step.Ref] = i
		p.linef(node, i, quote(safe(step.Ref)))
	}
	for i, step := range steps {
		for _, after := range step.After {
			p.linef(edge, numbers[after.First], i)
		}
	}
}

func mermaidLabel(text string) string {
	return `"` + strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "`", "#96;").Replace(text) + `"`
}
