//go:build linkerd

// Linkerd's charts are in no Go module, so these tests need a checkout of
// github.com/linkerd/linkerd2, at the tag edge-26.8.3, in CORBEL_LINKERD.

package linkerd_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
)

// charts packages them as Linkerd's release does.
func charts(t *testing.T) corbel.Source {
	t.Helper()
	root, dir := os.Getenv("CORBEL_LINKERD"), t.TempDir()
	require.NotEmpty(t, root, "set CORBEL_LINKERD to a checkout of Linkerd")
	for _, from := range []string{"charts/linkerd-crds", "charts/linkerd-control-plane", "charts/linkerd2-cni", "viz/charts/linkerd-viz", "multicluster/charts/linkerd-multicluster"} {
		to := filepath.Join(dir, filepath.Base(from))
		require.NoError(t, os.CopyFS(to, os.DirFS(filepath.Join(root, from))))
		require.NoError(t, os.CopyFS(filepath.Join(to, "charts/partials"), os.DirFS(filepath.Join(root, "charts/partials"))))
		values, err := os.ReadFile(filepath.Join(to, "values.yaml"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(to, "values.yaml"), bytes.ReplaceAll(values, []byte("linkerdVersionValue"), []byte("edge-26.8.3")), 0o600))
	}
	return corbel.Dir(dir)
}

func TestTheRealChartsRender(t *testing.T) {
	cluster := provided
	cluster.Mirror = corbel.Mirror{Registry: "r.example.com", PullSecrets: []string{"pull"}}
	i := install(everyChart)
	i.Source, i.HighAvailability, i.Namespace, i.TrustDomain, i.DefaultAccess = charts(t), true, "mesh", "example.com", linkerd.Deny
	link := linkerd.Link{Cluster: "east", Gateway: &linkerd.RemoteGateway{}, Namespace: i.Namespace, TrustDomain: i.TrustDomain}
	b := blocktest.Render(t, cluster, i, link)
	var objects charttest.Objects
	for _, release := range b.Releases {
		objects = append(objects, charttest.Render(t, release)...)
	}
	assert.Greater(t, objects.RequireMirrored(t, "r.example.com", "pull"), 10)
	for _, own := range b.Objects {
		assert.NotContains(t, objects.Refs(), own.Ref())
	}
	identity := objects.Find(t, "Deployment", "linkerd-identity")
	assert.EqualValues(t, 3, tree.As[int64](identity, "spec", "replicas"))
	for _, text := range []string{"-identity-scheme=kubernetes.io/tls", `"secretName":"linkerd-identity-issuer"`, "linkerd-network-validator"} {
		assert.Contains(t, tree.Format(identity), text)
	}
	assert.NotContains(t, tree.As[string](objects.Find(t, "ConfigMap", "linkerd-config"), "data", "values"), " cr.l5d.io", "the injector takes its images from here")
	assert.Contains(t, tree.Format(objects.Find(t, "Deployment", "linkerd-destination")), "--default-policy=deny")
	objects.Find(t, "Deployment", "controller-east")

	// What a link assumes of the other end.
	object, err := link.Object()
	require.NoError(t, err)
	service, spec := objects.Find(t, "Service", "linkerd-gateway"), tree.As[tree.Map](object.Object, "spec")
	assert.Equal(t, tree.As[string](service, "metadata", "annotations", "mirror.linkerd.io/gateway-identity"), spec["gatewayIdentity"])
	assert.Equal(t, tree.As[string](service, "metadata", "annotations", "mirror.linkerd.io/probe-path"), tree.As[string](spec, "probeSpec", "path"))
	assert.Equal(t, tree.Format(tree.As[int64](service, "spec", "ports", "0", "port")), spec["gatewayPort"])
	assert.Equal(t, tree.Format(tree.As[int64](service, "spec", "ports", "1", "port")), tree.As[string](spec, "probeSpec", "port"))
}

func TestTwoRealServersAreLinked(t *testing.T) {
	crds, err := upstream.Dir(t.Context(), upstream.GatewayAPI, "config/crd/standard")
	require.NoError(t, err)
	multi := linkerd.MultiCluster{Install: linkerd.Install{Version: version, Source: charts(t), Namespaces: []string{"shop"}}}
	for _, name := range []string{"east", "west"} {
		cluster := provided
		cluster.Name, cluster.Network.APIServer, cluster.Blocks = name, name+".example.com:6443", []corbel.Block{gateway.CRDs{Version: "1.6.3", Source: corbel.Dir(crds)}}
		multi.Members = append(multi.Members, linkerd.Member{Cluster: cluster, Trust: trust(name)})
	}
	clusters, err := multi.Clusters()
	require.NoError(t, err)
	servers := []*apiserver.Server{apiserver.New(t), apiserver.New(t)}
	var targets []deploy.Target
	for n, cluster := range clusters {
		bundle, err := cluster.Render()
		require.NoError(t, err)
		targets = append(targets, deploy.Target{Config: servers[n].Config, Bundle: bundle, Options: deploy.Options{NoWait: true, Timeout: 5 * time.Minute}})
	}
	results, err := deploy.ApplyAll(t.Context(), targets...)
	require.ErrorIs(t, err, deploy.ErrDeferred)
	assert.False(t, slices.ContainsFunc(results["east"].Changes, func(c deploy.Change) bool { return c.Ref.Kind == "Release" && c.Action != deploy.Create }), "%v", err)

	// The test does what the token controller and a load balancer would.
	const namespace = "linkerd-multicluster"
	for n, server := range servers {
		core := kubernetes.NewForConfigOrDie(server.Config).CoreV1()
		_, err := core.Secrets(namespace).Patch(t.Context(), "linkerd-service-mirror-remote-access-default-token", types.MergePatchType,
			[]byte(`{"stringData": {"token": "token-of-`+clusters[n].Name+`", "ca.crt": "authority"}}`), metav1.PatchOptions{})
		require.NoError(t, err)
		_, err = core.Services(namespace).Patch(t.Context(), "linkerd-gateway", types.MergePatchType,
			[]byte(`{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`), metav1.PatchOptions{}, "status")
		require.NoError(t, err)
	}
	_, err = deploy.ApplyAll(t.Context(), targets...)
	require.NoError(t, err)
	secret, err := kubernetes.NewForConfigOrDie(servers[0].Config).CoreV1().Secrets("linkerd").Get(t.Context(), "cluster-credentials-west", metav1.GetOptions{})
	require.NoError(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["kubeconfig"])
	require.NoError(t, err)
	assert.Equal(t, []string{"https://west.example.com:6443", "token-of-west", "authority"}, []string{config.Host, config.BearerToken, string(config.CAData)})

	assert.Empty(t, apiserver.BesidesLeases(servers[0].WritesDuring(t, func() {
		_, err = deploy.ApplyAll(t.Context(), targets...)
		require.NoError(t, err)
	})))
}
