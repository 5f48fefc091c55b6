// Package secretreader reads a cluster's credentials from a Secret on the hub. It
// takes the profiles of both cluster-inventory-api's secretreader and its
// kubeconfig-secretreader.
package secretreader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/corbel-sdk/corbel/internal/execplugin"
)

// Plugin reads one Secret for each request.
type Plugin struct {
	kubeconfig, context, namespace string
}

// Flags declares the command line.
func (p *Plugin) Flags(flags *flag.FlagSet) {
	flags.StringVar(&p.kubeconfig, "kubeconfig", "", "the hub's kubeconfig `file` (default: the pod's own cluster, or else kubectl's file)")
	flags.StringVar(&p.context, "context", "", "the `name` of the hub's context (default: the current one)")
	flags.StringVar(&p.namespace, "namespace", "", "the only `namespace` to read from (default: the profile's choice, or else the context's or the pod's)")
}

// A reference is a profile's client.authentication.k8s.io/exec extension.
type reference struct {
	// ClusterName names a Secret that has a token.
	ClusterName string `json:"clusterName"`
	// The rest name a kubeconfig in a Secret.
	Name      string `json:"name"`
	Key       string `json:"key"`
	Namespace string `json:"namespace"`
	Context   string `json:"context"`
}

// Credentials returns what the cluster's Secret holds.
func (p *Plugin) Credentials(ctx context.Context, cluster *authv1.Cluster) (*authv1.ExecCredentialStatus, error) {
	if cluster == nil {
		return nil, execplugin.ErrNoCluster
	}
	var to reference
	readable := json.Unmarshal(cluster.Config.Raw, &to) == nil
	switch {
	case readable && to.Name != "" && to.Key != "":
		data, place, err := p.read(ctx, to.Namespace, to.Name, to.Key)
		if err != nil {
			return nil, err
		}
		status, err := userOf(data, to.Context)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		return status, nil
	case readable && to.ClusterName != "":
		data, place, err := p.read(ctx, "", to.ClusterName, "token")
		if err != nil {
			return nil, err
		}
		// A Secret made from a file ends with a line break, which no header can hold.
		token := strings.TrimSpace(string(data))
		if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, fmt.Errorf("%s is no bearer token; store the token alone, on one line of ASCII", place)
		}
		return &authv1.ExecCredentialStatus{Token: token}, nil
	}
	return nil, errors.New("the profile names no Secret; give its extension client.authentication.k8s.io/exec a clusterName, or a name and a key")
}

// read returns one value of a Secret, and words for where it is.
func (p *Plugin) read(ctx context.Context, namespace, name, key string) (data []byte, place string, err error) {
	if p.namespace != "" && namespace != "" && namespace != p.namespace {
		return nil, "", fmt.Errorf("the profile asks for a Secret in %s, and --namespace admits only %s; move the Secret there", namespace, p.namespace)
	}
	hub, home, err := p.hub()
	if err != nil {
		return nil, "", err
	}
	namespace = cmp.Or(p.namespace, namespace, home)
	place = fmt.Sprintf("Secret %s/%s", namespace, name)
	secret, err := hub.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, "", fmt.Errorf("%s is not on the hub; create it, or check --context and --namespace", place)
	case apierrors.IsForbidden(err):
		return nil, "", fmt.Errorf("read %s: %w; grant get on it", place, err)
	case err != nil:
		return nil, "", fmt.Errorf("read %s: %w", place, err)
	case len(secret.Data[key]) == 0:
		return nil, "", fmt.Errorf("%s has nothing under the key %q; put the credentials there", place, key)
	}
	return secret.Data[key], fmt.Sprintf("key %q of %s", key, place), nil
}
