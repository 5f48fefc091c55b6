package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/upstream"
)

func TestLiveFlags(t *testing.T) {
	for line, want := range map[string]string{
		"check --context east":                "add --live",
		"check -n shop":                       "add --live",
		"check --live " + clash:               "in place of paths",
		"check --live --complete":             "leave out --complete",
		"check --live --cluster a":            "leave out --cluster",
		"explain reach --live -f " + clash:    "in place of paths",
		"check --live --kubeconfig no/config": "read the kubeconfig",
	} {
		got := run(t, strings.Fields(line)...)
		assert.Equal(t, 2, got.status, line)
		assert.Contains(t, got.stderr, want, line)
	}
}

// TestCheckingThePlatformLive reads back what upstream's real charts and a real server make of the example.
func TestCheckingThePlatformLive(t *testing.T) {
	server, vendor := apiserver.New(t), t.TempDir()
	bundle, err := prod.Cluster().Render()
	require.NoError(t, err)
	_, err = artifact.Vendor(t.Context(), upstream.Store{}, vendor, bundle)
	require.NoError(t, err)
	options := deploy.Options{Vendor: vendor, NoWait: true, NoHooks: true, IgnoreFacts: true, IgnoreFindings: true}
	_, err = deploy.Apply(t.Context(), server.Config, bundle, options)
	require.NoError(t, err)
	live := func(args ...string) outcome {
		return run(t, append(args, "--live", "--kubeconfig", server.Kubeconfig)...)
	}
	quiet := func(t *testing.T, got outcome, says ...string) {
		t.Helper()
		assert.Zero(t, got.status, got.stderr)
		for _, text := range append(says, "0 errors, 0 warnings") {
			assert.Contains(t, got.stdout, text)
		}
	}

	t.Run("what is missing is an error", func(t *testing.T) {
		got := live("check")
		assert.Equal(t, 1, got.status, got.stderr)
		for _, text := range []string{"Secret edge/wildcard", "Service shop/api ", "Service shop/api-next", "no-load-balancer", "4 errors, 0 warnings"} {
			assert.Contains(t, got.stdout, text)
		}
		assert.Contains(t, live("check", "-n", "shop").stdout, "2 errors, 0 warnings")
	})
	// The example leaves these to others.
	const rest = `{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: wildcard, namespace: edge}, stringData: {tls.crt: a, tls.key: b}}
---
{apiVersion: v1, kind: Service, metadata: {name: api, namespace: shop}, spec: {selector: {app: api}, ports: [{name: http, port: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: api-next, namespace: shop}, spec: {selector: {app: next}, ports: [{name: http, port: 8080}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: shopkeeper, namespace: shop}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: shopkeeper, namespace: shop}, subjects: [{kind: User, name: shopkeeper}], roleRef: {kind: Role, name: shopkeeper}}`
	applied := runApp(t, cli.App{}, rest, "apply", "-", "--name", "rest", "--no-wait", "--kubeconfig", server.Kubeconfig)
	require.Zero(t, applied.status, applied.stderr)
	// A load balancer from outside the cluster shows only in the status.
	client := kubernetes.NewForConfigOrDie(server.Config)
	require.NoError(t, client.RESTClient().Patch(types.MergePatchType).AbsPath("/apis/gateway.networking.k8s.io/v1/namespaces/edge/gateways/public/status").
		Body([]byte(`{"status": {"addresses": [{"value": "192.0.2.9"}]}}`)).Do(t.Context()).Error())

	t.Run("there is no false alarm, and no write", func(t *testing.T) {
		assert.Empty(t, server.WritesDuring(t, func() { quiet(t, live("check"), " and 6 releases") }))
		quiet(t, live("check", "-n", "shop"), "Of the namespaces, read only shop.")
		quiet(t, live("check", "-n", "edge,istio-system"))
		assert.Contains(t, live("check", "-n", "shpo").stderr, "there is no namespace shpo")
	})

	t.Run("a user with rights in one namespace", func(t *testing.T) {
		config, err := clientcmd.LoadFromFile(server.Kubeconfig)
		require.NoError(t, err)
		context := config.Contexts[config.CurrentContext]
		context.Namespace, config.AuthInfos[context.AuthInfo].Impersonate = "shop", "shopkeeper"
		file := t.TempDir() + "/config"
		require.NoError(t, clientcmd.WriteToFile(*config, file))
		got := run(t, "check", "--live", "--kubeconfig", file)
		quiet(t, got, "Could not read Helm's releases, ", "outside shop: you may not list them.")
	})

	t.Run("explain follows a request", func(t *testing.T) {
		got := live("explain", "request", "https://shop.example.com/api")
		assert.Contains(t, got.stdout, "HTTPRoute shop/shop", got.stderr)
	})

	t.Run("a clash in the latest revision is found", func(t *testing.T) {
		for i, release := range bundle.Releases {
			if release.Chart == "cilium" {
				bundle.Releases[i], err = release.WithValues(corbel.Values{"cni": corbel.Values{"exclusive": true}})
				require.NoError(t, err)
			}
		}
		_, err = deploy.Apply(t.Context(), server.Config, bundle, options)
		require.NoError(t, err)
		got := live("check")
		assert.Equal(t, 1, got.status, got.stderr)
		assert.Contains(t, got.stdout, "error[mesh/cilium-cni-exclusive]")
		assert.Contains(t, got.stdout, "--> Release kube-system/cilium: cni.exclusive")
		assert.Contains(t, got.stdout, "1 error, 0 warnings")
	})

	t.Run("what was installed without Helm's records is not missed", func(t *testing.T) {
		for _, release := range bundle.Releases {
			secrets := client.CoreV1().Secrets(release.Namespace)
			require.NoError(t, secrets.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "owner=helm"}))
		}
		quiet(t, live("check"), " and 0 releases")
	})
}
