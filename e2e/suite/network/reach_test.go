//go:build e2e

package network_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh"
)

// grid runs Pods, so that their addresses can be given to explain as they are.
func grid() (objects corbel.Objects) {
	for _, namespace := range tree.Keys(gridNamespaces) {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{"team": gridNamespaces[namespace]}}})
		for _, app := range tree.Keys(gridApps) {
			spec := shop.Idle(corbel.Workload{}).Spec.Template.Spec
			spec.Containers[0].Command = []string{"sh", "-c", fmt.Sprintf("echo ok >/tmp/index.html && httpd -h /tmp -p %d && exec httpd -f -h /tmp -p %d", gridPorts[0], gridPorts[1])}
			// The name means another port on each tier.
			spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: gridPorts[0]}, {ContainerPort: gridPorts[1]}}
			if gridApps[app] == "back" {
				spec.Containers[0].Ports[0].Name, spec.Containers[0].Ports[1].Name = "", "http"
				spec.NodeSelector, spec.Tolerations = nil, nil // So that some connections cross nodes.
			}
			objects = append(objects, &corev1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: app, Labels: map[string]string{"app": app, "tier": gridApps[app], "grid": "true"},
			}})
		}
	}
	return objects
}

func callName(from, to fmt.Stringer, port int32) string {
	return fmt.Sprintf("%s>%s:%d", from, to, port)
}

func workloadOf(pod corev1.Pod) corbel.Workload {
	return corbel.Workload{Namespace: pod.Namespace, Name: pod.Name}
}

// connections tries every call, and returns those that get an answer.
func (l live) connections(pods []corev1.Pod) ([]string, error) {
	var group errgroup.Group
	answers := make([]bytes.Buffer, len(pods))
	for i, from := range pods {
		var script strings.Builder
		for j, to := range pods {
			for _, port := range gridPorts {
				if i != j {
					fmt.Fprintf(&script, "(timeout 3 wget -qO /dev/null http://%s:%d/ && echo '%s') &\n", to.Status.PodIP, port, callName(workloadOf(from), workloadOf(to), port))
				}
			}
		}
		group.Go(func() error {
			return l.client.Resources().ExecInPod(l.Context(), from.Namespace, from.Name, "idle", []string{"sh", "-c", script.String() + "wait"}, &answers[i], &bytes.Buffer{})
		})
	}
	err := group.Wait()
	var open []string
	for i := range answers {
		open = append(open, strings.Fields(answers[i].String())...)
	}
	return open, err
}

// predictions returns the calls that explain allows. It must decide them all.
func (l live) predictions(pods []corev1.Pod, policies []corbel.Block) (open []string, all int) {
	l.Helper()
	running := slices.DeleteFunc(grid(), func(o runtime.Object) bool { _, isPod := o.(*corev1.Pod); return isPod })
	for _, pod := range pods {
		content, err := tree.MapFrom(pod)
		require.NoError(l, err)
		running = append(running, &unstructured.Unstructured{Object: tree.Overlay(content, tree.Map{"apiVersion": "v1", "kind": "Pod"})})
	}
	// Whether an address range matches pods depends on the enforcer. kind's own is the one that runs here.
	known := platform
	known.Network.BuiltInCNI = corbel.Kindnet
	network := explain.NewNetwork(blocktest.Render(l.T, known, append(policies, running)...), explain.Options{})
	for _, cell := range network.Matrix(tree.Keys(gridNamespaces)...).Cells {
		verdict, err := network.Reach(explain.Call{From: cell.From, To: cell.To, Port: cell.Number})
		require.NoError(l, err)
		require.NotNil(l, verdict.Allowed, verdict.Lacks)
		require.Equal(l, verdict.Allowed, cell.Allowed)
		if all++; *verdict.Allowed {
			open = append(open, callName(cell.From, cell.To, cell.Number))
		}
	}
	return open, all
}

func TestReachAgreesWithRealConnections(t *testing.T) {
	owned := func(owner string, blocks ...corbel.Block) corbel.Cluster {
		return corbel.Cluster{Name: platform.Name, Owner: owner, Blocks: blocks}
	}
	testenv.Test(t, features.New("reach").
		Setup(e2e.Apply(platform, deploy.Options{})).
		Setup(e2e.Apply(owned("grid", grid()), deploy.Options{})).
		Assess("generated policies", func(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
			t.Helper()
			l := live{t, cfg.Client()}
			var pods corev1.PodList
			require.NoError(t, l.client.Resources().List(ctx, &pods, resources.WithLabelSelector("grid")))
			probes, allowed := 0, 0
			for seed := range uint64(14) {
				g := generator{rand.New(rand.NewPCG(seed, 6)), pods.Items} //nolint:gosec // The same on every run.
				policies := g.policies()
				flows := g.flows()
				if seed >= 12 {
					policies = []corbel.Block{flows}
				}
				want, all := l.predictions(pods.Items, policies)
				if seed >= 12 {
					assert.ElementsMatch(t, declared(flows), want, "the flows are all that is open")
				}
				// Many of the sets are unwise, and the checker would say so.
				e2e.Apply(owned("policies", policies...), deploy.Options{Prune: true, Check: check.Options{NoBuiltIn: true}})(ctx, t, cfg)
				require.EventuallyWithT(t, func(c *assert.CollectT) {
					have, err := l.connections(pods.Items)
					require.NoError(c, err)
					assert.ElementsMatch(c, want, have, "seed %d", seed)
				}, 45*time.Second, 500*time.Millisecond)
				probes, allowed = probes+all, allowed+len(want)
			}
			t.Logf("explain predicted all of %d connections: %d allowed and %d denied", probes, allowed, probes-allowed)
			assert.Greater(t, min(allowed, probes-allowed), 500)
			return ctx
		}).
		Feature())
}

func declared(flows mesh.Flows) (calls []string) {
	for _, f := range flows.Flows {
		from, to := corbel.Workload{Namespace: f.From.Namespace, Name: f.From.Name}, corbel.Workload{Namespace: f.To.Namespace, Name: f.To.Name}
		if call := callName(from, to, f.Port); from != to && !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}
