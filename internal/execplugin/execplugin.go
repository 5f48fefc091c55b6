// Package execplugin is the plugin's side of client-go's exec protocol. Unlike
// cluster-inventory-api's, it answers v1beta1 as well as v1, and it has a time-out.
package execplugin

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/corbel-sdk/corbel/internal/redact"
)

const infoVariable = "KUBERNETES_EXEC_INFO"

// ErrNoCluster is for a plugin that needs to be told of the cluster and was not.
var ErrNoCluster = errors.New("the request describes no cluster; set provideClusterInfo to true where the plugin is configured")

// A Plugin gives credentials.
type Plugin interface {
	// Flags declares its command line.
	Flags(*flag.FlagSet)
	// Credentials returns those of a cluster, which is nil without provideClusterInfo.
	Credentials(context.Context, *authv1.Cluster) (*authv1.ExecCredentialStatus, error)
}

// Run answers the request in the environment, and returns the exit status.
func Run(name string, plugin Plugin, args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(stderr)
	timeout := flags.Duration("timeout", 20*time.Second, "give up after this long")
	plugin.Flags(flags)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() > 0 || *timeout <= 0:
		fmt.Fprintf(stderr, "%s: give only flags, and a time-out above zero; see --help\n", name)
		return 2
	}
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	err := answer(ctx, plugin, stdout)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer in %s, which --timeout sets: %w", *timeout, err)
	}
	fmt.Fprintf(stderr, "%s: %s\n", name, redact.Controls(err.Error()))
	return 1
}

// answer uses v1's types for both versions, whose fields are the same.
func answer(ctx context.Context, plugin Plugin, stdout io.Writer) error {
	info := os.Getenv(infoVariable)
	if info == "" {
		return fmt.Errorf("%s is not set; name this program in a provider file or a kubeconfig, and the client will set it", infoVariable)
	}
	var request authv1.ExecCredential
	if json.Unmarshal([]byte(info), &request) != nil || request.Kind != "ExecCredential" {
		return fmt.Errorf("%s holds no ExecCredential; leave it to the client to set", infoVariable)
	}
	if v1 := authv1.SchemeGroupVersion.String(); request.APIVersion != v1 && request.APIVersion != v1+"beta1" {
		return fmt.Errorf("the request is of %q; set the plugin's apiVersion to %s", request.APIVersion, v1)
	}
	status, err := plugin.Credentials(ctx, request.Spec.Cluster)
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(struct {
		metav1.TypeMeta
		Status *authv1.ExecCredentialStatus `json:"status"`
	}{request.TypeMeta, status})
}
