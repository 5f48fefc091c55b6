package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/fleet/rollout"
)

type fleetFlags struct {
	rollout.Options
	profileNamespace string
}

func (f *fleetFlags) register(flags *pflag.FlagSet) {
	flags.IntVar(&f.Concurrency, "concurrency", 4, "the most clusters that are worked on at once, in a wave that does not say")
	flags.DurationVar(&f.ConnectTimeout, "connect-timeout", 30*time.Second, "the longest wait for a cluster's credentials and first answer")
	flags.DurationVar(&f.ClusterTimeout, "cluster-timeout", 0, "the longest that all the work on one cluster may take")
	flags.StringVar(&f.profileNamespace, "clusterprofile-namespace", "", "the `NAMESPACE` of the hub's ClusterProfiles")
}

// accessOf never falls back on the current context, which may be another member's.
func (s *session) accessOf(f *deployFlags) (access.Source, error) {
	switch {
	case s.providerFile != "":
		providers, errProviders := access.ReadProviders(s.providerFile)
		hub, errHub := f.restConfig(f.context)
		return access.Profiles{Hub: hub, Namespace: f.fleet.profileNamespace, Providers: providers}, errors.Join(errProviders, errHub)
	case f.context != "" && s.cluster == "":
		return nil, errors.New("--context is one cluster's; add --cluster, or leave it out to use each cluster's own")
	case f.context != "":
		return access.Contexts{Kubeconfig: f.kubeconfig, Names: map[string]string{s.cluster: f.context}}, nil
	}
	return cmp.Or[access.Source](s.Access, access.Contexts{Kubeconfig: f.kubeconfig}), nil
}

func (s *session) roll(ctx context.Context, op operation, flags *deployFlags) error {
	options := flags.fleet.Options
	var errOnly, errAccess, errPeers error
	options.Only, errOnly = s.only()
	options.Access, errAccess = s.accessOf(flags)
	flags.Peers, errPeers = flags.peers()
	checking, errCheck := s.checkOptions(flags.check)
	if len(checking.previous.clusters) > 0 {
		errCheck = errors.New("--previous is one cluster's; leave it out, and each cluster's own is read from it")
	}
	if err := errors.Join(errOnly, errAccess, errPeers, errCheck); err != nil {
		return err
	}
	options.Deploy = flags.Options
	options.Deploy.Check = checking.Options
	type step struct{ cluster, ref string }
	waitsFor := map[step]string{}
	options.OnEvent = func(cluster string, event deploy.Event) {
		at := step{cluster, event.Change.Ref.String()}
		switch {
		case event.Kind == deploy.Note:
			s.progress.line(s.progress.paint(faint, cluster+": "+event.Message))
		case event.Kind == deploy.Waiting && waitsFor[at] != event.Message:
			waitsFor[at] = event.Message
			s.progress.linef("%s: waiting for %s: %s", safe(cluster), safe(at.ref), safe(event.Message))
		}
	}
	options.OnCluster = func(c rollout.Cluster) { s.progress.linef("%s: %s", safe(c.Name), c.Outcome) }

	result, err := op.roll(ctx, s.Fleet, options)
	if len(result.Clusters) == 0 {
		return err
	}
	reports := map[string]check.Report{}
	for _, c := range result.Clusters {
		reports[c.Name] = c.Result.Check
	}
	s.progress.findings(check.Merge(reports).AtLeast(check.Warning))
	if flags.output.value == "json" {
		err = errors.Join(err, s.out.json(result))
	} else {
		s.out.rollout(op, result)
	}
	if err != nil {
		return failed{err}
	}
	return nil
}

// rollout prints each cluster's changes, then a line for each.
func (p *printer) rollout(op operation, result *rollout.Result) {
	nameWidth, waveWidth := len("CLUSTER"), len("WAVE")
	for _, c := range result.Clusters {
		if nameWidth, waveWidth = max(nameWidth, len(c.Name)), max(waveWidth, len(c.Wave)); len(notable(c.Result)) > 0 {
			p.line(p.paint(bold, c.Name))
			for _, change := range notable(c.Result) {
				p.change(change, "  ", !op.writes)
			}
			p.line("")
		}
	}
	p.linef("%-*s  %-*s  %-11s  CHANGES", waveWidth, "WAVE", nameWidth, "CLUSTER", "OUTCOME")
	tones := map[rollout.Outcome]colour{rollout.Succeeded: green, rollout.Failed: red, rollout.NotStarted: yellow}
	for _, c := range result.Clusters {
		changes := tallies(op, c.Result)
		if c.Outcome != rollout.Succeeded && len(c.Result.Changes) == 0 {
			changes = "none"
		}
		p.linef("%-*s  %-*s  %s  %s", waveWidth, c.Wave, nameWidth, c.Name, p.paint(tones[c.Outcome], fmt.Sprintf("%-11s", c.Outcome)), changes)
	}
}
