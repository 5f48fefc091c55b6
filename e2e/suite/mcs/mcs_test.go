//go:build e2e

// Package mcs_test holds imports, and the edit of the Corefile, to the real CoreDNS.
package mcs_test

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/mesh/mcs"
)

var testenv env.Environment

func cluster(owner string, blocks ...corbel.Block) corbel.Cluster {
	return corbel.Cluster{Name: shop.ClusterName(), Kubernetes: lab.Kubernetes, Owner: owner, Blocks: blocks}
}

func TestMain(m *testing.M) {
	var kind e2e.Kind
	kind.NodeImage, _ = lab.Images()
	testenv = env.New().
		Setup(e2e.CreateCluster(cluster(""), kind)).
		BeforeEachTest(e2e.DumpOnFailure(shop.Diagnostics())).
		Finish(e2e.DestroyCluster())
	os.Exit(testenv.Run(m))
}

// The watcher serves a page, and logs whether the cluster's own names and an import's resolve.
var (
	watcher = corbel.Workload{Namespace: "shop", Name: "watcher"}
	watch   = `
echo hello >/tmp/index.html; httpd -p 8080 -h /tmp
look() { timeout 3 nslookup -type=a "$1" 2>&1 | grep -q Name: && echo yes || echo no; }
while sleep 0.5; do echo "own=$(look kubernetes.default.svc.cluster.local) import=$(look cart.shop.svc.clusterset.local)"; done`
)

func clientOf(config *envconf.Config) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(config.Client().RESTConfig())
}

func watcherPod(ctx context.Context, t *testing.T, config *envconf.Config) corev1.Pod {
	t.Helper()
	pods, err := clientOf(config).CoreV1().Pods(watcher.Namespace).List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, pods.Items, 1)
	return pods.Items[0]
}

func lookups(ctx context.Context, t *testing.T, config *envconf.Config) []string {
	t.Helper()
	text, err := clientOf(config).CoreV1().Pods(watcher.Namespace).
		GetLogs(watcherPod(ctx, t, config).Name, &corev1.PodLogOptions{Container: "watch"}).DoRaw(ctx)
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// sees waits for a run of lookups, since each may go to another replica.
func sees(line string) features.Func {
	return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		t.Helper()
		for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(time.Second) {
			latest := strings.Join(lookups(ctx, t, config), "\n") + "\n"
			if strings.HasSuffix(latest, strings.Repeat(line+"\n", 12)) {
				return ctx
			}
			require.True(t, time.Now().Before(deadline), "want %q, got %s", line, latest[max(0, len(latest)-300):])
		}
	}
}

func coreDNS(ctx context.Context, t *testing.T, config *envconf.Config) (corefile, image string) {
	t.Helper()
	var file corev1.ConfigMap
	var deployment appsv1.Deployment
	require.NoError(t, config.Client().Resources().Get(ctx, "coredns", "kube-system", &file))
	require.NoError(t, config.Client().Resources().Get(ctx, "coredns", "kube-system", &deployment))
	return file.Data["Corefile"], deployment.Spec.Template.Spec.Containers[0].Image
}

func TestCoreDNS(t *testing.T) {
	watching := shop.Idle(watcher)
	watching.Spec.Template.Spec.Containers[0].Name = "watch"
	watching.Spec.Template.Spec.Containers[0].Command = []string{"sh", "-c", watch}
	db := netip.MustParseAddr("192.0.2.7")
	var imports corbel.Cluster
	var corefile, image string

	testenv.Test(t, features.New("clusterset.local").
		Setup(e2e.Apply(cluster("watcher", corbel.Objects{watching}), deploy.Options{})).
		Assess("at first only the cluster's own names resolve", sees("own=yes import=no")).
		Assess("apply upgrades CoreDNS and edits its Corefile", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			t.Helper()
			corefile, image = coreDNS(ctx, t, config)
			const upgraded = "registry.k8s.io/coredns/coredns:v1.12.2"
			require.NotEqual(t, upgraded, image)
			if node, _ := lab.Images(); node != "" { // The lab has one build of CoreDNS, under whichever tag.
				out, err := exec.CommandContext(ctx, "docker", "exec", shop.ClusterName()+"-control-plane", "ctr", "-n", "k8s.io", "images", "tag", image, upgraded).CombinedOutput()
				require.NoError(t, err, "%s", out)
			}
			pod := netip.MustParseAddr(watcherPod(ctx, t, config).Status.PodIP)
			imports = cluster("mcs", mcs.CoreDNS{},
				mcs.Import{
					Name: "cart", Namespace: "shop", Ports: []mcs.Port{{Number: 80, Target: 8080}},
					Clusters: []mcs.Cluster{{Name: "east", Endpoints: []mcs.Endpoint{{Address: pod}}}},
				},
				mcs.Import{
					Name: "db", Namespace: "shop", Headless: true, Ports: []mcs.Port{{Number: 5432}},
					Clusters: []mcs.Cluster{{Name: "east", Endpoints: []mcs.Endpoint{{Address: db, Hostname: "db-0"}}}},
				})
			ctx = e2e.Apply(imports, deploy.Options{})(ctx, t, config)
			edited, running := coreDNS(ctx, t, config)
			assert.Equal(t, upgraded, running)
			assert.Contains(t, edited, "multicluster clusterset.local")
			return e2e.Ready(imports, deploy.Options{})(ctx, t, config)
		}).
		Assess("an import resolves", sees("own=yes import=yes")).
		Assess("and leads to its endpoint", e2e.HTTP(watcher, e2e.Request{URL: "http://cart.shop.svc.clusterset.local/"}, e2e.Response{})).
		Assess("a headless one resolves to its endpoints", e2e.Resolves(watcher, "db.shop.svc.clusterset.local.", db)).
		Assess("and so does each of those", e2e.Resolves(watcher, "db-0.east.db.shop.svc.clusterset.local.", db)).
		Assess("delete puts CoreDNS back", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			t.Helper()
			// The imports stay, so that only the Corefile can be why they stop resolving.
			ctx = e2e.Delete(cluster("mcs", mcs.CoreDNS{}), deploy.Options{})(ctx, t, config)
			restored, running := coreDNS(ctx, t, config)
			assert.Equal(t, corefile, restored)
			assert.Equal(t, image, running)
			return ctx
		}).
		Assess("the import stops resolving", sees("own=yes import=no")).
		Assess("DNS never stopped", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			t.Helper()
			all := lookups(ctx, t, config)
			var own strings.Builder
			for _, line := range all {
				fmt.Fprint(&own, strings.Fields(line)[0], " ")
			}
			_, since, answered := strings.Cut(own.String(), "own=yes")
			require.True(t, answered)
			t.Logf("%d of %d lookups failed", strings.Count(since, "own=no"), strings.Count(since, "own="))
			// A rollout may lose a packet, which a resolver sends again.
			assert.NotContains(t, since, "own=no own=no own=no")
			return ctx
		}).
		Feature())
}
