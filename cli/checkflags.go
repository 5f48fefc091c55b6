package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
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
