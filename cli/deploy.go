package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/rollout"
)

// An operation is one of the commands that talk to a cluster.
type operation struct {
	name, short string
	run         func(context.Context, *rest.Config, *corbel.Bundle, deploy.Options) (*deploy.Result, error)
	// roll is run for a fleet. It is nil for an operation that takes one cluster at a time.
	roll   func(context.Context, fleet.Fleet, rollout.Options) (*rollout.Result, error)
	writes bool
	// flags registers what it takes besides the flags that all do.
	flags func(*deployFlags, *pflag.FlagSet)
}

func (s *session) deployCommands() []*cobra.Command {
	return []*cobra.Command{
		s.deploy(operation{"plan", "Show what apply would change", deploy.Plan, rollout.Plan, false, (*deployFlags).forApply}),
		s.deploy(operation{"apply", "Install the bundle, in order", deploy.Apply, rollout.Apply, true, (*deployFlags).forApply}),
		s.deploy(operation{"status", "Show drift and readiness", deploy.Status, rollout.Status, false, (*deployFlags).forPeers}),
		s.deploy(operation{"delete", "Remove what was applied, apart from what is retained", deploy.Delete, nil, true, (*deployFlags).forDelete}),
	}
}

type deployFlags struct {
	deploy.Options
	kubeconfig, context string
	peerContexts        []string
	check               checkFlags
	fleet               fleetFlags
	output              *choice
	dryRun              bool
}

func (f *deployFlags) forAll(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE`; by default as for kubectl")
	flags.StringVar(&f.context, "context", "", "the `NAME` of the kubeconfig's context")
	flags.StringVar(&f.Owner, "name", "", "the `OWNER` of the inventory; by default the bundle's, or \"default\"")
	flags.StringVarP(&f.Namespace, "namespace", "n", "", "confine everything, the inventory too, to this `NAMESPACE`")
	flags.StringVar(&f.Vendor, "vendor", "", "take charts and manifests from this vendor `DIR`, and download nothing")
	flags.BoolVar(&f.Prune, "prune", false, "also remove what an earlier apply made and the bundle no longer has")
	flags.BoolVar(&f.NoWait, "no-wait", false, "wait for nothing but CRDs")
	flags.BoolVar(&f.NoHooks, "no-hooks", false, "skip the charts' hooks")
	flags.DurationVar(&f.Timeout, "timeout", 10*time.Minute, "the longest that any one wait may take")
	flags.VarP(f.output, "output", "o", "the form of the result")
}

func (f *deployFlags) forRemoval(flags *pflag.FlagSet) {
	flags.Var((*refs)(&f.Remove), "remove", "let something that is retained be removed; repeatable")
	flags.DurationVar(&f.LeaseDuration, "lease-duration", 15*time.Second, "how long the next run waits if this one dies")
}

func (f *deployFlags) forDelete(flags *pflag.FlagSet) {
	f.forRemoval(flags)
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be removed, and remove nothing")
}

func (f *deployFlags) forPeers(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.peerContexts, "peer-context", nil, "read another cluster's deferred values through a context, as `CLUSTER=CONTEXT`; repeatable")
}

func (f *deployFlags) forApply(flags *pflag.FlagSet) {
	f.forPeers(flags)
	f.forRemoval(flags)
	f.check.register(flags)
	flags.Var((*refs)(&f.Recreate), "recreate", "delete and make again an object whose immutable field changes; repeatable")
	flags.BoolVar(&f.ForceConflicts, "force-conflicts", false, "overwrite fields that another manager has set")
	flags.Var((*refs)(&f.Adopt), "adopt", "take over a Helm release or an object that was installed by hand; repeatable")
	flags.BoolVar(&f.Handover, "handover", false, "take over what Flux or Argo CD own")
	flags.BoolVar(&f.IgnoreFindings, "ignore-findings", false, "go on in spite of the check's errors")
	flags.BoolVar(&f.IgnoreFacts, "ignore-facts", false, "go on although the cluster is not as the bundle declares")
}

func (f *deployFlags) peers() (map[string]*rest.Config, error) {
	peers := map[string]*rest.Config{}
	for _, pair := range f.peerContexts {
		cluster, name, _ := strings.Cut(pair, "=")
		if cluster == "" || name == "" || peers[cluster] != nil {
			return nil, fmt.Errorf("--peer-context %s: write CLUSTER=CONTEXT, once for each cluster", pair)
		}
		var err error
		if peers[cluster], err = f.restConfig(name); err != nil {
			return nil, fmt.Errorf("--peer-context %s: %w", pair, err)
		}
	}
	return peers, nil
}

func (f *deployFlags) restConfig(name string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: name}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG, or use --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	return config, nil
}

func (s *session) configFor(ctx context.Context, b *corbel.Bundle, flags *deployFlags) (*rest.Config, error) {
	if !s.hasFleet() {
		return flags.restConfig(flags.context)
	}
	source, err := s.accessOf(flags)
	if err != nil || b == nil {
		return nil, err
	}
	return source.Config(ctx, b.Facts.Name)
}

func (s *session) deploy(op operation) *cobra.Command {
	flags := deployFlags{output: choiceOf("text", "json")}
	command := &cobra.Command{
		Use:   s.use(op.name, "PATH..."),
		Short: op.short,
		RunE: func(command *cobra.Command, paths []string) error {
			ctx := s.interruptible(command.Context())
			if s.hasFleet() && op.roll != nil && len(paths) == 0 {
				return s.roll(ctx, op, &flags)
			}
			in, errInput := s.loadAll(paths)
			bundle, errSeveral := in.one()
			config, errConfig := s.configFor(ctx, bundle, &flags)
			peers, errPeers := flags.peers()
			options, errOptions := s.checkOptions(flags.check)
			if err := errors.Join(errInput, errSeveral, errConfig, errPeers, errOptions); err != nil {
				return err
			}
			if flags.dryRun {
				op.run, op.writes = deploy.PlanDelete, false
			}
			display := newDisplay(s.progress)
			flags.Check, flags.Peers, flags.OnEvent = options.of(in, in.clusters[0]), peers, display.handle
			result, err := op.run(ctx, config, bundle, flags.Options)
			display.clear()

			s.progress.findings(result.Check.AtLeast(check.Warning))
			if files := len(bundle.NodeFiles); files > 0 && (op.name == "plan" || op.name == "apply") {
				s.progress.line("not applied: " + count(files, "file") + " for the nodes, which render --out writes")
			}
			if flags.output.value == "json" {
				err = errors.Join(err, s.out.json(result))
			} else if err == nil || len(result.Changes) > 0 {
				s.out.result(op, result)
			}
			// Bad input, or a plan that got nowhere, means that it could not run.
			if err != nil && !errors.Is(err, deploy.ErrInput) && (op.writes || len(result.Changes) > 0 || errors.Is(err, deploy.ErrWrongCluster)) {
				return failed{err}
			}
			return err
		},
	}
	flags.forAll(command.Flags())
	op.flags(&flags, command.Flags())
	if s.hasFleet() {
		flags.fleet.register(command.Flags())
		s.registerProviderFile(command.Flags())
	}
	return command
}
