package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest"
)

// liveFlags are for a command that can read a cluster in place of paths.
type liveFlags struct {
	on                  bool
	kubeconfig, context string
	deploy.SnapshotOptions
}

func (f *liveFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.on, "live", false, "read a running cluster in place of paths; nothing is written to it")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "with --live, the kubeconfig `FILE`; by default as for kubectl")
	flags.StringVar(&f.context, "context", "", "with --live, the `NAME` of the kubeconfig's context")
	flags.DurationVar(&f.Timeout, "request-timeout", 30*time.Second, "with --live, the longest that one request may take")
}

func (f *liveFlags) validate(paths []string, complete bool) error {
	switch {
	case !f.on && (f.kubeconfig != "" || f.context != "" || len(f.Namespaces) > 0):
		return errors.New("--kubeconfig, --context and --namespace choose what --live reads; add --live, or leave them out")
	case f.on && len(paths) > 0:
		return fmt.Errorf("--live reads the cluster in place of paths; leave out %q", paths[0])
	case f.on && complete:
		return errors.New("--live is complete as far as the cluster can be read; leave out --complete")
	}
	return nil
}

func kubeconfigAt(file, context string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = file
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
}

// snapshot reads the cluster of the kubeconfig's context.
func (s *session) snapshot(ctx context.Context, f liveFlags) (input, *check.Live, error) {
	if s.cluster != "" || s.selector != "" {
		return input{}, nil, errors.New("--live reads the cluster of --context; leave out --cluster and --selector")
	}
	config, err := (&deployFlags{kubeconfig: f.kubeconfig}).restConfig(f.context)
	if err != nil {
		return input{}, nil, err
	}
	f.Fallback, _, _ = kubeconfigAt(f.kubeconfig, f.context).Namespace() // It has just been read.
	bundle, live, err := deploy.Snapshot(ctx, config, f.SnapshotOptions)
	if err != nil {
		return input{}, nil, err
	}
	return input{clusters: []manifest.Cluster{{Bundle: bundle}}}, live, nil
}

// unreadLines says what a snapshot lacks, in a line for each cause.
func unreadLines(live *check.Live) (lines []string) {
	if live == nil {
		return nil
	}
	if len(live.Namespaces) > 0 {
		lines = append(lines, fmt.Sprintf("Of the namespaces, read only %s.", listed(live.Namespaces, 8)))
	}
	kinds := map[string][]string{}
	for _, unread := range live.Unread {
		cause, name := optional(" outside %s", listed(unread.Except, 5))+": "+unread.Why, unread.Kind
		if name == "" {
			name = unread.Group
		}
		if !slices.Contains(kinds[cause], name) {
			kinds[cause] = append(kinds[cause], name)
		}
		if unread.Group == "" && unread.Kind == "Secret" {
			kinds[cause] = slices.Insert(kinds[cause], 0, "Helm's releases")
		}
	}
	for _, cause := range tree.Keys(kinds) {
		lines = append(lines, "Could not read "+listed(kinds[cause], 8)+strings.TrimSuffix(cause, ".")+".")
	}
	if !live.Complete() {
		lines = append(lines, "What was not read is not taken to be absent.")
	}
	return lines
}
