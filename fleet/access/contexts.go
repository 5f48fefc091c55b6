package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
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
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	file, err := rules.Load()
	if err != nil {
		return nil, unreadable(files, err)
	}
	entry := file.Contexts[name]
	switch {
	case entry == nil:
		if meant, found := nearest.Word(name, tree.Keys(file.Contexts)); found {
			return nil, fmt.Errorf("not in %s, where the nearest is %q; add it, or say which context is the cluster's", files, meant)
		}
		return nil, fmt.Errorf("not in %s; add it, or say which context is the cluster's", files)
	case file.Clusters[entry.Cluster] == nil || file.Clusters[entry.Cluster].Server == "":
		return nil, fmt.Errorf("its cluster %q has no server in %s; set one with kubectl config set-cluster", entry.Cluster, files)
	case entry.AuthInfo != "" && file.AuthInfos[entry.AuthInfo] == nil:
		return nil, fmt.Errorf("its user %q is not in %s; add it with kubectl config set-credentials", entry.AuthInfo, files)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %s", files, redact.URLs(err.Error()))
	}
	return config, nil
}

// harmless matches the parts of a kubeconfig's load error that quote no value.
var harmless = regexp.MustCompile(`config file "[^"]*"|line \d+|duplicate name "[^"]*"|permission denied|is a directory|illegal base64 data|field \S+ of type \S+`)

// unreadable rewords a load error, since client-go's may print every user's token.
func unreadable(files string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the kubeconfig: %w", err)
	}
	if parts := harmless.FindAllString(err.Error(), -1); len(parts) > 0 {
		files = strings.Join(parts, ": ")
	}
	return fmt.Errorf("cannot read the kubeconfig: %s; mend it until kubectl config view can", files)
}
