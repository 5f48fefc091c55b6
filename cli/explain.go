package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
)

func (s *session) explain() *cobra.Command {
	command := &cobra.Command{
		Use: "explain", Short: "Say what the cluster will do with traffic", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("say what to explain: request or reach") },
	}
	command.AddCommand(s.explainRequest(), s.explainReach())
	return command
}

// explainFlags are shared by both questions.
type explainFlags struct {
	paths   []string
	options explain.Options
	live    liveFlags
}

func (f *explainFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "a file or folder `PATH`, or - for standard input; repeatable")
	flags.BoolVar(&f.options.Complete, "complete", false, "the input is the whole cluster, so what it lacks does not exist")
	f.live.register(flags)
}

func (s *session) loadToExplain(ctx context.Context, f *explainFlags) (*corbel.Bundle, error) {
	if err := f.live.validate(f.paths, f.options.Complete); err != nil {
		return nil, err
	}
	if f.live.on {
		in, live, err := s.snapshot(ctx, f.live)
		if err != nil {
			return nil, err
		}
		for _, line := range unreadLines(live) {
			s.progress.line(s.progress.paint(yellow, line))
		}
		f.options.Complete = live.Complete()
		return in.one()
	}
	if len(f.paths) == 0 && !s.describesOwn() {
		return nil, errors.New("name the files with -f, or read a cluster with --live")
	}
	return s.load(f.paths)
}

func (s *session) explainRequest() *cobra.Command {
	var query explain.Query
	var shared explainFlags
	var headers []string
	output := choiceOf("text", "json")
	command := &cobra.Command{
		Use:   s.use("request URL", "(-f PATH | --live)"),
		Short: "Show the listener, route and backends that a request gets, and why its rivals lost",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			query.URL, query.Header = args[0], http.Header{}
			for i, header := range headers {
				name, value, ok := strings.Cut(header, ":")
				if !ok || strings.TrimSpace(name) == "" {
					return fmt.Errorf("header %d needs a name and a colon, as in -H 'X-Beta: 1'", i+1)
				}
				query.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
			}
			bundle, err := s.loadToExplain(command.Context(), &shared)
			if err != nil {
				return err
			}
			answer, err := explain.NewRouter(bundle, shared.options).Request(query)
			switch {
			case err != nil:
				return err
			case output.value == "json":
				return s.out.json(answer)
			}
			s.out.answer(answer)
			return nil
		},
	}
	flags := command.Flags()
	shared.register(flags)
	flags.StringVarP(&query.Method, "request", "X", http.MethodGet, "the `METHOD`")
	flags.StringArrayVarP(&headers, "header", "H", nil, "a header, as `'NAME: VALUE'`; repeatable")
	flags.StringVar(&query.Gateway, "gateway", "", "the Gateway, as `NAMESPACE/NAME`, if several could take the request")
	flags.VarP(output, "output", "o", "the form of the answer")
	return command
}

func (p *printer) answer(a explain.Answer) {
	verdict, shade := fmt.Sprint(a.Status, " ", http.StatusText(a.Status)), red
	if a.Status == 0 {
		verdict = "Refused"
	}
	if a.Why == "" {
		shade = green
	}
	p.line(p.paint(shade, verdict) + safe(optional(": %s", a.Why)))
	row := func(label, text string) {
		if text != "" {
			p.linef("  %s %s", p.paint(faint, fmt.Sprintf("%-9s", label)), safe(text))
		}
	}
	row("gateway", a.Gateway+optional(" (%s)", a.Implementation))
	row("listener", a.Listener+optional(" of ListenerSet %s", a.ListenerSet))
	if a.Rule != nil {
		row("route", fmt.Sprintf("%s %s, rule %d%s", a.Kind, a.Route, *a.Rule, optional(": %s", a.Match)))
	}
	for _, policy := range a.Policies {
		replaced := ""
		if policy.ReplacedBy.Name != "" {
			replaced = ", replaced by " + policy.ReplacedBy.String()
		}
		row("policy", fmt.Sprintf("%s on %s%s", policy.Policy, policy.Target, replaced))
	}
	for _, filter := range a.Filters {
		row("filter", filter)
	}
	row("location", a.Location)
	row("sent as", a.Host+a.Path)
	for _, b := range a.Backends {
		row("backend", fmt.Sprintf("%.4g%% %s %s/%s:%d%s%s", b.Percent, cmp.Or(b.Kind, "Service"), b.Namespace, b.Name, b.Port,
			optional(", refused with %s", b.Refused), optional(" (%s)", strings.Join(b.Filters, "; "))))
	}
	for _, rival := range a.Rivals {
		label := "lost"
		if rival.Tied {
			label = "tied"
		}
		row(label, fmt.Sprintf("%s, rule %d (%s): %s", rival.Route, rival.Rule, rival.Match, rival.Why))
	}
	for _, note := range a.Notes {
		row("note", note)
	}
}

// optional formats text unless it is empty.
func optional(format, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(format, text)
}
