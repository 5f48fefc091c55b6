package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/manifest"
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

func (s *session) registerProviderFile(flags *pflag.FlagSet) {
	flags.StringVar(&s.providerFile, "clusterprofile-provider-file", "", "the `FILE` of access providers for ClusterProfiles; --context is then the hub's")
}

// checking is what the flags say of a check.
type checking struct {
	check.Options
	platform, previous input
}

// of returns the options for one cluster of an input.
func (c checking) of(in input, cluster manifest.Cluster) check.Options {
	counterpart := func(other input) *corbel.Bundle {
		for _, candidate := range other.clusters {
			if len(other.clusters) == 1 && len(in.clusters) == 1 || candidate.Name == cluster.Name ||
				cluster.Bundle.Facts.Name != "" && candidate.Bundle.Facts.Name == cluster.Bundle.Facts.Name {
				return candidate.Bundle
			}
		}
		return nil
	}
	options := c.Options
	options.Platform, options.Previous = cmp.Or(c.Platform, counterpart(c.platform)), counterpart(c.previous)
	options.Peers = slices.Concat(c.Peers, in.others)
	return options
}

// run takes clusters for peers only if they state their names. Two overlays of one base may share a mesh's ID and no mesh.
func (c checking) run(in input) check.Report {
	named := slices.DeleteFunc(in.bundles(), func(b *corbel.Bundle) bool { return b.Facts.Name == "" })
	reports := map[string]check.Report{}
	if len(named) > 1 && len(named) == len(in.clusters) && len(c.previous.clusters) == 0 && len(c.platform.clusters) < 2 {
		for i, report := range check.RunAll(named, c.of(in, in.clusters[0])) {
			reports[in.clusters[i].Name] = report
		}
		return check.Merge(reports)
	}
	for _, cluster := range in.clusters {
		options := c.of(in, cluster)
		options.Peers = append(options.Peers, named...)
		reports[cluster.Name] = check.Run(cluster.Bundle, options)
	}
	return check.Merge(reports)
}

func (s *session) checkOptions(f checkFlags) (checking, error) {
	options := checking{Options: check.Options{Rules: s.Rules, Complete: f.complete}}
	crds, errCRDs := s.readOptional("crds", f.crds)
	for _, b := range crds.bundles() {
		options.CRDs = append(options.CRDs, b.Objects...)
	}
	if len(crds.clusters) > 0 && !slices.ContainsFunc(options.CRDs, func(o corbel.Object) bool { return o.Ref().GroupKind() == gvk.CRD }) {
		errCRDs = errors.New("--crds: no CustomResourceDefinition is there")
	}
	var errPlatform, errPrevious error
	options.platform, errPlatform = s.readOptional("platform", f.platform)
	options.Platform, _ = options.platform.one() // Of several, each cluster has its own.
	options.previous, errPrevious = s.readOptional("previous", f.previous)
	errs := []error{errCRDs, errPlatform, errPrevious}
	for _, path := range f.peers {
		peer, err := s.readOptional("peer", []string{path})
		options.Peers, errs = append(options.Peers, peer.bundles()...), append(errs, err)
	}
	if s.providerFile != "" {
		providers, err := access.ReadProviders(s.providerFile)
		options.AccessProviders, errs = providers.Names(), append(errs, err)
	}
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
