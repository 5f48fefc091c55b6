package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel/internal/kubeconfig"
)

// Contexts finds clusters in a kubeconfig. It never falls back on the current
// context, nor on the cluster that it runs in.
type Contexts struct {
	// Kubeconfig is the file. Empty means those of $KUBECONFIG, or else ~/.kube/config.
	Kubeconfig string
	// Names gives the context of each cluster whose own name is not its context's.
	Names map[string]string
}

// Config returns the config of a cluster's context. If that has a credential
// plugin, Config runs it and waits for it as long as ctx allows.
func (c Contexts) Config(ctx context.Context, cluster string) (*rest.Config, error) {
	name := cmp.Or(c.Names[cluster], cluster)
	if name == "" {
		return nil, errors.New("the cluster has no name, so no context is its own; name the cluster")
	}
	config, err := c.load(name)
	if err == nil {
		silence(config, "context "+name)
		err = signIn(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("context %q: %w", name, err)
	}
	return config, nil
}

func (c Contexts) load(name string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing = c.Kubeconfig, false
	file, err := kubeconfig.Load(rules)
	if err != nil {
		return nil, err
	}
	return kubeconfig.Context(rules, file, name)
}
