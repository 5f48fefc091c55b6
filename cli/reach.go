package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
)

func (s *session) explainReach() *cobra.Command {
	var call explain.Call
	var flags explainFlags
	var namespaces []string
	output, expect := choiceOf("text", "json", "mermaid"), &choice{allowed: []string{string(explain.Allow), string(explain.Deny)}}
	command := &cobra.Command{
		Use:   s.use("reach [NS/WORKLOAD NS/WORKLOAD:PORT]", "(-f PATH | --live)"),
		Short: "Say whether one workload can call another, layer by layer; or with neither, who can call whom",
		Long: `Say whether one workload can call another, layer by layer; or with neither, who can call whom.

The port is the pods' own, and may end in /udp or /sctp. The caller may be "outside", and the callee a HOST:PORT outside the cluster.`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := parseCall(&call, args, output.value, namespaces); err != nil {
				return err
			}
			if expect.value != "" && len(args) == 0 {
				return errors.New("--expect is for one call; name a caller and a callee")
			}
			bundle, err := s.loadToExplain(command.Context(), &flags)
			if err != nil {
				return err
			}
			network := explain.NewNetwork(bundle, flags.options)
			if len(args) == 0 {
				return s.out.matrix(network.Matrix(namespaces...), output.value)
			}
			verdict, err := network.Reach(call)
			switch {
			case err != nil:
				return err
			case output.value == "json":
				err = s.out.json(verdict)
			default:
				s.out.verdict(verdict)
			}
			return cmp.Or(err, unexpected(verdict, explain.Decision(expect.value)))
		},
	}
	flags.register(command.Flags())
	command.Flags().StringVarP(&call.Method, "request", "X", "", "the request's `METHOD`, for rules on HTTP")
	command.Flags().StringVar(&call.Path, "path", "", "the request's `PATH`, for rules on HTTP")
	command.Flags().StringArrayVarP(&namespaces, "namespace", "n", nil, "limit who can call whom to a `NAMESPACE`; repeatable")
	command.Flags().Var(expect, "expect", "make the exit status 1 if the verdict is another, or unknown")
	command.Flags().VarP(output, "output", "o", "the form of the answer")
	return command
}

func unexpected(verdict explain.Verdict, want explain.Decision) error {
	got := explain.Unknown
	if verdict.Allowed != nil {
		got = map[bool]explain.Decision{true: explain.Allow, false: explain.Deny}[*verdict.Allowed]
	}
	if want == "" || got == want {
		return nil
	}
	return failed{fmt.Errorf("the verdict is %s, and --expect says %s", got, want)}
}

func parseCall(call *explain.Call, args []string, form string, namespaces []string) error {
	switch {
	case len(args) == 0 && call.Method+call.Path == "":
		return nil
	case len(args) != 2:
		return errors.New("name a caller and a callee, as in shop/web shop/api:8080")
	case form == "mermaid" || len(namespaces) > 0:
		return errors.New("-o mermaid and --namespace are for who can call whom; leave out the caller and the callee")
	}
	callee, port, _ := strings.Cut(args[1], ":")
	port, protocol, _ := strings.Cut(port, "/")
	number, err := strconv.ParseInt(port, 10, 32)
	if err != nil {
		return fmt.Errorf("%q has no port; write it like shop/api:8080", args[1])
	}
	call.Port, call.Protocol, call.Method = int32(number), corev1.Protocol(strings.ToUpper(protocol)), strings.ToUpper(call.Method)
	if call.To = workloadNamed(callee); !strings.Contains(callee, "/") && strings.Contains(callee, ".") {
		call.To, call.Host = corbel.Workload{}, callee
	}
	if args[0] != "outside" {
		call.From = workloadNamed(args[0])
	}
	return nil
}

// workloadNamed takes a bare name for one that is written with no namespace.
func workloadNamed(text string) corbel.Workload {
	if namespace, name, found := strings.Cut(text, "/"); found {
		return corbel.Workload{Namespace: namespace, Name: name}
	}
	return corbel.Workload{Name: text}
}

func (p *printer) verdict(v explain.Verdict) {
	switch {
	case v.Allowed == nil:
		p.line(p.paint(yellow, "Unknown") + safe(": it could be decided given "+v.Lacks))
	case *v.Allowed:
		p.line(p.paint(green, "Allowed"))
	default:
		p.line(p.paint(red, "Denied"))
	}
	shades := map[explain.Decision]colour{explain.Allow: green, explain.Deny: red, explain.Pass: faint, explain.Unknown: yellow}
	for i, step := range v.Steps {
		if i == 0 || v.Steps[i-1].Hop != step.Hop {
			p.line("  " + safe(step.Hop))
		}
		decider := step.Layer + optional(" %s", step.Policy) + optional(" %s", string(step.Rule))
		if step.File != "" {
			decider += fmt.Sprintf(" (%s:%d)", step.File, step.Line)
		}
		p.linef("    %s %s: %s", p.paint(shades[step.Verdict], fmt.Sprintf("%-7s", step.Verdict)), safe(decider), safe(step.Why))
	}
	for _, note := range v.Notes {
		p.linef("  %s %s", p.paint(faint, "note"), safe(note))
	}
}

func (p *printer) matrix(m explain.Matrix, form string) error {
	switch {
	case len(m.Workloads) == 0:
		return errors.New("no workload is there; those that charts make are not seen")
	case form == "json":
		return p.json(m)
	case form == "mermaid":
		p.line(strings.TrimSuffix(m.Mermaid(), "\n"))
		return nil
	}
	type pair struct{ from, to corbel.Workload }
	open, called := map[pair][]string{}, map[corbel.Workload]bool{}
	for _, cell := range m.Cells {
		called[cell.To] = true
		if at := (pair{cell.From, cell.To}); cell.Allowed == nil {
			open[at] = append(open[at], cell.String()+"?")
		} else if *cell.Allowed {
			open[at] = append(open[at], cell.String())
		}
	}
	callees := slices.DeleteFunc(slices.Clone(m.Workloads), func(w corbel.Workload) bool { return !called[w] })
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(first string, cell func(to corbel.Workload) string) {
		fmt.Fprint(table, safe(first))
		for _, to := range callees {
			fmt.Fprint(table, "\t", safe(cell(to)))
		}
		fmt.Fprintln(table)
	}
	row(`from \ to`, corbel.Workload.String)
	for _, from := range m.Workloads {
		row(from.String(), func(to corbel.Workload) string { return cmp.Or(strings.Join(open[pair{from, to}], ","), "-") })
	}
	err := table.Flush()
	p.line(strings.TrimSuffix(text.String(), "\n"))
	if slices.ContainsFunc(m.Cells, func(cell explain.Cell) bool { return cell.Allowed == nil }) {
		p.line(p.paint(faint, "? only some requests pass, or the input cannot decide"))
	}
	return err
}
