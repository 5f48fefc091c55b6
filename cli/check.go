package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
)

// checkCommand has the flags of the check command itself.
type checkCommand struct {
	checkFlags
	live           liveFlags
	baseline       baselineFlags
	vendor         string
	omitSilenced   bool
	output, failOn *choice
}

func (s *session) check() *cobra.Command {
	c := checkCommand{output: choiceOf("text", "json", "sarif", "github"), failOn: choiceOf("error", "warning", "info")}
	command := &cobra.Command{
		Use:   s.use("check", "[PATH... | - | --live]"),
		Short: "Find what will not work, in files or in a running cluster",
		Long: `Find what will not work, offline. All paths together are one cluster, unless a folder holds several; with no path, it is the current folder.

With --live it reads a running cluster instead, as far as you may.`,
		RunE: func(command *cobra.Command, paths []string) error { return s.runCheck(command.Context(), c, paths) },
	}
	flags := command.Flags()
	c.register(flags)
	c.live.register(flags)
	c.baseline.register(flags)
	s.registerProviderFile(flags)
	flags.StringSliceVarP(&c.live.Namespaces, "namespace", "n", nil, "with --live, read only this `NAMESPACE` and what has none; repeatable")
	flags.StringVar(&c.vendor, "vendor", "", "a vendor `DIR` whose charts and manifests supply CRDs")
	flags.BoolVar(&c.omitSilenced, "omit-silenced", false, "leave silenced findings out of the report, for a reader that would show them")
	flags.VarP(c.output, "output", "o", "the form of the report")
	flags.Var(c.failOn, "fail-on", "the least severity that makes the exit status 1")
	return command
}

func (s *session) runCheck(ctx context.Context, c checkCommand, paths []string) error {
	if len(paths) == 0 && !s.describesOwn() && !c.live.on {
		paths = []string{"."}
	}
	var threshold check.Severity
	options, errOptions := s.checkOptions(c.checkFlags)
	baseline, errBaseline := c.baseline.open()
	if err := errors.Join(c.live.validate(paths, c.complete), errOptions, errBaseline, threshold.UnmarshalText([]byte(c.failOn.value))); err != nil {
		return err
	}
	var in input
	var failure error
	if c.live.on {
		in, options.Live, failure = s.snapshot(ctx, c.live)
	} else {
		in, failure = s.loadAll(paths)
	}
	if len(in.clusters) == 0 {
		return failure
	}
	if c.vendor != "" {
		crds, err := vendoredCRDs(ctx, in, c.vendor)
		if err != nil {
			return err
		}
		options.CRDs = append(crds, options.CRDs...)
	}
	report := options.run(in)
	if len(report.Broken) > 0 {
		failure = errors.Join(failure, fmt.Errorf("%s of this program could not run: %s", count(len(report.Broken), "rule"), listed(report.Broken, 5)))
	}
	if c.baseline.write != "" && failure != nil {
		failure = errors.Join(failure, errors.New("no baseline was written, as it would lack what was not checked"))
	} else if c.baseline.write != "" {
		baseline, failure = s.writeBaseline(c.baseline.write, report)
	}
	// What was not checked has not been mended.
	if report = baseline.Apply(report); failure != nil || options.Live != nil && !options.Live.Complete() || s.cluster+s.selector != "" {
		report.Stale = nil
	}
	if c.omitSilenced {
		report.Silenced = nil
	}
	if err := errors.Join(failure, s.printReport(c.output.value, report, in, failure)); err != nil {
		return err
	}
	if len(report.AtLeast(threshold)) > 0 {
		return failed{}
	}
	return nil
}

// vendoredCRDs opens each chart and manifest once, however many clusters have it.
func vendoredCRDs(ctx context.Context, in input, vendor string) (crds []corbel.Object, err error) {
	opened := map[string]bool{}
	for _, b := range in.bundles() {
		known := len(opened)
		for _, r := range b.Releases {
			opened[r.Chart+" "+r.Version] = true
		}
		for _, m := range b.Manifests {
			opened[fmt.Sprint(m.Source)] = true
		}
		if len(opened) > known {
			more, err := deploy.CRDs(ctx, b, deploy.Options{Vendor: vendor})
			if crds = append(crds, more...); err != nil {
				return nil, err
			}
		}
	}
	return crds, nil
}

func (s *session) printReport(form string, report check.Report, in input, failure error) error {
	switch form {
	case "json":
		return s.out.json(struct {
			check.Report
			PassedOver int `json:"passedOver,omitempty"`
		}{report, in.passedOver})
	case "sarif":
		return s.out.json(sarifOf(report, s.allRules(), failure))
	case "github":
		s.out.annotations(report, failure)
	default:
		s.out.findings(report.Findings)
		s.out.summary(report, in)
	}
	return nil
}
