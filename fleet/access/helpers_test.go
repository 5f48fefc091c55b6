package access_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"

	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/hubtest"
)

const (
	v1            = "client.authentication.k8s.io/v1"
	execExtension = "client.authentication.k8s.io/exec"
	argsExtension = "clusterprofiles.multicluster.x-k8s.io/exec/additional-args"
	envExtension  = "clusterprofiles.multicluster.x-k8s.io/exec/additional-envs"
	// hush stands for a credential, which no error may repeat.
	hush = "hush-hush"
)

func provider(args, env access.Policy) access.Provider {
	return access.Provider{Name: "test", Exec: clientcmdapi.ExecConfig{APIVersion: v1, Command: "./testdata/plugin.sh"}, ProfileArgs: args, ProfileEnv: env}
}

func serve(t *testing.T, handler http.HandlerFunc) v1alpha2.Cluster {
	t.Helper()
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return v1alpha2.Cluster{Server: server.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
}

// echo is a cluster that answers with the token it was sent.
func echo(t *testing.T) v1alpha2.Cluster {
	t.Helper()
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) //nolint:gosec // No browser reads it.
	})
}

// extended returns a profile with extensions, given as name and content in turn.
func extended(name string, cluster v1alpha2.Cluster, extensions ...string) *v1alpha2.ClusterProfile {
	for i := 0; i+1 < len(extensions); i += 2 {
		cluster.Extensions = append(cluster.Extensions, hubtest.Extension(extensions[i], extensions[i+1]))
	}
	return hubtest.Profile(name, "test", cluster)
}

// nowhere is for configs that are never dialled.
var nowhere = v1alpha2.Cluster{Server: "https://127.0.0.1:6443"}

func get(ctx context.Context, config *rest.Config) (string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	require.ErrorContains(t, err, want)
	require.NotContains(t, err.Error(), hush)
}
