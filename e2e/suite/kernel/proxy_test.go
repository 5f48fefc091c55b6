//go:build e2e

package kernel_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/kernel"
)

// The size of connection tracking is the whole machine's, so another setting stands in for it.
func TestKubeProxyReadsItsAmendedSettings(t *testing.T) {
	tuning := kernel.Tuning{Via: []kernel.Delivery{kernel.KubeProxyConfigMap{}}}
	tuning.KubeProxy.IPTables.SyncPeriod = metav1.Duration{Duration: 47 * time.Second}
	asker := shop.Idle(corbel.Workload{Namespace: "kube-system", Name: "asker"})
	asker.Spec.Template.Spec.HostNetwork = true // kube-proxy shows its settings on the node's loopback.
	cluster := platform
	cluster.Owner, cluster.Blocks = "proxy", []corbel.Block{tuning, corbel.Objects{asker}}

	testenv.Test(t, features.New("kube-proxy").Setup(e2e.Apply(cluster, deploy.Options{})).
		Assess("after a restart", step(func(t *testing.T, r *resources.Resources) {
			t.Helper()
			running := func(c require.TestingT) corev1.Pod {
				var pods corev1.PodList
				require.NoError(c, r.List(t.Context(), &pods, resources.WithLabelSelector("k8s-app=kube-proxy")))
				require.NotEmpty(c, pods.Items)
				return pods.Items[0]
			}
			require.NoError(t, r.Delete(t.Context(), new(running(t))))
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				var askers corev1.PodList
				require.NoError(c, r.List(t.Context(), &askers, resources.WithLabelSelector("app=asker")))
				require.NotEmpty(c, askers.Items)
				var config bytes.Buffer
				require.NoError(c, r.ExecInPod(t.Context(), "kube-system", askers.Items[0].Name, "idle", []string{"wget", "-qO-", "http://127.0.0.1:10249/configz"}, &config, &bytes.Buffer{}))
				assert.Regexp(c, `(?i)"syncPeriod":"47s"`, config.String())
				assert.Regexp(c, `(?i)"maxPerCore":0`, config.String(), "kind's own settings stay")
			}, 2*time.Minute, time.Second)
		})).
		Feature())
}
