//go:build e2e

// Package mesh_test holds a mesh of two clusters to real istiod. No proxy runs.
package mesh_test

import (
	"bytes"
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/need"
)

// A site is one of the two clusters.
type site struct {
	cluster corbel.Cluster
	config  *envconf.Config
}

var (
	testenv env.Environment
	east    = &site{cluster: facts(shop.ClusterName(), "10.64.0.0/16"), config: envconf.New()}
	west    = &site{cluster: facts(shop.ClusterName()+"-west", "10.65.0.0/16"), config: envconf.New()}
)

func facts(name, pods string) corbel.Cluster {
	return corbel.Cluster{
		Name: name, Kubernetes: lab.Kubernetes, Network: corbel.Network{Pods: corbel.MustPrefixes(pods)},
		Provided: []corbel.Need{need.ChainedCNI{}, need.LoadBalancer{}},
	}
}

func (s *site) create(ctx context.Context, _ *envconf.Config) (context.Context, error) {
	var kind e2e.Kind
	kind.NodeImage, kind.Images = lab.Images(lab.Istiod, lab.Echo)
	return e2e.CreateCluster(s.cluster, kind)(ctx, s.config)
}

func TestMain(m *testing.M) {
	// Assessments run in the east.
	testenv = env.NewWithConfig(east.config).
		Setup(east.create, west.create).
		BeforeEachTest(e2e.DumpOnFailure(shop.Diagnostics())).
		Finish(e2e.DestroyCluster())
	os.Exit(testenv.Run(m))
}

func step(run func(t *testing.T)) features.Func {
	return func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		t.Helper()
		run(t)
		return ctx
	}
}

func (s *site) resources(namespace string) *resources.Resources {
	return s.config.Client().Resources(namespace)
}

// pod returns a running one with the label "app".
func (s *site) pod(t *testing.T, namespace, app string) corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	require.NoError(t, s.resources(namespace).List(t.Context(), &pods, resources.WithLabelSelector("app="+app), resources.WithFieldSelector("status.phase=Running")))
	require.NotEmpty(t, pods.Items, "no pod of %s/%s runs in %s", namespace, app, s.cluster.Name)
	return pods.Items[0]
}

// run returns all that a command prints, or its complaint.
func (s *site) run(ctx context.Context, pod corev1.Pod, command ...string) string {
	var out, complaints bytes.Buffer
	if err := s.resources(pod.Namespace).ExecInPod(ctx, pod.Namespace, pod.Name, pod.Spec.Containers[0].Name, command, &out, &complaints); err != nil {
		return err.Error() + ": " + complaints.String() + out.String()
	}
	return out.String()
}
