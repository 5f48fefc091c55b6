// Package kubeconfig reads one context of a kubeconfig, with no fallback on
// another cluster and with errors that hold no credentials.
package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Load merges the files that the rules name.
func Load(rules *clientcmd.ClientConfigLoadingRules) (*clientcmdapi.Config, error) {
	file, err := rules.Load()
	if err != nil {
		return nil, unreadable(filesOf(rules), err)
	}
	return file, nil
}

func filesOf(rules *clientcmd.ClientConfigLoadingRules) string {
	return strings.Join(rules.GetLoadingPrecedence(), ", ")
}

// Context returns the config of a context of what [Load] gave.
func Context(rules *clientcmd.ClientConfigLoadingRules, file *clientcmdapi.Config, name string) (*rest.Config, error) {
	files := filesOf(rules)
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
