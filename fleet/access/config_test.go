package access_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
	inventory "sigs.k8s.io/cluster-inventory-api/pkg/access"

	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/hubtest"
)

// Upstream is right for the first cluster that it is asked about.
func TestEveryPolicyGivesWhatUpstreamGives(t *testing.T) {
	cluster := v1alpha2.Cluster{
		Server: "https://spoke.example.com", TLSServerName: "api", CertificateAuthorityData: []byte("CA"), ProxyURL: "socks5://proxy.example.com:1080", DisableCompression: true,
	}
	profile := extended("spoke", cluster, execExtension, `{"clusterName":"spoke"}`, "other", `{"command":"other"}`,
		argsExtension, "- --tenant-id\n- 7\n", envExtension, `{"CLIENT_ID":"theirs","AWS_REGION":"eu-west-1"}`)
	for _, args := range []access.Policy{"", access.Ignore, access.Append} {
		for _, env := range []access.Policy{"", access.Ignore, access.AppendIfNotExists, access.Replace} {
			t.Run(fmt.Sprint(args, "+", env), func(t *testing.T) {
				p := provider(args, env)
				p.Exec.Command, p.Exec.Args, p.Exec.ProvideClusterInfo = "plugin", []string{"get-token"}, true
				p.Exec.Env = []clientcmdapi.ExecEnvVar{{Name: "CLIENT_ID", Value: "ours"}, {Name: "PATH", Value: "/bin"}}
				want, err := inventory.New([]inventory.Provider{{
					Name: p.Name, ExecConfig: p.Exec.DeepCopy(),
					ProfileSourcedCLIArgsPolicy: inventory.ProfileSourcedCLIArgsPolicy(args), ProfileSourcedEnvVarsPolicy: inventory.ProfileSourcedEnvVarsPolicy(env),
				}}).BuildConfigFromCP(profile)
				require.NoError(t, err)
				got, err := access.Providers{p}.Config(profile)
				require.NoError(t, err)

				assert.Equal(t, "plugin", got.ExecProvider.Command)
				assert.Equal(t, want.ExecProvider.Args, got.ExecProvider.Args)
				assert.ElementsMatch(t, want.ExecProvider.Env, got.ExecProvider.Env)
				wantTold, err := rest.ConfigToExecCluster(want)
				require.NoError(t, err)
				gotTold, err := rest.ConfigToExecCluster(got)
				require.NoError(t, err)
				assert.Equal(t, wantTold, gotTold)
			})
		}
	}
}

func TestTheFirstProviderOfTheFileWins(t *testing.T) {
	named := func(name string) access.Provider {
		return access.Provider{Name: name, Exec: clientcmdapi.ExecConfig{APIVersion: v1, Command: name, InteractiveMode: clientcmdapi.AlwaysExecInteractiveMode}}
	}
	profile := hubtest.Profile("spoke", "c", nowhere)
	profile.Status.AccessProviders = append(profile.Status.AccessProviders, v1alpha2.AccessProvider{Name: "b", Cluster: nowhere})
	config, err := access.Providers{named("a"), named("b"), named("c")}.Config(profile)
	require.NoError(t, err)
	assert.Equal(t, "b", config.ExecProvider.Command)
	assert.Equal(t, clientcmdapi.NeverExecInteractiveMode, config.ExecProvider.InteractiveMode)

	_, err = access.Providers{named("a")}.Config(profile)
	refused(t, err, `ClusterProfile default/spoke: it offers the access providers ["c" "b"], and those configured are ["a"]`)
	_, err = access.Providers{}.Config(profile)
	refused(t, err, "list a provider")
	_, err = access.Providers{named("a")}.Config(nil)
	refused(t, err, "is nil")
}

// All the clusters are at one address, so that only corbel keeps them apart in client-go's caches.
func TestNothingOfOneClusterReachesAnother(t *testing.T) {
	cluster, p := echo(t), provider(access.Append, access.Replace)
	p.Exec.Args = append(make([]string, 0, 16), "base") // With room for a careless append.
	p.Exec.Env = append(make([]clientcmdapi.ExecEnvVar, 0, 16), clientcmdapi.ExecEnvVar{Name: "CLIENT_ID", Value: "base"})
	providers, before := access.Providers{p}, p.Exec.DeepCopy()
	var running sync.WaitGroup
	for i := range 48 {
		running.Go(func() {
			name := fmt.Sprint("c", i%24)
			profile, want := extended(name, cluster), "args=base;name=;id=base"
			if i%3 != 0 {
				profile = extended(name, cluster, argsExtension, fmt.Sprintf("[%q]", name), envExtension, fmt.Sprintf(`{"CLUSTER_NAME":%[1]q,"CLIENT_ID":%[1]q}`, name))
				want = fmt.Sprintf("args=base %[1]s;name=%[1]s;id=%[1]s", name)
			}
			if config, err := providers.Config(profile); assert.NoError(t, err) {
				token, err := get(t.Context(), config)
				assert.NoError(t, err)
				assert.Equal(t, want, token)
			}
		})
	}
	running.Wait()
	assert.Equal(t, *before, providers[0].Exec)
	assert.Empty(t, providers[0].Exec.Args[:2][1])
}

func TestAPluginRunsOnceForEachCluster(t *testing.T) {
	cluster, p, runs := echo(t), provider(access.Ignore, access.Replace), write(t, "runs", "")
	p.Exec.Env = []clientcmdapi.ExecEnvVar{{Name: "RUNS", Value: runs}}
	for _, name := range []string{"a", "b", "a", "b", "a", "b"} {
		config, err := access.Providers{p}.Config(extended(name, cluster, envExtension, `{"A_ID":"1","B_ID":"2","C_ID":"3","D_ID":"4"}`))
		require.NoError(t, err)
		_, err = get(t.Context(), config)
		require.NoError(t, err)
	}
	log, err := os.ReadFile(runs)
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(log), "run"))
}

func TestACommandInTheWorkingDirectoryIsNotSoughtOnPath(t *testing.T) {
	cluster, p := echo(t), provider("", "")
	t.Chdir("testdata")
	p.Exec.Command = "./plugin.sh"
	config, err := access.Providers{p}.Config(extended("spoke", cluster))
	require.NoError(t, err)
	assert.True(t, filepath.IsAbs(config.ExecProvider.Command))
	token, err := get(t.Context(), config)
	require.NoError(t, err)
	assert.Equal(t, "args=;name=;id=", token)
}

func TestCredentialsTravelOnlyOverVerifiedTLS(t *testing.T) {
	providers := access.Providers{provider("", "")}
	for _, server := range []string{"http://127.0.0.1:8080", "127.0.0.1:6443", "", "https://", "https://admin:" + hush + "@127.0.0.1", "unix:///api.sock", "https://a b"} {
		_, err := providers.Config(extended("spoke", v1alpha2.Cluster{Server: server}))
		refused(t, err, "mend cluster.server")
	}
	_, err := providers.Config(extended("spoke", v1alpha2.Cluster{Server: nowhere.Server, ProxyURL: "ftp://u:" + hush + "@127.0.0.1"}))
	refused(t, err, "mend cluster.proxy-url")

	unverified := extended("spoke", v1alpha2.Cluster{Server: echo(t).Server, InsecureSkipTLSVerify: true})
	_, err = providers.Config(unverified)
	refused(t, err, `add "insecure-skip-tls-verify" to the provider's allowFromProfile`)
	providers[0].AllowFromProfile = []string{"insecure-skip-tls-verify"}
	config, err := providers.Config(unverified)
	require.NoError(t, err)
	_, err = get(t.Context(), config)
	require.NoError(t, err)

	var reached atomic.Bool
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer plain.Close()
	config, err = providers.Config(extended("spoke", serve(t, http.RedirectHandler(plain.URL, http.StatusFound).ServeHTTP)))
	require.NoError(t, err)
	_, err = get(t.Context(), config)
	refused(t, err, "not sent over plain HTTP")
	assert.False(t, reached.Load())
}
