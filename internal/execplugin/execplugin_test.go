package execplugin_test

import (
	"context"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/corbel-sdk/corbel/internal/execplugin"
)

// server's token is the server's address.
type server struct{}

func (server) Flags(*flag.FlagSet) {}

func (server) Credentials(_ context.Context, cluster *authv1.Cluster) (*authv1.ExecCredentialStatus, error) {
	if cluster == nil {
		return nil, execplugin.ErrNoCluster
	}
	return &authv1.ExecCredentialStatus{Token: cluster.Server}, nil
}

func TestTheProtocol(t *testing.T) {
	head := func(version string) string {
		return `{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/` + version + `"`
	}
	const spec, status = `,"spec":{"cluster":{"server":"a"},"interactive":false}}`, `,"status":{"token":"a"}}` + "\n"
	for _, c := range []struct {
		info, args, stdout, stderr string
		status                     int
	}{
		{info: head("v1") + spec, stdout: head("v1") + status},
		{info: head("v1beta1") + spec, stdout: head("v1beta1") + status},
		{info: head("v1alpha1") + spec, stderr: "set the plugin's apiVersion", status: 1},
		{info: head("v1") + "}", stderr: "set provideClusterInfo", status: 1},
		{info: "{", stderr: "holds no ExecCredential", status: 1},
		{stderr: "plugin: KUBERNETES_EXEC_INFO is not set", status: 1},
		{args: "--help", stderr: "-timeout"},
		{args: "--nope", stderr: "not defined", status: 2},
		{args: "get-token", stderr: "only flags", status: 2},
		{args: "--timeout 0", stderr: "above zero", status: 2},
	} {
		t.Setenv("KUBERNETES_EXEC_INFO", c.info)
		var stdout, stderr strings.Builder
		assert.Equal(t, c.status, execplugin.Run("plugin", server{}, strings.Fields(c.args), &stdout, &stderr), c)
		assert.Equal(t, c.stdout, stdout.String())
		assert.Contains(t, stderr.String(), c.stderr)
	}
}
