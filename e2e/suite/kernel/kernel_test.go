//go:build e2e

// Package kernel_test holds a tuning, and the checker's rules about one, to a real kubelet.
package kernel_test

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/kernel"
)

const buffers = "4096 65536 9000000"

var (
	testenv env.Environment

	forPods = kernel.Tuning{
		Name: "proxy", Profile: kernel.ManyConnections{Connections: 1000, Backlog: 9000}, PodNetwork: kernel.OwnNetwork, Via: []kernel.Delivery{kernel.Kind{}},
		Kubelet: kubeletv1beta1.KubeletConfiguration{
			KubeReserved: map[string]string{"cpu": "150m", "memory": "300Mi"}, SystemReserved: map[string]string{"cpu": "50m", "memory": "1Gi"},
			EvictionHard: map[string]string{"memory.available": "3%"},
		},
	}
	forNodes = kernel.Tuning{Profile: kernel.Search{}, Sysctls: map[string]string{"net.ipv4.tcp_wmem": buffers}}
	platform = e2e.OnKind(corbel.Cluster{Name: shop.ClusterName(), Kubernetes: lab.Kubernetes, Blocks: []corbel.Block{forPods, forNodes}})

	tuner        = corbel.Workload{Namespace: "kube-system", Name: "node-tuning"}
	proxy, plain = corbel.Workload{Namespace: "edge", Name: "proxy"}, corbel.Workload{Namespace: "edge", Name: "plain"}
)

func TestMain(m *testing.M) {
	var kind e2e.Kind
	kind.NodeImage, kind.Images = lab.Images()
	testenv = env.New().Setup(e2e.CreateCluster(platform, kind)).BeforeEachTest(e2e.DumpOnFailure(shop.Diagnostics())).Finish(e2e.DestroyCluster())
	os.Exit(testenv.Run(m))
}

func step(run func(t *testing.T, r *resources.Resources)) features.Func {
	return func(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
		t.Helper()
		run(t, cfg.Client().Resources())
		return ctx
	}
}

func TestTheKubeletOffersWhatWasPredicted(t *testing.T) {
	testenv.Test(t, features.New("allocatable").Assess("to the byte", step(func(t *testing.T, r *resources.Resources) {
		t.Helper()
		var nodes corev1.NodeList
		require.NoError(t, r.List(t.Context(), &nodes))
		status := nodes.Items[0].Status
		want, err := forPods.Allocatable(corbel.Facts{Distribution: corbel.Kind, NodePools: []corbel.NodePool{
			{Name: "all", CPUs: int(status.Capacity.Cpu().Value()), Memory: *status.Capacity.Memory()},
		}})
		require.NoError(t, err)
		t.Logf("of %s and %s, %s and %s are allocatable", status.Capacity.Cpu(), status.Capacity.Memory(), want.Cpu(), want.Memory())
		assert.Equal(t, want.Cpu().MilliValue(), status.Allocatable.Cpu().MilliValue())
		assert.Equal(t, want.Memory().Value(), status.Allocatable.Memory().Value())
	})).Feature())
}

func TestEachValueReachesItsPlace(t *testing.T) {
	patch := forPods.OnDeployment(proxy.String())
	cluster := platform
	cluster.Blocks, cluster.Patches = append(slices.Clip(cluster.Blocks), corbel.Objects{shop.Idle(proxy), shop.Idle(plain)}), []corbel.Patch{patch}
	require.NoError(t, lab.Harmless(blocktest.Render(t, cluster)))

	// The node's namespace is its container's, and the key is one of that namespace.
	overwrite := shop.Idle(corbel.Workload{Namespace: "kube-system", Name: "overwrite"})
	overwrite.Spec.Template.Spec.HostNetwork = true
	overwrite.Spec.Template.Spec.InitContainers = []corev1.Container{{
		Name: "write", Image: lab.BusyBox, Command: []string{"sh", "-ec", "sysctl -w 'net.ipv4.tcp_wmem=4096 16384 4194304'"}, SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
	}}
	testenv.Test(t, features.New("tuning").
		Setup(e2e.Apply(cluster, deploy.Options{})).
		Assess("the node has its value", e2e.Sysctl(tuner, "net.ipv4.tcp_wmem", buffers)).
		Assess("the proxy has its own", e2e.Sysctl(proxy, "net.core.somaxconn", "9000")).
		Assess("and its ports", e2e.Sysctl(proxy, "net.ipv4.ip_local_port_range", "10240 65535")).
		Assess("another pod has not", e2e.Sysctl(plain, "net.core.somaxconn", "4096")).
		Assess("the tuner is not ready once its value is overwritten", step(func(t *testing.T, r *resources.Resources) {
			t.Helper()
			require.NoError(t, lab.Harmless(blocktest.Render(t, corbel.Cluster{}, corbel.Objects{overwrite})))
			require.NoError(t, r.Create(t.Context(), overwrite))
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				var set appsv1.DaemonSet
				require.NoError(c, r.Get(t.Context(), tuner.Name, tuner.Namespace, &set))
				assert.Zero(c, set.Status.NumberReady)
			}, time.Minute, time.Second)
		})).
		Feature())
}

func TestTheClusterRefusesWhatTheCheckerDoes(t *testing.T) {
	feature := features.New("refusals")
	for name, c := range map[string]struct {
		sysctl  string
		onHost  bool
		rule    string
		outcome string
	}{
		"allowed":  {sysctl: "net.core.somaxconn", outcome: "Running"},
		"safe":     {sysctl: "net.ipv4.tcp_syncookies", outcome: "Running"},
		"unlisted": {sysctl: "net.ipv4.tcp_tw_reuse", rule: "kernel/unsafe-sysctl-not-allowed", outcome: "SysctlForbidden"},
		"machine":  {sysctl: "vm.swappiness", rule: "kernel/node-sysctl-in-pod", outcome: "SysctlForbidden"},
		"host":     {sysctl: "net.core.somaxconn", onHost: true, rule: "kernel/host-namespace-sysctl", outcome: "may not be specified when 'hostNetwork' is true"},
	} {
		feature.Assess(name, step(func(t *testing.T, r *resources.Resources) {
			t.Helper()
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: shop.Idle(plain).Spec.Template.Spec}
			pod.Spec.HostNetwork, pod.Spec.SecurityContext = c.onHost, &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: c.sysctl, Value: "1"}}}
			assert.Equal(t, slices.DeleteFunc([]string{c.rule}, func(rule string) bool { return rule == "" }), append([]string{}, ruletest.Broken(t, platform, corbel.Objects{pod})...))

			if err := r.Create(t.Context(), pod); err != nil {
				assert.ErrorContains(t, err, c.outcome)
				return
			}
			require.EventuallyWithT(t, func(collect *assert.CollectT) {
				require.NoError(collect, r.Get(t.Context(), pod.Name, pod.Namespace, pod))
				assert.Contains(collect, []string{string(pod.Status.Phase), pod.Status.Reason}, c.outcome)
			}, time.Minute, 500*time.Millisecond)
		}))
	}
	testenv.Test(t, feature.Feature())
}
