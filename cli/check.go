package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

// checkFlags are shared by every command that checks.
type checkFlags struct {
	crds, platform, previous []string
	peers                    []string
	ignore, acknowledge      []string
	complete                 bool
}

func (f *checkFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.crds, "crds", nil, "a `PATH` with CRDs to validate custom resources by; repeatable")
	flags.StringArrayVar(&f.platform, "platform", nil, "a `PATH` with what the cluster has already; its own faults are left out")
	flags.StringArrayVar(&f.previous, "previous", nil, "a `PATH` with the bundle that this one replaces, to check the change too")
	flags.StringArrayVar(&f.peers, "peer", nil, "a `PATH` with another cluster of the same mesh; repeatable, once for each cluster")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "silence a rule, as `'RULE: REASON'`; repeatable")
	flags.StringArrayVar(&f.acknowledge, "acknowledge", nil, "accept a change that `RULE` refuses; repeatable")
	flags.BoolVar(&f.complete, "complete", false, "the input is the whole cluster, so what it lacks is an error")
}

func (s *session) checkOptions(f checkFlags) (check.Options, error) {
	options := check.Options{Rules: s.allRules(), Complete: f.complete}
	crds, errCRDs := s.readOptional("crds", f.crds)
	if crds != nil {
		options.CRDs = crds.Objects
		if !slices.ContainsFunc(crds.Objects, func(o corbel.Object) bool { return o.Ref().GroupKind() == gvk.CRD }) {
			errCRDs = errors.New("--crds: no CustomResourceDefinition is there")
		}
	}
	var errPlatform, errPrevious error
	options.Platform, errPlatform = s.readOptional("platform", f.platform)
	options.Previous, errPrevious = s.readOptional("previous", f.previous)
	var errPeers error
	options.Peers, errPeers = s.peers(f.peers)
	errs := []error{errCRDs, errPlatform, errPrevious, errPeers}
	for _, text := range f.ignore {
		silence, err := check.ParseSilence(text)
		if err != nil {
			errs = append(errs, fmt.Errorf("--ignore: %w", err))
			continue
		}
		options.Silences = append(options.Silences, silence)
	}
	for _, id := range f.acknowledge {
		if !strings.HasPrefix(id, "change/") {
			errs = append(errs, fmt.Errorf("--acknowledge is for rules of area change; silence %s with --ignore and a reason", id))
		}
		options.Silences = append(options.Silences, check.Silence{Rule: id, Reason: "acknowledged"})
	}
	for _, silence := range options.Silences {
		_, err := s.rule(silence.Rule)
		errs = append(errs, err)
	}
	return options, errors.Join(errs...)
}

func (s *session) check() *cobra.Command {
	var flags checkFlags
	var vendor string
	output, failOn := choiceOf("text", "json", "sarif", "github"), choiceOf("error", "warning", "info")
	command := &cobra.Command{
		Use:   s.use("check", "[PATH... | -]"),
		Short: "Find what will not work, offline",
		Long:  "Find what will not work, offline. All paths together are one cluster; with none, it is the current folder.",
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 && len(s.Clusters) == 0 {
				paths = []string{"."}
			}
			options, err := s.checkOptions(flags)
			if err != nil {
				return err
			}
			in, unreadable := s.load(paths)
			if in.Bundle == nil {
				return unreadable
			}
			if vendor != "" {
				crds, err := deploy.CRDs(command.Context(), in.Bundle, vendor)
				if err != nil {
					return err
				}
				options.CRDs = append(crds, options.CRDs...)
			}
			report := check.Run(in.Bundle, options)

			var threshold check.Severity
			if err := errors.Join(unreadable, s.printReport(output.value, report, in.passedOver), threshold.UnmarshalText([]byte(failOn.value))); err != nil {
				return err
			}
			if len(report.AtLeast(threshold)) > 0 {
				return failed{}
			}
			return nil
		},
	}
	flags.register(command.Flags())
	command.Flags().StringVar(&vendor, "vendor", "", "a vendor `DIR` whose charts and manifests supply CRDs")
	command.Flags().VarP(output, "output", "o", "the form of the report")
	command.Flags().Var(failOn, "fail-on", "the least severity that makes the exit status 1")
	return command
}

func (s *session) printReport(form string, report check.Report, passedOver int) error {
	switch form {
	case "json":
		return s.out.json(struct {
			check.Report
			PassedOver int `json:"passedOver,omitempty"`
		}{report, passedOver})
	case "sarif":
		return s.out.json(sarifOf(report, s.allRules()))
	case "github":
		s.out.annotations(report.Findings)
	default:
		s.out.findings(report.Findings)
		s.out.summary(report, passedOver)
	}
	return nil
}
