package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"

	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/hubtest"
)

const v1 = "client.authentication.k8s.io/v1"

// asProgram makes the test's own binary the program, which saves linking another.
const asProgram = "CORBEL_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	m.Run()
}

func run(t *testing.T, version, extension string, args ...string) (answer authv1.ExecCredential, complaint string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	command.Env = append(os.Environ(), fmt.Sprintf(
		`KUBERNETES_EXEC_INFO={"kind":"ExecCredential","apiVersion":%q,"spec":{"cluster":{"server":"https://spoke.example.com","config":%s}}}`, version, extension))
	if command.Run() != nil {
		assert.Empty(t, stdout.String())
		assert.NotContains(t, stderr.String(), "hush")
		return answer, stderr.String()
	}
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &answer))
	return answer, stderr.String()
}

func kubeconfigOf(user string) string {
	return `{current-context: a, contexts: [{name: a, context: {user: a}}, {name: b, context: {user: b}}, {name: c, context: {user: c}}],
		users: [{name: a, user: ` + user + `}, {name: b, user: {token: second}}]}`
}

// variant writes the hub's kubeconfig with a change to its current context.
func variant(t *testing.T, path string, change func(*clientcmdapi.Context, *clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) string {
	t.Helper()
	file, err := clientcmd.LoadFromFile(path)
	require.NoError(t, err)
	current := file.Contexts[file.CurrentContext]
	change(current, file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo])
	path = filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*file, path))
	return path
}

func TestAgainstARealServer(t *testing.T) {
	server := apiserver.New(t)
	t.Setenv(asProgram, "1")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	program, err := os.Executable()
	require.NoError(t, err)
	core := kubernetes.NewForConfigOrDie(server.Config).CoreV1()
	store := func(namespace, name string, data map[string]string) {
		_, err := core.Secrets(namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: data}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	trace := filepath.Join(t.TempDir(), "ran")
	store("default", "spoke", map[string]string{"token": "first\r\n", "value": kubeconfigOf("{token: inline}")})
	store("kube-public", "spoke", map[string]string{"token": "public", "value": kubeconfigOf("{client-certificate-data: Q0VSVA==, client-key-data: S0VZ}")})
	store("default", "odd", map[string]string{
		"token": "hush\nhush", "broken": "users: [{name: a, user: {token: hush}}, {name: a}]", "half": kubeconfigOf("{token: hush, client-key-data: S0VZ}"),
		"files": kubeconfigOf("{client-certificate: a.crt, client-key: a.key}"), "token-file": kubeconfigOf("{tokenFile: " + server.Kubeconfig + "}"),
		"exec": kubeconfigOf("{exec: {apiVersion: " + v1 + ", interactiveMode: Never, command: touch, args: [" + trace + "]}}"),
	})
	inPublic := variant(t, server.Kubeconfig, func(c *clientcmdapi.Context, _ *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		c.Namespace = "kube-public"
	})
	stranger := variant(t, server.Kubeconfig, func(_ *clientcmdapi.Context, _ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
		u.Impersonate = "stranger"
	})
	circular := variant(t, server.Kubeconfig, func(_ *clientcmdapi.Context, c *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
		*u = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{APIVersion: v1, Command: program, ProvideClusterInfo: true, InteractiveMode: "Never"}}
		c.Extensions["client.authentication.k8s.io/exec"] = &runtime.Unknown{Raw: []byte(`{"clusterName":"spoke"}`)}
	})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	silent := variant(t, server.Kubeconfig, func(_ *clientcmdapi.Context, c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		c.Server = "https://" + listener.Addr().String()
	})

	const byName = `{"clusterName":"spoke"}`
	for name, c := range map[string]struct {
		extension, args, complaint string
		want                       authv1.ExecCredentialStatus
	}{
		"a token":                             {extension: byName, want: authv1.ExecCredentialStatus{Token: "first"}},
		"the context's namespace":             {extension: byName, args: "--kubeconfig " + inPublic, want: authv1.ExecCredentialStatus{Token: "public"}},
		"the flag's namespace":                {extension: byName, args: "--namespace kube-public", want: authv1.ExecCredentialStatus{Token: "public"}},
		"a token has no say in its namespace": {extension: `{"clusterName":"spoke","namespace":"kube-public"}`, want: authv1.ExecCredentialStatus{Token: "first"}},
		"a kubeconfig":                        {extension: `{"name":"spoke","key":"value"}`, want: authv1.ExecCredentialStatus{Token: "inline"}},
		"its other context":                   {extension: `{"name":"spoke","key":"value","context":"b"}`, want: authv1.ExecCredentialStatus{Token: "second"}},
		"its certificate":                     {extension: `{"name":"spoke","key":"value","namespace":"kube-public"}`, want: authv1.ExecCredentialStatus{ClientCertificateData: "CERT", ClientKeyData: "KEY"}},

		"outside the namespace": {extension: `{"name":"spoke","key":"value","namespace":"kube-public"}`, args: "--namespace default", complaint: "admits only default"},
		"no extension":          {extension: "null", complaint: "names no Secret"},
		"no key":                {extension: `{"name":"spoke"}`, complaint: "names no Secret"},
		"no such Secret":        {extension: `{"clusterName":"gone"}`, complaint: "Secret default/gone is not on the hub"},
		"a name with a path":    {extension: `{"clusterName":"../../kube-public/secrets/spoke"}`, complaint: "invalid resource name"},
		"no such key":           {extension: `{"name":"spoke","key":"config"}`, complaint: `nothing under the key "config"`},
		"no such context":       {extension: `{"name":"spoke","key":"value","context":"d"}`, complaint: `no context "d"`},
		"no such user":          {extension: `{"name":"spoke","key":"value","context":"c"}`, complaint: `no user "c"`},
		"two lines":             {extension: `{"clusterName":"odd"}`, complaint: "no bearer token"},
		"a broken kubeconfig":   {extension: `{"name":"odd","key":"broken"}`, complaint: "it is no kubeconfig"},
		"half a pair":           {extension: `{"name":"odd","key":"half"}`, complaint: "give both"},
		"files":                 {extension: `{"name":"odd","key":"files"}`, complaint: "never opened"},
		"a token's file":        {extension: `{"name":"odd","key":"token-file"}`, complaint: "never followed"},
		"a command":             {extension: `{"name":"odd","key":"exec"}`, complaint: "never followed"},
		"no rights":             {extension: byName, args: "--kubeconfig " + stranger, complaint: "grant get"},
		"no such hub":           {extension: byName, args: "--context gone", complaint: `the hub's context "gone": not in`},
		"a silent hub":          {extension: byName, args: "--timeout 200ms --kubeconfig " + silent, complaint: "no answer in 200ms"},
		"a hub behind itself":   {extension: byName, args: "--kubeconfig " + circular, complaint: "come from this plugin too"},
	} {
		t.Run(name, func(t *testing.T) {
			answer, complaint := run(t, v1, c.extension, strings.Fields(c.args)...)
			if c.complaint != "" {
				assert.Contains(t, complaint, c.complaint)
				assert.Nil(t, answer.Status)
				return
			}
			assert.Equal(t, &c.want, answer.Status, complaint)
		})
	}
	assert.NoFileExists(t, trace)

	t.Run("a profile gives a client of the Secret's account", func(t *testing.T) {
		_, err := core.ServiceAccounts("default").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}}, metav1.CreateOptions{})
		require.NoError(t, err)
		issued, err := core.ServiceAccounts("default").CreateToken(t.Context(), "fleet", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		require.NoError(t, err)
		store("default", "self", map[string]string{"token": issued.Status.Token})
		hub := rest.CopyConfig(server.Config)
		require.NoError(t, rest.LoadTLSFiles(hub))
		hubtest.Install(t, hub, "v1alpha1", "v1alpha2")
		require.NoError(t, hubtest.Publish(t, hub, hubtest.Profile("self", "secretreader", v1alpha2.Cluster{
			Server: hub.Host, CertificateAuthorityData: hub.CAData,
			Extensions: []v1alpha2.NamedExtension{hubtest.Extension("client.authentication.k8s.io/exec", `{"clusterName":"self"}`)},
		})))
		for _, version := range []string{v1, v1 + "beta1"} {
			plugin := clientcmdapi.ExecConfig{APIVersion: version, Command: program, ProvideClusterInfo: true}
			config, err := access.Profiles{Hub: hub, Providers: access.Providers{{Name: "secretreader", Exec: plugin}}}.Config(t.Context(), "self")
			require.NoError(t, err)
			review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
			require.NoError(t, err)
			assert.Equal(t, "system:serviceaccount:default:fleet", review.Status.UserInfo.Username)
		}
	})
}
