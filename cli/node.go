package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/node"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/kernel"
)

func (s *session) node() *cobra.Command {
	command := &cobra.Command{
		Use: "node", Short: "Look at one node", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("say what to do: inspect") },
	}
	command.AddCommand(s.inspect())
	return command
}

func (s *session) inspect() *cobra.Command {
	var options kernel.InspectOptions
	var root, earlier, pool string
	var paths []string
	output := choiceOf("text", "json")
	command := &cobra.Command{
		Use:   "inspect",
		Short: "Sample a node's counters, name its bottlenecks, and show its drift from a tuning",
		Long: `Sample a node's counters, name its bottlenecks, and show its drift from a tuning.

It only reads. The network's counters are those of the network namespace that it runs in.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if options.Root = os.DirFS(root); earlier != "" {
				options.Earlier = os.DirFS(earlier)
			}
			if len(paths) > 0 || s.describesOwn() {
				bundle, err := s.load(paths)
				if err != nil {
					return err
				}
				if options.Expected, err = tuningOf(bundle, pool); err != nil {
					return err
				}
			} else if pool != "" {
				return errors.New("--pool chooses among the tunings of some files; name those with -f")
			}
			report, err := kernel.Inspect(command.Context(), options)
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", root, err)
			case output.value == "json":
				return s.out.json(report)
			}
			s.out.inspection(report, len(options.Expected))
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&root, "root", "/", "the `DIR` that holds proc and sys, or a copy of them")
	flags.StringVar(&earlier, "earlier", "", "a `DIR` with an older copy, to compare with")
	flags.DurationVar(&options.Interval, "interval", 5*time.Second, "the wait between two samples of a running node")
	flags.StringArrayVarP(&paths, "filename", "f", nil, "a `PATH` with the tuning that the node should have; repeatable")
	flags.StringVar(&pool, "pool", "", "the `POOL` that the node is in")
	flags.VarP(output, "output", "o", "the form of the report")
	return command
}

// tuningOf returns what a bundle sets on a pool's nodes, or with no pool on every node.
func tuningOf(b *corbel.Bundle, pool string) (settings []kernel.Setting, err error) {
	var nodes node.Nodes
	var names []string
	for _, declared := range b.Facts.NodePools {
		if names = append(names, declared.Name); declared.Name == pool {
			nodes = node.Nodes{Pool: pool, Labels: declared.Labels}
		}
	}
	if nodes.Pool != pool || pool == "" && len(names) > 1 {
		return nil, fmt.Errorf("--pool: the cluster's pools are %q; name the node's", names)
	}
	add := func(place kernel.Place, name, value string) {
		settings = slices.DeleteFunc(settings, func(s kernel.Setting) bool { return s.Place == place && s.Name == name })
		settings = append(settings, kernel.Setting{Place: place, Name: name, Value: value})
	}
	view := node.Of(rule.NewInput(b, rule.Context{}))
	for _, setup := range view.Setups {
		if len(names) > 0 && !setup.Covers(nodes) { // Plain files know of no pools, so all that they set counts.
			continue
		}
		for _, module := range setup.Modules {
			add(kernel.Module, module, "")
		}
		for _, written := range setup.OnNode() {
			if !strings.Contains(written.Name, "*") {
				add(kernel.NodeSysctl, written.Name, written.Value)
			}
		}
		for _, file := range tree.Keys(setup.Sysfs) {
			add(kernel.Sysfs, file, setup.Sysfs[file])
		}
	}
	for _, proxy := range view.Proxies {
		for _, name := range tree.Keys(sysctl.OfKubeProxy) {
			field := "conntrack." + sysctl.OfKubeProxy[name]
			if value := proxy.Get(field).Text(); value != "" && (name != sysctl.Conntrack || !proxy.Get("conntrack.maxPerCore").Is("0")) {
				add(kernel.KubeProxy, field, value)
			}
		}
	}
	return settings, nil
}

func (p *printer) inspection(r *kernel.Report, expected int) {
	span := fmt.Sprintf("over %.1f s", r.Seconds)
	if r.SinceBoot {
		span = "since boot"
	} else if r.Seconds == 0 {
		span = "between the two copies"
	}
	if len(r.Bottlenecks) == 0 {
		p.line(p.paint(green, "No bottleneck") + " " + span)
	} else {
		p.line(p.paint(red, count(len(r.Bottlenecks), "bottleneck")) + " " + span)
	}
	for _, b := range r.Bottlenecks {
		p.linef("  %s: %s", p.paint(yellow, b.Resource), b.Effect)
		for _, evidence := range b.Evidence {
			p.line("    " + safe(evidence))
		}
		p.linef("    %s %s", p.paint(faint, "next:"), b.Advice)
	}
	if expected > 0 {
		p.linef("%d of %s drifted", len(r.Drift), count(expected, "setting"))
	}
	for _, d := range r.Drift {
		switch {
		case d.Place == kernel.Module && d.Found == "":
			p.linef("  module %s should be loaded, and proc/modules cannot be read", safe(d.Name))
		case d.Place == kernel.Module:
			p.linef("  module %s is not loaded", safe(d.Name))
		case d.Found == "":
			p.linef("  %s %s should be %s, and cannot be read", d.Place, safe(d.Name), safe(d.Value))
		default:
			p.linef("  %s %s should be %s, and is %s", d.Place, safe(d.Name), safe(d.Value), safe(d.Found))
		}
	}
	if len(r.Unknown) > 0 {
		p.line(p.paint(faint, "No counters for "+strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Unknown), "[]"), " ", ", ")))
	}
}
